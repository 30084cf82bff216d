"""`state/steps.yaml`: how far each move between apps, and each retirement, has come.

`render` starts one, and only `observe` takes it further. The file is there only while it has an entry.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Literal

from pydantic import with_config

from gen import yaml
from gen.errors import InputError
from gen.fields import FILE_RULES, RefKey
from gen.kube.objects import Ref
from gen.model import parsing
from gen.model.names import Name

_HEADER = "# How far apps have come in moving or retiring, written by gitops-gen. Do not edit.\n"


def stored_keys(refs: Iterable[Ref]) -> tuple[str, ...]:
    """Return objects as this file lists them."""
    return tuple(sorted(ref.key for ref in refs))


class Removal(StrEnum):
    """How far an app's own sync object is from being deleted."""

    NOT_YET = "not-yet"
    # The sync object of `sync/` has pruning on. That comes first, as Flux forgets what leaves git while it is off.
    PREPARED = "prepared"
    LEFT_GIT = "left-git"
    DONE = "done"


@dataclass(frozen=True, kw_only=True)
class Move:
    """Objects on their way out of one app."""

    waiting: tuple[RefKey, ...] = ()  # still rendered in the old app, until that cannot delete them
    moving: tuple[RefKey, ...] = ()  # rendered in their new apps, which have yet to apply them
    has_sync_object: bool = True  # whether the old app has one of ours
    removal: Removal | None = None  # only where the app is renamed
    blockers: tuple[str, ...] = ()

    @property
    def refs(self) -> list[Ref]:
        """The objects that have yet to arrive, at either step."""
        return [Ref.parse(key) for key in (*self.waiting, *self.moving)]

    @property
    def is_finished(self) -> bool:
        return not self.waiting and not self.moving and self.removal in (None, Removal.DONE)


class RetirementStep(IntEnum):
    MARK = 1  # the objects, and drop their owner references
    TURN_ON_PRUNING = 2
    DELETE = 3  # the objects, and then the sync object


@dataclass(frozen=True, kw_only=True)
class Retirement:
    step: RetirementStep = RetirementStep.MARK
    # Objects that left git earlier, which pruning will delete too, each with its API version.
    leftovers: dict[RefKey, str] = field(default_factory=dict)
    kept: tuple[RefKey, ...] = ()  # all that is still rendered, from the step DELETE on
    removal: Removal = Removal.NOT_YET
    blockers: tuple[str, ...] = ()

    @property
    def has_left_git(self) -> bool:
        return self.removal in (Removal.LEFT_GIT, Removal.DONE)


@with_config(FILE_RULES)
@dataclass(frozen=True, kw_only=True)
class Steps:
    version: Literal[1] = 1
    moves: dict[Name, Move] = field(default_factory=dict)  # by the app that the objects leave
    retirements: dict[Name, Retirement] = field(default_factory=dict)  # by app

    @classmethod
    def parse(cls, text: str, source: str) -> "Steps":
        advice = "Take it as it is on the branch that the applier follows, and run `gitops-gen observe`."
        if not text.strip():  # we delete it instead, and to start a step again could prune an object
            raise InputError(f"{source} is empty", advice)
        parsing.refuse_merge_conflict(text, source, advice)
        return parsing.parse(cls, text, source)

    @property
    def is_empty(self) -> bool:
        return not self.moves and not self.retirements

    def text(self) -> str:
        return _HEADER + yaml.dump({"version": self.version} | parsing.to_data(self))
