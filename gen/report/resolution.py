"""A resolution as text, as JSON, and as a Mermaid graph."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gen.generators.olm.resolver import Query, Resolution, edge_type, entries_of, rank, resolve, upgrade_path
from gen.model.catalog import Bundle, Catalog


@dataclass(frozen=True)
class Resolved:
    bundle: Bundle
    catalog: str
    installed: Bundle | None
    path: tuple[Bundle, ...]  # the hops to the newest version that can be reached
    rejected: tuple[tuple[Bundle, str, str], ...]  # with the catalog and the reason
    edges: tuple[tuple[str, str, str], ...]  # from, to and type
    deprecations: tuple[str, ...]


def explained(catalogs: Sequence[Catalog], query: Query) -> Resolved:
    resolution = resolve(catalogs, query)
    path, pick = upgrade_path(catalogs, resolution), resolution.pick
    notices = next(each for each in catalogs if each.name == pick.catalog).packages[query.package].notices
    relevant = (name for name in notices if not name or not query.channels or name in query.channels)
    deprecations = [
        f"{f'channel {name}' if name else 'the package'} is deprecated: {notices[name]}" for name in relevant
    ]
    return Resolved(
        pick.bundle,
        pick.catalog,
        query.installed,
        tuple(path),
        tuple((each.bundle, each.catalog, each.objection) for each in resolution.others),
        tuple(_edges(catalogs, resolution, path)),
        (*deprecations, *([f"{pick.bundle.name} is deprecated"] if pick.is_deprecated else [])),
    )


def _edges(catalogs: Sequence[Catalog], resolution: Resolution, path: Sequence[Bundle]) -> list[tuple[str, str, str]]:
    """A skipRange has an edge from every older bundle, so only those from the installed one and the path are given."""
    query = resolution.query
    packages = [catalog.packages[query.package] for catalog in catalogs if query.package in catalog.packages]
    on_path = [*filter(None, [query.installed]), *path]
    bundles = {
        each.name: each
        for each in (*sorted((each for package in packages for each in package.bundles.values()), key=rank), *on_path)
    }
    hops, edges = {(one.name, other.name) for one, other in pairwise(on_path)}, {}
    for entry in (
        entry for package in packages for entry in entries_of(package, query.channels) if entry.name in bundles
    ):
        for name, bundle in bundles.items():
            kind = edge_type(entry, bundle)
            if (
                kind
                and name != entry.name
                and (kind != "skipRange" or bundle == query.installed or (name, entry.name) in hops)
            ):
                edges[name, entry.name] = kind
    return [(*pair, kind) for pair, kind in (dict.fromkeys(sorted(hops), "selfCertified") | edges).items()]


def text_lines(result: Resolved) -> Iterator[str]:
    stays = ", which is installed" if result.installed and result.installed.name == result.bundle.name else ""
    yield f"{result.bundle.name} (version {result.bundle.version}, from catalog {result.catalog}){stays}"
    if result.installed and result.path:
        yield f"Path to the newest: {' -> '.join(each.name for each in (result.installed, *result.path))}"
    yield from (f"Note: {line}" for line in result.deprecations)
    yield from ["Not picked:"] if result.rejected else []
    is_one_catalog = all(catalog == result.catalog for _, catalog, _ in result.rejected)
    yield from (
        f"  {bundle.name}{'' if is_one_catalog else f' in {catalog}'}: {why}"
        for bundle, catalog, why in result.rejected
    )


def as_json(result: Resolved) -> str:
    document = {
        "bundle": result.bundle.name,
        "package": result.bundle.package,
        "version": result.bundle.version,
        "image": result.bundle.image,
        "catalog": result.catalog,
        "installed": result.installed and result.installed.name,
        "path": [each.name for each in result.path],
        "rejected": [
            {"bundle": bundle.name, "catalog": catalog, "reason": why} for bundle, catalog, why in result.rejected
        ],
        "deprecations": result.deprecations,
    }
    return json.dumps(document, indent=2) + "\n"


def as_mermaid(result: Resolved) -> str:
    route = [each.name for each in (*filter(None, [result.installed]), *result.path)]
    names = dict.fromkeys([*(name for edge in result.edges for name in edge[:2]), *route, result.bundle.name])
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    classes = dict.fromkeys(route, ":::path") | ({result.installed.name: ":::installed"} if result.installed else {})
    lines = [f'{ids[name]}["{_label(name)}"]{classes.get(name, "")}' for name in names]
    hops = set(pairwise(route))
    lines += [
        f"{ids[one]} {'==>' if (one, other) in hops else '-->'}|{kind}| {ids[other]}"
        for one, other, kind in result.edges
    ]
    lines += ["classDef installed fill:#bbdefb,color:#000", "classDef path fill:#c8e6c9,color:#000"]
    return "graph LR\n" + "".join(f"  {line}\n" for line in lines)


def _label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.+-]", lambda found: f"#{ord(found[0])};", name)
