"""`overlay.yaml`: one cluster, how to reach it, its applier and what to take from it."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator
from pydantic.alias_generators import to_camel

from gen.kube.objects import Obj
from gen.model import names
from gen.model.app import Owned
from gen.model.matching import Match
from gen.model.olm_settings import Olm
from gen.model.parsing import Duration, LabelKey, LabelValue, Model, Name, Namespace, short_for

ApplierType = Literal["argocd", "flux"]
# Lists to which an overlay adds its base's, and fields that are paths relative to the file that has them.
APPENDED = frozenset({"patches", "images", "include", "exclude", "groups", "allowCredentials", "unprotected"})
PATHS = (
    "apps.*.patches[]",
    "apps.*.patches[].path",
    "apps.*.helm",
    "apps.*.helm.chart",
    "apps.*.kustomize",
    "olm.catalogs.*",
    "olm.catalogs.*.path",
)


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
    namespace: Namespace | None = None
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


class Patch(Model):
    path: str
    target: Match | None = None
    """What a JSON Patch applies to. A strategic merge patch names its object itself."""


class ImageOverride(Model):
    name: str
    """As the containers have it, without the tag."""
    new_name: str | None = None
    new_tag: str | None = None
    digest: str | None = None


class Chart(Model):
    chart: str
    """A directory or an archive in the project."""
    release_name: Name | None = None
    """The app's name unless given."""


class Instance(Owned):
    namespace: Namespace | None = None
    """The instance's name unless given."""
    target_namespaces: tuple[Namespace, ...] = ()
    values: dict[str, Any] = {}


class App(Owned):
    template: Name | None = None
    helm: Annotated[Chart, short_for("chart")] | None = None
    kustomize: str | None = None
    namespace: Namespace | None = None
    """The app's name unless given."""
    values: dict[str, Any] = {}
    instances: dict[Name, Instance] = {}
    patches: tuple[Annotated[Patch, short_for("path")], ...] = ()
    images: tuple[ImageOverride, ...] = ()
    generators: tuple[Literal["odlm"], ...] = ()
    also_owned: tuple[Match, ...] = ()
    """Namespaces, CRDs, volumes and claims that are to have an owner too."""
    prune: bool | None = None
    """In place of `applier.prune`."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.template, self.helm, self.kustomize))) > 1:
            raise ValueError("takes one of template, helm and kustomize")
        if (self.instances and not self.template) or (self.values and not (self.template or self.helm)):
            raise ValueError("has values or instances, but no template to give them to")
        return self

    @property
    def directory(self) -> str | None:
        """Of its chart or kustomization."""
        return self.helm.chart if self.helm else self.kustomize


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
    extends: str | None = None
    """A file of settings that this one builds on."""
    applier: Applier
    context: str | None = None
    """The kubeconfig context, unless --context gives one."""
    repo: Repo = Repo()
    labels: dict[Annotated[LabelKey, AfterValidator(_not_reserved)], LabelValue] = {}
    """For the top-level metadata of every object that lacks them."""
    adopt: Adoption = Adoption()
    secrets: Literal["omit", "sops"] = "omit"
    """Whether Secrets stay out of git, or go in encrypted."""
    images: tuple[ImageOverride, ...] = ()
    apps: dict[Name, App] = {}
    olm: Olm = Olm()

    @field_validator("secrets")
    @classmethod
    def _can_be_decrypted(cls, secrets: str, info: ValidationInfo) -> str:
        if secrets == "sops" and "applier" in info.data and info.data["applier"].type == "argocd":
            raise ValueError("Argo CD cannot decrypt sops, and would write the ciphertext over the live value")
        return secrets

    def prunes(self, app: str) -> bool:
        own = self.apps[app].prune if app in self.apps else None
        return self.applier.prune if own is None else own
