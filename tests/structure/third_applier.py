"""A third applier, all in one module. Run as a program, it is gitops-gen with one more row in the table."""

from collections.abc import Collection, Sequence

from gen.apiserver.managed_fields import Manager
from gen.appliers import APPLIERS
from gen.appliers.applier import Evidence, Instruction, Tracker
from gen.appliers.sync_reader import SyncReader
from gen.cli import main
from gen.fields import Model
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels, with_metadata
from gen.kube.paths import Path, without

KEEP = "courier.example.com/keep"
PARCEL = "courier.example.com/parcel"


class Settings(Model):
    depot: str = "north"


class Courier:
    title = "Courier"
    default_namespace = "courier"
    settings: type[Model] = Settings
    decrypts: frozenset[str] = frozenset()
    sync_kind = Kind("courier.example.com", "Parcel")
    kinds_that_cascade: frozenset[Kind] = frozenset()
    reader: SyncReader | None = None

    inventories = None
    field_manager = "courier"
    other_field_managers: frozenset[str] = frozenset()
    tracking_keys = frozenset({PARCEL})
    other_bookkeeping_keys: frozenset[str] = frozenset()
    reserved_domains = frozenset({"courier.example.com"})

    instruction_words: frozenset[str] = frozenset()
    dry_runs_before_takeover = False
    syncs_without_a_commit = False
    orders_inside_an_app = False

    def tracker_of(self, live: Obj) -> Tracker | None:
        if PARCEL in labels(live):
            return Tracker("Parcel", "", labels(live)[PARCEL], Evidence.LABEL)
        return None

    def add_tracking_marks(self, manifest: Obj, sync_object: Ref) -> Obj:
        return with_metadata(manifest, "labels", {PARCEL: sync_object.name})

    def why_deletion_cascades(self, obj: Obj) -> str | None:
        return None

    def needs_repo_url(self, settings: Settings) -> bool:
        return True

    def repo_url(self, url: str) -> str:
        return f"git+{url}"

    def warnings_about_repo(self, url: str, settings: Settings) -> list[str]:
        return []

    def missing_features(self, crd: Obj) -> tuple[str, ...]:
        return ()

    def fit_sync_object(self, sync_object: Obj, settings: Settings, missing_features: Collection[str]) -> Obj:
        return sync_object

    def template_variables(self, settings: Settings) -> Obj:
        return {"depot": settings.depot.upper()}

    def protect_from_pruning(self, manifest: Obj) -> Obj:
        return with_metadata(manifest, "annotations", {KEEP: "true"})

    def remove_protection(self, manifest: Obj) -> Obj:
        return without(manifest, ("metadata", "annotations", KEEP))

    def leave_replicas_to_autoscaler(self, manifest: Obj) -> Obj:
        return without(manifest, ("spec", "replicas"))

    def keeps_live_replicas(self, manifest: Obj) -> bool:
        return False

    def leave_others_fields(self, manifest: Obj) -> Obj:
        return manifest

    def disable_substitution(self, manifest: Obj) -> Obj:
        return manifest

    def defaults_to_spell_out(self, crd_schema: Obj) -> Obj | None:
        return None

    def spell_out_defaults(self, manifest: Obj) -> Obj:
        return manifest

    def mark_hook(self, manifest: Obj, position: int) -> Obj:
        return manifest

    def wait_until_finished(self, sync_object: Obj) -> Obj:
        return sync_object

    def allow_takeover(self, sync_object: Obj) -> Obj:
        return sync_object

    def refuses_takeover(self, sync_object: Obj) -> bool:
        return False

    def instruction(self, manifest: Obj, live: Obj | None, sync_object: Obj | None) -> Instruction | None:
        return None

    def why_not_adoptable(self, live: Obj) -> str | None:
        return None

    def why_skipped(self, manifest: Obj, live: Obj | None) -> str | None:
        return "Courier carries no Services" if manifest["kind"] == "Service" else None

    def why_unnoticed(self, live: Obj, outcome: Obj, changed: Sequence[Path]) -> str | None:
        return None

    def keep_ignored_fields(self, manifest: Obj, live: Obj, sync_object: Obj) -> Obj:
        return manifest

    def overwrites_ignored_fields(self, sync_object: Obj) -> bool:
        return False

    def applies_client_side(self, manifest: Obj, sync_object: Obj) -> bool:
        return False

    def takes_over(self, manager: Manager, live: Obj, manifest: Obj) -> bool:
        return False

    def takes_two_syncs(self, live: Obj, manifest: Obj) -> bool:
        return False

    def why_blocked_by(self, tracker: Tracker, ref: Ref) -> str | None:
        return None

    def prunes(self, sync_object: Obj) -> bool:
        return bool(dig(sync_object, "spec", "prune"))

    def syncs_for_leftover(self, live: Obj) -> bool:
        return False

    def why_not_pruned(self, live: Obj, live_sync_object: Obj | None) -> str | None:
        return "it is protected from pruning" if KEEP in annotations(live) else None


if __name__ == "__main__":
    APPLIERS["courier"] = Courier()
    main()
