"""Finds what kustomize refuses or alters in an object, however its file spells it. Both appliers run kustomize."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gen import yaml
from gen.kube.kinds import ROLE_BINDING, SERVICE_ACCOUNT
from gen.kube.objects import Obj, annotations, labels
from gen.kube.paths import Path, find, get

# kustomize reads an object's JSON as YAML, in which a key and its quotes have at most 1,024 characters.
_LONGEST_KEY = 1024
_ESCAPED_BY_GO = re.compile("[<>&\u2028\u2029]")
# kustomize keeps its own notes in these, and removes them from its output.
_OWN_ANNOTATIONS = re.compile(
    r"config\.kubernetes\.io/(origin|path|index)|alpha\.config\.kubernetes\.io/transformations|config\.k8s\.io/id"
    r"|internal\.config\.kubernetes\.io/(path|index|id|seqindent|previous(Kinds|Names|Namespaces)|prefixes|suffixes"
    r"|refBy|generatorBehavior|needsHashSuffix|allow(Name|Kind)Change|annotations-migration-resource-id)"
)
_CONTAINERS = (dict, list)
_LOCAL_CONFIG = "config.kubernetes.io/local-config"


class KustomizeFault(NamedTuple):
    path: Path
    problem: str  # follows the path in a sentence
    stops_build: bool  # of the whole app, whichever applier runs it


def kustomize_faults(obj: Obj) -> Iterator[KustomizeFault]:
    faults: list[KustomizeFault] = []
    _search(obj, (), faults)
    yield from faults
    for key, value in annotations(obj).items():
        path = ("metadata", "annotations", key)
        if _OWN_ANNOTATIONS.fullmatch(key):
            yield KustomizeFault(path, "is an annotation that kustomize removes", stops_build=False)
        elif key == _LOCAL_CONFIG and value != "false":
            yield KustomizeFault(path, "makes kustomize drop the object", stops_build=False)
        elif yaml.kustomize_retypes(key):
            yield KustomizeFault(path, "has a key that kustomize does not take for text", stops_build=True)
        elif value.startswith("\t") and "\n" in value:
            yield KustomizeFault(path, "has lines that start with a tab, which kustomize refuses", stops_build=True)
    for key in labels(obj):
        if yaml.kustomize_retypes(key):  # once the applier has it add a label
            problem = "has a key that kustomize does not take for text"
            yield KustomizeFault(("metadata", "labels", key), problem, stops_build=False)
    if obj["kind"] == ROLE_BINDING.name:
        for field, namespace in find(obj, "subjects[].namespace"):
            if namespace is None and get(obj, (*field[:-1], "kind")) == SERVICE_ACCOUNT.name:
                yield KustomizeFault(field, "is null, which kustomize refuses", stops_build=True)
    is_unpacked = obj["kind"].endswith("List") and "items" in obj  # by kustomize itself, and not only by Flux
    if is_unpacked or isinstance(obj.get("items"), list):
        problem = "makes the applier take the object for a list of objects"
        yield KustomizeFault(("items",), problem, stops_build=is_unpacked and obj["items"] not in (None, []))


def _search(value: Any, path: Path, faults: list[KustomizeFault]) -> None:
    """Add the faults in the keys and texts of a mapping or a list. This runs on every object, so it makes few calls."""
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(key, str) and not (key.isalnum() and len(key) <= _LONGEST_KEY // 8):
            faults += _text_faults(key, (*path, key))
            if key == "<<":
                faults.append(KustomizeFault((*path, key), "is a key that kustomize drops", stops_build=False))
            if len(key) > _LONGEST_KEY // 8 and _length_in_json(key) > _LONGEST_KEY:
                faults.append(KustomizeFault(path, "has a key that is too long for kustomize", stops_build=True))
        if isinstance(child, str):
            if not child.isprintable():
                faults += _text_faults(child, (*path, key))
        elif isinstance(child, _CONTAINERS):
            _search(child, (*path, key), faults)


def _text_faults(text: str, path: Path) -> list[KustomizeFault]:
    if text.isprintable():
        return []
    if character := yaml.kustomize_refuses(text):
        problem = f"has the character U+{ord(character):04X}, which kustomize refuses"
        return [KustomizeFault(path, problem, stops_build=True)]
    if yaml.kustomize_alters(text):
        return [KustomizeFault(path, "has text that kustomize would alter", stops_build=False)]
    return []


def _length_in_json(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False)) + len("u003c") * len(_ESCAPED_BY_GO.findall(text))
