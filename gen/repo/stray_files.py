"""Refuses adopted files that are in a base, where no environment would read them."""

from collections.abc import Collection

from gen.errors import InputError
from gen.model import layout
from gen.model.layout import Layout
from gen.model.sources import Sources
from gen.repo.disk import link_targets
from gen.repo.project import Project


def refuse_adopted_in_bases(project: Project, sources: Sources, suffixes: tuple[str, ...]) -> None:
    """Raise an error for the first such file, unless an environment links to it or uses it in another way.

    A directory with a lock that nothing extends is an environment that was put aside, and no base.
    """
    environments = project.environment_names()
    extended = {layout.locate(layer.source).env for layer in sources.overlay_bases}
    for directory in project.glob(Layout("[!.]*").adopted):
        base = Layout(layout.locate(directory).env)
        if base.env in environments or (project.exists(base.lock) and base.env not in extended):
            continue
        adopted = [path for env in environments for path in project.walk(Layout(env).adopted)]
        used = sources.paths() | link_targets(project.root, adopted)
        for path in project.walk(directory):
            if path.lower().endswith(suffixes) and not _is_among(path, used):
                raise InputError(
                    f"{path} would not be rendered, because a base cannot have adopted files",
                    f"Move it to {sources.layout.adopted}/, or to a template that the environments share.",
                )


def _is_among(path: str, files_and_directories: Collection[str]) -> bool:
    return path in files_and_directories or any(path.startswith(f"{each}/") for each in files_and_directories)
