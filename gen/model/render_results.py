"""What `render` returns. Its attributes are part of the Python API."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rendered:
    env: str
    objects: int
    apps: tuple[str, ...]
    changed: tuple[str, ...]  # files written or deleted; with `check`, those that would be
    removed: tuple[str, ...]  # the deleted ones among them
    pending: tuple[str, ...]  # steps that wait for a sync
    warnings: tuple[str, ...]
    moved: tuple[str, ...] = ()  # those of the deleted files whose objects are now in another app
