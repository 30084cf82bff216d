"""Where a project keeps what. Every path is built and parsed here, and is relative to the project's root.

Users store these paths, so they must never change.
"""

import hashlib
import itertools
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from gen.kube.objects import Ref
from gen.model import names

OVERLAYS = "overlays"
MANIFESTS = "manifests"
TEMPLATES = "templates"
CHARTS = "charts"
RELEASES = "releases"
SCRATCH = ".gitops-gen"  # holds a file lock and files on their way in, and ignores itself in git
CACHE = f"{SCRATCH}/cache"

OVERLAY_FILE = "overlay.yaml"
TEMPLATE_SPEC_FILE = "app.yaml"
KUSTOMIZATION_FILE = "kustomization.yaml"
SERVED_FILE = "served.json"
RECORDS_SUFFIX = ".jsonl"
SCHEMA_SUFFIX = ".json"
SUMMARY_SUFFIX = ".summary"  # and not .yaml, which tools would take for a manifest

SYNC_TEMPLATE = "_sync"  # the template of the applier's own objects
SYNC_APP = "sync"  # what a review calls their app

# A directory that starts with an underscore is a base, and no environment.
EVERY_OVERLAY = f"{OVERLAYS}/[!_]*/{OVERLAY_FILE}"
EVERY_SYNC_DIRECTORY = f"{MANIFESTS}/*/sync"

COMMON_BASE = f"{OVERLAYS}/_base"  # where `factor` puts what environments share
COMMON_OVERLAY = f"{COMMON_BASE}/{OVERLAY_FILE}"

_LONGEST_STEM = 100  # leaves room for the directories in Windows' 260 characters


@dataclass(frozen=True)
class Layout:
    """The paths of one environment."""

    env: str

    @property
    def directory(self) -> str:
        return f"{OVERLAYS}/{self.env}"

    @property
    def overlay(self) -> str:
        return f"{self.directory}/{OVERLAY_FILE}"

    @property
    def lock(self) -> str:
        return f"{self.directory}/cluster.lock"

    @property
    def adopted(self) -> str:
        return f"{self.directory}/adopted"

    @property
    def patches(self) -> str:
        return f"{self.directory}/patches"

    @property
    def state(self) -> str:
        return f"{self.directory}/state"

    @property
    def decisions(self) -> str:
        return f"{self.state}/decisions.yaml"

    @property
    def steps(self) -> str:
        return f"{self.state}/steps.yaml"

    @property
    def records(self) -> str:
        return f"{self.state}/adopted"

    @property
    def held(self) -> str:
        return f"{self.state}/held"

    @property
    def schemas(self) -> str:
        return f"{self.state}/schemas"

    @property
    def served(self) -> str:
        return f"{self.schemas}/{SERVED_FILE}"

    @property
    def capabilities(self) -> str:
        return f"{self.state}/capabilities.json"

    @property
    def output(self) -> str:
        return f"{MANIFESTS}/{self.env}"

    @property
    def sync(self) -> str:
        return f"{self.output}/sync"

    def app_output(self, app: str) -> str:
        return f"{self.output}/apps/{app}"

    def app_kustomization(self, app: str) -> str:
        return f"{self.app_output(app)}/{KUSTOMIZATION_FILE}"

    def manifest(self, ref: Ref, app: str) -> str:
        return f"{self.app_output(app)}/{file_name(ref, app)}"

    def manifest_in_any_app(self, ref: Ref, app: str) -> str:
        """Return a glob for an object's manifest, which also finds it under an app that it has left."""
        return f"{self.app_output('*')}/{file_name(ref, app)}"

    def crd_manifests(self) -> str:
        """Return a glob for the manifests of all CRDs."""
        return f"{self.app_output('*')}/customresourcedefinition_*.yaml"

    def chart_summary(self, app: str) -> str:
        return f"{self.output}/{CHARTS}/{app}{SUMMARY_SUFFIX}"

    def sync_manifest(self, ref: Ref) -> str:
        return f"{self.sync}/{file_name(ref, '')}"

    def adopted_file(self, ref: Ref, app: str) -> str:
        return f"{self.adopted}/{app}/{file_name(ref, app)}"

    def patch_file(self, ref: Ref, app: str, app_namespace: str) -> str:
        return f"{self.patches}/{app}/{file_name(ref, app_namespace)}"

    def records_file(self, namespace: str) -> str:
        return f"{self.records}/{_file_for_namespace(namespace)}"

    def held_file(self, namespace: str) -> str:
        return f"{self.held}/{_file_for_namespace(namespace)}"

    def schema_file(self, api_version: str) -> str:
        stem = re.sub(r"[^a-z0-9.-]", "_", api_version)[-200:].lstrip(".")
        return f"{self.schemas}/{stem}{SCHEMA_SUFFIX}"

    def is_state_file(self, path: str) -> bool:
        """Say whether a path is one that the tool writes under `state/`."""
        if path in (self.decisions, self.steps):
            return True
        return path.startswith(f"{self.state}/") and path.endswith((RECORDS_SUFFIX, SCHEMA_SUFFIX))


def _file_for_namespace(namespace: str) -> str:
    stem = f"namespace-{names.app_for_namespace(namespace)}" if namespace else "cluster"
    return f"{stem}{RECORDS_SUFFIX}"


def template_directory(name: str) -> str:
    return f"{TEMPLATES}/{name}"


def template_spec(name: str) -> str:
    return f"{template_directory(name)}/{TEMPLATE_SPEC_FILE}"


def release_directory(name: str) -> str:
    """Return the directory that has a vendor's files, in a directory for each version."""
    return f"{RELEASES}/{name}"


def release_version(path: str) -> str:
    """Return the version whose directory a release file is in. Empty if it is in none."""
    _, _, *directories, _ = path.split("/")
    return directories[0] if directories else ""


def common_values(name: str) -> str:
    """Return the path of the values that the releases of one chart share."""
    return f"{COMMON_BASE}/values/{name}.yaml"


def common_patch(template: str, name: str) -> str:
    """Return the path of a patch that several environments list."""
    return f"{COMMON_BASE}/patches/{template}/{name}"


def is_common_values(path: str) -> bool:
    return path.startswith(f"{COMMON_BASE}/values/")


def numbered(path: str) -> Iterator[str]:
    """Yield a path, and then the same with -2, -3 and so on before any `.yaml`."""
    stem, suffix, rest = path.rpartition(".yaml")
    yield path
    for number in itertools.count(2):
        yield f"{stem}-{number}{suffix}{rest}" if suffix else f"{path}-{number}"


def free_path(wanted: str, text: str, text_of: Callable[[str], str | None], in_use: Container[str] = ()) -> str:
    """Return the path for a new file: `wanted`, or that with a number. `text_of` gives None where there is no file.

    A file that has this very text, and is not in use, is from a run that was cut off. So its path counts as free.
    """
    return next(path for path in numbered(wanted) if path not in in_use and text_of(path) in (None, text))


def chart_archive(name: str, version: str) -> str:
    return f"{CHARTS}/{name}-{version}.tgz"


def archive_lock(archive: str) -> str:
    """Return the path of the file that has an archive's digest and repository."""
    return f"{archive.removesuffix('.tgz')}.lock"


def is_fetched_chart(path: str) -> bool:
    """Say whether a path is that of an archive in the usual place, or of its lock."""
    return bool(re.fullmatch(rf"{CHARTS}/[^/]+\.(tgz|lock)", path))


def file_name(ref: Ref, usual_namespace: str) -> str:
    """Return the name of an object's file, which leaves out the namespace where that is the usual one.

    It depends on this object alone, and no other object has it, even where case is ignored. The parts cannot be
    mistaken for each other: a custom group has a dot, and a namespace has none.
    """
    group = "" if ref.kind.builtin else ref.kind.group
    namespace = "" if ref.namespace == usual_namespace else ref.namespace
    parts = [part for part in (ref.kind.name.lower(), group, namespace, ref.name) if part]
    kind, *rest = map(names.simplify, parts)
    stem = "_".join([kind.replace(".", "-").lstrip("-"), *rest])
    if stem != "_".join(parts) or len(stem) > _LONGEST_STEM:
        digest = hashlib.sha256(ref.key.encode(errors="replace")).hexdigest()
        stem = f"{stem[: _LONGEST_STEM - 13]}+{digest[:12]}"
    return f"{stem}.yaml"


class Area(Enum):
    """The part of a project that a file is in."""

    APP_MANIFEST = auto()
    SYNC_MANIFEST = auto()
    CHART_SUMMARY = auto()
    OTHER_OUTPUT = auto()  # such as a kustomization.yaml
    ADOPTED = auto()
    STATE = auto()
    ELSEWHERE = auto()


@dataclass(frozen=True)
class Location:
    area: Area
    env: str = ""  # also set for the other files of an environment or a base
    app: str = ""
    name: str = ""  # of a manifest's file


def locate(path: str) -> Location:
    """Say what a path is: the inverse of the methods of `Layout`."""
    top, *below = path.split("/")
    if top not in (MANIFESTS, OVERLAYS) or not below:
        return Location(Area.ELSEWHERE)
    env, *rest = below
    if top == MANIFESTS:
        return _locate_output(env, rest)
    match rest:
        case ["adopted", app, _, *_]:
            return Location(Area.ADOPTED, env, app)
        case ["adopted", *_]:
            return Location(Area.ADOPTED, env)
        case ["state", *_]:
            return Location(Area.STATE, env)
    return Location(Area.ELSEWHERE, env)


def _locate_output(env: str, parts: list[str]) -> Location:
    match parts:
        case ["apps", app, name] if name != KUSTOMIZATION_FILE:
            return Location(Area.APP_MANIFEST, env, app, name)
        case ["sync", name] if name != KUSTOMIZATION_FILE:
            return Location(Area.SYNC_MANIFEST, env, SYNC_APP, name)
        case ["charts", name] if name.endswith(SUMMARY_SUFFIX):
            return Location(Area.CHART_SUMMARY, env, name.removesuffix(SUMMARY_SUFFIX), name)
        case ["apps" | "sync", *_]:
            return Location(Area.OTHER_OUTPUT, env)
    return Location(Area.ELSEWHERE, env)
