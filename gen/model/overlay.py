"""`overlay.yaml`: one cluster, how to reach it, its applier and what to take from it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from gen.kube.kinds import NAMESPACE
from gen.kube.managed import managers_of
from gen.kube.objects import Obj, Ref, labels
from gen.kube.tracking import tracker_of
from gen.model import names
from gen.model.schema import LabelKey, LabelValue, Model, Name

ApplierType = Literal["argocd", "flux"]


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


class Group(Match):
    """Puts the objects that match into an app."""

    app: Name


class Adoption(Model):
    """Changes to what `adopt` takes by itself. They apply to objects that are not in git yet."""

    include: tuple[Match, ...] = ()
    exclude: tuple[Match, ...] = ()
    groups: tuple[Group, ...] = ()
    """The first that matches decides."""
    allow_credentials: tuple[Match, ...] = ()
    """Objects that may go to git although they seem to hold a credential."""

    def includes(self, obj: Obj) -> bool:
        return any(rule.matches(obj) for rule in self.include)


class Applier(Model):
    type: ApplierType


class Repo(Model):
    """Where the applier finds this project."""

    url: str | None = None
    branch: str = "main"
    path: str = "."
    """The project's directory in the repository."""


def _not_reserved(key: str) -> str:
    if key.startswith(names.PREFIX) or key.partition("/")[0].endswith(".toolkit.fluxcd.io"):
        raise ValueError(f"{key!r} is set by gitops-gen or by the applier")
    return key


class Overlay(Model):
    version: Literal[1]
    applier: Applier
    context: str | None = None
    """The kubeconfig context, unless --context gives one."""
    repo: Repo = Repo()
    labels: dict[Annotated[LabelKey, AfterValidator(_not_reserved)], LabelValue] = {}
    """For the top-level metadata of every object that lacks them."""
    adopt: Adoption = Adoption()
