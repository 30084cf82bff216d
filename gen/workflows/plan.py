"""`plan`: what the applier's next sync will do."""

from dataclasses import replace
from pathlib import Path

from gen.clean.cleaner import Cleaner
from gen.cluster.access import Access, open_cluster
from gen.model.changes import Review
from gen.observe.facts import warnings_on_moving
from gen.observe.what_to_read import scope_for
from gen.programs.encryption import decrypt_manifests
from gen.render import pipeline
from gen.repo.loading import load_sources
from gen.repo.new_steps import start_steps
from gen.repo.past_apps import apps_ever_rendered
from gen.repo.project import Project
from gen.repo.saving import output_changes
from gen.review.caveats import add_caveats
from gen.review.next_sync import NextSync, departed_apps, predict


def plan(
    env: str,
    *,
    ask_server: bool = False,
    new_cluster: bool = False,
    access: Access = Access(),
    directory: Path = Path(),
) -> Review:
    """Compare what the sources render to with the cluster. Objects that could not be read are in `unknown`.

    With `ask_server`, the API server checks each object in a dry run. With `new_cluster`, the cluster need not be the
    one in the lock, so the plan shows what a rebuild lacks.
    """
    environment = Project.find(directory).environment(env)
    sources = load_sources(environment)
    sources, rendering = start_steps(environment, sources, pipeline.render(sources))
    rendering.raise_for_problems()
    with open_cluster(sources, access, new_cluster=new_cluster, may_dry_run=ask_server) as cluster:
        snapshot = cluster.read(scope_for(sources, rendering, cluster.resources))
        sync = NextSync(
            sources=sources,
            rendering=rendering,
            snapshot=snapshot,
            cleaner=Cleaner.for_environment(sources, snapshot),
            own_apps=apps_ever_rendered(environment, departed_apps(rendering, snapshot)),
            decrypted=decrypt_manifests(rendering, environment.project.root),
            server_version=cluster.version(),
        )
        answers = None
        if ask_server:
            questions = sync.questions()
            answers = questions.answers(cluster.dry_run(questions.dry_runs))
    review = add_caveats(predict(sync, answers), sync, is_output_stale=bool(output_changes(environment, rendering)))
    if new_cluster:
        doubts = warnings_on_moving(sources, cluster.id, cluster.description, context=None)
        return replace(review, remarks=(*doubts, *review.remarks))
    return review
