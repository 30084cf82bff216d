"""Gives every object of a snapshot a verdict: it is in git, it goes to git, or it has a reason not to."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gen.adopt import grouping
from gen.adopt.provenance import Provenance
from gen.clean.cleaner import Cleaner
from gen.errors import InputError, well_formed
from gen.kube import kinds
from gen.kube.list_keys import duplicates
from gen.kube.objects import Obj, Ref, annotations, dig, labels, owner_references
from gen.kube.paths import leaves, show
from gen.kube.selectors import Selector
from gen.model import reasons
from gen.model.manifest import Mapper
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.ownership.declarations import owner_declarations
from gen.secrets.credentials import find_credentials
from gen.yaml import kustomize_alters


@dataclass(frozen=True)
class Request:
    """Which part of the cluster the user asked for."""

    namespaces: frozenset[str] | None = None
    selector: Selector = Selector()


@dataclass(frozen=True, slots=True)
class Taken:
    app: str
    obj: Obj  # cleaned


@dataclass(frozen=True)
class Selection:
    taken: dict[Ref, Taken]
    in_git: frozenset[Ref]
    left_out: dict[Ref, Reason]


class ObjectFilter:
    """Decides about the objects of one snapshot, for one environment."""

    def __init__(self, snapshot: Snapshot, sources: Sources) -> None:
        seats = list(owner_declarations(sources))
        kinds_seated = {owner.full_kind for seat in seats for owner in (seat.owner, *seat.previous)}
        candidates = [(ref, obj) for ref, obj in snapshot.objects.items() if ref.kind in kinds_seated]
        # By uid, the app of each declared owner. It and its dependents belong there, whoever made them.
        self._seated = {
            dig(obj, "metadata", "uid"): seat.app
            for ref, obj in candidates
            for seat in seats
            if seat.is_owner(ref) or seat.is_previous(ref)
        }
        self._seated.pop(None, None)
        self.cleaner = Cleaner(snapshot, self._seated)
        self._objects = snapshot.objects
        self._rules = sources.overlay.adopt
        self._encrypts = sources.overlay.secrets == "sops"
        self._provenance = Provenance(snapshot, sources.env)
        self._secret_names: dict[str, set[str]] = defaultdict(set)
        for ref in snapshot.objects:
            if ref.kind == kinds.SECRET:
                self._secret_names[ref.namespace].add(ref.name)

    def select(
        self, request: Request, in_git: Mapping[Ref, str], deleted: Collection[Ref], mapper: Mapper = map
    ) -> Selection:
        """`in_git` gives the app of each object that is there."""
        verdicts = {
            ref: None if ref in in_git else Reason(reasons.DELETED) if ref in deleted else self._against(obj)
            for ref, obj in self._objects.items()
            if request.namespaces is None or not ref.namespace or ref.namespace in request.namespaces
        }
        wanted = {ref: self._objects[ref] for ref, reason in verdicts.items() if reason is None}
        homes = grouping.homes(wanted)
        verdicts |= _outside(request, wanted, homes)
        new, taken = [ref for ref in wanted if verdicts[ref] is None and ref not in in_git], {}
        for ref, (obj, reason) in zip(new, mapper(self._cleaned, new), strict=True):
            verdicts[ref], live, groups = reason, wanted[ref], self._rules.groups
            if reason is None:
                app = self._seated_app(live) or grouping.chosen_app(live, groups)
                taken[ref] = Taken(app or grouping.default_app(ref, homes[ref], groups, in_git), obj)
        return Selection(
            taken,
            frozenset(ref for ref, reason in verdicts.items() if ref in in_git and reason is None),
            {ref: reason for ref, reason in verdicts.items() if reason and ref not in in_git},
        )

    def _cleaned(self, ref: Ref) -> tuple[Obj, Reason | None]:
        with well_formed(ref):
            obj = self.cleaner.clean(self._objects[ref])
            return obj, self._unfit(self._objects[ref], obj)

    def _against(self, live: Obj) -> Reason | None:
        if any(rule.matches(live) for rule in self._rules.exclude):
            return Reason(reasons.EXCLUDED)
        with well_formed(Ref.of(live)):
            for reason in self._provenance.reasons_against(live):
                if reason.cause in (reasons.OWNED, reasons.UNKNOWN_MANAGER) and self._seated_app(live):
                    continue
                able = (rule for rule in self._rules.include if rule.model_fields_set & set(reason.cause.lifted_by))
                if not any(rule.matches(live) for rule in able):
                    return reason
        return None

    def _seated_app(self, live: Obj) -> str | None:
        if not self._seated or Ref.of(live).kind in kinds.CHILD_KINDS:
            return None
        uids = [dig(live, "metadata", "uid"), *(each.get("uid") for each in owner_references(live))]
        return next(filter(None, map(self._seated.get, uids)), None)

    def fit_for_git(self, live: Obj) -> Obj:
        """The cleaned object, where there is no leaving it out."""
        obj = self.cleaner.clean(live)
        if reason := self._unfit(live, obj):
            raise InputError(f"{Ref.of(live)} is needed in git, but {reason}", reason.cause.advice)
        return obj

    def newly_unfit(self, live: Obj, before: Obj, after: Obj) -> Reason | None:
        """Why a file must not change in this way. What it holds already is its author's business."""
        reason = self._unfit(live, after)
        return (
            None
            if reason is None or (reason == self._unfit(live, before) and reason.cause != reasons.SECRET)
            else reason
        )

    def _unfit(self, live: Obj, obj: Obj) -> Reason | None:
        """Why `obj`, which is `live` cleaned or a part of it, must not be written to git."""
        ref = Ref.of(live)
        if ref.kind == kinds.SECRET:
            return None if self._encrypts else Reason(reasons.SECRET)
        if not any(rule.matches(live) for rule in self._rules.allow_credentials):
            found = find_credentials(obj, self._secret_names[ref.namespace])
            if fields := "; ".join(f"{show(path)} has {what}" for path, what in found):
                return Reason(reasons.CREDENTIAL, fields)
        for path in duplicates(obj):
            return Reason(reasons.UNAPPLIABLE, f"{show(path)} occurs twice, which server-side apply refuses")
        for path, value in leaves(obj):
            if isinstance(value, str) and kustomize_alters(value):
                return Reason(reasons.UNAPPLIABLE, f"{show(path)} has text that kustomize would alter")
        if annotations(obj).get("config.kubernetes.io/local-config", "false") != "false":
            return Reason(reasons.UNAPPLIABLE, "kustomize drops what is annotated config.kubernetes.io/local-config")
        return None


def _outside(request: Request, wanted: Mapping[Ref, Obj], homes: Mapping[Ref, str]) -> dict[Ref, Reason]:
    """The objects that the user did not ask for. A Namespace comes along with whatever is in it."""
    selected = {ref for ref, obj in wanted.items() if request.selector.matches(labels(obj))}
    selected |= {Ref(kinds.NAMESPACE, "", ref.namespace) for ref in selected}
    outside = {ref: Reason(reasons.NOT_SELECTED) for ref in wanted if ref not in selected}
    if request.namespaces is not None:
        outside |= {ref: Reason(reasons.ELSEWHERE) for ref in wanted if homes[ref] not in request.namespaces}
    return outside
