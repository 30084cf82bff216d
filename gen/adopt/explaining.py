"""Answers `explain`: finds the one object that a name means, and says why `adopt` takes it or not."""

from collections.abc import Iterable, Mapping

from gen.adopt.holdings import Holdings
from gen.adopt.request import Request
from gen.adopt.selection import ObjectFilter
from gen.errors import ClusterError, GenError, InputError
from gen.kube.kinds import RUNTIME_KINDS
from gen.kube.objects import Kind, Ref
from gen.model import reasons
from gen.model.object_name import ObjectName
from gen.model.reasons import Reason
from gen.model.rendering import Rendering
from gen.model.results import Explanation, InGit, LeftOut, NotYetAdopted
from gen.model.snapshot import Resource, Scope, Snapshot
from gen.model.sources import Sources
from gen.render.field_origins import field_origins, removed_fields

_MOST_LISTED = 20


def explain_from_git(
    name: ObjectName, namespace: str | None, sources: Sources, rendering: Rendering
) -> Explanation | None:
    """Explain an object that is or was in git. Return None for any other."""
    if ref := find_one(name, namespace, rendering.manifests):
        return _in_git(ref, sources, rendering)
    holdings = Holdings.of(sources, rendering)
    if secret := find_one(name, namespace, holdings.stand_ins):
        return _in_git(holdings.stand_ins[secret], sources, rendering)
    if ref := find_one(name, namespace, holdings.deleted):
        return LeftOut(ref, Reason(reasons.DELETED))
    return None


def scope_to_explain(name: ObjectName, namespace: str | None, served: Mapping[Kind, Resource]) -> Scope:
    """Return all that `adopt` would read, since one object's verdict can depend on others."""
    kinds = frozenset(kind for kind in served if kind not in RUNTIME_KINDS or name.means_kind(kind, served))
    return Scope(frozenset({namespace}) if namespace else None, kinds=kinds, as_written=kinds)


def explain_live(ref: Ref, sources: Sources, rendering: Rendering, snapshot: Snapshot) -> Explanation:
    if ref in rendering.manifests:  # the user gave a short name that only the server knows
        return _in_git(ref, sources, rendering)
    selection = ObjectFilter(sources, snapshot).select(Request(), Holdings.of(sources, rendering))
    if ref in selection.taken:
        return NotYetAdopted(ref, selection.taken[ref].app)
    return LeftOut(ref, selection.left_out[ref])


def _in_git(ref: Ref, sources: Sources, rendering: Rendering) -> InGit:
    manifest = rendering.manifests[ref]
    output = sources.layout.manifest(ref, manifest.app)
    return InGit(
        ref, manifest.app, manifest.origin.name, output, field_origins(manifest), removed=removed_fields(manifest)
    )


def find_one(
    name: ObjectName, namespace: str | None, refs: Iterable[Ref], served: Mapping[Kind, Resource] | None = None
) -> Ref | None:
    """Return the object that a name means, or None. Several are an error."""
    found = sorted(
        ref for ref in refs if (not namespace or ref.namespace in (namespace, "")) and name.means(ref, served)
    )
    if not found:
        return None
    differ_only_in_kind = len({(ref.namespace, ref.name) for ref in found}) == 1
    if len(found) == 1 or (differ_only_in_kind and found[0].kind.group == ""):  # the core group wins, as in kubectl
        return found[0]
    listed = "".join(f"\n  {ref}" for ref in found[:_MOST_LISTED])
    raise InputError(f"{len(found)} objects have that name:{listed}", "Add -n NAMESPACE, or the kind's group.")


def not_found(text: str, namespace: str | None, snapshot: Snapshot, cluster: str) -> GenError:
    """Return the error for a name that means nothing in git or in the snapshot."""
    name = ObjectName.parse(text)
    for gap in snapshot.gaps:
        is_its_group = not gap.kind.name and gap.kind.group == name.group
        if is_its_group or name.means_kind(gap.kind, snapshot.resources):
            return ClusterError(
                f"{text} is not in git, and {gap.kind.label.strip('.')} could not be read: {gap.cause}",
                "Pass -n with a namespace that you have rights in, or ask for the right to list that kind.",
            )
    where = f" in namespace {namespace}" if namespace else ""
    return InputError(f"there is no {text}{where}, in git or in {cluster}", "Check the kind and the name.")
