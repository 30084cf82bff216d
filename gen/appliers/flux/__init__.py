"""Flux's kustomize-controller, and the marks of its helm-controller."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from gen.apiserver.managed_fields import Manager, manager_names
from gen.appliers.applier import UNNAMED, Effect, Evidence, Instruction, Tracker
from gen.appliers.flux.flux_inventory import FluxInventories
from gen.appliers.flux.kustomizations import KustomizationReader, inventory_of
from gen.appliers.sync_reader import SyncReader
from gen.fields import Duration, Model
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels, with_metadata
from gen.kube.paths import Path, with_value, without

_PREFIX = "kustomize.toolkit.fluxcd.io/"
_HELM_PREFIX = "helm.toolkit.fluxcd.io/"
_TRACKER_PREFIXES = {"Kustomization": _PREFIX, "HelmRelease": _HELM_PREFIX}
_HELM_RELEASE = Kind("helm.toolkit.fluxcd.io", "HelmRelease")
_TRACKING_NAMES = ("name", "namespace", "checksum")
_SCP_STYLE_URL = re.compile(r"^([^/:]+@[^/:]+):/?")


class SourceRef(Model):
    kind: Literal["GitRepository", "OCIRepository", "Bucket"] = "GitRepository"
    name: str
    namespace: str | None = None


class Settings(Model):
    source_ref: SourceRef | None = None
    """A Flux source that is already there."""
    git_secret: str | None = None
    """The Secret with which Flux reads the repository."""
    decryption_secret: str = "sops-age"
    """The Secret that holds Flux's sops key. Empty where Flux uses a cloud's key service."""
    interval: Duration = "10m"


class Flux:
    title = "Flux"
    default_namespace = "flux-system"
    settings: type[Model] = Settings
    decrypts = frozenset({"sops"})
    sync_kind = Kind("kustomize.toolkit.fluxcd.io", "Kustomization")
    kinds_that_cascade = frozenset({sync_kind})
    reader: SyncReader | None = KustomizationReader()

    field_manager = "kustomize-controller"
    other_field_managers = frozenset({"helm-controller", "flux", "flux-client-side-apply"})
    tracking_keys = frozenset(_PREFIX + name for name in _TRACKING_NAMES)
    other_bookkeeping_keys = frozenset(_HELM_PREFIX + name for name in _TRACKING_NAMES)
    reserved_domains = frozenset({".toolkit.fluxcd.io"})

    instruction_words = frozenset({f"{_PREFIX}force", "force: true"})
    dry_runs_before_takeover = True
    syncs_without_a_commit = True
    orders_inside_an_app = False

    @property
    def inventories(self) -> FluxInventories:
        return FluxInventories(self.tracker_of, _is_ignored)

    def tracker_of(self, live: Obj) -> Tracker | None:
        for kind, prefix in _TRACKER_PREFIXES.items():
            if name := labels(live).get(f"{prefix}name"):
                return Tracker(kind, labels(live).get(f"{prefix}namespace", ""), name, Evidence.LABEL)
        if self.field_manager in manager_names(live):
            return Tracker("Kustomization", "", UNNAMED, Evidence.FIELD_MANAGER, is_certain=False)
        return None

    def add_tracking_marks(self, manifest: Obj, sync_object: Ref) -> Obj:
        marks = {f"{_PREFIX}name": sync_object.name, f"{_PREFIX}namespace": sync_object.namespace}
        return with_metadata(manifest, "labels", marks)

    def why_deletion_cascades(self, obj: Obj) -> str | None:
        kind = Kind.of(obj)
        if kind == _HELM_RELEASE:
            return "Flux uninstalls its Helm release"
        if kind != self.sync_kind:
            return None
        policy = dig(obj, "spec", "deletionPolicy")
        if policy in ("Delete", "WaitForTermination") or (policy != "Orphan" and self.prunes(obj)):
            return "Flux deletes all that it has applied"
        return None

    def needs_repo_url(self, settings: Settings) -> bool:
        return settings.source_ref is None

    def repo_url(self, url: str) -> str:
        return _SCP_STYLE_URL.sub(r"ssh://\1/", url)

    def warnings_about_repo(self, url: str, settings: Settings) -> list[str]:
        if self.repo_url(url).startswith("ssh://") and not settings.git_secret:
            return [
                "Flux cannot read a repository over SSH without a key. "
                "Make one with `flux create secret git`, and set applier.gitSecret to its name."
            ]
        return []

    def missing_features(self, crd: Obj) -> tuple[str, ...]:
        return ()

    def fit_sync_object(self, sync_object: Obj, settings: Settings, missing_features: Collection[str]) -> Obj:
        return sync_object

    def template_variables(self, settings: Settings) -> Obj:
        # Flux has no use for it, but a template that a user wrote for release 0.1.0 may read it.
        return {"destination": {"server": "https://kubernetes.default.svc"}}

    def protect_from_pruning(self, manifest: Obj) -> Obj:
        return _tell(manifest, "prune", "disabled")

    def remove_protection(self, manifest: Obj) -> Obj:
        return without(manifest, ("metadata", "annotations", f"{_PREFIX}prune"))

    def leave_replicas_to_autoscaler(self, manifest: Obj) -> Obj:
        # Without `merge`, Flux's takeover would remove the count that kubectl set, which leaves one replica.
        return _tell(without(manifest, ("spec", "replicas")), "ssa", "merge")

    def keeps_live_replicas(self, manifest: Obj) -> bool:
        return _is_told(manifest, "ssa", "merge")

    def leave_others_fields(self, manifest: Obj) -> Obj:
        return _tell(manifest, "ssa", "merge")

    def disable_substitution(self, manifest: Obj) -> Obj:
        # Our Kustomizations substitute nothing, but a user's template for them may.
        if _has_variables(manifest):
            return _tell(manifest, "substitute", "disabled")
        return manifest

    def defaults_to_spell_out(self, crd_schema: Obj) -> Obj | None:
        return None  # its dry run gets them from the server

    def spell_out_defaults(self, manifest: Obj) -> Obj:
        return manifest

    def mark_hook(self, manifest: Obj, position: int) -> Obj:
        return manifest

    def wait_until_finished(self, sync_object: Obj) -> Obj:
        waiting: Obj = with_value(sync_object, ("spec", "wait"), True)
        return waiting

    def allow_takeover(self, sync_object: Obj) -> Obj:
        return sync_object

    def refuses_takeover(self, sync_object: Obj) -> bool:
        return False

    def instruction(self, manifest: Obj, live: Obj | None, sync_object: Obj | None) -> Instruction | None:
        # Flux takes any invalid manifest for a change to an immutable field.
        if _is_told(manifest, "force", "enabled") or (live and _is_told(live, "force", "enabled")):
            return Instruction(Effect.RECREATE_IF_REFUSED, f"{_PREFIX}force: enabled")
        if dig(sync_object, "spec", "force") is True:
            return Instruction(Effect.RECREATE_IF_REFUSED, "`force: true` in its Kustomization")
        return None

    def why_not_adoptable(self, live: Obj) -> str | None:
        return None  # `force` does nothing until a change is refused

    def why_skipped(self, manifest: Obj, live: Obj | None) -> str | None:
        if _is_ignored(manifest) or (live and _is_ignored(live)):
            return "Flux is told to ignore it"
        if live and _is_told(manifest, "ssa", "ifnotpresent"):
            return "Flux is told only to create it"
        return None

    def why_unnoticed(self, live: Obj, outcome: Obj, changed: Sequence[Path]) -> str | None:
        has_same_marks = all(
            dig(live, "metadata", field) == dig(outcome, "metadata", field) for field in ("labels", "annotations")
        )
        if has_same_marks and all(path[0] == "metadata" for path in changed):
            return "Flux sees no change in owners or finalizers alone"
        return None

    def keep_ignored_fields(self, manifest: Obj, live: Obj, sync_object: Obj) -> Obj:
        return manifest

    def overwrites_ignored_fields(self, sync_object: Obj) -> bool:
        return False

    def applies_client_side(self, manifest: Obj, sync_object: Obj) -> bool:
        return False

    def takes_over(self, manager: Manager, live: Obj, manifest: Obj) -> bool:
        if _only_merges(live, manifest):
            return False
        if manager.operation == "Update":
            return manager.name.startswith(("kubectl", "before-first-apply", self.field_manager))
        return manager.name.startswith("kubectl")

    def takes_two_syncs(self, live: Obj, manifest: Obj) -> bool:
        # The server tracks no managers for an object that was created empty. The first apply gives every field that
        # it finds to `before-first-apply`, and the second takes that over.
        return not live["metadata"].get("managedFields") and not _only_merges(live, manifest)

    def why_blocked_by(self, tracker: Tracker, ref: Ref) -> str | None:
        return None

    def prunes(self, sync_object: Obj) -> bool:
        return bool(dig(sync_object, "spec", "prune"))

    def syncs_for_leftover(self, live: Obj) -> bool:
        return False

    def why_not_pruned(self, live: Obj, live_sync_object: Obj | None) -> str | None:
        if _is_told(live, "prune", "disabled"):
            return "it is protected from pruning"
        if _is_ignored(live):
            return "Flux is told to ignore it"
        inventory = inventory_of(live_sync_object)
        if inventory and Ref.of(live) not in inventory:
            return "it left git while pruning was off, so Flux has forgotten it"
        return None


def _tell(obj: Obj, key: str, value: str) -> Obj:
    return with_metadata(obj, "annotations", {_PREFIX + key: value})


def _is_told(obj: Obj, key: str, value: str) -> bool:
    """Say whether an object has this instruction. Flux takes it as a label or an annotation, in any case."""
    key = _PREFIX + key
    return labels(obj).get(key, "").lower() == value or annotations(obj).get(key, "").lower() == value


def _is_ignored(obj: Obj) -> bool:
    return _is_told(obj, "reconcile", "disabled") or _is_told(obj, "ssa", "ignore")


def _only_merges(live: Obj, manifest: Obj) -> bool:
    return _is_told(live, "ssa", "merge") or _is_told(manifest, "ssa", "merge")


def _has_variables(obj: Obj) -> bool:
    all_keys_and_values = repr(obj)
    return "${" in all_keys_and_values or "$$" in all_keys_and_values
