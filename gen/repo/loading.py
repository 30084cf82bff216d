"""Loads everything that an environment is rendered from."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from posixpath import dirname, join, normpath, relpath
from secrets import token_hex

from gen.errors import InputError
from gen.generators import GENERATORS
from gen.kube.objects import Ref, dig
from gen.kube.paths import find, with_value
from gen.model import layout, lock_file, names, parsing
from gen.model.app import AppSpec
from gen.model.decisions import Decisions
from gen.model.documents import Document, TextFile, load_objects
from gen.model.lock import Lock
from gen.model.lock_file import LockFile
from gen.model.overlay import APPENDED, PATHS, App, Overlay
from gen.model.parsing import Layer
from gen.model.records import Record, parse_records
from gen.model.saved_schemas import SavedSchemas
from gen.model.sources import Sources, Template
from gen.parallel import parallel_map
from gen.programs import helm, kustomize
from gen.repo import shipped
from gen.repo.data_trees import read_tree
from gen.repo.files import is_inside
from gen.repo.project import Environment, Project

_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")


def load_sources(environment: Environment, *, will_replace_lock: bool = False) -> Sources:
    """Read an environment's files, and run its charts and kustomizations.

    A caller that is about to write the lock anew says so, and may then have a merge conflict in it.
    """
    project = environment.project
    layers = list(_layers(environment, environment.layout.overlay, ()))
    overlay = parsing.parse_layers(Overlay, layers, APPENDED)
    apps = overlay.apps
    patches = {patch.path: _resolve(environment, patch.path) for app in apps.values() for patch in app.patches}
    directories = {name: _resolve(environment, app.directory) for name, app in apps.items() if app.directory}
    stored_lock = _lock(environment, will_replace_lock)
    records = load_records(environment)
    certificate = _certificate(environment, overlay)
    other_paths = {*(layer.source for layer in layers), *directories.values(), certificate} - {""}
    sources = Sources(
        env=environment.name,
        overlay=overlay,
        overlay_text=layers[-1].text,
        lock=stored_lock.lock,
        decisions=_decisions(environment, overlay, stored_lock),
        adopted=_adopted(environment),
        records=records,
        salt=min((record.salt for record in records.values() if record.salt), default=token_hex(8)),
        certificate=certificate,
        sync_templates=_sync_templates(project),
        templates={app.template: _template(project, app.template) for app in apps.values() if app.template},
        patches={listed_as: TextFile(path, project.read(path)) for listed_as, path in patches.items()},
        built=tuple(each for name, path in directories.items() for each in _build(project, name, apps[name], path)),
        schemas=SavedSchemas.parse(
            {path: project.read(path) for path in environment.schema_paths()}, environment.layout
        ),
        other_paths=frozenset(other_paths),
    )
    return _load_generators_data(environment, sources)


def load_overlay(environment: Environment) -> Overlay:
    return parsing.parse_layers(Overlay, list(_layers(environment, environment.layout.overlay, ())), APPENDED)


def _layers(environment: Environment, path: str, extended_by: tuple[str, ...]) -> Iterator[Layer]:
    """Yield an overlay's bases, then itself. Each path in them is made relative to the environment's directory."""
    if path in extended_by:
        raise InputError(" extends ".join((*extended_by, path)), "Break the circle.")
    layer = Layer.of(environment.project.read(path), path)

    def from_environment(relative_path: str) -> str:
        return relpath(join(dirname(path), relative_path), environment.layout.directory)

    base = dig(layer.data, "extends")
    if isinstance(base, str):
        base = _resolve(environment, from_environment(base))
        if (environment.project.root / base).is_dir():
            base = join(base, layout.OVERLAY_FILE)
        yield from _layers(environment, base, (*extended_by, path))
    data = layer.data
    for pattern in PATHS:
        for field, value in find(layer.data, pattern):
            if isinstance(value, str) and not value.startswith("/"):
                data = with_value(data, field, from_environment(value))
    yield replace(layer, data=data)


def _resolve(environment: Environment, path: str, advice: str = "") -> str:
    """Turn a path in the overlay into one from the project's root.

    What is outside the project is refused, since it could differ from one machine to the next.
    """
    overlay_path = environment.layout.overlay
    resolved = normpath(join(environment.layout.directory, path))
    if "\0" in path or not is_inside(environment.project.root, resolved) or resolved.startswith(("/", "..")):
        raise InputError(f"{overlay_path}: {path!r} is outside the project", "Copy it into the project.")
    if not environment.project.exists(resolved):
        advice = f"{advice} A path is relative to the file that names it.".lstrip()
        raise InputError(f"{overlay_path}: there is no {resolved}", advice)
    return resolved


def _certificate(environment: Environment, overlay: Overlay) -> str:
    if overlay.sealing is None:
        return ""
    path = _resolve(environment, overlay.sealing.cert, "`kubeseal --fetch-cert` prints the certificate.")
    environment.project.read(path)  # which names the cause if it cannot be read
    return path


def _lock(environment: Environment, will_replace: bool) -> LockFile:
    project, path = environment.project, environment.layout.lock
    if not project.exists(path):
        return LockFile(None, Decisions())
    if will_replace:
        return lock_file.parse_lock_to_replace(project.read(path), path)
    return lock_file.parse_lock(project.read(path), path)


def _decisions(environment: Environment, overlay: Overlay, stored_lock: LockFile) -> Decisions:
    project, path = environment.project, environment.layout.decisions
    text = project.read(path) if project.exists(path) else ""
    if text.strip():
        decisions = Decisions.parse(text, path)
        decisions.check_names(overlay, stored_lock.lock or Lock(), path)
        return decisions.merged_over(stored_lock.decisions)
    if stored_lock.needs_decisions_file:
        raise InputError(
            f"{path} is missing or empty, but {environment.layout.lock} was written with it",
            "Restore it from git. To give up its decisions, write only `version: 1` in it.",
        )
    return stored_lock.decisions


def load_records(environment: Environment) -> dict[Ref, Record]:
    records: dict[Ref, Record] = {}
    for path in environment.record_paths():
        records |= parse_records(environment.project.read(path), path)
    return records


def _adopted(environment: Environment) -> tuple[Document, ...]:
    paths = environment.project.walk(environment.layout.adopted)
    manifest_paths = [path for path in paths if path.lower().endswith(_MANIFEST_SUFFIXES)]
    by_file = parallel_map(partial(_read_adopted_file, environment), manifest_paths)
    return tuple(document for documents in by_file for document in documents)


def _read_adopted_file(environment: Environment, path: str) -> list[Document]:
    directory = environment.layout.adopted
    app = layout.locate(path).app
    if not app:
        raise InputError(f"{path} is in no app", f"Move it to {directory}/APP/.")
    names.check_name(app, f"an app, in {directory}")
    return [Document(app, path, obj) for obj in load_objects(environment.project.read(path), path)]


def _sync_templates(project: Project) -> Mapping[str, TextFile]:
    """Return the templates of the applier's objects. The project's own take precedence."""
    return shipped.template_files(layout.SYNC_TEMPLATE) | shipped.template_files(layout.SYNC_TEMPLATE, project.root)


def _template(project: Project, name: str) -> Template:
    files = shipped.template_files(name, project.root)
    if not files:
        advice = "Write it, or correct the name."
        if name in shipped.template_names():
            advice = f"Copy it in with `gitops-gen init ENV --template {name}`."
        raise InputError(f"there is no {layout.template_directory(name)}", advice)
    spec_file = files.get(layout.TEMPLATE_SPEC_FILE)
    if spec_file is None:
        return Template(AppSpec(), files)
    return Template(parsing.parse(AppSpec, spec_file.text, spec_file.path), files)


def _build(project: Project, name: str, app: App, directory: str) -> list[Document]:
    if app.helm:
        objects = helm.template(
            project.root, directory, app.helm.release_name or name, app.namespace or name, app.values
        )
    else:
        objects = kustomize.build(project.root, directory)
    return [Document(name, directory, obj) for obj in objects]


def _load_generators_data(environment: Environment, sources: Sources) -> Sources:
    for generator in GENERATORS:
        paths = {name: _resolve(environment, path) for name, path in generator.data_paths(sources.overlay).items()}
        data = {name: read_tree(environment.project.root / path, path) for name, path in paths.items()}
        sources = replace(generator.load(sources, data), other_paths=sources.other_paths.union(paths.values()))
    return sources
