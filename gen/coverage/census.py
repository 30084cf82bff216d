"""Sorts every object of a snapshot: managed, unmanaged, an applier's entry point, or not people's work."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from gen import progress
from gen.adopt.holdings import Holdings
from gen.adopt.provenance import Provenance
from gen.appliers import APPLIERS, tracker_of
from gen.appliers.inventories import Grip, Hold
from gen.clean.makers import maker_of
from gen.coverage.question import Question, inventories
from gen.kube.controllers import makers_among
from gen.kube.objects import Obj, Ref
from gen.model import reasons
from gen.model.coverage_results import Status, Unmanaged
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources

# `adopt` leaves an object out for these reasons although it is people's work.
_STILL_PEOPLES = (reasons.MANAGED, reasons.OURS, reasons.HARMED_BY_SYNC, reasons.OTHER_VERSION)
_NEVER_COUNTED = (reasons.RUNTIME, reasons.TERMINATING, reasons.READ_ONLY, reasons.MIRROR)
_BY_PRODUCT = Reason(reasons.Cause("by-product", "made by a sync, and not kept in place"))
_STATUSES = {
    Grip.WAITING: Status.WAITING,
    Grip.DROPPED: Status.DROPPED,
    Grip.GONE: Status.ORPHANED,
    Grip.UNKNOWN: Status.UNKNOWN,
}
# Where two appliers hold an object, the first of these counts.
_PRECEDENCE = (Grip.LISTED, Grip.MARKED, Grip.WAITING, Grip.UNKNOWN, Grip.DROPPED, Grip.GONE, Grip.BY_PRODUCT)


@dataclass(frozen=True)
class InProject:
    """The environment that the cluster belongs to."""

    sources: Sources
    holdings: Holdings


@dataclass
class Census:
    applier: str  # the type of the environment's, or else of one that is installed
    managed: list[Ref] = field(default_factory=list)
    unmanaged: list[Unmanaged] = field(default_factory=list)
    entry_points: list[Ref] = field(default_factory=list)
    not_counted: Counter[str] = field(default_factory=Counter)
    unknown_managers: Counter[str] = field(default_factory=Counter)
    # What `adopt` has against an unmanaged object, other than an applier's marks.
    obstacles: dict[Ref, Reason] = field(default_factory=dict)

    def leave_out(self, reason: Reason) -> None:
        self.not_counted[reason.cause.code] += 1
        if reason.cause == reasons.UNKNOWN_MANAGER:
            self.unknown_managers[reason.detail] += 1


class CensusTaker:
    def __init__(self, snapshot: Snapshot, question: Question, project: InProject | None) -> None:
        self._snapshot = snapshot
        self._question = question
        self._project = project
        self._inventories = {name: each.read(snapshot) for name, each in inventories().items()}
        installed = [name for name, inventory in self._inventories.items() if inventory.is_installed]
        self._applier = project.sources.overlay.applier.type if project else (installed or list(APPLIERS))[0]
        self._provenance = Provenance(snapshot, project.sources.env if project else "", APPLIERS[self._applier])
        self._holds = {ref: hold for ref, live in snapshot.objects.items() if (hold := self._hold_on(live))}
        applied = (ref for ref, hold in self._holds.items() if hold.grip in (Grip.LISTED, Grip.MARKED))
        self._secret_makers = makers_among(snapshot.objects[ref] for ref in applied)

    def take(self) -> Census:
        census = Census(self._applier)
        kinds = {ref.kind for ref in self._snapshot.objects}
        ignored = {kind for kind in kinds if self._question.ignores(kind, self._snapshot.resources)}
        for ref in progress.counted("Sorting the objects", sorted(self._snapshot.objects)):
            if ref.kind not in ignored and self._question.includes(ref):
                self._sort(ref, census)
        return census

    def _hold_on(self, live: Obj) -> Hold | None:
        holds = [hold for inventory in self._inventories.values() if (hold := inventory.hold_on(live))]
        if not holds and (tracker := tracker_of(live)):
            return Hold(Grip.UNKNOWN, str(tracker), "their applier keeps no list of its objects")
        return min(holds, key=lambda hold: _PRECEDENCE.index(hold.grip), default=None)

    def _sort(self, ref: Ref, census: Census) -> None:
        live = self._snapshot.objects[ref]
        hold = self._holds.get(ref)
        grip = hold.grip if hold else None
        reason = self._why_not_peoples(live)
        is_in_git = self._is_in_git(ref)
        if reason and reason.cause in _NEVER_COUNTED:
            census.leave_out(reason)
        elif grip is Grip.LISTED or (grip is Grip.MARKED and (is_in_git or not reason)):
            census.managed.append(ref)
        elif self._is_entry_point(live, reason):
            census.entry_points.append(ref)
        elif is_in_git or grip is Grip.WAITING:
            census.unmanaged.append(_waiting(live, hold))
        elif reason or grip is Grip.BY_PRODUCT:
            census.leave_out(reason or _BY_PRODUCT)
        elif any(rule.matches(live) for rule in self._question.exclusions):
            census.leave_out(Reason(reasons.EXCLUDED))
        else:
            census.unmanaged.append(self._leftover(live, hold))
            if obstacle := self._obstacle(live):
                census.obstacles[ref] = obstacle

    def _reasons_against(self, live: Obj) -> Iterator[Reason]:
        """Yield what `adopt` has against an object, and the overlay's `adopt.include` does not overrule."""
        rules = self._project.sources.overlay.adopt.include if self._project else ()
        for reason in self._provenance.reasons_against(live, self._secret_makers.get(Ref.of(live))):
            if not any(rule.model_fields_set & set(reason.cause.lifted_by) and rule.matches(live) for rule in rules):
                yield reason

    def _why_not_peoples(self, live: Obj) -> Reason | None:
        return next((each for each in self._reasons_against(live) if each.cause not in _STILL_PEOPLES), None)

    def _obstacle(self, live: Obj) -> Reason | None:
        # From a server, `adopt` reads each object in the version that people wrote.
        harmless = (reasons.MANAGED, reasons.OTHER_VERSION) if self._snapshot.resources else (reasons.MANAGED,)
        return next((each for each in self._reasons_against(live) if each.cause not in harmless), None)

    def _is_entry_point(self, live: Obj, reason: Reason | None) -> bool:
        if reason and reason.cause != reasons.UNKNOWN_MANAGER:  # which an applier's own web console is
            return False
        return any(inventory.is_entry_point(live) for inventory in self._inventories.values())

    def _is_in_git(self, ref: Ref) -> bool:
        """Say whether the environment has an object. A Secret is its controller's once its stand-in is live."""
        if self._project is None:
            return False
        holdings = self._project.holdings
        return ref in holdings.apps and holdings.stand_ins.get(ref) not in self._snapshot.objects

    def _leftover(self, live: Obj, hold: Hold | None) -> Unmanaged:
        ref, maker = Ref.of(live), maker_of(live)
        holder = hold.holder if hold else ""
        if self._project and ref in self._project.holdings.deleted:
            return Unmanaged(ref, Status.DELETED, maker, holder)
        if self._project and (reason := self._project.holdings.held_back.get(ref)):
            return Unmanaged(ref, Status.HELD_BACK, maker, holder, reason.cause.summary)
        if hold:
            return Unmanaged(ref, _STATUSES[hold.grip], maker, holder, hold.cause)
        return Unmanaged(ref, Status.NEW, maker)


def _waiting(live: Obj, hold: Hold | None) -> Unmanaged:
    """Describe an object that is in git, and is not known to be applied from there."""
    if hold and hold.grip is Grip.UNKNOWN:
        return Unmanaged(Ref.of(live), Status.UNKNOWN, maker_of(live), hold.holder, hold.cause)
    holder = hold.holder if hold and hold.grip is Grip.WAITING else ""
    return Unmanaged(Ref.of(live), Status.WAITING, maker_of(live), holder)
