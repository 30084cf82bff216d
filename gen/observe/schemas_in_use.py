"""Brings `state/schemas/` up to date, so that `render` can check manifests without a cluster."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from gen.apiserver.openapi import compact_schemas
from gen.charts.helm_output import events_of
from gen.kube.kinds import CRD
from gen.kube.objects import Kind, Obj, version_of
from gen.kube.references import defined_kind
from gen.model.rendering import Rendering
from gen.model.saved_schemas import SavedSchemas
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


def schemas_needed(sources: Sources, rendering: Rendering, snapshot: Snapshot) -> dict[str, set[Kind]]:
    """Return the kinds in use by API version, but for those whose CRDs are in the output."""
    served = _served(sources, rendering, snapshot)
    needed: dict[str, set[Kind]] = defaultdict(set)
    in_use = {(each.obj["apiVersion"], ref.kind) for ref, each in rendering.manifests.items()}
    for chart in sources.charts.values():  # whose hooks may be due before the next `observe`
        in_use.update((each.obj["apiVersion"], Kind.of(each.obj)) for each in chart.objects if events_of(each.obj))
    for api_version, kind in in_use:
        if version_of(api_version) in served.get(str(kind), ()):
            needed[api_version].add(kind)
    return needed


def observe_schemas(sources: Sources, rendering: Rendering, snapshot: Snapshot, openapi: Mapping[str, Obj]) -> Sources:
    """Save the schemas that are needed, from the OpenAPI document of each API version. What was not read is kept."""
    if snapshot.resources is None:  # a dump
        return sources
    schemas = {}
    for api_version, kinds in schemas_needed(sources, rendering, snapshot).items():
        if api_version in openapi:
            schemas[api_version] = compact_schemas(openapi[api_version], kinds)
        elif api_version in sources.schemas.by_api_version:
            schemas[api_version] = sources.schemas.by_api_version[api_version]
    return replace(sources, schemas=SavedSchemas(_served(sources, rendering, snapshot), schemas))


def _served(sources: Sources, rendering: Rendering, snapshot: Snapshot) -> dict[str, list[str]]:
    """Return the versions in which the cluster serves each kind, but for the kinds whose CRDs are in the output."""
    before = sources.schemas.served or {}
    served = {name: versions for name, versions in before.items() if snapshot.serves(Kind.parse(name)) is None}
    in_output = {defined_kind(manifest.obj) for ref, manifest in rendering.manifests.items() if ref.kind == CRD}
    for kind, resource in (snapshot.resources or {}).items():
        if kind not in in_output:
            served[str(kind)] = list(resource.versions)
    return served
