"""Checks objects for unknown fields and wrong types, against the server's OpenAPI schemas or a CRD's.

Schemas are first cut down to a compact form, which holds only the names and types of fields.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import jsonschema_rs

from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import Path

_PRESERVE_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_EMBEDDED = "x-kubernetes-embedded-resource"
_TYPE_NAMES = {
    "array": "a list",
    "object": "a mapping",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def compact_schemas(openapi: Obj, kinds: Iterable[Kind]) -> Obj:
    """Return the compact schemas of these kinds, from the OpenAPI document of one API version.

    In the result, `kinds` names the definition of each kind, and `definitions` holds those and all that they refer to.
    """
    schemas = dig(openapi, "components", "schemas") or {}
    wanted = set(kinds)
    roots = {}
    for name, schema in schemas.items():
        for gvk in schema.get("x-kubernetes-group-version-kind", ()):
            if Kind(gvk["group"], gvk["kind"]) in wanted:
                roots[gvk["kind"]] = name
    definitions: Obj = {}
    pending = list(roots.values())
    while pending:
        name = pending.pop()
        if name in definitions:
            continue
        schema = schemas.get(name, {})
        if name in roots.values():
            schema = _without_status(schema)
        definitions[name] = _compact(schema, pending)
    return {"kinds": roots, "definitions": definitions}


def compact_crd_schema(schema: Obj) -> Obj:
    """Return a CRD's schema in the form that `compact_schemas` gives, for one kind whose name is empty."""
    root = _compact(_without_status(schema), [])
    if not root.get("open"):
        root["properties"] = root.get("properties", {}) | {"apiVersion": {}, "kind": {}, "metadata": {}}
    return {"kinds": {"": "root"}, "definitions": {"root": root}}


def _without_status(schema: Obj) -> Obj:
    properties = schema.get("properties") or {}
    return schema | {"properties": {key: value for key, value in properties.items() if key != "status"}}


def _compact(schema: Any, references: list[str]) -> Obj:
    """Return the compact form of a schema, and add to `references` the name of each schema that it refers to."""
    if not isinstance(schema, dict):
        return {}
    reference = _reference(schema)
    if reference:
        name = reference.rpartition("/")[2]
        references.append(name)
        return {"ref": name}
    compact = {
        "type": _allowed_types(schema),
        "properties": {key: _compact(value, references) for key, value in (schema.get("properties") or {}).items()},
        "items": _compact(schema.get("items"), references),
        "values": _compact(schema.get("additionalProperties"), references),
        "open": bool(schema.get(_PRESERVE_UNKNOWN) or schema.get(_EMBEDDED) or schema.get("additionalProperties")),
    }
    return {key: value for key, value in compact.items() if value}


def _reference(schema: Obj) -> Any:
    """Return the `$ref` of the schema or of one of its `allOf` parts, or None."""
    for part in (schema, *(schema.get("allOf") or ())):
        if "$ref" in part:
            return part["$ref"]
    return None


def _allowed_types(schema: Obj) -> str | list[str]:
    alternatives = [option["type"] for option in schema.get("oneOf") or () if "type" in option]
    if schema.get("x-kubernetes-int-or-string") or schema.get("format") == "int-or-string":
        return ["integer", "string"]
    return schema.get("type") or alternatives


class SchemaValidator:
    """Checks objects of one kind for unknown fields and wrong types. Null is allowed anywhere, as it means nothing."""

    def __init__(self, compact: Obj, kind: str) -> None:
        definitions = {name: _json_schema(definition) for name, definition in compact["definitions"].items()}
        schema = {"$ref": f"#/definitions/{compact['kinds'][kind]}", "definitions": definitions}
        self._validator = jsonschema_rs.Draft7Validator(schema, offline=True)
        self._schema: Obj = schema

    def faults(self, obj: Obj) -> Iterator[tuple[Path, str, list[str]]]:
        """Yield the path of each wrong field, what is wrong and, for an unknown field, the known names beside it.

        The library's own messages are not used, because they quote values.
        """
        checked = {key: value for key, value in obj.items() if key != "status"}
        for error in self._validator.iter_errors(checked):
            path = tuple(error.instance_path)
            details = error.kind.as_dict()
            if "unexpected" in details:
                known = dig(self._schema, *map(str, error.schema_path[:-1]), "properties") or ()
                yield (*path, details["unexpected"][0]), "is not a known field", list(known)
            else:
                expected = [_TYPE_NAMES[name] for name in details["types"] if name in _TYPE_NAMES]
                yield path, f"should be {' or '.join(expected)}", []


def _json_schema(compact: Obj) -> Obj:
    """Convert a compact schema to JSON Schema."""
    if "ref" in compact:
        return {"$ref": f"#/definitions/{compact['ref']}"}
    types = compact.get("type", [])
    if isinstance(types, str):
        types = [types]
    known = [name for name in types if name in _TYPE_NAMES]
    schema: Obj = {"type": [*known, "null"]} if known else {}
    if "items" in compact:
        schema["items"] = _json_schema(compact["items"])
    if "properties" in compact:
        schema["properties"] = {key: _json_schema(value) for key, value in compact["properties"].items()}
    if "properties" in compact and not compact.get("open"):
        schema["additionalProperties"] = False
    elif "values" in compact:
        schema["additionalProperties"] = _json_schema(compact["values"])
    else:
        schema["additionalProperties"] = True
    return schema
