"""Container image references."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gen.kube.kinds import CONTAINER_LISTS
from gen.kube.paths import Path


class Image(NamedTuple):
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
        """What a mirror leaves unchanged."""
        return self.repository.rpartition("/")[2]

    def __str__(self) -> str:
        return self.repository + (self.tag and f":{self.tag}") + (self.digest and f"@{self.digest}")


def images_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, Image]]:
    """Those of every list of containers, in custom kinds too."""
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        if key == "image" and isinstance(child, str) and len(path) > 1 and path[-2] in CONTAINER_LISTS:
            yield (*path, key), Image.parse(child)
        elif isinstance(child, dict | list):
            yield from images_in(child, (*path, key))
