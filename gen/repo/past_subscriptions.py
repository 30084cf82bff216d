"""Reads the Subscriptions that an environment had in git, and refuses a commit that would lose their channels."""

from collections.abc import Iterable, Mapping

from gen.errors import InputError
from gen.generators.downgrades import Place, Subscribed, subscriptions_among
from gen.generators.odlm.refusals import commit_refusals
from gen.generators.operator_kinds import SUBSCRIPTION
from gen.model.documents import load_old_objects
from gen.model.layout import Layout
from gen.model.lock import Lock
from gen.model.lock_file import parse_lock
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.repo.history import Base
from gen.repo.project import Project

# How the name of each Subscription's manifest begins, whatever its app, namespace and name.
_FILE_PREFIX = f"{SUBSCRIPTION.name.lower()}_{SUBSCRIPTION.group}_"


def refuse_lost_channels(project: Project, sources: Sources, rendering: Rendering, paths: Iterable[str]) -> None:
    """Raise an error if committing these paths would downgrade an operator, or drop one that is still requested."""
    output = sources.layout.output
    if not any(path.startswith(f"{output}/") and f"/{_FILE_PREFIX}" in path for path in paths):
        return
    head = Base.head(project.git)
    committed = _subscriptions_in(head.read(head.files_containing(f"kind: {SUBSCRIPTION.name}", output)))
    rendered = subscriptions_among(manifest.obj for manifest in rendering.manifests.values())
    former = former_subscriptions(head, sources.layout, committed, rendered)
    lock = _lock_at(head, sources.layout.lock)
    if refusal := next(commit_refusals(sources, rendering.manifests, committed, former, lock), None):
        raise refusal


def _lock_at(base: Base, path: str) -> Lock:
    """Return the lock of a commit, or an empty one if that has none that can be read."""
    try:
        return parse_lock(base.read([path]).get(path, ""), path).lock or Lock()
    except InputError:
        return Lock()


def former_subscriptions(
    base: Base, layout: Layout, before: Iterable[Subscribed], after: Iterable[Subscribed]
) -> list[Subscribed]:
    """Return the last Subscription that git had for each one that is new since the base.

    A Subscription that leaves git stays live unless it is pruned, and its operator keeps running even then.
    """
    new_places = {each.place for each in after} - {each.place for each in before}
    if not new_places:
        return []
    found: dict[Place, Subscribed] = {}
    for texts in base.removed_files(f"{layout.app_output('*')}/{_FILE_PREFIX}*"):
        found = {each.place: each for each in _subscriptions_in(texts) if each.place in new_places} | found
        if len(found) == len(new_places):
            break
    return list(found.values())


def _subscriptions_in(texts: Mapping[str, str]) -> list[Subscribed]:
    files = ((path, text) for path, text in texts.items() if f"/{_FILE_PREFIX}" in path)
    return subscriptions_among(obj for path, text in files for obj in load_old_objects(text, path))
