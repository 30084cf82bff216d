"""The change set that `plan` and `diff` both give. No value in it is secret."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gen.kube.objects import Ref
from gen.kube.paths import Path

Action = Literal["create", "update", "delete", "adopt"]

# The gravest first. The codes are part of the interface.
RISKS = {
    "data-loss": "data is deleted, or objects that go with it",
    "stale-owner": "an owner reference has a uid that is not live",
    "stale-lock": "an install or a removal rests on a fact that no longer holds",
    "immutable": "a field that cannot change makes the sync fail",
    "invalid": "what the object would become makes the sync fail",
    "not-served": "the cluster does not have the kind, or not in this version",
    "owned-elsewhere": "another application applies the object",
    "moved": "the object moves to another app",
    "rbac": "somebody gains rights",
    "owner-change": "the object's owners change",
    "channel-change": "an operator follows another channel",
    "restart": "pods are replaced",
    "field-removed": "a field is removed, or reset to its default",
}
NOTES = {
    "left-behind": "Left git, and will stay live",
    "lingering": "Not in git, and will stay live",
    "not-synced": "In git, and will not be applied",
}
ANY_RISK, ANY_DIFFERENCE = "risk", "difference"
FAILURES = (*RISKS, *NOTES, "delete", ANY_RISK, ANY_DIFFERENCE)


@dataclass(frozen=True)
class Risk:
    code: str
    message: str  # never names the object, so that equal risks can be shown once


@dataclass(frozen=True)
class FieldChange:
    path: Path
    before: Any  # or ABSENT
    after: Any


@dataclass(frozen=True)
class Change:
    env: str
    app: str
    ref: Ref
    api_version: str
    action: Action
    fields: tuple[FieldChange, ...] = ()
    risks: tuple[Risk, ...] = ()


@dataclass(frozen=True)
class Note:
    """Something that the sync will not do, although one might expect it to."""

    code: str
    env: str
    app: str
    ref: Ref
    message: str
    command: str = ""


@dataclass(frozen=True)
class Review:
    title: str
    changes: tuple[Change, ...] = ()
    notes: tuple[Note, ...] = ()
    unchanged: int = 0
    unknown: Mapping[Ref, str] = field(default_factory=dict)  # with the cause
    bootstrap: str = ""  # `done`, `missing`, `outdated` or `unknown`
    remarks: tuple[str, ...] = ()

    @property
    def differences(self) -> list[Change]:
        return [change for change in self.changes if change.action != "adopt"]

    def fails(self, conditions: Collection[str]) -> bool:
        """Whether it has any of these FAILURES."""
        found = {risk.code for change in self.changes for risk in change.risks}
        found |= {ANY_RISK} if found else set()
        found |= {change.action for change in self.changes}
        found |= {ANY_DIFFERENCE} if self.differences else set()
        return not found.union(note.code for note in self.notes).isdisjoint(conditions)
