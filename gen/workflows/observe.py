"""`observe`: bring the lock up to date with the cluster, then render."""

from dataclasses import dataclass, replace
from pathlib import Path

from gen.cluster.access import Access, viewing
from gen.kube.objects import Ref
from gen.model.lock import Step
from gen.model.manifest import revision_of
from gen.model.snapshot import Gap
from gen.model.sources import Sources
from gen.observe.facts import lock_to_keep
from gen.observe.observation import facts_scope, with_facts, with_parts, with_schemas
from gen.render import pipeline
from gen.repo import files
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.workflows.render import Rendered, build


@dataclass(frozen=True)
class Observed:
    env: str
    cluster: str
    lock_changed: bool
    unread: tuple[Gap, ...]
    rendered: Rendered


def observe(env: str, *, new_cluster: bool = False, access: Access = Access(), directory: Path = Path()) -> Observed:
    """If the new facts cannot be rendered, they are not saved either."""
    environment = Project.find(directory).environment(env)
    project = environment.project
    with files.exclusive(project.root):
        before = load_sources(environment)
        draft = pipeline.render(before, draft=True)
        with viewing(before, access, any_cluster=new_cluster) as view:
            snapshot = view.read(replace(facts_scope(before, draft, view), secret_values=False))
            sources = replace(before, lock=lock_to_keep(before.lock, snapshot, new_cluster))
            sources = with_facts(with_parts(sources, snapshot), snapshot)
            rendering = pipeline.render(sources)
            sources = with_schemas(sources, rendering, snapshot, view)
        result, state = build(environment, sources, rendering), environment.state_changes(sources)
        files.save(project.root, {**state, **retired_files(sources), **result.changes}, ["observe", env])
    return Observed(env, view.description, environment.lock_path in state, snapshot.gaps, result.summary())


def retired_files(sources: Sources) -> dict[str, None]:
    """The adopted files of previous owners that have left the output, unless somebody has made them their own."""
    facts = (sources.lock.owners if sources.lock else {}).values()
    retired = {Ref.parse(each.previous.object) for each in facts if each.previous and (each.step or 0) >= Step.REMOVE}
    paths = [document.path for document in sources.adopted]
    return {
        each.path: None
        for each in (sources.adopted if retired else ())
        if (ref := Ref.of(each.obj)) in retired & sources.records.keys()
        and sources.records[ref].revision == revision_of(each.obj)
        and paths.count(each.path) == 1
    }
