"""Rules that pick objects."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Self

from pydantic import model_validator

from gen.apiserver.managed_fields import managers_of
from gen.appliers import tracker_of
from gen.fields import Model
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Obj, Ref, labels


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
        namespace = ref.name if ref.kind == NAMESPACE else ref.namespace
        return (
            (self.kind is None or _fits_any(self.kind.lower(), [ref.kind.name.lower(), str(ref.kind).lower()]))
            and (self.name is None or _fits(self.name, ref.name))
            and (self.namespace is None or (namespace != "" and _fits(self.namespace, namespace)))
            and (self.labels is None or self.labels.items() <= labels(obj).items())
            and (self.manager is None or _fits_any(self.manager, (each.name for each in managers_of(obj))))
            and (self.managed_by is None or _is_managed_by(self.managed_by, obj))
        )


def _is_managed_by(pattern: str, obj: Obj) -> bool:
    tracker = tracker_of(obj)
    return tracker is not None and _fits(pattern, str(tracker))


def _fits_any(pattern: str, texts: Iterable[str]) -> bool:
    return any(_fits(pattern, text) for text in texts)


def _fits(pattern: str, text: str) -> bool:
    return text == pattern or fnmatchcase(text, pattern)
