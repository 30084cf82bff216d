"""Starts the moves that show when a rendering is compared with the last output, which needs no cluster."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set
from dataclasses import replace

from gen.errors import InputError
from gen.kube.objects import Ref, labels
from gen.model import layout, names
from gen.model.documents import load_old_objects
from gen.model.layout import Area
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.model.steps import Move
from gen.render import pipeline
from gen.repo.past_apps import apps_ever_rendered
from gen.repo.project import Environment
from gen.words import short_list


def start_steps(
    environment: Environment, sources: Sources, rendering: Rendering, before: Set[str] | None = None
) -> tuple[Sources, Rendering]:
    """Return both with a move for each object that has changed apps since the last output.

    `before` is the result of `last_output`, if the caller has that.
    """
    if sources.are_steps_observed or rendering.problems:
        return sources, rendering
    if before is None:
        before = last_output(environment, sources)
    paths = {ref: sources.layout.manifest(ref, manifest.app) for ref, manifest in rendering.manifests.items()}
    vacated = vacated_manifests(before, sources, rendering)
    arriving = [ref for ref, path in paths.items() if path not in before]
    leaving = _leaving(sources, rendering, vacated, arriving)
    for old_app in rendering.old_names.values():
        if old_app not in sources.steps.moves and sources.layout.app_kustomization(old_app) in before:
            leaving.setdefault(old_app, [])

    moves = dict(rendering.steps.moves)
    committed = _committed_output(environment) if leaving else set()
    for old_app, refs in leaving.items():
        # No applier has seen an app that was never committed, or a move that is undone before its commit.
        to_move = [ref for ref in refs if paths[ref] not in committed]
        if sources.layout.app_kustomization(old_app) not in committed or (refs and not to_move):
            continue
        _refuse_lost_objects(sources, rendering, old_app, vacated[old_app], refs)
        _refuse_rename_without_objects(rendering, old_app, refs)
        has_sync_object = sources.layout.sync_manifest(sources.own_sync_ref(old_app)) in before
        move = moves.get(old_app, Move(has_sync_object=has_sync_object))
        can_go = move.has_sync_object and _can_go_at_once(environment, sources, rendering, old_app, to_move)
        moves[old_app] = _with_objects(move, to_move, can_go=can_go)
    for app in rendering.steps.retirements.keys() - sources.steps.retirements.keys():
        _refuse_lost_objects(sources, rendering, app, vacated[app], leaving.get(app, ()))
    if moves == rendering.steps.moves:
        return sources, rendering
    sources = replace(sources, steps=replace(rendering.steps, moves=moves))
    return sources, pipeline.render(sources, without_owners=rendering.is_without_owners)


def with_former_apps(environment: Environment, sources: Sources, rendering: Rendering, snapshot: Snapshot) -> Sources:
    """Note the apps that have left git and still hold some of its objects, as after a rename was reverted."""
    live = (snapshot.objects[ref] for ref in rendering.manifests if ref in snapshot.objects)
    apps = {labels(obj).get(names.APP_LABEL, "") for obj in live}.difference(rendering.apps)
    return replace(sources, former_apps=frozenset(apps_ever_rendered(environment, filter(names.is_name, apps))))


def last_output(environment: Environment, sources: Sources) -> set[str]:
    """Return the paths of the output on disk or, if somebody has deleted that, of the last commit's."""
    on_disk = environment.project.walk(environment.layout.output)
    if on_disk or sources.lock is None:  # whatever writes the lock writes the output too
        return set(on_disk)
    return _committed_output(environment)


def _committed_output(environment: Environment) -> set[str]:
    git = environment.project.git
    if git.commit_of("HEAD") is None:
        return set()
    return set(git.run("ls-tree", "-r", "-z", "--name-only", "HEAD", "--", environment.layout.output).split("\0"))


def vacated_manifests(before: Set[str], sources: Sources, rendering: Rendering) -> dict[str, set[str]]:
    """Return the paths of each app's manifests that were in the output before, and are not in this rendering."""
    paths = {sources.layout.manifest(ref, manifest.app) for ref, manifest in rendering.manifests.items()}
    paths.update(each.path for each in rendering.finished.values())
    by_app = defaultdict(set)
    for path in before - paths:
        location = layout.locate(path)
        if location.area is Area.APP_MANIFEST and path.endswith(".yaml"):
            by_app[location.app].add(path)
    return by_app


def _leaving(
    sources: Sources, rendering: Rendering, vacated: Mapping[str, set[str]], arriving: Collection[Ref]
) -> dict[str, list[Ref]]:
    """Return, for each app, those of the objects that are new in another one whose files it has lost."""
    leaving = defaultdict(list)
    for old_app, paths in vacated.items():
        from gen.observe.moves_seen import is_a_move  # slow to import

        for ref in arriving:
            was_there = sources.layout.manifest(ref, old_app) in paths
            if was_there and is_a_move(sources, rendering, rendering.manifests[ref], old_app):
                leaving[old_app].append(ref)
    return leaving


def _with_objects(move: Move, refs: Collection[Ref], *, can_go: bool) -> Move:
    keys = {ref.key for ref in refs}.difference(move.moving)
    if can_go:
        return replace(move, moving=tuple(sorted({*move.moving, *keys})))
    return replace(move, waiting=tuple(sorted({*move.waiting, *keys})))


def _can_go_at_once(
    environment: Environment, sources: Sources, rendering: Rendering, old_app: str, refs: Collection[Ref]
) -> bool:
    """Say whether the first step has nothing to do: the old app has never pruned, and no new one would refuse."""
    project, applier = environment.project, sources.applier
    if old_app in rendering.old_names.values() or project.git.is_shallow():
        return False
    if any(ref.key in move.moving for move in sources.steps.moves.values() for ref in refs):  # one is being undone
        return False
    for app in {rendering.manifests[ref].app for ref in refs}:
        sync_object = rendering.sync_object_of(app, {})
        if sync_object is None:
            return False
        if applier.refuses_takeover(sync_object) and project.exists(sources.layout.sync_manifest(Ref.of(sync_object))):
            return False
    path = sources.layout.sync_manifest(sources.own_sync_ref(old_app))
    texts = [text for _, text in project.git.dated_history(path, "HEAD")]
    return bool(texts) and not any(applier.prunes(obj) for text in texts for obj in load_old_objects(text, path))


def _refuse_rename_without_objects(rendering: Rendering, old_app: str, leaving: Collection[Ref]) -> None:
    """Refuse a rename in which every object goes to some other app than the renamed one."""
    new_apps = {rendering.manifests[ref].app for ref in leaving}
    for app, old_name in rendering.old_names.items():
        if old_name == old_app and new_apps and app not in new_apps:
            raise InputError(
                f"app {app} is renamed from {old_app}, whose objects would go to {short_list(sorted(new_apps))}",
                f"Move their files to {layout.Layout(rendering.env).adopted}/{app}/.",
            )


def _refuse_lost_objects(
    sources: Sources, rendering: Rendering, app: str, vacated: Collection[str], leaving: Collection[Ref]
) -> None:
    """Refuse to start a rename or a retirement in a commit that also takes objects out of git."""
    if not (app in rendering.old_names.values() or sources.overlay.retires(app)) or app in sources.steps.moves:
        return
    lost = sorted(set(vacated) - {sources.layout.manifest(ref, app) for ref in leaving})
    if not lost:
        return
    if sources.overlay.retires(app):
        raise InputError(
            f"app {app} starts to retire, and no longer renders {short_list(lost, 3)}",
            "Keep the app's files and settings until the retirement is done. It needs them to delete the objects.",
        )
    raise InputError(
        f"the app that is renamed from {app} does not render {short_list(lost, 3)}",
        f"A rename must keep every object. Give the new app the settings of {app}, and remove objects later.",
    )
