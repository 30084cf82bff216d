"""Finds the objects that only show something else: those that cannot be written, and mirrors of other objects."""

from collections import defaultdict
from functools import cached_property

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.model import reasons
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot

# Kinds without the verb `patch`. A server says so itself, and a dump does not.
_READ_ONLY = frozenset(
    Kind.parse(name)
    for name in (
        "AppliedClusterResourceQuota.quota.openshift.io",
        "ImageStreamImage.image.openshift.io",
        "PackageManifest.packages.operators.coreos.com",
        "UserOAuthAccessToken.oauth.openshift.io",
    )
)
_IMAGE_STREAM = Kind("image.openshift.io", "ImageStream")
# The kind that each of these shows under another name. The original may be outside what was read.
_ORIGINALS = {
    Kind("project.openshift.io", "Project"): kinds.NAMESPACE,
    Kind("image.openshift.io", "ImageStreamTag"): _IMAGE_STREAM,
    Kind("image.openshift.io", "ImageTag"): _IMAGE_STREAM,
    **{
        Kind("authorization.openshift.io", kind.name): kind
        for kind in (kinds.ROLE, kinds.ROLE_BINDING, kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING)
    },
}


class Views:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def reason_against(self, live: Obj) -> Reason | None:
        ref = Ref.of(live)
        if self._is_read_only(ref.kind):
            return Reason(reasons.READ_ONLY)
        if ref.kind in _ORIGINALS:
            kind = _ORIGINALS[ref.kind]
            name = ref.name.partition(":")[0] if kind == _IMAGE_STREAM else ref.name
            return Reason(reasons.MIRROR, str(Ref(kind, ref.namespace, name)))
        if not ref.kind.builtin and (original := self._originals.get(ref)):
            return Reason(reasons.MIRROR, str(original))
        return None

    def _is_read_only(self, kind: Kind) -> bool:
        resource = (self._snapshot.resources or {}).get(kind)
        return kind in _READ_ONLY or (resource is not None and not resource.can_patch)

    @cached_property
    def _originals(self) -> dict[Ref, Ref]:
        """The original of each object that has the uid of an object of another kind."""
        refs_by_uid: dict[str, list[Ref]] = defaultdict(list)
        for ref, obj in self._snapshot.objects.items():
            if uid := dig(obj, "metadata", "uid"):
                refs_by_uid[uid].append(ref)
        originals: dict[Ref, Ref] = {}
        for refs in refs_by_uid.values():
            if len(refs) > 1:
                original = min(refs, key=self._doubts_about)
                originals |= {ref: original for ref in refs if ref.kind != original.kind}
        return originals

    def _doubts_about(self, ref: Ref) -> tuple[bool, bool, bool, int, Ref]:
        """Return what speaks against an object's being the original, the weightiest first."""
        entries = self._snapshot.objects[ref]["metadata"].get("managedFields") or ()
        written_groups = {str(entry.get("apiVersion")).rpartition("/")[0] for entry in entries}
        is_known_view = ref.kind in _ORIGINALS or self._is_read_only(ref.kind)
        return is_known_view, not ref.kind.builtin, ref.kind.group not in written_groups, len(ref.name), ref
