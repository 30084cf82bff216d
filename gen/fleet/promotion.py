"""Works out which versions `promote` copies from one environment to another."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gen.fleet.counterparts import AppGroup, Copy, Fleet
from gen.fleet.environment_names import mentions, neutral_forms, words_of
from gen.fleet.image_names import are_one_image
from gen.fleet.pairing import first_of
from gen.kube.images import Image, images_in
from gen.kube.objects import Obj, Ref
from gen.kube.paths import Path, get, with_value

_PROCESSORS = frozenset({"amd64", "arm64", "aarch64", "x86", "ppc64le", "s390x"})


class ChartMove(NamedTuple):
    app: str
    chart: str
    before: str
    after: str
    source: str  # the app that has that version


class ReleaseMove(NamedTuple):
    """A change of `values.version`, which brings a vendor's rights and settings along with the images."""

    app: str
    before: str
    after: str
    source: str  # the app that has that version


class _Container(NamedTuple):
    copy: Copy
    path: Path  # of its image
    image: Image

    @property
    def name(self) -> str:
        return str(get(self.copy.manifest.unmarked, (*self.path[:-1], "name")))

    @property
    def version(self) -> Image:
        return self.image._replace(repository="")

    @property
    def neutral_name(self) -> str:
        return neutral_forms(self.name, self.copy.place)[0]

    @property
    def label(self) -> str:
        return f"{self.copy.manifest.ref}, container {self.name}"

    def has_image_of(self, other: "_Container") -> bool:
        repositories = {
            each.copy.place: each.copy.app.sources.overlay.same_as.get(each.image.repository, each.image.repository)
            for each in (self, other)
        }
        return are_one_image(repositories)


class ImageMove(NamedTuple):
    app: str
    ref: Ref
    path: Path
    label: str
    before: Image
    after: Image
    source: str  # the container that has that version

    @property
    def versions(self) -> list[str]:
        """The two images without their repository, which is the same."""
        return [str(image._replace(repository="")).removeprefix(":") or "latest" for image in (self.before, self.after)]


@dataclass(frozen=True)
class ImageMoves:
    moves: list[ImageMove] = field(default_factory=list)
    wanted: dict[Ref, Obj] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)


def chart_moves(fleet: Fleet, source: str, target: str) -> tuple[list[ChartMove], list[str]]:
    """Return the charts to move, and a line for each that differs and cannot be."""
    moves, left = [], []
    for group in fleet.groups:
        apps = [group.apps[env] for env in (target, source) if env in group.apps]
        charts = [app.sources.charts[app.app] for app in apps if app.app in app.sources.charts]
        if len(charts) < 2 or charts[0].version == charts[1].version:
            continue
        (old, new), app = charts, apps[0].app
        settings = [each.sources.overlay.charts[each.app] for each in apps]
        if old.name != new.name:
            left.append(f"app {app}: {target} has the chart {old.name}, and {source} has {new.name}")
        elif not settings[0].version:
            left.append(f"app {app}: its chart is given by a path, so copy {new.name} {new.version} there yourself")
        else:
            moves.append(
                ChartMove(app, old.name, old.version, settings[1].version or new.version, f"app {apps[1].app}")
            )
    return moves, left


def release_moves(fleet: Fleet, source: str, target: str) -> list[ReleaseMove]:
    moves = []
    for group in fleet.groups:
        versions = group.product_versions
        if source in versions and target in versions and versions[source] != versions[target]:
            moves.append(
                ReleaseMove(group.apps[target].app, versions[target], versions[source], f"app {group.apps[source].app}")
            )
    return moves


def image_moves(fleet: Fleet, source: str, target: str) -> ImageMoves:
    result = ImageMoves()
    for group in fleet.groups:
        if target not in group.apps:
            result.left.append(f"{group.apps[source].label}: {target} has no such app")
        elif source in group.apps:
            _add_moves(result, group, source, target)
    return result


def _add_moves(result: ImageMoves, group: AppGroup, source: str, target: str) -> None:
    decided: list[tuple[_Container, _Container]] = []  # each with the source's
    unpaired = []
    for copies in group.objects:
        theirs = list(_containers_of(copies.get(source)))
        for container in _containers_of(copies.get(target)):
            namesakes = [each for each in theirs if each.neutral_name == container.neutral_name]
            same_image = [each for each in theirs if each.has_image_of(container)]
            candidates = [each for each in same_image if each in namesakes] or same_image
            if len({each.version for each in candidates}) == 1:
                decided.append((container, candidates[0]))
            elif candidates:
                result.left.append(f"{container.label}: {source} has several versions of its image")
            elif namesakes:
                result.left.append(f"{container.label}: {source} has another image, {namesakes[0].image.repository}")
            else:
                unpaired.append(container)

    # A container that only the target has goes along with the others that have its very image.
    models: dict[Image, dict[Image, _Container]] = defaultdict(dict)
    for container, model in decided:
        models[container.image][model.version] = model
    moving = {container.image.repository for container, model in decided if model.version != container.version}
    for container in unpaired:
        if len(models[container.image]) == 1:
            decided.append((container, first_of(models[container.image])))
        elif container.image.repository in moving:
            result.left.append(f"{container.label}: {source} has no such container")

    for container, model in decided:
        if model.version == container.version:
            continue
        if reason := _why_not_copied(model.image.tag, source, container.image.tag, target):
            result.left.append(f"{container.label}: {reason}")
            continue
        manifest, image = container.copy.manifest, model.version._replace(repository=container.image.repository)
        result.moves.append(
            ImageMove(manifest.app, manifest.ref, container.path, container.label, container.image, image, model.label)
        )
        obj = result.wanted.get(manifest.ref, manifest.unmarked)
        result.wanted[manifest.ref] = with_value(obj, container.path, str(image))


def _why_not_copied(new: str, source: str, old: str, target: str) -> str | None:
    """Return why a tag belongs to its environment, or None."""
    for tag, other, env in ((new, old, source), (old, new, target)):
        if mentions(tag, env) and not mentions(other, env):
            return f"the tag {tag} has the name of {env} in it"
    processors = [_PROCESSORS.intersection(words_of(tag)) for tag in (new, old)]
    if all(processors) and processors[0] != processors[1]:
        return f"the tags {new} and {old} are for different processors"
    return None


def _containers_of(copy: Copy | None) -> Iterator[_Container]:
    if copy:
        yield from (_Container(copy, path, image) for path, image in images_in(copy.manifest.unmarked))
