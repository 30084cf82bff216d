"""`overlay.yaml`: one cluster, how to reach it, its applier and what to take from it."""

import re
from dataclasses import replace
from functools import cached_property
from posixpath import dirname, join, relpath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator
from pydantic.alias_generators import to_snake

from gen.apiserver.naming_rules import DNS_LABEL, SUBDOMAIN
from gen.appliers import APPLIERS
from gen.fields import LabelKey, LabelValue, Model, Namespace, matching, one_of, one_or_list, short_for
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, find, format_path, with_value
from gen.model import names
from gen.model.app import Owned
from gen.model.applier_settings import ApplierSettings
from gen.model.chart_settings import Chart
from gen.model.matching import Match
from gen.model.names import Name
from gen.model.olm_settings import Olm
from gen.model.parsing import Layer
from gen.secrets import POLICIES, modes_for_any_applier
from gen.secrets.external import SecretStore
from gen.secrets.policy import SecretPolicy, StandInMaker
from gen.secrets.sealed import Sealing

# Lists that an overlay adds to its base's. It replaces any other.
APPENDED = frozenset({"patches", "images", "include", "exclude", "groups", "allowCredentials", "unprotected"})
# Fields that are paths, relative to the file that has them.
_PATHS = (
    "apps.*.patches[]",
    "apps.*.patches[].path",
    "apps.*.helm",
    "apps.*.helm.chart",
    "apps.*.valuesFiles[]",
    "apps.*.kustomize",
    "olm.catalogs.*",
    "olm.catalogs.*.path",
    "sealing.cert",
)


class Group(Match):
    """Puts the objects that match into an app."""

    app: Name


class Allowance(Match):
    """Lets the objects that match go to git although they seem to hold a credential."""

    field: Annotated[tuple[str, ...], one_or_list] | None = None
    """Only in these fields, written as reports name them. `*` stands for any text."""

    def covers(self, obj: Obj, path: Path) -> bool:
        if self.field is None:
            return self.matches(obj)
        patterns = [".*".join(map(re.escape, field.split("*"))) for field in self.field]
        return self.matches(obj) and any(re.fullmatch(pattern, format_path(path)) for pattern in patterns)


class Adoption(Model):
    """Changes to what `adopt` takes by itself. They apply to objects that are not in git yet."""

    include: tuple[Match, ...] = ()
    exclude: tuple[Match, ...] = ()
    groups: tuple[Group, ...] = ()
    """The first that matches decides."""
    allow_credentials: tuple[Allowance, ...] = ()
    """Objects, or fields of them, that may go to git although they seem to hold a credential."""

    def allows(self, obj: Obj, path: Path) -> bool:
        """Say whether a field may hold a credential. A Secret's field may only if a rule names it."""
        is_secret = Kind.of(obj) == SECRET
        return any(rule.covers(obj, path) and (rule.field or not is_secret) for rule in self.allow_credentials)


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


class Instance(Owned):
    namespace: Namespace | None = None
    """The instance's name unless given."""
    target_namespaces: tuple[Namespace, ...] = ()
    values: dict[str, Any] = {}


SyncName = Annotated[str, matching(f"({DNS_LABEL}/)?{SUBDOMAIN}", "a NAME or a NAMESPACE/NAME")]


class App(Owned):
    template: Name | None = None
    helm: Annotated[Chart, short_for("chart")] | None = None
    kustomize: str | None = None
    release_files: Name | None = None
    """A directory in `releases/`, from which the vendor's files for `values.version` are rendered."""
    namespace: Namespace | None = None
    """The app's name unless given."""
    values: dict[str, Any] = {}
    values_files: tuple[str, ...] = ()
    """Files of values for a chart. Each goes over the one before it, and `values` over them all."""
    instances: dict[Name, Instance] = {}
    patches: tuple[Annotated[Patch, short_for("path")], ...] = ()
    images: tuple[ImageOverride, ...] = ()
    keep_images: tuple[str, ...] = ()
    """Images, without their tags, that a patch or an override holds on purpose while `values.version` changes."""
    generators: tuple[Literal["odlm"], ...] = ()
    also_owned: tuple[Match, ...] = ()
    """Namespaces, CRDs, volumes and claims that are to have an owner too."""
    prune: bool | None = None
    """In place of `applier.prune`."""
    application: SyncName | None = None
    """An Application or Kustomization of your own that applies the app, as `NAME` or `NAMESPACE/NAME`."""
    renamed_from: Name | None = None
    """The app's name until now. Its objects move over, and its old Application or Kustomization is removed."""
    retire: bool = False
    """Whether to delete the app's objects, except for the protected ones, and then its Application or Kustomization."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.template, self.helm, self.kustomize))) > 1:
            raise ValueError("takes one of template, helm and kustomize")
        if self.release_files and (self.helm or self.kustomize):
            raise ValueError("can have releaseFiles beside a template, but not beside helm or kustomize")
        takes_values = self.template or self.helm or self.release_files
        if (self.instances and not self.template) or (self.values and not takes_values):
            raise ValueError("has values or instances, but no template to give them to")
        if self.values_files and not self.helm:
            raise ValueError("has valuesFiles, but no chart to give them to")
        return self

    @model_validator(mode="after")
    def _has_one_fate(self) -> Self:
        if self.application and self.prune is not None:
            raise ValueError(f"cannot have `prune`, since the settings of your own {self.application} decide that")
        if self.application and self.retire:
            raise ValueError(f"cannot retire, since {self.application} is your own. Delete that by your own means")
        return self

    @property
    def has_source(self) -> bool:
        return bool(self.template or self.helm or self.kustomize or self.release_files)


class Repo(Model):
    """Where the applier finds this project."""

    url: str | None = None
    branch: str = "main"
    path: str = "."
    """The project's directory in the repository."""


def _not_reserved(key: str) -> str:
    domains = tuple(domain for applier in APPLIERS.values() for domain in applier.reserved_domains)
    if key.startswith(names.PREFIX) or key.partition("/")[0].endswith(domains):
        raise ValueError(f"{key!r} is set by gitops-gen or by the applier")
    return key


class Overlay(Model):
    version: Literal[1]
    extends: str | None = None
    """A file of settings that this one builds on."""
    applier: ApplierSettings
    context: str | None = None
    """The kubeconfig context, unless --context gives one."""
    repo: Repo = Repo()
    labels: dict[Annotated[LabelKey, AfterValidator(_not_reserved)], LabelValue] = {}
    """For the top-level metadata of every object that lacks them."""
    adopt: Adoption = Adoption()
    sealing: Sealing | None = None
    secret_store: SecretStore | None = None
    secrets: Annotated[str, one_of(POLICIES)] = "omit"
    """Whether Secrets stay out of git, go in encrypted or sealed, or come from a store."""
    images: tuple[ImageOverride, ...] = ()
    apps: dict[Name, App] = {}
    same_as: dict[str, str] = {}
    """For an `APP`, a `KIND/NAME` or an image of this environment, the name that it has in the others."""
    olm: Olm = Olm()

    @field_validator("secrets")
    @classmethod
    def _can_be_decrypted(cls, mode: str, info: ValidationInfo) -> str:
        if "applier" not in info.data or not POLICIES[mode].needs_applier_to_decrypt:
            return mode
        applier = info.data["applier"].applier
        if mode not in applier.decrypts:
            raise ValueError(
                f"{applier.title} cannot decrypt {mode}, and would write the ciphertext over the live value. "
                f"Use {modes_for_any_applier()}"
            )
        return mode

    @field_validator("secrets")
    @classmethod
    def _has_its_settings(cls, mode: str, info: ValidationInfo) -> str:
        kind = POLICIES[mode].stand_in
        if kind and info.data.get(to_snake(kind.settings_key), True) is None:
            raise ValueError(f"{mode} needs settings beside it, such as `{kind.settings_example}`")
        return mode

    @field_validator("apps")
    @classmethod
    def _do_not_overlap(cls, apps: dict[str, App]) -> dict[str, App]:
        old_names = [app.renamed_from for app in apps.values() if app.renamed_from]
        for old_name in old_names:
            if old_name in apps:
                raise ValueError(f"has {old_name} as an app and under renamedFrom. Keep only the new name's entry")
            if old_names.count(old_name) > 1:
                raise ValueError(f"has two apps that are renamed from {old_name}")
        applications = [app.application for app in apps.values() if app.application]
        for application in applications:
            if applications.count(application) > 1:
                raise ValueError(f"has two apps for {application}, which can point at only one")
        return apps

    @field_validator("apps")
    @classmethod
    def _can_be_read(cls, apps: dict[str, App], info: ValidationInfo) -> dict[str, App]:
        applier = info.data["applier"].applier if "applier" in info.data else None
        if applier and applier.reader is None and any(app.application for app in apps.values()):
            raise ValueError(f"cannot name an application under {applier.title}")
        return apps

    @property
    def secret_policy(self) -> SecretPolicy:
        return POLICIES[self.secrets]

    @property
    def stand_in_maker(self) -> StandInMaker | None:
        """The settings of the Secret mode, if it writes stand-ins."""
        kind = self.secret_policy.stand_in
        maker: StandInMaker | None = getattr(self, to_snake(kind.settings_key)) if kind else None
        return maker

    @property
    def charts(self) -> dict[str, Chart]:
        """The chart of each app that has one."""
        return {name: app.helm for name, app in self.apps.items() if app.helm}

    @cached_property
    def new_names(self) -> dict[str, str]:
        """The name of each renamed app, by its old one."""
        return {app.renamed_from: name for name, app in self.apps.items() if app.renamed_from}

    @property
    def existing(self) -> dict[str, Ref]:
        """The sync objects that the user has already, by app."""
        found = {}
        for name, app in self.apps.items():
            if app.application:
                namespace, _, own_name = app.application.rpartition("/")
                found[name] = Ref(self.applier.applier.sync_kind, namespace or self.applier.runs_in, own_name)
        return found

    def retires(self, app: str) -> bool:
        return app in self.apps and self.apps[app].retire

    def prunes(self, app: str) -> bool:
        own = self.apps[app].prune if app in self.apps else None
        return self.applier.prune if own is None else own


def relative_to(layer: Layer, directory: str) -> Layer:
    """Make each path in a file of settings relative to an environment's directory."""
    data = layer.data
    for pattern in _PATHS:
        for field, value in find(layer.data, pattern):
            if isinstance(value, str) and not value.startswith("/"):
                data = with_value(data, field, relpath(join(dirname(layer.source), value), directory))
    return replace(layer, data=data)
