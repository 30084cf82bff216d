"""Refuses to jump between two versions that a template cannot move between in one step."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from gen.errors import InputError


def check_upgrade(app: str, installed: str | None, wanted: object, upgrades: Mapping[str, Sequence[str]]) -> None:
    """A step that works upwards is taken to work downwards too."""
    if not upgrades or installed is None or installed == wanted:
        return
    neighbours: dict[str, list[str]] = defaultdict(list)
    for target, origins in upgrades.items():
        for origin in origins:
            neighbours[origin].append(target)
            neighbours[target].append(origin)
    start, goal = (_series(str(version), neighbours) for version in (installed, wanted))
    routes = {start: [start]}
    for series in (waiting := [start]):
        for following in sorted(set(neighbours[series]) - routes.keys()):
            routes[following] = [*routes[series], following]
            waiting.append(following)
    problem = f"app {app} cannot go from the installed version {installed} to {wanted}"
    if goal not in routes:
        raise InputError(
            f"{problem}: its template knows no way",
            f"Set the version to {installed}, or extend `upgrades` in its app.yaml.",
        )
    if len(routes[goal]) > 2:
        raise InputError(
            f"{problem} in one step",
            f"Pass through {', then '.join(routes[goal][1:-1])}: set that version, sync, and run `gitops-gen observe`.",
        )


def _series(version: str, known: Iterable[str]) -> str:
    bare = version.removeprefix("v")
    fitting = (series for series in known if f"{bare}.".startswith(f"{series}."))
    return max(fitting, key=len, default=".".join(bare.split(".")[:2]))
