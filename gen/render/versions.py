"""Refuses to jump between two versions that a template cannot move between in one step."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from gen.errors import InputError


def check_upgrade(app: str, installed: str | None, wanted: object, upgrades: Mapping[str, Sequence[str]]) -> None:
    """Raise InputError unless the app can go from the installed version to the wanted one in one step.

    `upgrades` gives, for each release series, those that can be upgraded to it. A step that works upwards is taken
    to work downwards too.
    """
    if not upgrades or installed is None or installed == wanted:
        return
    neighbours: dict[str, list[str]] = defaultdict(list)
    for target, origins in upgrades.items():
        for origin in origins:
            neighbours[origin].append(target)
            neighbours[target].append(origin)
    start = _series(str(installed), neighbours)
    goal = _series(str(wanted), neighbours)
    routes = _shortest_routes(start, neighbours)
    problem = f"app {app} cannot go from the installed version {installed} to {wanted}"
    if goal not in routes:
        raise InputError(
            f"{problem}: its template knows no way",
            f"Set the version to {installed}, or extend `upgrades` in its app.yaml.",
        )
    stops = routes[goal][1:-1]
    if stops:
        raise InputError(
            f"{problem} in one step",
            f"Pass through {', then '.join(stops)}: set that version, sync, and run `gitops-gen observe`.",
        )


def _shortest_routes(start: str, neighbours: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Return a shortest route to each series that can be reached from `start`. A route includes both its ends."""
    routes = {start: [start]}
    queue = deque([start])
    while queue:
        series = queue.popleft()
        for neighbour in sorted(neighbours.get(series, ())):
            if neighbour not in routes:
                routes[neighbour] = [*routes[series], neighbour]
                queue.append(neighbour)
    return routes


def _series(version: str, known: Iterable[str]) -> str:
    """Return the longest known series that the version belongs to, or else its MAJOR.MINOR."""
    bare = version.removeprefix("v")
    matching = [series for series in known if f"{bare}.".startswith(f"{series}.")]
    if matching:
        return max(matching, key=len)
    return ".".join(bare.split(".")[:2])
