"""Works out which files must change to store an environment's sources and output."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gen.errors import InputError
from gen.kube.objects import Ref
from gen.model.lock_file import lock_text
from gen.model.records import record_files
from gen.model.render_results import Rendered
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.model.steps import Steps
from gen.render.output import output_files
from gen.render.validation import validate
from gen.repo.files import Changes
from gen.repo.new_steps import start_steps
from gen.repo.project import Environment
from gen.repo.sync_names import SyncNames


@dataclass(frozen=True)
class Output:
    changes: Mapping[str, str | None]  # to manifests/, and to the steps that it follows
    summary: Rendered


def prepare_output(environment: Environment, sources: Sources, rendering: Rendering) -> Output:
    """Check a rendering, and compare it with the files on disk. Whatever is saved comes through here."""
    return prepare_outputs([(environment, *start_steps(environment, sources, rendering))])[0]


def prepare_outputs(renderings: Iterable[tuple[Environment, Sources, Rendering]]) -> list[Output]:
    """Prepare the outputs of environments that are saved together. `start_steps` must have run on each."""
    outputs = []
    checks = []
    changes: dict[str, str | None] = {}
    for environment, sources, rendering in renderings:
        outputs.append(_output(environment, sources, rendering))
        changes |= outputs[-1].changes
        checks.append((environment.project, SyncNames.of(sources, rendering)))
    for project, sync_names in checks:
        sync_names.check(project.after(changes))
    return outputs


def _output(environment: Environment, sources: Sources, rendering: Rendering) -> Output:
    rendering.raise_for_problems()
    warnings = (*rendering.warnings, *validate(sources, rendering.manifests, rendering.finished))
    changes = output_changes(environment, rendering)
    steps_changes = _steps_changes(environment, rendering.steps)
    summary = Rendered(
        env=rendering.env,
        objects=len(rendering.manifests.keys() | rendering.finished.keys()),
        apps=rendering.apps,
        changed=tuple(sorted({*changes, *steps_changes})),
        removed=tuple(sorted(path for path, text in changes.items() if text is None)),
        moved=tuple(sorted(changes.keys() & _left_by_moves(environment, rendering.steps))),
        pending=rendering.pending,
        warnings=warnings,
    )
    return Output({**steps_changes, **changes}, summary)


def _left_by_moves(environment: Environment, steps: Steps) -> set[str]:
    """Return the paths that moving objects had in their old apps."""
    return {
        environment.layout.manifest(Ref.parse(key), app) for app, move in steps.moves.items() for key in move.moving
    }


def _steps_changes(environment: Environment, steps: Steps) -> Mapping[str, str | None]:
    project, path = environment.project, environment.layout.steps
    if not steps.is_empty:
        return project.differing({path: steps.text()})
    return {path: None} if project.exists(path) else {}


def output_changes(environment: Environment, rendering: Rendering) -> Mapping[str, str | None]:
    """Return what turns the present output into this rendering. Files that we did not write are left alone."""
    wanted = output_files(rendering)
    changes: dict[str, str | None] = dict(wanted)
    finished = {each.path for each in rendering.finished.values()}
    for path in environment.project.walk(environment.layout.output):
        if path in finished:
            continue
        present = environment.project.generated_text(path)
        if present is None:
            if path in wanted:
                raise InputError(f"{path} is in the way, and gitops-gen did not write it", "Move or delete it.")
        elif path not in wanted:
            changes[path] = None
        elif present == wanted[path]:
            del changes[path]
    return changes


def state_changes(environment: Environment, sources: Sources) -> Changes:
    """Return what brings the lock and `state/` into line with the sources, in an order that is safe to cut off.

    The decisions are written before the lock, which may be one of release 0.1.0 that still holds them.
    """
    layout, project = environment.layout, environment.project
    files = record_files(sources.records, layout) | sources.schemas.files(layout)
    obsolete = [path for path in environment.schema_paths() if path not in files]
    if sources.capabilities:
        files[layout.capabilities] = sources.capabilities.text()
    if not sources.decisions.is_empty:
        files[layout.decisions] = sources.decisions.text()
    if sources.lock:
        files[layout.lock] = lock_text(sources.lock, sources.decisions)
    if sources.decisions.is_empty and project.exists(layout.decisions):
        obsolete.append(layout.decisions)
    written: Mapping[str, str | None] = project.differing(files)
    return {**written, **dict.fromkeys(obsolete)}
