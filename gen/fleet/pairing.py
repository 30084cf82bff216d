"""Sorts the things of several environments into groups that are one and the same thing.

Names decide first, from the surest form to the loosest. What is left is paired by content, and only where one
candidate stands out. The work grows in step with the number of environments.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from typing import NamedTuple, Protocol, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_LEAD = 0.15  # by which the best candidate must beat the next
_MOST_COMPARISONS = 1_000_000  # for one kind in one environment. Past that, things stay apart.


class Likeness(NamedTuple):
    score: float  # 0 for things that have nothing to do with each other
    is_enough: bool


class Pairable(Protocol):
    @property
    def env(self) -> str: ...

    @property
    def label(self) -> str:
        """The thing, as messages name it."""

    @property
    def keys(self) -> Sequence[Hashable | None]:
        """The forms of its name, from the surest to the loosest."""

    @property
    def kind(self) -> Hashable | None:
        """What it may be compared with by content. None if the user has said what it is."""


P = TypeVar("P", bound=Pairable)


def pair(things: Iterable[P], likeness: Callable[[P, P], Likeness]) -> tuple[list[dict[str, P]], list[str]]:
    """Return the groups, each by environment, and a line for each pair that was left apart in doubt."""
    groups = [{thing.env: thing} for thing in things]
    envs = list(dict.fromkeys(env for group in groups for env in group))
    for tier in range(len(first_of(groups[0]).keys) if groups else 0):
        keys = [{thing.keys[tier] for thing in group.values()} - {None} for group in groups]
        groups = merge_by_key(groups, keys)

    by_kind: dict[Hashable, dict[str, list[dict[str, P]]]] = defaultdict(lambda: defaultdict(list))
    for group in groups:
        if len(group) < len(envs) and all(thing.kind is not None for thing in group.values()):
            by_kind[first_of(group).kind][first_of(group).env].append(group)
    doubts = []
    for by_env in by_kind.values():
        known: list[dict[str, P]] = []
        for arrivals in by_env.values():
            if len(known) * len(arrivals) <= _MOST_COMPARISONS:
                doubts += _merge_by_content(known, arrivals, likeness)
            known += [group for group in arrivals if group]
    return [{env: group[env] for env in envs if env in group} for group in groups if group], doubts


def merge_by_key(groups: Sequence[Mapping[K, V]], keys: Sequence[Set[Hashable]]) -> list[dict[K, V]]:
    """Merge the groups that share a key. Those that would then have two things of one environment stay apart."""
    sharing: dict[Hashable, list[int]] = defaultdict(list)
    for index, own in enumerate(keys):
        for key in sorted(own, key=repr):
            sharing[key].append(index)
    merged = [dict(group) for group in groups]
    moved_to = list(range(len(groups)))
    for indexes in sharing.values():
        homes = sorted({_home_of(index, moved_to) for index in indexes})
        claims = Counter(env for index in homes for env in merged[index])
        free = [index for index in homes if all(claims[env] == 1 for env in merged[index])]
        for index in free[1:]:
            merged[free[0]].update(merged[index])
            merged[index], moved_to[index] = {}, free[0]
    return [group for group in merged if group]


def _home_of(index: int, moved_to: Sequence[int]) -> int:
    while moved_to[index] != index:
        index = moved_to[index]
    return index


def _merge_by_content(
    known: Sequence[dict[str, P]], arrivals: Sequence[dict[str, P]], likeness: Callable[[P, P], Likeness]
) -> list[str]:
    """Empty each arriving group into the known one that it is clearly like. Return the doubts."""
    scored = [
        (found, old, new)
        for new, arrival in enumerate(arrivals)
        for old, group in enumerate(known)
        if group.keys().isdisjoint(arrival) and (found := likeness(first_of(group), first_of(arrival))).score
    ]
    scored.sort(key=lambda entry: -entry[0].score)
    rivals: dict[tuple[bool, int], list[tuple[float, int, int]]] = defaultdict(list)
    for found, old, new in scored:
        for side in ((False, old), (True, new)):
            rivals[side].append((found.score, old, new))

    doubts: dict[int, tuple[int, str]] = {}
    taken = set()
    for found, old, new in scored:
        if old in taken or not arrivals[new] or new in doubts:
            continue
        is_contested = any(
            score > found.score - _LEAD and (other_old, other_new) != (old, new)
            for score, other_old, other_new in (*rivals[False, old][:2], *rivals[True, new][:2])
        )
        if found.is_enough and not is_contested:
            known[old].update(arrivals[new])
            arrivals[new].clear()
            taken.add(old)
        else:
            doubts[new] = old, f"{first_of(known[old]).label} and {first_of(arrivals[new]).label}"
    return [doubt for old, doubt in doubts.values() if old not in taken]


def first_of(group: Mapping[K, V]) -> V:
    return next(iter(group.values()))


def overlap(one: Set[Hashable], other: Set[Hashable]) -> float:
    """Return the share of all their members that two sets have in common."""
    return len(one & other) / (len(one | other) or 1)
