"""`observe`: bring the lock up to date with the cluster, then render."""

from dataclasses import replace
from pathlib import Path

from gen.cluster.access import Access, open_cluster
from gen.model.results import Observed
from gen.observe import observation
from gen.observe.facts import move_to_cluster, warnings_on_moving
from gen.observe.other_managers import held_fields
from gen.observe.schemas_in_use import observe_schemas, schemas_needed
from gen.observe.what_to_read import scope_for
from gen.render import pipeline
from gen.repo import files
from gen.repo.building import build_for_cluster
from gen.repo.chart_secrets import make_new_secrets
from gen.repo.held_files import held_changes
from gen.repo.loading import load_sources
from gen.repo.new_steps import start_steps, with_former_apps
from gen.repo.project import Project
from gen.repo.saving import prepare_output, state_changes


def observe(env: str, *, new_cluster: bool = False, access: Access = Access(), directory: Path = Path()) -> Observed:
    """Read the cluster, and save the new facts with what they render to. If that fails, neither is saved."""
    environment = Project.find(directory).environment(env)
    with files.exclusive(environment.project.root):
        sources = load_sources(environment, will_replace_lock=True, with_charts=False)
        with open_cluster(sources, access, new_cluster=new_cluster) as cluster:
            sources = build_for_cluster(environment, sources, cluster.capabilities(sources.capabilities))
            sources, rendering = start_steps(environment, sources, pipeline.render(sources))
            scope = scope_for(sources, rendering, cluster.resources)
            snapshot = cluster.read(replace(scope, secret_values=False))
            sources = with_former_apps(environment, sources, rendering, snapshot)
            warnings: tuple[str, ...] = ()
            if new_cluster:
                warnings = tuple(warnings_on_moving(sources, cluster.id, cluster.description, access.context))
                sources = move_to_cluster(sources, cluster.id)
            sources, rendering = observation.observe(sources, snapshot)
            new_secrets = make_new_secrets(environment, sources, rendering, snapshot)
            if new_secrets.files:
                sources, rendering = observation.observe(new_secrets.sources, snapshot)
            openapi = cluster.openapi(schemas_needed(sources, rendering, snapshot))
        sources = observe_schemas(sources, rendering, snapshot, openapi)
        output = prepare_output(environment, sources, rendering)
        state = state_changes(environment, sources)
        held = held_changes(environment, rendering.manifests, held_fields(rendering, snapshot))
        changes = {
            **new_secrets.files,
            **state,
            **held,
            **dict.fromkeys(observation.retired_files(sources)),
            **output.changes,
        }
        files.save(environment.project.root, changes, ["observe", env])
    rendered = replace(output.summary, warnings=(*warnings, *output.summary.warnings))
    return Observed(env, cluster.description, environment.layout.lock in state, snapshot.gaps, rendered)
