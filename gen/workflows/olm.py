"""`olm resolve` and `olm upgrade`."""

from collections.abc import Sequence
from pathlib import Path

from gen.generators.olm import pins
from gen.generators.olm.catalog_blobs import packages_of
from gen.generators.olm.explanation import explain_resolution, find_bundle
from gen.generators.olm.resolver import Query
from gen.model import names
from gen.model.catalog import Catalog
from gen.model.results import Resolved, Upgraded
from gen.render import pipeline
from gen.repo import files
from gen.repo.data_trees import read_tree
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.repo.saving import prepare_output, state_changes


def olm_resolve(
    catalogs: Sequence[Path],
    package: str,
    *,
    priorities: Sequence[int] = (),
    installed: str | None = None,
    installed_version: str | None = None,
    channels: Sequence[str] = (),
    all_channels: Sequence[str] = (),
    excluded_channels: Sequence[str] = (),
    version: str | None = None,
    self_certified: bool = False,
) -> Resolved:
    """Return the best bundle by the rules of OLM v1, and whether OLM itself accepts a pin of it.

    A bundle must be in any of `channels`, in each of `all_channels`, and in none of `excluded_channels`.
    `priorities` go with `catalogs`, in order, and are 0 where missing.
    """
    loaded = []
    for index, path in enumerate(catalogs):
        priority = priorities[index] if index < len(priorities) else 0
        loaded.append(Catalog(str(path), packages_of(read_tree(path, str(path))), priority))
    bundle = find_bundle(loaded, package, installed, installed_version) if installed else None
    any_of, all_of, none_of = (tuple(names.as_list(given)) for given in (channels, all_channels, excluded_channels))
    return explain_resolution(loaded, Query(package, any_of, version, bundle, self_certified, all_of, none_of))


def olm_upgrade(env: str, packages: Sequence[str] = (), *, directory: Path = Path()) -> Upgraded:
    """Move the pin of these operators, or of all, by one hop. Then render."""
    environment = Project.find(directory).environment(env)
    with files.exclusive(environment.project.root):
        sources, outcomes = pins.upgrade(load_sources(environment), names.as_list(packages))
        output = prepare_output(environment, sources, pipeline.render(sources))
        # The pin moves first, so `render` finishes a run that is cut off. Another upgrade would take a second hop.
        files.save(environment.project.root, {**state_changes(environment, sources), **output.changes}, ["render", env])
    return Upgraded(outcomes, output.summary)
