"""What the rest of the code needs to know about an applier."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, Protocol

from gen.apiserver.managed_fields import Manager
from gen.appliers.inventories import Inventories
from gen.appliers.sync_reader import SyncReader
from gen.fields import Model
from gen.kube.objects import Kind, Obj, Ref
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

    def is_object(self, ref: Ref) -> bool:
        """Say whether this is that sync object. Not every applier's marks give the namespace."""
        return (self.kind, self.name) == (ref.kind.name, ref.name) and self.namespace in ("", ref.namespace)


class Effect(Enum):
    """What a sync does to an object in place of a plain apply."""

    REPLACE = auto()  # puts the manifest in place of the whole object, so other managers' fields go
    RECREATE = auto()  # deletes the object and creates it again, on every sync
    RECREATE_IF_REFUSED = auto()  # does so when the server refuses the change
    DELETE_AFTERWARDS = auto()
    FAIL = auto()


@dataclass(frozen=True)
class Instruction:
    """What an object's labels or annotations, or its sync object, tell the applier to do."""

    effect: Effect
    mark: str  # what says so, for people to read
    is_hook: bool = False  # the applier runs the object during a sync, and does not keep it in place


class Applier(Protocol):
    """A program that applies manifests from git.

    A sync object is the one that tells it about an app: an Application, or a Kustomization.
    """

    title: str  # as people write it
    default_namespace: str
    settings: type[Model]  # its own keys under `applier` in the overlay
    decrypts: frozenset[str]  # the Secret modes whose ciphertext it can decrypt

    sync_kind: Kind  # of its sync objects
    kinds_that_cascade: frozenset[Kind]  # those of which `why_deletion_cascades` needs more than the metadata

    reader: SyncReader | None  # without one, no app can name a sync object of the user's own

    # What it leaves on live objects

    field_manager: str  # with which it applies manifests
    other_field_managers: frozenset[str]  # of its other programs, which also write only what people told them to
    tracking_keys: frozenset[str]  # labels and annotations that it adds and removes by itself
    other_bookkeeping_keys: frozenset[str]  # more of them that never belong in git
    reserved_domains: frozenset[str]  # the overlay's `labels` may not have a prefix that ends in one of these

    @property
    def inventories(self) -> Inventories | None:
        """Finds which live objects it really manages, for `coverage`. With None, its marks cannot be checked."""

    def tracker_of(self, live: Obj) -> Tracker | None:
        """Return its sync object that applies this live object, if there is one."""

    def add_tracking_marks(self, manifest: Obj, sync_object: Ref) -> Obj:
        """Add the labels or annotations that it adds to whatever it applies."""

    def why_deletion_cascades(self, obj: Obj) -> str | None:
        """Return what it deletes when this object, of one of its own kinds, is deleted. None for any other."""

    # What `render` tells it

    def needs_repo_url(self, settings: Any) -> bool:
        """Say whether its sync objects need `repo.url`. `settings` is an instance of its own `settings`."""

    def repo_url(self, url: str) -> str:
        """Return a git remote's URL in a form that it accepts."""

    def warnings_about_repo(self, url: str, settings: Any) -> list[str]:
        """Return why it may be unable to read the repository at this URL."""

    def missing_features(self, crd: Obj) -> tuple[str, ...]:
        """Return what our sync objects use, and the version with this CRD for them lacks."""

    def fit_sync_object(self, sync_object: Obj, settings: Any, missing_features: Collection[str]) -> Obj:
        """Add the settings that a user's older copy of the template lacks, and take out the missing features."""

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

    def leave_others_fields(self, manifest: Obj) -> Obj:
        """Mark a manifest so that a sync keeps the fields that people have added with kubectl, as far as it can."""

    def disable_substitution(self, manifest: Obj) -> Obj:
        """Mark a manifest so that text in it is never taken for a variable."""

    def defaults_to_spell_out(self, crd_schema: Obj) -> Obj | None:
        """Return a CRD's schema, cut down to the defaults that it must find in a manifest. None if there are none."""

    def spell_out_defaults(self, manifest: Obj) -> Obj:
        """Add the defaults of a built-in kind without which it would never take the object to be in sync."""

    # Whether marks can order the objects of one app. If not, each stage of a chart's hooks becomes an app.
    orders_inside_an_app: bool

    def mark_hook(self, manifest: Obj, position: int) -> Obj:
        """Mark a chart's hook so that it is applied once. The app's other objects have the position 0."""

    def wait_until_finished(self, sync_object: Obj) -> Obj:
        """Make the apps that depend on this one wait until its Jobs have finished."""

    def allow_takeover(self, sync_object: Obj) -> Obj:
        """Let an app apply objects that another has applied before."""

    def refuses_takeover(self, sync_object: Obj) -> bool:
        """Say whether a sync fails while one of its objects has the mark of another sync object."""

    # What objects tell it, for `adopt`, `plan` and `diff`

    instruction_words: frozenset[str]  # a file that bears on an instruction has one of these in its text

    def instruction(self, manifest: Obj, live: Obj | None, sync_object: Obj | None) -> Instruction | None:
        """Return what it does to this object in place of a plain apply, or None."""

    def why_not_adoptable(self, live: Obj) -> str | None:
        """Return the mark because of which its first sync would harm the object, or fail. None if there is none."""

    # What its next sync will do, for `plan`

    # Whether a dry run must pass before it makes other managers' fields its own (see `takes_over`).
    dry_runs_before_takeover: bool
    syncs_without_a_commit: bool  # when a live object comes to differ from its manifest

    def why_skipped(self, manifest: Obj, live: Obj | None) -> str | None:
        """Return why it will not apply this manifest at all, or None."""

    def why_unnoticed(self, live: Obj, outcome: Obj, changed: Sequence[Path]) -> str | None:
        """Return why it will not see that these fields changed, or None."""

    def keep_ignored_fields(self, manifest: Obj, live: Obj, sync_object: Obj) -> Obj:
        """Return the manifest with the live value in each field in which a difference starts no sync."""

    def overwrites_ignored_fields(self, sync_object: Obj) -> bool:
        """Say whether a sync that another difference starts writes those fields all the same."""

    def applies_client_side(self, manifest: Obj, sync_object: Obj) -> bool:
        """Say whether it applies a manifest as plain `kubectl apply` does, and not server-side."""

    def takes_over(self, manager: Manager, live: Obj, manifest: Obj) -> bool:
        """Say whether it makes this manager's fields its own, and so removes those that git lacks."""

    def takes_two_syncs(self, live: Obj, manifest: Obj) -> bool:
        """Say whether it takes over every field of the object, but only on its second sync."""

    def why_blocked_by(self, tracker: Tracker, ref: Ref) -> str | None:
        """Return why a sync that refuses takeovers fails while `tracker` has the object. None if the two will fight."""

    def prunes(self, sync_object: Obj) -> bool:
        """Say whether a sync object has pruning turned on."""

    def syncs_for_leftover(self, live: Obj) -> bool:
        """Say whether an object that has left git starts a sync of an app that prunes, even if it is not pruned."""

    def why_not_pruned(self, live: Obj, live_sync_object: Obj | None) -> str | None:
        """Return why an object that has left git stays although pruning is on, or None."""
