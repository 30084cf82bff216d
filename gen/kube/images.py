"""Parses container image references, and finds them in objects."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gen.kube.kinds import CONTAINER_LISTS
from gen.kube.paths import Path


class Image(NamedTuple):
    """An image reference: `repository:tag@digest`. The repository includes the registry."""

    repository: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> "Image":
        name, _, digest = text.partition("@")
        registry, slash, last = name.rpartition("/")
        base, _, tag = last.partition(":")
        return cls(registry + slash + base, tag, digest)

    @property
    def base(self) -> str:
        """Return the last part of the repository, which stays the same when an image is mirrored."""
        return self.repository.rpartition("/")[2]

    def __str__(self) -> str:
        text = self.repository
        if self.tag:
            text += f":{self.tag}"
        if self.digest:
            text += f"@{self.digest}"
        return text


def images_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, Image]]:
    """Yield the path and image of each container in any list of containers, in custom kinds too."""
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in entries:
        if key == "image" and isinstance(child, str) and len(path) > 1 and path[-2] in CONTAINER_LISTS:
            yield (*path, key), Image.parse(child)
        elif isinstance(child, dict | list):
            yield from images_in(child, (*path, key))
