"""The shapes of kinds: cut down from the server's OpenAPI, or taken from a CRD."""

from collections.abc import Iterable, Iterator
from typing import Any

import jsonschema_rs

from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import Path

_OPEN, _EMBEDDED = "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"
_TYPES = {
    "array": "a list",
    "object": "a mapping",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def compact_schemas(openapi: Obj, kinds: Iterable[Kind]) -> Obj:
    """What one API version's OpenAPI document says about the shapes of these kinds, and no more."""
    named, wanted = dig(openapi, "components", "schemas") or {}, set(kinds)
    roots = {
        each["kind"]: name
        for name, schema in named.items()
        for each in schema.get("x-kubernetes-group-version-kind", ())
        if Kind(each["group"], each["kind"]) in wanted
    }
    definitions: Obj = {}
    waiting = list(roots.values())
    while waiting:
        if (name := waiting.pop()) not in definitions:
            schema = named.get(name, {})
            definitions[name] = _compact(_without_status(schema) if name in roots.values() else schema, waiting)
    return {"kinds": roots, "definitions": definitions}


def of_crd(schema: Obj) -> Obj:
    """In the same form as `compacted`, for one kind under the empty name."""
    root = _compact(_without_status(schema), [])
    if not root.get("open"):
        root["properties"] = root.get("properties", {}) | {"apiVersion": {}, "kind": {}, "metadata": {}}
    return {"kinds": {"": "root"}, "definitions": {"root": root}}


def _without_status(schema: Obj) -> Obj:
    return schema | {
        "properties": {key: value for key, value in (schema.get("properties") or {}).items() if key != "status"}
    }


def _compact(schema: Any, references: list[str]) -> Obj:
    if not isinstance(schema, dict):
        return {}
    if reference := next((each["$ref"] for each in (schema, *schema.get("allOf", ())) if "$ref" in each), None):
        references.append(reference.rpartition("/")[2])
        return {"ref": references[-1]}
    is_either = schema.get("x-kubernetes-int-or-string") or schema.get("format") == "int-or-string"
    alternatives = [each["type"] for each in schema.get("oneOf", ()) if "type" in each]
    compact = {
        "type": ["integer", "string"] if is_either else schema.get("type") or alternatives,
        "properties": {key: _compact(value, references) for key, value in (schema.get("properties") or {}).items()},
        "items": _compact(schema.get("items"), references),
        "values": _compact(schema.get("additionalProperties"), references),
        "open": bool(schema.get(_OPEN) or schema.get(_EMBEDDED) or schema.get("additionalProperties")),
    }
    return {key: value for key, value in compact.items() if value}


class Shape:
    """Checks objects of one kind for unknown fields and wrong types. Null is allowed anywhere, as it means nothing."""

    def __init__(self, compact: Obj, kind: str) -> None:
        definitions = {name: _json_schema(each) for name, each in compact["definitions"].items()}
        schema = {"$ref": f"#/definitions/{compact['kinds'][kind]}", "definitions": definitions}
        self._validator = jsonschema_rs.Draft7Validator(schema, offline=True)
        self._schema: Obj = schema

    def faults(self, obj: Obj) -> Iterator[tuple[Path, str, list[str]]]:
        """Each field that is wrong, how, and the names that are known beside it. The library's words quote values."""
        checked = {key: value for key, value in obj.items() if key not in ("status", "sops")}
        for error in self._validator.iter_errors(checked):
            path, details = tuple(error.instance_path), error.kind.as_dict()
            if "unexpected" in details:
                known = dig(self._schema, *map(str, error.schema_path[:-1]), "properties") or ()
                yield (*path, details["unexpected"][0]), "is not a known field", list(known)
            else:
                yield path, f"should be {' or '.join(_TYPES[each] for each in details['types'] if each in _TYPES)}", []


def _json_schema(compact: Obj) -> Obj:
    if "ref" in compact:
        return {"$ref": f"#/definitions/{compact['ref']}"}
    types = compact.get("type", [])
    known = [each for each in ([types] if isinstance(types, str) else types) if each in _TYPES]
    schema: Obj = {"type": [*known, "null"]} if known else {}
    if "items" in compact:
        schema["items"] = _json_schema(compact["items"])
    if "properties" in compact:
        schema["properties"] = {key: _json_schema(value) for key, value in compact["properties"].items()}
    is_closed = "properties" in compact and not compact.get("open")
    return schema | {
        "additionalProperties": False if is_closed else _json_schema(compact["values"]) if "values" in compact else True
    }
