"""Refuses, without a cluster, what the server would refuse."""

import difflib
from collections.abc import Iterator

from gen.apiserver import naming_rules, openapi
from gen.apiserver.defaults import CrdSchemas
from gen.apiserver.openapi import Shape
from gen.errors import InputError, well_formed
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Path, get, show
from gen.model.manifest import TOOL_NAME, Manifest, Rendering
from gen.model.sources import Sources
from gen.words import short_list


def validate(sources: Sources, rendering: Rendering) -> Iterator[str]:
    """Gives a warning about what could not be checked."""
    definitions = CrdSchemas(each.obj for each in rendering.manifests.values())
    shapes: dict[tuple[str, str], Shape | None] = {}
    for manifest in rendering.manifests.values():
        obj = manifest.obj
        with well_formed(f"{manifest.origin}: {manifest.ref}"):
            if (key := (obj["apiVersion"], obj["kind"])) not in shapes:
                _check_served(sources, manifest, definitions)
                shapes[key] = _shape(sources, obj, definitions)
            for path, problem, known in shape.faults(obj) if (shape := shapes[key]) else ():
                close = difflib.get_close_matches(str(path[-1]), known, n=1)
                raise _refusal(manifest, path, problem, f"Did you mean {close[0]}?" if close else "Correct it.")
            for path, problem in naming_rules.faults(obj, has_been_live=manifest.ref in sources.records):
                raise _refusal(manifest, path, problem, "Correct it.")
    if unchecked := sorted({kind for (_, kind), shape in shapes.items() if shape is None}):
        yield f"unchecked, for want of a schema: {short_list(unchecked, 8)}. `gitops-gen observe` saves the cluster's."


def _shape(sources: Sources, obj: Obj, definitions: CrdSchemas) -> Shape | None:
    if schema := definitions.schema(obj):
        return Shape(openapi.of_crd(schema), "")
    saved = sources.schemas.shapes.get(obj["apiVersion"])
    return Shape(saved, obj["kind"]) if saved and obj["kind"] in saved["kinds"] else None


def _check_served(sources: Sources, manifest: Manifest, definitions: CrdSchemas) -> None:
    """A custom kind that the cluster lacks altogether may be about to come with an operator."""
    obj, served = manifest.obj, sources.schemas.served
    kind, version = Kind.of(obj), obj["apiVersion"].rpartition("/")[2]
    versions = definitions.versions(kind) or (served or {}).get(str(kind), [])
    if version in versions or not (versions or (served and (kind.builtin or "." not in kind.group))):
        return
    known = {Kind.parse(name): listed for name, listed in (served or {}).items()} | (
        {kind: versions} if versions else {}
    )
    alike = difflib.get_close_matches(kind.name, [each.name for each in known], n=1)
    offers = [
        f"{each.name} in {f'{each.group}/{listed[0]}'.lstrip('/')}"
        for each, listed in known.items()
        if each.name in alike
    ]
    advice = f"It has {short_list(offers)}." if offers else "Correct it."
    raise _refusal(
        manifest,
        ("apiVersion",),
        f"is {obj['apiVersion']}, in which the cluster has no {kind.name}",
        f"{advice} If it has been upgraded, run `gitops-gen observe`.",
    )


def _refusal(manifest: Manifest, path: Path, problem: str, next_step: str) -> InputError:
    value = get(manifest.obj, path)
    setters = (cause for cause, obj in manifest.history if get(obj, path) == value and cause != TOOL_NAME)
    return InputError(f"{next(setters, manifest.origin)}: {manifest.ref}: {show(path)} {problem}", next_step)
