"""The objects before and after a change, for the checks that look at several at once. `plan` and `diff` share this."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gen.generators.downgrades import Subscribed
from gen.kube.objects import Obj, Ref
from gen.model.changes import Change, Note, Risk
from gen.model.snapshot import Snapshot


class RiskOf(NamedTuple):
    """A risk of one of the changes."""

    ref: Ref
    risk: Risk


Finding = RiskOf | Note


@dataclass(frozen=True, kw_only=True)
class Transition:
    """In `plan`, the objects are the cluster's. In `diff`, they are those in git that the changes could concern."""

    env: str
    before: Mapping[Ref, Obj]
    after: Mapping[Ref, Obj]
    changes: Mapping[Ref, Change]  # the creations, updates and deletions
    apps: Mapping[Ref, str]  # of the objects that are in git afterwards
    transient: Container[Ref] = ()  # hooks that the applier deletes at the end of each sync
    snapshot: Snapshot | None = None  # only in `plan`
    former_subscriptions: Sequence[Subscribed] = ()  # only in `diff`

    def can_tell(self, ref: Ref) -> bool:
        """Say whether the object is really missing where `before` or `after` lacks it."""
        if self.snapshot:
            return self.snapshot.knows(ref)
        return ref in self.before or ref in self.after  # git says nothing of what it never had

    def before_in(self, namespace: str) -> Mapping[Ref, Obj]:
        return self._before_by_namespace.get(namespace, {})

    def after_in(self, namespace: str) -> Mapping[Ref, Obj]:
        return self._after_by_namespace.get(namespace, {})

    @cached_property
    def _before_by_namespace(self) -> Mapping[str, Mapping[Ref, Obj]]:
        return _by_namespace(self.before)

    @cached_property
    def _after_by_namespace(self) -> Mapping[str, Mapping[Ref, Obj]]:
        return _by_namespace(self.after)


def _by_namespace(objects: Mapping[Ref, Obj]) -> dict[str, dict[Ref, Obj]]:
    groups: dict[str, dict[Ref, Obj]] = defaultdict(dict)
    for ref, obj in objects.items():
        groups[ref.namespace][ref] = obj
    return groups
