"""`overlay.yaml`: one cluster, how to reach it, its applier and what to take from it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator
from pydantic.alias_generators import to_camel

from gen.kube.kinds import NAMESPACE
from gen.kube.managed import managers_of
from gen.kube.objects import Obj, Ref, labels
from gen.kube.tracking import tracker_of
from gen.model import names
from gen.model.schema import Duration, LabelKey, LabelValue, Model, Name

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


class SourceRef(Model):
    kind: Literal["GitRepository", "OCIRepository", "Bucket"] = "GitRepository"
    name: str
    namespace: str | None = None


class Destination(Model):
    server: str | None = None
    name: str | None = None

    @model_validator(mode="after")
    def _is_one_cluster(self) -> Self:
        if bool(self.server) == bool(self.name):
            raise ValueError("needs either a server or a name")
        return self


_ONLY_FOR = {
    "argocd": {"project", "destination"},
    "flux": {"source_ref", "git_secret", "decryption_secret", "interval"},
}


class Applier(Model):
    type: ApplierType
    namespace: Name | None = None
    """Where the applier runs: `argocd` or `flux-system` unless given."""
    prune: bool = False
    """Whether objects that leave git are deleted."""
    unprotected: tuple[Match, ...] = ()
    """Namespaces, CRDs, volumes and claims that pruning may delete."""
    project: str | None = None
    """An AppProject that is already there."""
    destination: Destination = Destination(server="https://kubernetes.default.svc")
    source_ref: SourceRef | None = None
    """A Flux source that is already there."""
    git_secret: str | None = None
    """The Secret with which Flux reads the repository."""
    decryption_secret: str = "sops-age"
    """The Secret that holds Flux's sops key. Empty where Flux uses a cloud's key service."""
    interval: Duration = "10m"

    @model_validator(mode="after")
    def _has_only_its_own_keys(self) -> Self:
        for other, keys in _ONLY_FOR.items():
            for key in sorted(keys & self.model_fields_set) if other != self.type else ():
                raise ValueError(f"{to_camel(key)} is for {other} only")
        return self

    @property
    def home(self) -> str:
        return self.namespace or {"argocd": "argocd", "flux": "flux-system"}[self.type]


class App(Model):
    prune: bool | None = None
    """In place of `applier.prune`."""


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
    secrets: Literal["omit", "sops"] = "omit"
    """Whether Secrets stay out of git, or go in encrypted."""
    apps: dict[Name, App] = {}

    @field_validator("secrets")
    @classmethod
    def _can_be_decrypted(cls, secrets: str, info: ValidationInfo) -> str:
        if secrets == "sops" and "applier" in info.data and info.data["applier"].type == "argocd":
            raise ValueError("Argo CD cannot decrypt sops, and would write the ciphertext over the live value")
        return secrets

    def prunes(self, app: str) -> bool:
        own = self.apps[app].prune if app in self.apps else None
        return self.applier.prune if own is None else own
