"""Gives every object of a snapshot a verdict: it is in git, it goes to git, or it has a reason not to."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field

from gen.adopt import grouping
from gen.adopt.holdings import Holdings
from gen.adopt.passed_over import needed_objects
from gen.adopt.provenance import Provenance
from gen.adopt.request import Request
from gen.adopt.stand_ins import stand_in_ref
from gen.clean.controller_fields import ControllerField
from gen.clean.gate import Gate
from gen.kube import kinds
from gen.kube.objects import Obj, Ref, dig, labels, owner_references
from gen.kube.selectors import Selector
from gen.model import names, reasons
from gen.model.documents import Document
from gen.model.matching import Match
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe.existing import existing_sync_objects
from gen.ownership.declarations import apps_by_owner_uid
from gen.parallel import parallel_map

# The report asks the user whether to take these after all.
_OFFERED_TO_USERS = (reasons.MANAGED, reasons.UNKNOWN_MANAGER)


@dataclass(frozen=True)
class Selection:
    taken: dict[Ref, Document]  # cleaned, and not yet encrypted
    in_git: frozenset[Ref]
    left_out: dict[Ref, Reason]
    needed: dict[Ref, Ref] = field(default_factory=dict)  # left out by the selector, with an object that needs each
    controller_fields: dict[Ref, list[ControllerField]] = field(default_factory=dict)  # of the taken objects
    misplaced: dict[Ref, Reason] = field(default_factory=dict)  # in git, although they would not be taken today


class ObjectFilter:
    """Decides about the objects of one snapshot, for one environment."""

    def __init__(
        self, sources: Sources, snapshot: Snapshot, passwords: Collection[str] = (), include: Sequence[Match] = ()
    ) -> None:
        self.gate = Gate(sources, snapshot, passwords)
        self._objects = snapshot.objects
        self._sources = sources
        self._layout = sources.layout
        self._rules = sources.overlay.adopt
        self._include = (*self._rules.include, *include)
        self._provenance = Provenance(snapshot, sources.env, sources.applier)
        # A declared owner and its dependents belong in its app, whoever made them.
        self._apps_by_owner_uid = apps_by_owner_uid(sources, snapshot)
        # The objects of the user's own sync object belong in its app, since it would prune any that the app lacks.
        self._apps_by_sync_object = {
            ref: existing.app
            for existing in existing_sync_objects(sources, snapshot)
            for ref in existing.objects
            if names.APP_LABEL not in labels(snapshot.objects[ref])
        }

    def select(self, request: Request, holdings: Holdings) -> Selection:
        """Sort the objects, given what git holds already."""
        in_git, deleted = holdings.apps, holdings.deleted
        refs = [ref for ref in self._objects if self._is_in_scope(ref, request, in_git)]

        def why_left_out(ref: Ref) -> Reason | None:
            if ref in in_git:
                return None
            if ref in holdings.held_back:
                return holdings.held_back[ref]
            if ref in deleted:
                return Reason(reasons.DELETED)
            is_from_chart = ref in holdings.chart_secrets
            return self.reason_to_leave(self._objects[ref], holdings.makers.get(ref), is_from_chart=is_from_chart)

        verdicts = zip(refs, parallel_map(why_left_out, refs, "Sorting the objects"), strict=True)
        left_out = {ref: reason for ref, reason in verdicts if reason}
        wanted = {ref: self._objects[ref] for ref in refs if ref not in left_out}

        left_out |= self._of_other_namespaces(request, left_out)
        served = grouping.served_namespaces(wanted)
        not_asked_for = _not_asked_for(request, wanted, served)
        not_asked_for = {ref: why for ref, why in not_asked_for.items() if ref not in self._apps_by_sync_object}
        left_out |= {ref: reason for ref, reason in not_asked_for.items() if ref not in in_git}
        new = sorted(ref for ref in wanted if ref not in in_git and ref not in not_asked_for)
        taken = {}
        controller_fields = {}
        for ref, (cleaned, fields, refusal) in zip(new, parallel_map(self._clean, new, "Cleaning"), strict=True):
            if refusal := refusal or self._why_no_stand_in(cleaned, in_git):
                left_out[ref] = refusal
            else:
                app = self._app_for(wanted[ref], served[ref], holdings)
                taken[ref] = Document(app, self._layout.adopted_file(ref, app), cleaned)
                if fields:
                    controller_fields[ref] = fields
        already = frozenset(ref for ref in wanted if ref in in_git and ref not in not_asked_for)
        needed = {}
        if request.selector != Selector():
            passed_over = {ref: wanted[ref] for ref in not_asked_for if ref not in in_git}
            needed = needed_objects((wanted[ref] for ref in sorted({*taken, *already})), passed_over)
        return Selection(taken, already, left_out, needed, controller_fields, self._misplaced(already))

    def _of_other_namespaces(self, request: Request, left_out: Mapping[Ref, Reason]) -> dict[Ref, Reason]:
        """Return a plainer reason for the cluster-scoped objects that this request would not take from anyone."""
        refs = [ref for ref, reason in left_out.items() if not ref.namespace and reason.cause in _OFFERED_TO_USERS]
        if request.namespaces is None or not refs:
            return {}
        served = grouping.served_namespaces(self._objects)
        return {ref: Reason(reasons.ELSEWHERE) for ref in refs if served[ref] not in request.namespaces}

    def _is_in_scope(self, ref: Ref, request: Request, in_git: Container[Ref]) -> bool:
        is_elsewhere = ref.namespace and request.namespaces is not None and ref.namespace not in request.namespaces
        return not is_elsewhere or (ref not in in_git and ref in self._apps_by_sync_object)

    def _misplaced(self, in_git: frozenset[Ref]) -> dict[Ref, Reason]:
        found = {}
        for ref in sorted(in_git):
            reason = self._provenance.reason_to_remove(self._objects[ref])
            if reason and not self._is_overruled(reason, self._objects[ref]):
                found[ref] = reason
        return found

    def reason_to_leave(
        self, live: Obj, maker_in_git: Ref | None = None, *, is_from_chart: bool = False
    ) -> Reason | None:
        if any(rule.matches(live) for rule in self._rules.exclude):
            return Reason(reasons.EXCLUDED)
        for reason in self._provenance.reasons_against(live, maker_in_git):
            # A chart's Secret is needed for good, even if the chart makes it in a hook.
            if not self._is_overruled(reason, live) and not (is_from_chart and reason.cause == reasons.HELM_HOOK):
                return reason
        return None

    def _why_no_stand_in(self, cleaned: Obj, in_git: Container[Ref]) -> Reason | None:
        """Return a reason if the object that would stand in for a Secret is there already, for another purpose."""
        ref = stand_in_ref(self._sources, cleaned)
        if ref is None:
            return None
        is_anothers = ref in self._objects and names.APP_LABEL not in labels(self._objects[ref])
        return Reason(reasons.SECRET, f"there is another {ref} already") if ref in in_git or is_anothers else None

    def _is_overruled(self, reason: Reason, live: Obj) -> bool:
        if reason.cause == reasons.MANAGED and Ref.of(live) in self._apps_by_sync_object:
            return True
        if reason.cause in (reasons.OWNED, reasons.UNKNOWN_MANAGER, reasons.OTHER_VERSION) and self._app_of_owner(live):
            return True
        return any(
            rule.model_fields_set.intersection(reason.cause.lifted_by) and rule.matches(live) for rule in self._include
        )

    def _clean(self, ref: Ref) -> tuple[Obj, list[ControllerField], Reason | None]:
        live = self._objects[ref]
        cleaned, fields = self.gate.clean(live)
        return cleaned, fields, self.gate.why_refused(live, cleaned)

    def _app_for(self, live: Obj, served_namespace: str, holdings: Holdings) -> str:
        groups = self._rules.groups
        app = (
            self._apps_by_sync_object.get(Ref.of(live))
            or self._app_of_owner(live)
            or grouping.chosen_app(live, groups)
            or holdings.app_of_release(live)
            or grouping.default_app(Ref.of(live), served_namespace, groups, holdings.apps)
        )
        return self._sources.overlay.new_names.get(app, app)

    def _app_of_owner(self, live: Obj) -> str | None:
        """Return the app of the declared owner that this object is, or has."""
        if not self._apps_by_owner_uid or Ref.of(live).kind in kinds.CHILD_KINDS:
            return None
        for uid in (dig(live, "metadata", "uid"), *(reference["uid"] for reference in owner_references(live))):
            if uid in self._apps_by_owner_uid:
                return self._apps_by_owner_uid[uid]
        return None


def _not_asked_for(request: Request, wanted: Mapping[Ref, Obj], served: Mapping[Ref, str]) -> dict[Ref, Reason]:
    """Return the objects that the user did not ask for. A Namespace comes along with whatever is in it."""
    selected = {ref for ref, live in wanted.items() if request.selector.matches(labels(live))}
    selected |= {Ref(kinds.NAMESPACE, "", ref.namespace) for ref in selected}
    found = {}
    for ref in wanted:
        if request.namespaces is not None and served[ref] not in request.namespaces:
            found[ref] = Reason(reasons.ELSEWHERE)
        elif ref not in selected:
            found[ref] = Reason(reasons.NOT_SELECTED)
    return found
