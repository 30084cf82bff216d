"""`explain`: where an object and its fields came from, or why it was left out."""

from pathlib import Path

from gen.adopt import explaining
from gen.cluster.access import Access, open_cluster
from gen.model.object_name import ObjectName
from gen.model.results import Explanation
from gen.render import pipeline
from gen.repo.loading import load_sources
from gen.repo.project import Project


def explain(
    env: str, name: str, *, namespace: str | None = None, access: Access = Access(), directory: Path = Path()
) -> Explanation:
    """Explain `KIND[.GROUP]/NAME`. The cluster is read only if the repository has no answer."""
    object_name = ObjectName.parse(name)
    sources = load_sources(Project.find(directory).environment(env))
    rendering = pipeline.render(sources)
    rendering.raise_for_problems()
    if explanation := explaining.explain_from_git(object_name, namespace, sources, rendering):
        return explanation

    with open_cluster(sources, access) as cluster:
        snapshot = cluster.read(explaining.scope_to_explain(object_name, namespace, cluster.resources))
    ref = explaining.find_one(object_name, namespace, snapshot.objects, cluster.resources)
    if ref is None:
        raise explaining.not_found(name, namespace, snapshot, cluster.description)
    return explaining.explain_live(ref, sources, rendering, snapshot)
