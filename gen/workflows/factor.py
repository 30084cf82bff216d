"""`factor`: turn the copies of each app into one template, and each environment's values."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from gen import progress
from gen.errors import GenError
from gen.fleet import factoring
from gen.fleet.draft import Draft
from gen.model import names
from gen.model.fleet_results import Factored
from gen.render import pipeline
from gen.repo import files, fleet_files
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project


def factor(
    envs: Sequence[str] = (), *, apps: Sequence[str] = (), dry_run: bool = False, directory: Path = Path()
) -> Factored:
    """Factor these environments, or all. Nothing is saved unless each still renders exactly as it did."""
    project = Project.find(directory)
    chosen = [environment.name for environment in project.environments(envs)]
    with nullcontext() if dry_run else files.exclusive(project.root):
        # The others are loaded too, since they may use a template or build on an overlay that changes.
        loaded = [load_sources(each) for each in progress.counted("Loading", project.environments(()))]
        draft = Draft(loaded, fleet_files.peoples_files(project, loaded))
        renderings = {
            sources.env: fleet_files.render_to_factor(project, sources, draft)
            for sources in progress.counted("Rendering", loaded)
        }
        result = factoring.factor_fleet(draft, renderings, chosen, names.as_list(apps))
        changes = draft.changes()

        if changes:
            changed_project = project.after(changes)
            for env, before in progress.counted("Proving that nothing changes", renderings.items()):
                try:
                    after = pipeline.render(load_sources(Environment(changed_project, env)))
                except GenError as error:
                    raise factoring.failed_proof(env, error.problem) from None
                factoring.prove_same(before, after)
        if not dry_run:
            changes = {path: text and project.with_its_line_ends(path, text) for path, text in changes.items()}
            command = ["factor", *names.as_list(envs), *(f"--app={app}" for app in names.as_list(apps))]
            files.save(project.root, changes, command)
    return replace(result, changed=tuple(sorted(changes)))
