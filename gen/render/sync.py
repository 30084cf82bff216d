"""The objects that tell Argo CD or Flux about each app."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from posixpath import join, normpath
from typing import Any

from gen.kube.kinds import CRD, NAMESPACE
from gen.kube.objects import Kind, Obj, Ref, with_metadata
from gen.kube.references import defined_kind
from gen.model import names
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.render.checks import unique
from gen.render.jinja import Templates

_SCP_STYLE = re.compile(r"^([^/:]+@[^/:]+):/?")


def sync_objects(
    sources: Sources, apps: Sequence[str], manifests: Mapping[Ref, Manifest], autoscaled: Collection[Ref]
) -> dict[Ref, Obj]:
    applier, env = sources.overlay.applier, sources.env
    templates, shared = Templates(sources.sync_templates), _shared_variables(sources)
    runs = [(f"{applier.type}-bootstrap.yaml.j2", shared)]
    runs += [(f"{applier.type}-app.yaml.j2", shared | each) for each in _apps(sources, apps, manifests, autoscaled)]
    made = (
        Manifest.of("", sources.sync_templates[name].path, with_metadata(obj, "labels", {names.SYNC_LABEL: env}))
        for name, variables in runs
        for obj in templates.objects(name, variables)
    )
    return {ref: manifest.obj for ref, manifest in unique(made).items()}


def _shared_variables(sources: Sources) -> dict[str, Any]:
    applier, repo = sources.overlay.applier, sources.overlay.repo
    url = repo.url or ""
    return {
        "env": sources.env,
        "applier": applier.model_dump(by_alias=True, exclude={"unprotected"}) | {"namespace": applier.home},
        "destination": applier.destination.model_dump(exclude_none=True),
        "repo": {"url": _SCP_STYLE.sub(r"ssh://\1/", url) if applier.type == "flux" else url, "branch": repo.branch},
        "root": names.root_sync_name(sources.env),
        "decrypt": sources.overlay.secrets == "sops",
    }


def _apps(
    sources: Sources, apps: Sequence[str], manifests: Mapping[Ref, Manifest], autoscaled: Collection[Ref]
) -> Iterator[dict[str, Any]]:
    """Each app, and the one that keeps `sync/` itself up to date."""
    overlay, env = sources.overlay, sources.env
    output = normpath(join(overlay.repo.path, "manifests", env))
    needs, filled = _dependencies(manifests), {manifest.app for manifest in manifests.values()}
    yield {
        "app": None,
        "name": names.root_sync_name(env),
        "path": f"{output}/sync",
        "prune": overlay.applier.prune,
        "dependsOn": [],
        "autoscaled": [],
        "empty": False,
    }
    for app in apps:
        scaled = (ref for ref in sorted(autoscaled) if ref in manifests and manifests[ref].app == app)
        yield {
            "app": app,
            "name": names.sync_name(env, app),
            "path": f"{output}/apps/{app}",
            "prune": overlay.prunes(app),
            "dependsOn": [names.sync_name(env, other) for other in sorted(needs.get(app, ()))],
            "autoscaled": [
                {"group": ref.kind.group, "kind": ref.kind.name, "namespace": ref.namespace, "name": ref.name}
                for ref in scaled
            ],
            "empty": app not in filled,
        }


def _dependencies(manifests: Mapping[Ref, Manifest]) -> dict[str, set[str]]:
    """The apps that hold each app's CRDs and Namespaces."""
    holders: dict[Kind | str, str] = {ref.name: each.app for ref, each in manifests.items() if ref.kind == NAMESPACE}
    holders |= {defined_kind(each.obj): each.app for ref, each in manifests.items() if ref.kind == CRD}
    edges = {
        (each.app, holders[need])
        for ref, each in manifests.items()
        for need in (ref.kind, ref.namespace)
        if need in holders
    }
    needs: dict[str, set[str]] = defaultdict(set)
    for app, other in sorted(edge for edge in edges if edge[0] != edge[1]):
        needs[app].add(other)
        try:
            TopologicalSorter(needs).prepare()
        except CycleError:
            # Flux would wait for ever. It applies CRDs and Namespaces first, so retrying converges.
            needs[app].remove(other)
    return needs
