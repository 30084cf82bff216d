"""`explain`: where an object and its fields came from, or why it was left out."""

from dataclasses import replace
from pathlib import Path

from gen.adopt import explaining
from gen.cluster.access import Access, open_cluster
from gen.model.object_name import ObjectName
from gen.model.rendering import Rendering
from gen.model.results import Explanation, InGit
from gen.model.sources import Sources
from gen.render import pipeline
from gen.repo.app_values import AppValues
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project


def explain(
    env: str, name: str, *, namespace: str | None = None, access: Access = Access(), directory: Path = Path()
) -> Explanation:
    """Explain `KIND[.GROUP]/NAME`. The cluster is read only if the repository has no answer."""
    object_name = ObjectName.parse(name)
    environment = Project.find(directory).environment(env)
    sources = load_sources(environment)
    rendering = pipeline.render(sources)
    rendering.raise_for_problems()
    if explanation := explaining.explain_from_git(object_name, namespace, sources, rendering):
        return _with_values(explanation, environment, sources, rendering)

    with open_cluster(sources, access) as cluster:
        snapshot = cluster.read(explaining.scope_to_explain(object_name, namespace, cluster.resources))
    ref = explaining.find_one(object_name, namespace, snapshot.objects, cluster.resources)
    if ref is None:
        raise explaining.not_found(name, namespace, snapshot, cluster.description)
    return _with_values(explaining.explain_live(ref, sources, rendering, snapshot), environment, sources, rendering)


def _with_values(found: Explanation, environment: Environment, sources: Sources, rendering: Rendering) -> Explanation:
    if not isinstance(found, InGit) or not rendering.manifests[found.ref].is_templated:
        return found
    manifest = rendering.manifests[found.ref]
    values = AppValues(environment, sources, rendering.source_app(manifest), {})
    return replace(found, values=values.behind_fields(manifest))
