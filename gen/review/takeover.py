"""What Argo CD and Flux do to an object's field managers, and so to its fields, when they apply it.

Both fold some of kubectl's managers into their own, and do it after any dry run. What those managers wrote and
git lacks is then removed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from gen.apiserver.managed_fields import ARGO_MANAGER, FLUX_MANAGER, LAST_APPLIED, Manager, managers_of
from gen.apiserver.normal_forms import as_sent
from gen.apiserver.server_side_apply import server_side_apply
from gen.appliers.tracking import tells_flux
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import Path, find
from gen.model.overlay import ApplierType

MANAGERS: dict[ApplierType, str] = {"argocd": ARGO_MANAGER, "flux": FLUX_MANAGER}
NAMES: dict[ApplierType, str] = {"argocd": "Argo CD", "flux": "Flux"}
# In the `resource.exclusions` that Argo CD ships with.
_EXCLUDED_BY_ARGO = (kinds.ENDPOINTS, kinds.ENDPOINT_SLICE)


@dataclass(frozen=True)
class Takeover:
    applier: ApplierType
    live: Obj
    manifest: Obj
    schema: Obj | None

    def outcome(self) -> Obj:
        """The object once syncing has nothing left to do."""
        if self.takes_two_syncs:
            # The first apply gives every field that it finds to `before-first-apply`, and the second folds that in.
            return as_sent(self.manifest)
        return self._after([each for each in managers_of(self.live) if self._is_own(each) or self._is_folded(each)])

    def dry_run(self) -> Obj:
        """What Flux has the server check before it takes anything over."""
        return self._after([each for each in managers_of(self.live) if self._is_own(each)])

    @property
    def takes_two_syncs(self) -> bool:
        """The server tracks no managers for an object that was created empty."""
        return self._flux_takes_over and not self.live["metadata"].get("managedFields")

    @property
    def folds_any(self) -> bool:
        return any(map(self._is_folded, managers_of(self.live)))

    def _after(self, released: list[Manager]) -> Obj:
        held = [each.fields for each in managers_of(self.live, of_status=True) if each not in released]
        return server_side_apply(
            as_sent(self.live), as_sent(self.manifest), [each.fields for each in released], held, self.schema
        )

    @property
    def _flux_takes_over(self) -> bool:
        return self.applier == "flux" and not any(tells_flux(obj, "ssa", "merge") for obj in (self.live, self.manifest))

    def _is_own(self, manager: Manager) -> bool:
        return (manager.name, manager.operation, manager.subresource) == (MANAGERS[self.applier], "Apply", "")

    def _is_folded(self, manager: Manager) -> bool:
        is_update = manager.operation == "Update"
        if manager.subresource:
            return False
        if self.applier == "argocd":
            wrote_last_applied = manager.owns(self.live, ("metadata", "annotations", LAST_APPLIED))
            return is_update and (wrote_last_applied or manager.name == "kubectl-client-side-apply")
        prefixes = ("kubectl", "before-first-apply", FLUX_MANAGER) if is_update else ("kubectl",)
        return self._flux_takes_over and manager.name.startswith(prefixes)


def ignored_fields(sync: Iterable[Obj]) -> dict[Ref, list[Path]]:
    """Argo CD applies the live values of these fields, in place of git's."""
    ignored: dict[Ref, list[Path]] = {}
    for application in sync:
        is_respected = "RespectIgnoreDifferences=true" in (dig(application, "spec", "syncPolicy", "syncOptions") or ())
        for _, rule in find(application, "spec.ignoreDifferences[]") if is_respected else ():
            ref = Ref(Kind(rule.get("group", ""), rule.get("kind")), rule.get("namespace", ""), rule.get("name"))
            ignored[ref] = [tuple(pointer.split("/")[1:]) for pointer in rule.get("jsonPointers", ())]
    return ignored


def why_skipped(applier: ApplierType, wanted: Obj, live: Obj | None) -> str | None:
    if applier == "argocd":
        is_excluded = Kind.of(wanted) in _EXCLUDED_BY_ARGO
        return "Argo CD skips this kind, unless you have changed its resource.exclusions" if is_excluded else None
    if any(map(is_ignored_by_flux, filter(None, (wanted, live)))):
        return "Flux is told to ignore it"
    return "Flux is told only to create it" if live and tells_flux(wanted, "ssa", "ifnotpresent") else None


def is_ignored_by_flux(obj: Obj) -> bool:
    return tells_flux(obj, "reconcile", "disabled") or tells_flux(obj, "ssa", "ignore")
