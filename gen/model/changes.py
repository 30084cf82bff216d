"""The change set that `plan` and `diff` both give. No value in it is secret.

The values of the enums are part of the interface: programs read them in JSON, and give them to `--fail-on`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from gen.kube.objects import Ref
from gen.kube.paths import Path


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    ADOPT = "adopt"  # only our own labels and annotations change


class RiskCode(StrEnum):
    """What can go wrong in a sync. Reports list the codes in this order, the gravest first."""

    DATA_LOSS = "data-loss"  # data is deleted, or objects that go with it
    CREDENTIAL = "credential"  # a credential that is not in git yet would be committed
    STALE_OWNER = "stale-owner"  # an owner reference has a uid that is not live
    STALE_LOCK = "stale-lock"  # an install, a removal or a channel rests on a fact that no longer holds
    DOWNGRADE = "downgrade"  # an operator goes to a lower channel or version
    IMMUTABLE = "immutable"  # a field that cannot change makes the sync fail
    INVALID = "invalid"  # what the object would become makes the sync fail
    DENIED = "denied"  # admission control refuses the object
    NOT_SERVED = "not-served"  # the cluster does not have the kind, or not in this version
    DANGLING = "dangling"  # something that is referred to will not be there
    RECREATED = "recreated"  # the applier deletes the object, and creates it again
    OWNED_ELSEWHERE = "owned-elsewhere"  # another application applies the object
    MOVED = "moved"  # the object moves to another app
    PRUNING = "pruning"  # pruning is turned on
    OPENS_TRAFFIC = "opens-traffic"  # pods lose the NetworkPolicy that isolated them
    RBAC = "rbac"  # somebody gains rights
    OWNER_CHANGE = "owner-change"  # the object's owners change
    UNSUBSCRIBED = "unsubscribed"  # an operator loses its Subscription
    CHANNEL_CHANGE = "channel-change"  # an operator follows another channel or catalog
    RESTART = "restart"  # pods are replaced
    FIELD_REMOVED = "field-removed"  # a field is removed, or reset to its default


# The risks that say that the server will not take the object.
REFUSALS = frozenset({RiskCode.IMMUTABLE, RiskCode.INVALID, RiskCode.DENIED})


class NoteCode(StrEnum):
    NOT_CHECKED = "not-checked"  # the server was to check an object, and could not
    SERVER_WARNING = "server-warning"  # the server takes an object, but warns about it
    LEFT_BEHIND = "left-behind"  # an object has left git, and will stay live
    LINGERING = "lingering"  # a field is not in git, and will stay live
    NOT_SYNCED = "not-synced"  # an object is in git, and will not be applied
    NOT_RESTARTED = "not-restarted"  # pods will keep the old values of a ConfigMap or a Secret
    RUNS_AGAIN = "runs-again"  # the applier will run a Job again
    RUNS_HOOK = "runs-hook"  # the sync creates one of a chart's hooks
    CHART_SECRET = "chart-secret"  # a chart has a Secret or a certificate that no sync will write
    NEEDS_ANNOTATION = "needs-annotation"  # a controller will leave a live Secret alone until that is annotated


class Bootstrap(StrEnum):
    """Whether the cluster has the objects of `sync/`."""

    NOT_CHECKED = ""  # as in `diff`
    DONE = "done"
    MISSING = "missing"
    OUTDATED = "outdated"
    UNKNOWN = "unknown"


class FileState(StrEnum):
    """How a file differs from the last commit."""

    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"
    IGNORED = "ignored"


HIDDEN = "(hidden)"  # in place of a secret value
ANY_RISK = "risk"
ANY_DIFFERENCE = "difference"
# What `--fail-on` takes.
FAILURES: tuple[str, ...] = (*RiskCode, *NoteCode, Action.DELETE, ANY_RISK, ANY_DIFFERENCE)


@dataclass(frozen=True)
class Risk:
    code: RiskCode
    message: str  # never names the object, so that equal risks can be shown once
    command: str = ""  # which takes the risk away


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
    """Something to know about an object, which does not count as a difference."""

    code: NoteCode
    env: str
    app: str
    ref: Ref
    message: str
    command: str = ""


@dataclass(frozen=True)
class ServerCheck:
    """What `--ask-server` came to. Each object that was not checked has a note."""

    identity: str  # the user whom the server saw
    checked: int
    failures: tuple[str, ...] = ()  # the causes that the user can mend, such as missing rights


@dataclass(frozen=True)
class ChartBump:
    env: str
    app: str
    chart: str
    before: str  # the version
    after: str


@dataclass(frozen=True)
class Review:
    title: str
    changes: tuple[Change, ...] = ()
    notes: tuple[Note, ...] = ()
    unchanged: int = 0
    unknown: Mapping[Ref, str] = field(default_factory=dict)  # with the cause
    bootstrap: Bootstrap = Bootstrap.NOT_CHECKED
    remarks: tuple[str, ...] = ()
    server_check: ServerCheck | None = None
    admission: tuple[str, ...] = ()  # the webhooks and policies that match, where the server was not asked
    newer_server: str = ""  # its version, if that is newer than our model of it
    charts: tuple[ChartBump, ...] = ()  # only in `diff`

    @property
    def differences(self) -> list[Change]:
        return [change for change in self.changes if change.action != Action.ADOPT]

    def fails(self, conditions: Collection[str]) -> bool:
        """Say whether the review has any of these FAILURES."""
        found: set[str] = {risk.code for change in self.changes for risk in change.risks}
        if found:
            found.add(ANY_RISK)
        if self.differences:
            found.add(ANY_DIFFERENCE)
        found.update(change.action for change in self.changes)
        found.update(note.code for note in self.notes)
        return not found.isdisjoint(conditions)
