"""`render`: write `manifests/` from the repository alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gen import progress
from gen.model.render_results import Rendered
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.render import pipeline
from gen.repo import files
from gen.repo.loading import load_sources
from gen.repo.new_steps import start_steps
from gen.repo.project import Environment, Project
from gen.repo.quick_render import QuickRender
from gen.repo.saving import prepare_outputs


def render(
    envs: Sequence[str] = (), *, check: bool = False, without_owners: bool = False, directory: Path = Path()
) -> list[Rendered]:
    """Render these environments, or all. If one of them fails, none is written."""
    project = Project.find(directory)
    if check:
        environments = project.without_cache().environments(envs)
        outputs = prepare_outputs(
            _render_whole(each, without_owners) for each in progress.counted("Environments", environments)
        )
    else:
        environments = project.environments(envs)
        with files.exclusive(project.root):
            renders = [QuickRender(environment, without_owners=without_owners) for environment in environments]
            outputs = prepare_outputs(each.render() for each in progress.counted("Environments", renders))
            for output, each in zip(outputs, renders, strict=True):
                files.save(project.root, output.changes, ["render", output.summary.env])
                each.save_cache()
    results = [output.summary for output in outputs]
    orphans = [f"{path} has no environment any more. Delete it." for path in project.orphaned_outputs()]
    results[-1] = replace(results[-1], warnings=(*results[-1].warnings, *orphans))
    return results


def _render_whole(environment: Environment, without_owners: bool) -> tuple[Environment, Sources, Rendering]:
    """Put every object through the pipeline, and take no short cut."""
    sources = load_sources(environment)
    return environment, *start_steps(environment, sources, pipeline.render(sources, without_owners=without_owners))
