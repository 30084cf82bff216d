"""Matches the elements of two sequences, in time that grows with their length and not with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from typing import NamedTuple

_MOST_FOR_DIFFLIB = 200  # elements. Its time can grow with their cube.
_MOST_EDITS = 100  # that one search looks ahead

Point = tuple[int, int]  # an index into the old sequence, and one into the new


def match(old: Sequence[str], new: Sequence[str]) -> SequenceMatcher[str]:
    """Return a matcher for two sequences of any length."""
    if max(len(old), len(new)) < _MOST_FOR_DIFFLIB:
        return SequenceMatcher(None, old, new)
    return _LongMatcher(old, new)


class _LongMatcher(SequenceMatcher[str]):
    """Finds the matching blocks in its own way, and leaves it to difflib to turn them into edits."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        # An element that only one side has can match nothing, so the search need not pass over it.
        shared = set(old) & set(new)
        old_indexes, new_indexes = ([at for at, each in enumerate(side) if each in shared] for side in (old, new))
        points = _matches([old[at] for at in old_indexes], [new[at] for at in new_indexes])
        self._blocks = _blocks([(old_indexes[x], new_indexes[y]) for x, y in points])
        self._blocks.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def _blocks(points: Sequence[Point]) -> list[Match]:
    """Join the matches that follow one another on both sides."""
    blocks: list[list[int]] = []
    for index, (x, y) in enumerate(points):
        if index and points[index - 1] == (x - 1, y - 1):
            blocks[-1][-1] += 1
        else:
            blocks.append([x, y, 1])
    return [Match(*block) for block in blocks]


class _Route(NamedTuple):
    """A way through both sequences. After `earlier` it skips one element, and then has `run` matches up to (x, y)."""

    x: int
    y: int
    run: int
    earlier: "_Route | None"

    def matches(self) -> list[Point]:
        points = []
        route: _Route | None = self
        while route:
            points += [(route.x - back, route.y - back) for back in range(1, route.run + 1)]
            route = route.earlier
        return points[::-1]


def _matches(old: Sequence[str], new: Sequence[str]) -> Iterator[Point]:
    """Yield the matches in order. With few edits, they are as many as can be.

    With more, the search goes from one landmark to the next, as in a patience diff, and may miss some.
    """
    position, end = (0, 0), (len(old), len(new))
    route = _search(old, new, position, end)
    if (route.x, route.y) == end:
        yield from route.matches()
        return
    for stop in (*_landmarks(old, new), end):
        while position != stop:
            route = _search(old, new, position, stop)
            yield from route.matches()
            position = (route.x, route.y)


def _search(old: Sequence[str], new: Sequence[str], start: Point, stop: Point) -> _Route:
    """Return the route to `stop` with the fewest edits, or else the one that gets furthest. This is Myers' search."""

    def follow(x: int, y: int, earlier: _Route | None) -> _Route:
        run = 0
        while x + run < stop[0] and y + run < stop[1] and old[x + run] == new[y + run]:
            run += 1
        return _Route(x + run, y + run, run, earlier)

    routes = [follow(*start, None)]
    for _ in range(_MOST_EDITS):
        furthest: dict[int, tuple[int, int, _Route]] = {}  # on each diagonal, after one more edit
        for route in routes:
            if (route.x, route.y) == stop:
                return route
            for x, y in ((route.x + 1, route.y), (route.x, route.y + 1)):
                if x <= stop[0] and y <= stop[1] and (x - y not in furthest or furthest[x - y][0] < x):
                    furthest[x - y] = (x, y, route)
        routes = [follow(*step) for step in furthest.values()]
    # Of those that get equally far, take the one that leaves the most even remainders.
    return max(routes, key=lambda route: (route.x + route.y, min(stop[0] - route.x, stop[1] - route.y)))


def _landmarks(old: Sequence[str], new: Sequence[str]) -> list[Point]:
    """Return the most elements that each side has once, and that are in the same order on both."""
    old_counts, new_counts = Counter(old), Counter(new)
    in_new = {each: y for y, each in enumerate(new) if old_counts[each] == new_counts[each] == 1}
    ends: list[Point] = []  # for each length, the lowest end of a rising series of that length
    previous: dict[Point, Point | None] = {}
    for point in ((x, in_new[each]) for x, each in enumerate(old) if each in in_new):
        length = bisect_left(ends, point[1], key=lambda end: end[1])
        previous[point] = ends[length - 1] if length else None
        ends[length : length + 1] = [point]
    series = []
    last = ends[-1] if ends else None
    while last:
        series.append(last)
        last = previous[last]
    return series[::-1]
