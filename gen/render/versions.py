"""Refuses a version that a template cannot reach in one step, and release files that are of another version."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gen.errors import InputError
from gen.model import layout
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.render.lifting import lifted_values


def mislabelled_releases(sources: Sources, manifests: Sequence[Manifest]) -> Iterator[InputError]:
    """Yield a problem for each app whose release files show, through `lift`, another version than their directory."""
    components = [manifest for manifest in manifests if manifest.is_from_release and manifest.component]
    for app, wanted in {manifest.app: manifest.version for manifest in components}.items():
        spec = sources.spec_of(app)
        found = {
            name: [each.history[0].obj for each in components if (each.app, each.component) == (app, name)]
            for name in spec.components
        }
        shown = str(lifted_values(spec, found).get("version", wanted))
        if shown.removeprefix("v") != wanted.removeprefix("v"):
            directory = layout.release_directory(sources.release_files_of(app) or "")
            yield InputError(
                f"the files in {directory}/{wanted}/ are of version {shown}",
                f"Put the vendor's files for {wanted} there, or move these to {directory}/{shown}/.",
            )


def check_upgrade(app: str, installed: str | None, wanted: object, upgrades: Mapping[str, Sequence[str]]) -> None:
    """Raise InputError unless the app can go from the installed version to the wanted one in one step.

    `upgrades` gives, for each release series, those that can be upgraded to it. A step that works upwards is taken
    to work downwards too.
    """
    if not upgrades or installed is None or wanted in (None, installed):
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
            f"{problem} in one step. The path is {' -> '.join([installed, *stops, str(wanted)])}",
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
