"""What the rest of the code needs to know about an applier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

from gen.apiserver.managed_fields import Manager
from gen.fields import Model
from gen.kube.objects import Obj, Ref
from gen.kube.paths import Path

UNNAMED = "?"


class Evidence(IntEnum):
    """How we know what applies an object. Where two appliers seem to, the higher one counts."""

    FIELD_MANAGER = 1
    ANNOTATION = 2
    LABEL = 3


@dataclass(frozen=True)
class Tracker:
    """An object that applies others, such as an Application, a Kustomization or a HelmRelease."""

    kind: str
    namespace: str
    name: str  # or UNNAMED
    evidence: Evidence
    is_certain: bool = True  # whether the applied object really tells which one it is

    def __str__(self) -> str:
        return "/".join(part for part in (self.kind, self.namespace, self.name) if part)


class Applier(Protocol):
    """A program that applies manifests from git.

    A sync object is the one that tells it about an app: an Application, or a Kustomization.
    """

    title: str  # as people write it
    default_namespace: str
    settings: type[Model]  # its own keys under `applier` in the overlay
    decrypts: frozenset[str]  # the Secret modes whose ciphertext it can decrypt

    # What it leaves on live objects

    field_manager: str  # with which it applies manifests
    other_field_managers: frozenset[str]  # of its other programs, which also write only what people told them to
    tracking_keys: frozenset[str]  # labels and annotations that it adds and removes by itself
    other_bookkeeping_keys: frozenset[str]  # more of them that never belong in git
    reserved_domains: frozenset[str]  # the overlay's `labels` may not have a prefix that ends in one of these

    def tracker_of(self, live: Obj) -> Tracker | None:
        """Return its sync object that applies this live object, if there is one."""

    # What `render` tells it

    def needs_repo_url(self, settings: Any) -> bool:
        """Say whether its sync objects need `repo.url`. `settings` is an instance of its own `settings`."""

    def repo_url(self, url: str) -> str:
        """Return a git remote's URL in a form that it accepts."""

    def template_variables(self, settings: Any) -> Obj:
        """Return what its templates need, beyond the variables that every applier's get."""

    def protect_from_pruning(self, manifest: Obj) -> Obj:
        """Mark a manifest so that its object is never pruned."""

    def remove_protection(self, manifest: Obj) -> Obj:
        """Undo `protect_from_pruning`."""

    def leave_replicas_to_autoscaler(self, manifest: Obj) -> Obj:
        """Change a workload's manifest so that a sync keeps the live replica count."""

    def keeps_live_replicas(self, manifest: Obj) -> bool:
        """Say whether a manifest has the mark that `leave_replicas_to_autoscaler` gives it."""

    def disable_substitution(self, manifest: Obj) -> Obj:
        """Mark a manifest so that text in it is never taken for a variable."""

    # What its next sync will do, for `plan`

    # Whether a dry run must pass before it makes other managers' fields its own (see `takes_over`).
    dry_runs_before_takeover: bool

    def why_skipped(self, manifest: Obj, live: Obj | None) -> str | None:
        """Return why it will not apply this manifest at all, or None."""

    def why_unnoticed(self, live: Obj, outcome: Obj, changed: Sequence[Path]) -> str | None:
        """Return why it will not see that these fields changed, or None."""

    def ignored_fields(self, sync_objects: Iterable[Obj]) -> dict[Ref, list[Path]]:
        """Return the fields for which it applies the live value in place of git's."""

    def takes_over(self, manager: Manager, live: Obj, manifest: Obj) -> bool:
        """Say whether it makes this manager's fields its own, and so removes those that git lacks."""

    def takes_two_syncs(self, live: Obj, manifest: Obj) -> bool:
        """Say whether it takes over every field of the object, but only on its second sync."""

    def why_blocked_by(self, tracker: Tracker, ref: Ref) -> str | None:
        """Return why its sync fails while `tracker` applies the object too, or None if the two will fight."""

    def prunes(self, sync_object: Obj) -> bool:
        """Say whether a sync object has pruning turned on."""

    def why_not_pruned(self, live: Obj, live_sync_object: Obj | None) -> str | None:
        """Return why an object that has left git stays although pruning is on, or None."""
