"""Takes the server's defaults out of an object, or puts them in: from a table, or from the kind's CRD."""

from collections.abc import Iterable, Iterator
from typing import Any

from gen.kube.default_table import DEFAULTS, Default
from gen.kube.kinds import CRD
from gen.kube.objects import Kind, Obj, clone, dig
from gen.kube.paths import ABSENT, find
from gen.kube.references import defined_kind


class Definitions:
    """The CRDs among some objects. Of two for one kind, the later counts."""

    def __init__(self, objects: Iterable[Obj]) -> None:
        self._crds = {defined_kind(obj): obj for obj in objects if obj["kind"] == CRD.name and "spec" in obj}

    def schema(self, obj: Obj) -> Obj | None:
        schema: Obj | None = dig(self._version(obj), "schema", "openAPIV3Schema")
        return schema

    def versions(self, kind: Kind) -> list[str]:
        return [each["name"] for _, each in find(self._crds.get(kind), "spec.versions[]") if dig(each, "served")]

    def _version(self, obj: Obj) -> Any:
        crd, name = self._crds.get(Kind.of(obj)), obj["apiVersion"].rpartition("/")[2]
        return crd and next((each for _, each in find(crd, "spec.versions[]") if dig(each, "name") == name), None)


def fill_defaults(obj: Obj, schema: Obj | None = None) -> Obj:
    """The object as the server would store it, allocated values aside."""
    result: Obj = _filled(obj, schema) if schema else clone(obj)
    for row in DEFAULTS.get(Kind.of(obj), ()):
        for parent, key, value in places(result, row):
            if parent.get(key) in (None, {}):
                parent[key] = clone(value)
    return result


def strip_defaults(obj: Obj, schema: Obj | None = None) -> Obj:
    """The object without the fields that `fill_defaults` would put back."""
    result: Obj = _stripped(obj, schema) if schema else clone(obj)
    for row in reversed(DEFAULTS.get(Kind.of(obj), ())):
        for parent, key, value in () if row.customary else places(result, row):
            if _identical(parent.get(key, ABSENT), value):
                del parent[key]
    return result


def places(obj: Obj, row: Default) -> Iterator[tuple[Obj, str, Any]]:
    """Each mapping in which the row has a default, with the key and that default."""
    pattern, _, key = row.pattern.rpartition(".")
    for _, parent in find(obj, pattern) if pattern else [((), obj)]:
        if isinstance(parent, dict):
            value = row.value(parent) if callable(row.value) else row.value
            if value is not ABSENT:
                yield parent, key, value


def _identical(one: Any, other: Any) -> bool:
    """In Python, true is 1."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def field_schema(schema: Obj | None, key: str) -> Obj:
    found = dig(schema, "properties", key) or dig(schema, "additionalProperties")
    return found if isinstance(found, dict) else {}


def _filled(value: Any, schema: Obj) -> Any:
    if isinstance(value, list):
        return [_filled(item, schema.get("items") or {}) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties") or {}
    defaults = {key: field["default"] for key, field in fields.items() if "default" in field}
    given = {
        key: item for key, item in value.items() if item is not None or key not in fields or fields[key].get("nullable")
    }
    return {key: _filled(item, field_schema(schema, key)) for key, item in (defaults | given).items()}


def _stripped(value: Any, schema: Obj, list_keys: tuple[str, ...] = ()) -> Any:
    if isinstance(value, list):
        keys = tuple(schema.get("x-kubernetes-list-map-keys") or ())
        return [_stripped(item, schema.get("items") or {}, keys) for item in value]
    if not isinstance(value, dict):
        return value
    # Validators that know no defaults ask for the required fields.
    needed = {*list_keys, *(schema.get("required") or ())}

    def is_default(key: str) -> bool:
        field = dig(schema, "properties", key) or {}
        return key not in needed and "default" in field and _identical(value[key], _filled(field["default"], field))

    # Server-side apply turns a mapping that loses its last field into null, which the schema then refuses.
    kept = [key for key in value if not is_default(key)] or list(value)
    return {key: _stripped(value[key], field_schema(schema, key)) for key in kept}
