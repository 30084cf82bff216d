"""Loads several environments at once, and what `factor` needs besides their sources."""

from collections.abc import Sequence

from gen import progress
from gen.errors import InputError
from gen.fleet.draft import Draft
from gen.fleet.factoring import without_replaced_files
from gen.kube.objects import Ref
from gen.model import layout
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.render import pipeline
from gen.repo import files
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project
from gen.repo.saving import output_changes

_TEXT_SUFFIXES = (".yaml", ".yml", ".json", ".j2")


def peoples_files(project: Project, environments: Sequence[Sources]) -> dict[str, str]:
    """Return the text of the files that `factor` may edit, or must not write over."""
    directories = [layout.TEMPLATES, layout.COMMON_BASE, *(sources.layout.patches for sources in environments)]
    paths = [path for directory in directories for path in project.walk(directory) if path.endswith(_TEXT_SUFFIXES)]
    paths += [document.path for sources in environments for document in sources.adopted]
    for sources in environments:
        listed = [path for app in sources.overlay.apps.values() for path in app.values_files]
        paths += map(Environment(project, sources.env).resolve, listed)
    return {path: project.read(path) for path in dict.fromkeys(paths)}


def render_to_factor(project: Project, sources: Sources, draft: Draft) -> Rendering:
    """Render an environment. Files that a run which was cut off has yet to delete are added to the draft."""
    mark = files.unfinished_mark(project.root)
    if mark is None:
        rendering = pipeline.render(sources)
        rendering.raise_for_problems()
        return rendering
    mended = without_replaced_files(sources)
    after = pipeline.render(mended)
    if after.problems or output_changes(Environment(project, sources.env), after):
        raise InputError(
            f"a run was cut off, and the sources of {sources.env} do not give its manifests now",
            f"Undo what that run wrote, with git. Then delete {layout.SCRATCH}/{mark.name}, and run `factor` again.",
        )
    staying = {Ref.of(document.obj) for document in mended.adopted}
    for document in sources.adopted:
        if Ref.of(document.obj) not in staying:
            draft.remove_adopted(document.path, Ref.of(document.obj))
    draft.sources[sources.env] = mended
    return after


def render_all(environments: Sequence[Environment]) -> list[tuple[Sources, Rendering]]:
    """Load and render environments, and raise the first problem that any has."""
    rendered = []
    for environment in progress.counted("Rendering", environments):
        sources = load_sources(environment)
        rendering = pipeline.render(sources)
        rendering.raise_for_problems()
        rendered.append((sources, rendering))
    return rendered
