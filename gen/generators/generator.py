"""What the rest of the code needs to know about a generator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from gen.errors import InputError
from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj, Ref
from gen.model.changes import Risk
from gen.model.manifest import Manifest
from gen.model.overlay import Overlay
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources

# The documents in a tree of YAML or JSON files, each after its file and line. They are read as they are asked for.
DataTree = Iterable[tuple[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Generated:
    manifests: Sequence[Manifest] = ()
    apps: Sequence[str] = ()  # that exist even while they have no objects
    warnings: Sequence[str] = ()
    problems: Sequence[InputError] = ()  # as in a Rendering


class Generator(Protocol):
    def data_paths(self, overlay: Overlay) -> Mapping[str, str]:
        """Return the files or directories of data that it needs, by name, as the overlay has their paths."""

    def load(self, sources: Sources, data: Mapping[str, DataTree]) -> Sources:
        """Return the sources with that data in them."""

    def is_used(self, sources: Sources) -> bool:
        """Say whether the environment asks it for any objects."""

    def kinds(self, sources: Sources) -> Iterable[Kind]:
        """Return the kinds whose live objects it needs in full."""

    def observe(self, sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> Sources:
        """Return the sources with its part of the lock and of the decisions brought up to date."""

    def generate(self, sources: Sources, others: Sequence[Manifest]) -> Generated:
        """Return its objects. `others` are the environment's other objects, with their patches applied."""

    def risks(self, before: Obj | None, after: Obj | None, differences: Sequence[Difference]) -> Iterable[Risk]:
        """Return the risks that it knows of in a change to any object."""

    def left_running(self, deleted: Obj) -> Mapping[Ref, str]:
        """Return what keeps running when this live object is deleted, and why."""
