"""Runs the checks that look at several objects at once. `plan` and `diff` share this."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from gen import progress
from gen.equality import is_same
from gen.kube import kinds
from gen.kube.objects import Obj, Ref
from gen.model.changes import Change, Note, Risk
from gen.review import dangling, lowered_channels, object_changes
from gen.review.isolation import NETWORK_POLICY, opened_traffic
from gen.review.old_settings import pods_not_restarted
from gen.review.selected_pods import affects_selection, services_without_pods
from gen.review.transition import Finding, Transition

_CHECKS: tuple[Callable[[Transition], Iterator[Finding]], ...] = (
    dangling.dangling_references,
    services_without_pods,
    opened_traffic,
    pods_not_restarted,
    lowered_channels.lowered_channels,
)


def add_outages(changes: Iterable[Change], transition: Transition) -> list[Change | Note]:
    """Return the changes with the risks that the checks find, followed by their notes."""
    risks: dict[Ref, list[Risk]] = defaultdict(list)
    notes = []
    for check in progress.counted("Looking for outages", _CHECKS):
        for finding in check(transition):
            if isinstance(finding, Note):
                notes.append(finding)
            else:
                risks[finding.ref].append(finding.risk)
    with_risks = [object_changes.add_risks(change, dict.fromkeys(risks.get(change.ref, ()))) for change in changes]
    return [*with_risks, *dict.fromkeys(notes)]


def words_to_search(ref: Ref, before: Obj | None, after: Obj | None) -> Iterator[str]:
    """Yield words of which an unchanged manifest has one, if a check needs it to judge this change.

    That lets `diff` leave the other files unread.
    """
    yield from dangling.words_to_search(before, after)
    yield from lowered_channels.words_to_search(after)
    if ref.kind == NETWORK_POLICY or affects_selection(before, after):
        yield ref.namespace
    if ref.kind in (kinds.CONFIG_MAP, kinds.SECRET) and before and after and not _has_same_data(before, after):
        yield ref.name


def _has_same_data(before: Obj, after: Obj) -> bool:
    return all(is_same(before.get(field), after.get(field)) for field in dangling.DATA_FIELDS)
