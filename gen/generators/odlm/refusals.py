"""Which changes to Subscriptions must not be committed, and what ends each refusal.

`render` knows the live channel only from the lock, which is stale from a sync until the next `observe`. What git had
is the second witness. A Subscription that the last commit's lock had, and this lock lacks, was seen to be deleted.
"""

from collections.abc import Iterator, Mapping, Sequence

from gen.errors import InputError
from gen.generators.downgrades import Downgrade, Place, Subscribed, find_downgrades, is_lower, subscriptions_among
from gen.generators.odlm.operands import Demand
from gen.generators.odlm.sharing import demands_by_place
from gen.generators.operator_kinds import SUBSCRIPTION
from gen.kube.objects import Ref
from gen.model.lock import Lock
from gen.model.manifest import Manifest, OriginKind
from gen.model.sources import Sources


def commit_refusals(
    sources: Sources,
    manifests: Mapping[Ref, Manifest],
    committed: Sequence[Subscribed],
    former: Sequence[Subscribed],
    committed_lock: Lock,
) -> Iterator[InputError]:
    """Yield an error for each downgrade that is not allowed, and for what is lost because the lock is stale.

    `committed` are the Subscriptions of the last commit, and `former` those that had left git before it.
    """
    rendered = subscriptions_among(manifest.obj for manifest in manifests.values())
    live = _in_lock(sources.facts)
    deleted = _seen_deleted(committed_lock, sources.lock)
    demands = demands_by_place(sources, manifests)
    for downgrade in find_downgrades(committed, rendered, [*former, *live]):
        package, place = downgrade.new.package, downgrade.new.place
        if package not in sources.overlay.olm.allow_downgrade:
            remedy = _remedy(
                sources,
                downgrade,
                manifests[downgrade.new.ref],
                demands.get(place, ()),
                is_committed=downgrade.old in committed,
                is_deleted=place in deleted,
            )
            yield InputError(
                f"nothing was committed, since in namespace {place.namespace}, {downgrade}",
                f"{remedy}\n"
                f"To go down on purpose, list {package} under olm.allowDowngrade in {sources.layout.overlay}.",
            )

    observed = {each.place for each in live} | deleted
    by_place = {each.place: manifests[each.ref] for each in rendered}
    for old in committed:
        if old.place not in observed:
            yield from _lost_for_want_of_the_lock(sources, old, by_place.get(old.place), demands.get(old.place, ()))


def _lost_for_want_of_the_lock(
    sources: Sources, old: Subscribed, manifest: Manifest | None, demands: Sequence[Demand]
) -> Iterator[InputError]:
    """Yield an error where a committed Subscription would stay as it is, if only the lock had it."""
    advice = f"cluster.lock does not have it. {_observe_after_sync(sources)}"
    if manifest is None:
        if demands and not any(demand.installs for demand in demands):
            yield InputError(
                f"nothing was committed, since {old.ref} would leave git while {demands[0]} asks for it",
                "If you have deleted the Subscription, or want it gone, remove that operand from the request and run "
                f"`gitops-gen render {sources.env}`. After the commit, you can put the operand back.\n"
                f"To keep it: {advice}",
            )
        return
    if manifest.origin.kind is not OriginKind.GENERATOR or old.package in sources.overlay.olm.allow_downgrade:
        return
    chosen, final = (Subscribed.of(obj).channel for obj in (manifest.history[0].obj, manifest.obj))
    if chosen == final != old.channel and any(demand.channel == old.channel for demand in demands):
        yield InputError(
            f"nothing was committed, since {old.ref} would go to channel {final} while {old.channel} is requested",
            f"{advice}\nTo change the channel, remove the requests for {old.channel}.",
        )


def _seen_deleted(before: Lock, now: Lock | None) -> set[Place]:
    """Return the places whose Subscriptions `observe` has found gone since an earlier lock."""
    if now is None or not _listed_namespaces(before) <= _listed_namespaces(now):
        return set()  # the lock was deleted, and no read as wide has replaced it
    return {each.place for each in _in_lock(before)} - {each.place for each in _in_lock(now)}


def _listed_namespaces(lock: Lock) -> set[str]:
    return {namespace for entry in lock.read if str(SUBSCRIPTION) in entry.kinds for namespace in entry.namespaces}


def _in_lock(lock: Lock) -> list[Subscribed]:
    return [
        Subscribed(facts.ref, facts.spec["name"] or "", facts.spec["channel"] or "", is_shared=facts.is_managed)
        for facts in lock.olm.subscriptions
    ]


def _remedy(
    sources: Sources,
    downgrade: Downgrade,
    manifest: Manifest,
    demands: Sequence[Demand],
    *,
    is_committed: bool,
    is_deleted: bool,
) -> str:
    """Say what keeps the higher channel. `observe` does only where the generator chose, and has that one to choose."""
    old, new = downgrade
    if cause := _who_set_the_channel(manifest, old):
        return f"Set spec.channel to {old.channel} in {cause}, and run `gitops-gen render {sources.env}`."
    if old.place != new.place or is_deleted:
        return (
            f"It starts anew in {new.ref.namespace}, on the lowest channel that is requested. "
            f"Request none below {old.channel} until it is there, and run `gitops-gen observe {sources.env}`."
        )
    if not any(demand.channel == old.channel for demand in demands):
        return (
            f"No request asks for {old.channel} any more. Restore the request, or the channel of its registry entry, "
            f"and run `gitops-gen observe {sources.env}`."
        )
    if not is_committed:
        return (
            f"Git had it on {old.channel} before it left. If it is still live, run `gitops-gen observe {sources.env}`. "
            f"If not, request none below {old.channel} until it is installed again."
        )
    return f"cluster.lock does not have it on {old.channel}. {_observe_after_sync(sources)}"


def _who_set_the_channel(manifest: Manifest, old: Subscribed) -> str | None:
    """Return the file that gave a Subscription its lower channel, or None if the generator chose that."""
    channels = [Subscribed.of(state.obj) for state in manifest.history]
    for number in reversed(range(1, len(channels))):
        if channels[number].channel != channels[number - 1].channel and is_lower(channels[number], old):
            return manifest.history[number].cause
    return None if manifest.origin.kind is OriginKind.GENERATOR else manifest.origin.name


def _observe_after_sync(sources: Sources) -> str:
    return (
        f"Run `gitops-gen observe {sources.env}`. "
        "If the last commit is not live yet, first push it with `git push`, and wait for the sync."
    )
