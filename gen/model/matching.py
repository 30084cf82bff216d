"""Rules that pick objects."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Self

from pydantic import model_validator

from gen.apiserver.managed_fields import managers_of
from gen.appliers.tracking import tracker_of
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Obj, Ref, labels
from gen.model.parsing import Model


class Match(Model):
    """Objects that meet every condition given. All but `labels` may hold `*` and `?`."""

    kind: str | None = None
    """`Deployment`, or `Certificate.cert-manager.io` with the group. Case is ignored."""
    name: str | None = None
    namespace: str | None = None
    """A Namespace counts as being in itself."""
    labels: dict[str, str] | None = None
    manager: str | None = None
    """A field manager that wrote to the object."""
    managed_by: str | None = None
    """`Application/NAME`, `Kustomization/NAMESPACE/NAME` or `HelmRelease/NAMESPACE/NAME`."""

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not self.model_fields_set & set(Match.model_fields):
            raise ValueError("needs a kind, name, namespace, labels, manager or managedBy to match on")
        return self

    def matches(self, obj: Obj) -> bool:
        ref = Ref.of(obj)
        return (
            _fits(self.kind and self.kind.lower(), [ref.kind.name.lower(), str(ref.kind).lower()])
            and _fits(self.name, [ref.name])
            and _fits(self.namespace, filter(None, [ref.name if ref.kind == NAMESPACE else ref.namespace]))
            and (self.labels or {}).items() <= labels(obj).items()
            and (self.manager is None or _fits(self.manager, [each.name for each in managers_of(obj)]))
            and (self.managed_by is None or _fits(self.managed_by, map(str, filter(None, [tracker_of(obj)]))))
        )


def _fits(pattern: str | None, candidates: Iterable[str]) -> bool:
    return pattern is None or any(text == pattern or fnmatchcase(text, pattern) for text in candidates)
