"""Writes the answer of `olm resolve` as text, as JSON, and as a Mermaid graph."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from gen.model.results import Resolved

_MERMAID_CLASSES = ("classDef installed fill:#bbdefb,color:#000", "classDef path fill:#c8e6c9,color:#000")


def text_lines(result: Resolved) -> Iterator[str]:
    is_installed = result.installed is not None and result.installed.name == result.bundle.name
    remark = ", which is installed" if is_installed else ""
    yield f"{result.bundle.name} (version {result.bundle.version}, from catalog {result.catalog}){remark}"
    if result.installed and result.path:
        yield f"Path to the newest: {' -> '.join(_route(result))}"
    for deprecation in result.deprecations:
        yield f"Note: {deprecation}"
    for note in notes_on_olm(result):
        yield f"Note: {note}"
    if result.rejected:
        yield "Not picked:"
    is_one_catalog = all(catalog == result.catalog for _, catalog, _ in result.rejected)
    for bundle, catalog, why in result.rejected:
        where = "" if is_one_catalog else f" in {catalog}"
        yield f"  {bundle.name}{where}: {why}"


def notes_on_olm(result: Resolved) -> Iterator[str]:
    """Yield where OLM itself cannot follow the answer, or follows it only through a pin."""
    pin = result.pin
    if result.unknown_to_olm:
        yield f"OLM itself does not know {' or '.join(result.unknown_to_olm)}"
    if pin.refusal:
        yield f"OLM would not accept a pin of {result.bundle.name}: {pin.refusal}"
    elif result.unknown_to_olm:
        channels = f"channels [{' '.join(pin.channels)}]" if pin.channels else "no channels"
        yield f"OLM accepts a pin with version {result.bundle.version} and {channels}"
    for name, refusal in result.refused_hops:
        if (name, refusal) != (result.bundle.name, pin.refusal):
            yield f"OLM would not accept the hop to {name}: {refusal}"


def as_json(result: Resolved) -> str:
    document = {
        "bundle": result.bundle.name,
        "package": result.bundle.package,
        "version": result.bundle.version,
        "image": result.bundle.image,
        "catalog": result.catalog,
        "installed": result.installed.name if result.installed else None,
        "path": [bundle.name for bundle in result.path],
        "rejected": [
            {"bundle": bundle.name, "catalog": catalog, "reason": why} for bundle, catalog, why in result.rejected
        ],
        "deprecations": result.deprecations,
        "unknownToOlm": result.unknown_to_olm,
        "pin": None if result.pin.refusal else {"version": result.bundle.version, "channels": result.pin.channels},
        "refusal": result.pin.refusal or None,
        "refusedHops": [{"bundle": name, "reason": why} for name, why in result.refused_hops],
    }
    return json.dumps(document, indent=2) + "\n"


def as_mermaid(result: Resolved) -> str:
    route = _route(result)
    on_edges = [name for start, end, _ in result.edges for name in (start, end)]
    names = dict.fromkeys([*on_edges, *route, result.bundle.name])
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    classes = dict.fromkeys(route, ":::path")
    if result.installed:
        classes[result.installed.name] = ":::installed"

    lines = [f'{ids[name]}["{_escape(name)}"]{classes.get(name, "")}' for name in names]
    hops = set(pairwise(route))
    for start, end, kind in result.edges:
        arrow = "==>" if (start, end) in hops else "-->"
        lines.append(f"{ids[start]} {arrow}|{kind}| {ids[end]}")
    return "graph LR\n" + "".join(f"  {line}\n" for line in (*lines, *_MERMAID_CLASSES))


def _route(result: Resolved) -> list[str]:
    """Return the names of the bundles from the installed one, if there is one, to the newest."""
    start = [result.installed] if result.installed else []
    return [bundle.name for bundle in (*start, *result.path)]


def _escape(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.+-]", lambda found: f"#{ord(found[0])};", name)
