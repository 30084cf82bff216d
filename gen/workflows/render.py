"""`render`: write `manifests/` from the repository alone."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from gen.model.results import Rendered
from gen.render import pipeline
from gen.repo import files
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.repo.saving import prepare_outputs


def render(
    envs: Sequence[str] = (), *, check: bool = False, without_owners: bool = False, directory: Path = Path()
) -> list[Rendered]:
    """Render these environments, or all. If one of them fails, none is written."""
    project = Project.find(directory)
    environments = project.environments(envs)
    with nullcontext() if check else files.exclusive(project.root):
        loaded = ((environment, load_sources(environment)) for environment in environments)
        outputs = prepare_outputs(
            (environment, sources, pipeline.render(sources, without_owners=without_owners))
            for environment, sources in loaded
        )
        if not check:
            for output in outputs:
                files.save(project.root, output.changes, ["render", output.summary.env])
    results = [output.summary for output in outputs]
    orphans = [f"{path} has no environment any more. Delete it." for path in project.orphaned_outputs()]
    results[-1] = replace(results[-1], warnings=(*results[-1].warnings, *orphans))
    return results
