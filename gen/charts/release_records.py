"""Helm's record of a release: which one is the latest, and what it holds."""

import base64
import gzip
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from gen.charts.helm_output import is_in_subchart, objects_of, objects_of_subcharts
from gen.clean.helm_marks import HelmRelease, is_release_record
from gen.errors import GenError, InputError
from gen.kube.kinds import CLUSTER_SCOPED, SECRET
from gen.kube.objects import Kind, Obj, Ref, dig, labels

DEPLOYED = "deployed"


@dataclass(frozen=True, kw_only=True, repr=False)
class ReleaseRecord:
    """It has no repr, because its values and objects hold passwords."""

    release: HelmRelease
    revision: int
    # The top chart. Helm stores no subchart, but has merged their defaults into these.
    metadata: Obj
    files: Mapping[str, bytes]  # its templates and other files
    defaults: Obj
    lock_digest: str
    values: Obj  # those that the user set
    objects: list[Obj]  # after any post-renderer, and without hooks or what `crds/` has
    hooks: list[Obj]
    from_subcharts: list[Obj]  # some of the objects and hooks

    @property
    def chart_name(self) -> str:
        return str(self.metadata["name"])

    @property
    def chart_version(self) -> str:
        return str(self.metadata["version"])

    def live_refs(self, obj: Obj) -> list[Ref]:
        """Return the names that one of its objects may have. That depends on whether its kind is namespaced."""
        ref = Ref.of(obj)
        if ref.kind in CLUSTER_SCOPED:
            return [ref._replace(namespace="")]
        return [ref._replace(namespace=ref.namespace or self.release.namespace), ref._replace(namespace="")]

    def find_live(self, obj: Obj, objects: Mapping[Ref, Obj]) -> Obj | None:
        return next((objects[ref] for ref in self.live_refs(obj) if ref in objects), None)


@dataclass(frozen=True)
class Records:
    """The latest record of each release, or the error that says why that cannot be used."""

    usable: dict[HelmRelease, ReleaseRecord] = field(default_factory=dict)
    failures: dict[HelmRelease, GenError] = field(default_factory=dict)


def revision_of_record(stored: Obj) -> int:
    version = labels(stored).get("version", "")
    return int(version) if version.isdecimal() else 0


def latest_records(objects: Mapping[Ref, Obj]) -> dict[HelmRelease, Obj]:
    """Return the Secret or ConfigMap of each release's last revision. Its labels are enough to tell."""
    stored = sorted(filter(is_release_record, objects.values()), key=revision_of_record)
    return {HelmRelease(Ref.of(each).namespace, labels(each).get("name", "")): each for each in stored}


def parse_record(stored: Obj) -> ReleaseRecord:
    ref = Ref.of(stored)
    try:
        packed = base64.b64decode(stored["data"]["release"])
        if Kind.of(stored) == SECRET:
            packed = base64.b64decode(packed)
        return _record_from(json.loads(gzip.decompress(packed)), ref)
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{ref} is not a record that Helm 3 or 4 wrote", "Check that `helm get all` works.") from None


def _record_from(data: Obj, ref: Ref) -> ReleaseRecord:
    chart, source = data["chart"], f"the manifest in {ref}"
    entries = [*(chart.get("templates") or ()), *(chart.get("files") or ())]
    files = {entry["name"]: base64.b64decode(entry.get("data") or "") for entry in entries}
    if chart.get("schema"):
        files["values.schema.json"] = base64.b64decode(chart["schema"])
    hooks = [(hook["path"], obj) for hook in data.get("hooks") or () for obj in objects_of(hook["manifest"], source)]
    manifest = data.get("manifest") or ""
    return ReleaseRecord(
        release=HelmRelease(data.get("namespace") or ref.namespace, data["name"]),
        revision=int(data["version"]),
        metadata={"name": chart["metadata"]["name"], "version": chart["metadata"]["version"]} | chart["metadata"],
        files=files,
        defaults=dict(chart.get("values") or {}),
        lock_digest=dig(chart, "lock", "digest") or "",
        values=dict(data.get("config") or {}),
        objects=objects_of(manifest, source),
        hooks=[obj for _, obj in hooks],
        from_subcharts=[*objects_of_subcharts(manifest, source), *(obj for at, obj in hooks if is_in_subchart(at))],
    )
