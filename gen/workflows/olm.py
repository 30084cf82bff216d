"""`olm resolve` and `olm upgrade`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from semver import Version

from gen.errors import InputError
from gen.generators.olm.extensions import upgraded
from gen.generators.olm.resolver import Query, entries_of
from gen.model import names
from gen.model.catalog import Bundle, Catalog
from gen.render import pipeline
from gen.repo import files
from gen.repo.data_trees import load_catalog
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.report.resolution import Resolved, explained
from gen.workflows.render import Rendered, build


@dataclass(frozen=True)
class Upgraded:
    outcomes: Mapping[str, str]  # by package, in words
    rendered: Rendered


def olm_resolve(
    catalogs: Sequence[Path],
    package: str,
    *,
    priorities: Sequence[int] = (),
    installed: str | None = None,
    installed_version: str | None = None,
    channels: Sequence[str] = (),
    version: str | None = None,
    self_certified: bool = False,
) -> Resolved:
    """The bundle that OLM v1 will pick. `priorities` go with `catalogs`, in order, and are 0 where missing."""
    loaded = [
        load_catalog(str(path), path, str(path), priority)
        for path, priority in zip(catalogs, [*priorities, *[0] * len(catalogs)], strict=False)
    ]
    current = _installed(loaded, package, installed, installed_version) if installed else None
    return explained(loaded, Query(package, tuple(names.as_list(channels)), version, current, self_certified))


def _installed(catalogs: Sequence[Catalog], package: str, text: str, version: str | None) -> Bundle:
    """By its name, version or image. A name is no guide to a version, so one that no catalog has needs both."""
    if version and not Version.is_valid(version):
        raise InputError(f"{version!r} is not a version", "Give all three numbers, as in 1.2.0.")
    packages = [each.packages[package] for each in catalogs if package in each.packages]
    bundles = (each for known in packages for each in known.bundles.values() if version in (None, each.version))
    found = {(each.name, each.version): each for each in bundles if text in (each.name, each.version, each.image)}
    if len(found) > 1:
        raise InputError(
            f"{text} matches several bundles: {', '.join(' '.join(key) for key in sorted(found))}",
            "Give its name and --installed-version.",
        )
    if not found and any(text in each.bundles for each in packages):
        raise InputError(
            f"the catalogs have {text} in another version than {version}", "Leave out --installed-version."
        )
    if not found and not version and any(entry.skip_range for each in packages for entry in entries_of(each, ())):
        raise InputError(
            f"no catalog has the bundle {text}, so its version is unknown", "Pass --installed-version too."
        )
    return next(iter(found.values()), Bundle(package, text, version or ""))


def olm_upgrade(env: str, packages: Sequence[str] = (), *, directory: Path = Path()) -> Upgraded:
    """Move the pin of these operators, or of all, by one hop. Then render."""
    environment, packages = Project.find(directory).environment(env), names.as_list(packages)
    with files.exclusive(environment.project.root):
        sources = load_sources(environment)
        wanted, facts = sources.overlay.olm.operators, sources.olm_facts
        for package in sorted(set(packages) - wanted.keys()):
            raise InputError(
                f"{sources.overlay_path} lists no operator {package}", f"It has: {', '.join(wanted) or 'none'}."
            )
        results = {each: upgraded(sources, each) for each in packages or sorted(wanted) if each in facts.operators}
        facts = facts.model_copy(
            update={"operators": facts.operators | {each: result[0] for each, result in results.items()}}
        )
        sources = replace(sources, lock=sources.lock and sources.lock.model_copy(update={"olm": facts}))
        result = build(environment, sources, pipeline.render(sources))
        # The lock moves first, so `render` finishes a run that is cut off. Another upgrade would take a second hop.
        files.save(environment.project.root, {**environment.state_changes(sources), **result.changes}, ["render", env])
    return Upgraded({each: outcome for each, (_, outcome) in results.items()}, result.summary())
