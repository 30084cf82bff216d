"""`explain`: where an object and its fields came from, or why it was left out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from gen.adopt.selection import ObjectFilter, Request
from gen.cluster.access import Access, View, viewing
from gen.errors import ClusterError, InputError
from gen.kube.kinds import RUNTIME_KINDS
from gen.kube.objects import Kind, Ref
from gen.model import reasons
from gen.model.object_name import ObjectName
from gen.model.reasons import Reason
from gen.model.snapshot import Resource, Scope, Snapshot
from gen.model.sources import Sources
from gen.render import pipeline
from gen.render.field_origins import field_origins
from gen.render.output import path_of
from gen.repo.loading import load_sources
from gen.repo.project import Project


@dataclass(frozen=True)
class InGit:
    ref: Ref
    app: str
    source: str
    output: str
    fields: Mapping[str, str]  # what set each field


@dataclass(frozen=True)
class LeftOut:
    ref: Ref
    reason: Reason


@dataclass(frozen=True)
class NotYetAdopted:
    ref: Ref
    app: str


Explanation = InGit | LeftOut | NotYetAdopted


def explain(
    env: str, name: str, *, namespace: str | None = None, access: Access = Access(), directory: Path = Path()
) -> Explanation:
    """Explain `KIND[.GROUP]/NAME`. The cluster is read only if the repository has no answer."""
    object_name = ObjectName.parse(name)
    environment = Project.find(directory).environment(env)
    sources = load_sources(environment)
    manifests = pipeline.render(sources).manifests
    if ref := _the_one(object_name, namespace, manifests):
        manifest = manifests[ref]
        return InGit(ref, manifest.app, manifest.origin, path_of(env, manifest), field_origins(manifest))
    deleted = sources.records.keys() - manifests.keys()
    if ref := _the_one(object_name, namespace, deleted):
        return LeftOut(ref, Reason(reasons.DELETED))

    with viewing(sources, access) as view:
        snapshot = _read(view, object_name, namespace)
    ref = _the_one(object_name, namespace, snapshot.objects, snapshot.resources)
    if ref is None:
        raise _not_found(name, object_name, namespace, snapshot, view)
    if ref in manifests:  # under a short name that only the server knows
        return explain(env, f"{ref.kind}/{ref.name}", namespace=ref.namespace, directory=directory)
    return _verdict(ref, snapshot, sources, {ref: each.app for ref, each in manifests.items()}, deleted)


def _verdict(
    ref: Ref, snapshot: Snapshot, sources: Sources, in_git: Mapping[Ref, str], deleted: Iterable[Ref]
) -> Explanation:
    selection = ObjectFilter(snapshot, sources).select(Request(), in_git, set(deleted))
    if ref in selection.taken:
        return NotYetAdopted(ref, selection.taken[ref].app)
    return LeftOut(ref, selection.left_out[ref])


def _read(view: View, object_name: ObjectName, namespace: str | None) -> Snapshot:
    """All that `adopt` would read, since one object's verdict can depend on others."""
    served = view.resources or {}
    kinds = frozenset(kind for kind in served if kind not in RUNTIME_KINDS or object_name.means_kind(kind, served))
    return view.read(Scope(frozenset({namespace}) if namespace else None, kinds=kinds))


def _the_one(
    object_name: ObjectName,
    namespace: str | None,
    refs: Iterable[Ref],
    served: Mapping[Kind, Resource] | None = None,
) -> Ref | None:
    found = sorted(
        ref for ref in refs if (not namespace or ref.namespace in (namespace, "")) and object_name.means(ref, served)
    )
    if len(found) > 1 and found[0].kind.group == "" and len({ref[1:] for ref in found}) == 1:
        return found[0]  # the core group goes first, as in kubectl
    if len(found) > 1:
        listed = "".join(f"\n  {ref}" for ref in found[:20])
        raise InputError(f"{len(found)} objects have that name:{listed}", "Add -n NAMESPACE, or the kind's group.")
    return found[0] if found else None


def _not_found(name: str, object_name: ObjectName, namespace: str | None, snapshot: Snapshot, view: View) -> Exception:
    for gap in snapshot.gaps:
        if object_name.means_kind(gap.kind, snapshot.resources) or Kind(object_name.group or "?", "") == gap.kind:
            return ClusterError(
                f"{name} is not in git, and {gap.kind.label.strip('.')} could not be read: {gap.cause}",
                "Pass -n with a namespace that you have rights in, or ask for the right to list that kind.",
            )
    where = f" in namespace {namespace}" if namespace else ""
    return InputError(f"there is no {name}{where}, in git or in {view.description}", "Check the kind and the name.")
