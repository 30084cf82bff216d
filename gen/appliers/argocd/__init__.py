"""Argo CD."""

from collections.abc import Collection, Sequence
from typing import Self

from pydantic import model_validator

from gen.apiserver.managed_fields import LAST_APPLIED, Manager, manager_names
from gen.appliers.applier import UNNAMED, Effect, Evidence, Instruction, Tracker
from gen.appliers.argocd import comparing, sync_options
from gen.appliers.argocd.application_inventory import ApplicationInventories
from gen.appliers.argocd.applications import ApplicationReader, is_automated
from gen.appliers.sync_reader import SyncReader
from gen.fields import Model
from gen.kube import kinds
from gen.kube.kubectl import kubectl
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels, owner_references, with_metadata
from gen.kube.paths import Path, find, with_value, without

_PREFIX = "argocd.argoproj.io/"
_TRACKING_ID = f"{_PREFIX}tracking-id"
_APPLICATION_SET = Kind("argoproj.io", "ApplicationSet")
_RESOURCES_FINALIZER = "resources-finalizer.argocd.argoproj.io"
_TRACKING_LABELS = (f"{_PREFIX}instance", "app.kubernetes.io/instance")
_HOOK_WAVES = 1000  # which leaves room for the waves that charts and people give to other objects
_PROTECTION = {"Prune": "false", "Delete": "false"}
_FAIL_ON_SHARED = "FailOnSharedResource=true"
_RETRY = ("spec", "syncPolicy", "retry")
_RETRY_REFRESH = "retry.refresh"  # which came with version 3.2
# Without that, a retry never sees the commit that mends it. So retrying must end, and does after some 15 minutes.
_MOST_RETRIES_OF_ONE_COMMIT = 10
# In the `resource.exclusions` that Argo CD ships with.
_EXCLUDED_KINDS = (kinds.ENDPOINTS, kinds.ENDPOINT_SLICE)


class Destination(Model):
    server: str | None = None
    name: str | None = None

    @model_validator(mode="after")
    def _is_one_cluster(self) -> Self:
        if bool(self.server) == bool(self.name):
            raise ValueError("needs either a server or a name")
        return self


class Settings(Model):
    project: str | None = None
    """An AppProject that is already there."""
    destination: Destination = Destination(server="https://kubernetes.default.svc")
    self_heal: bool = False
    """Whether Argo CD undoes changes that are made in the cluster."""


class ArgoCD:
    title = "Argo CD"
    default_namespace = "argocd"
    settings: type[Model] = Settings
    decrypts: frozenset[str] = frozenset()
    sync_kind = Kind("argoproj.io", "Application")
    kinds_that_cascade = frozenset({_APPLICATION_SET})
    reader: SyncReader | None = ApplicationReader()

    field_manager = "argocd-controller"
    other_field_managers = frozenset({"argocd-application-controller"})
    tracking_keys = frozenset({_TRACKING_ID, f"{_PREFIX}installation-id"})
    other_bookkeeping_keys = frozenset({f"{_PREFIX}instance", f"{_PREFIX}refresh"})
    reserved_domains: frozenset[str] = frozenset()

    instruction_words = sync_options.WORDS
    dry_runs_before_takeover = False
    syncs_without_a_commit = False
    orders_inside_an_app = True

    @property
    def inventories(self) -> ApplicationInventories:
        return ApplicationInventories(self.tracker_of)

    def tracker_of(self, live: Obj) -> Tracker | None:
        ref = Ref.of(live)
        is_marked_kind = ref.kind != kinds.CRD  # no version marks a CRD with its Application
        application, _, tracked = annotations(live).get(_TRACKING_ID, "").partition(":")
        # Controllers copy annotations to their children, and Argo CD disowns an id that names another object.
        if tracked.startswith(f"{ref.kind.group}/{ref.kind.name}:") and tracked.endswith(f"/{ref.name}"):
            return Tracker("Application", "", application.rpartition("_")[2], Evidence.ANNOTATION, is_marked_kind)
        writers = set(manager_names(live))
        if self.field_manager not in writers and writers.isdisjoint(self.other_field_managers):
            return None
        for key in _TRACKING_LABELS:  # Argo CD 2 tracks by label
            if name := labels(live).get(key):
                return Tracker("Application", "", name, Evidence.FIELD_MANAGER, is_marked_kind)
        return Tracker("Application", "", UNNAMED, Evidence.FIELD_MANAGER, is_certain=False)

    def add_tracking_marks(self, manifest: Obj, sync_object: Ref) -> Obj:
        ref = Ref.of(manifest)
        if ref.kind == kinds.CRD:
            return manifest
        tracking_id = f"{sync_object.name}:{ref.kind.group}/{ref.kind.name}:{ref.namespace}/{ref.name}"
        return with_metadata(manifest, "annotations", {_TRACKING_ID: tracking_id})

    def why_deletion_cascades(self, obj: Obj) -> str | None:
        kind = Kind.of(obj)
        if kind == _APPLICATION_SET and not dig(obj, "spec", "syncPolicy", "preserveResourcesOnDeletion"):
            return "Argo CD deletes its Applications, and all that they have applied"
        if kind != self.sync_kind:
            return None
        if any(str(each).startswith(_RESOURCES_FINALIZER) for _, each in find(obj, "metadata.finalizers[]")):
            return "its finalizer makes Argo CD delete all that it has applied"
        return None

    def needs_repo_url(self, settings: Settings) -> bool:
        return True

    def repo_url(self, url: str) -> str:
        return url

    def warnings_about_repo(self, url: str, settings: Settings) -> list[str]:
        return []  # its credentials are set up apart from any Application

    def missing_features(self, crd: Obj) -> tuple[str, ...]:
        retry = "properties.spec.properties.syncPolicy.properties.retry.properties"
        schemas = find(crd, f"spec.versions[].schema.openAPIV3Schema.{retry}")
        return (_RETRY_REFRESH,) if any("refresh" not in fields for _, fields in schemas) else ()

    def fit_sync_object(self, sync_object: Obj, settings: Settings, missing_features: Collection[str]) -> Obj:
        if settings.self_heal and is_automated(sync_object):
            sync_object = with_value(sync_object, ("spec", "syncPolicy", "automated", "selfHeal"), True)
        if _RETRY_REFRESH in missing_features and dig(sync_object, *_RETRY, "refresh") is not None:
            sync_object = without(sync_object, (*_RETRY, "refresh"))
            if dig(sync_object, *_RETRY, "limit") == -1:
                sync_object = with_value(sync_object, (*_RETRY, "limit"), _MOST_RETRIES_OF_ONE_COMMIT)
        return sync_object

    def template_variables(self, settings: Settings) -> Obj:
        return {"destination": settings.destination.model_dump(exclude_none=True)}

    def protect_from_pruning(self, manifest: Obj) -> Obj:
        return sync_options.with_options(manifest, sync_options.options_of(manifest) | _PROTECTION)

    def remove_protection(self, manifest: Obj) -> Obj:
        others = {name: value for name, value in sync_options.options_of(manifest).items() if name not in _PROTECTION}
        return sync_options.with_options(manifest, others)

    def leave_replicas_to_autoscaler(self, manifest: Obj) -> Obj:
        return manifest  # the Application's `ignoreDifferences` does it

    def keeps_live_replicas(self, manifest: Obj) -> bool:
        return False

    def leave_others_fields(self, manifest: Obj) -> Obj:
        return manifest  # it takes over only what a client-side `kubectl apply` wrote

    def disable_substitution(self, manifest: Obj) -> Obj:
        return manifest

    def defaults_to_spell_out(self, crd_schema: Obj) -> Obj | None:
        return comparing.defaults_in_atomic_parts(crd_schema)

    def spell_out_defaults(self, manifest: Obj) -> Obj:
        return comparing.with_unknown_defaults(manifest)

    def mark_hook(self, manifest: Obj, position: int) -> Obj:
        wave = position + (_HOOK_WAVES if position > 0 else -_HOOK_WAVES)
        # The Job of the last upgrade stays while pruning is off, and must not make the app OutOfSync.
        marks = {f"{_PREFIX}sync-wave": str(wave), f"{_PREFIX}compare-options": "IgnoreExtraneous"}
        return with_metadata(sync_options.without_reruns(manifest), "annotations", marks)

    def wait_until_finished(self, sync_object: Obj) -> Obj:
        return sync_object

    def allow_takeover(self, sync_object: Obj) -> Obj:
        options = sync_options.options_of_application(sync_object)
        kept = [option for option in options if option != _FAIL_ON_SHARED]
        allowed: Obj = with_value(sync_object, ("spec", "syncPolicy", "syncOptions"), kept)
        return allowed

    def refuses_takeover(self, sync_object: Obj) -> bool:
        # A sync that is under way keeps the options that it began with, through all its retries.
        running = dig(sync_object, "operation", "sync", "syncOptions") or ()
        return _FAIL_ON_SHARED in (*sync_options.options_of_application(sync_object), *running)

    def instruction(self, manifest: Obj, live: Obj | None, sync_object: Obj | None) -> Instruction | None:
        return sync_options.instruction_in(manifest, live, sync_object)

    def why_not_adoptable(self, live: Obj) -> str | None:
        instruction = self.instruction(live, live, None)
        if instruction and instruction.effect not in (Effect.REPLACE, Effect.RECREATE_IF_REFUSED):
            return instruction.mark
        return sync_options.hook_mark(live)

    def why_skipped(self, manifest: Obj, live: Obj | None) -> str | None:
        if Kind.of(manifest) in _EXCLUDED_KINDS:
            return "Argo CD skips this kind, unless you have changed its resource.exclusions"
        if sync_options.is_skipped(manifest):
            return "Argo CD is told to skip it"
        if sync_options.is_hook_outside_sync(manifest):
            return f"it is a hook that Argo CD does not run in a sync, because of {sync_options.hook_mark(manifest)}"
        return None

    def why_unnoticed(self, live: Obj, outcome: Obj, changed: Sequence[Path]) -> str | None:
        return None

    def keep_ignored_fields(self, manifest: Obj, live: Obj, sync_object: Obj) -> Obj:
        return comparing.with_ignored_fields(manifest, live, sync_object)

    def overwrites_ignored_fields(self, sync_object: Obj) -> bool:
        return "RespectIgnoreDifferences=true" not in sync_options.options_of_application(sync_object)

    def applies_client_side(self, manifest: Obj, sync_object: Obj) -> bool:
        return sync_options.is_client_side(manifest, sync_object)

    def takes_over(self, manager: Manager, live: Obj, manifest: Obj) -> bool:
        if manager.operation != "Update":
            return False
        wrote_last_applied = manager.owns(live, ("metadata", "annotations", LAST_APPLIED))
        return wrote_last_applied or manager.name == "kubectl-client-side-apply"

    def takes_two_syncs(self, live: Obj, manifest: Obj) -> bool:
        return False

    def why_blocked_by(self, tracker: Tracker, ref: Ref) -> str | None:
        if tracker.kind != "Application":
            return None
        release = kubectl("annotate", ref, f"{_TRACKING_ID}-")
        return f"{tracker} tracks it, so the sync will fail. Once that has let go, run: {release}"

    def prunes(self, sync_object: Obj) -> bool:
        if dig(sync_object, "operation", "sync", "prune"):  # as a sync that is under way was told to
            return True
        return is_automated(sync_object) and bool(dig(sync_object, "spec", "syncPolicy", "automated", "prune"))

    def syncs_for_leftover(self, live: Obj) -> bool:
        # A protected object keeps its app OutOfSync. What Argo CD never prunes does not.
        is_ignored = "IgnoreExtraneous" in annotations(live).get(f"{_PREFIX}compare-options", "")
        return not (is_ignored or sync_options.hook_mark(live) or owner_references(live) or Kind.of(live) == kinds.CRD)

    def why_not_pruned(self, live: Obj, live_sync_object: Obj | None) -> str | None:
        if sync_options.options_of(live).get("Prune") in ("false", "confirm"):
            return "it is protected from pruning"
        if not {"Prune=false", "Prune=confirm"}.isdisjoint(sync_options.options_of_application(live_sync_object)):
            return "its Application's sync options keep it from being pruned"
        if sync_options.hook_mark(live):
            return "Argo CD never prunes a hook"
        if owner_references(live):
            return "Argo CD never prunes an object that has an owner"
        if Kind.of(live) == kinds.CRD:
            return "Argo CD never prunes a CRD"
        return None
