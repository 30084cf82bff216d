"""Adds the server's defaults to an object, or removes them. They come from a table, or from the kind's CRD."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from gen.apiserver.default_table import DEFAULTS, Default
from gen.equality import is_same
from gen.kube.kinds import CRD
from gen.kube.objects import Kind, Obj, dig, version_of
from gen.kube.paths import ABSENT, find
from gen.kube.references import defined_kind


class CrdSchemas:
    """Looks up schemas in the CRDs among some objects. Of two CRDs for one kind, the later one counts."""

    def __init__(self, objects: Iterable[Obj]) -> None:
        self._crds = {defined_kind(obj): obj for obj in objects if obj["kind"] == CRD.name and "spec" in obj}

    def schema(self, obj: Obj) -> Obj | None:
        """Return the OpenAPI schema for the object's kind and version, or None if no CRD gives one."""
        crd = self._crds.get(Kind.of(obj))
        if crd is None:
            return None
        wanted = version_of(obj["apiVersion"])
        for _, version in find(crd, "spec.versions[]"):
            if dig(version, "name") == wanted:
                schema: Obj | None = dig(version, "schema", "openAPIV3Schema")
                return schema
        return None

    def versions(self, kind: Kind) -> list[str]:
        """Return the names of the versions that the kind's CRD serves."""
        versions = find(self._crds.get(kind), "spec.versions[]")
        return [version["name"] for _, version in versions if dig(version, "served")]


def fill_defaults(obj: Obj, schema: Obj | None = None) -> Obj:
    """Return the object with the defaults that the server would fill in. Allocated values are not included."""
    filled = _fill_from_schema(obj, schema) if schema else obj
    result: Obj = _fill_from_table(filled, table_for(Kind.of(obj)))
    return result


def strip_defaults(obj: Obj, schema: Obj | None = None) -> Obj:
    """Return the object without the fields that `fill_defaults` would put back."""
    stripped = _strip_by_schema(obj, schema) if schema else obj
    result: Obj = _strip_by_table(stripped, table_for(Kind.of(obj)))
    return result


@dataclass
class _Table:
    """A kind's rows, arranged like its objects, so that one walk applies them all."""

    rows: list[tuple[str, Default]] = field(default_factory=list)
    children: dict[str, "_Table"] = field(default_factory=dict)


@cache
def table_for(kind: Kind) -> _Table:
    """Return the kind's rows of DEFAULTS as a tree."""
    root = _Table()
    for row in DEFAULTS.get(kind, ()):
        *parents, key = row.pattern.replace("[]", "").split(".")
        table = root
        for step in parents:
            table = table.children.setdefault(step, _Table())
        table.rows.append((key, row))
    return root


def _fill_from_table(value: Any, table: _Table) -> Any:
    if not isinstance(value, dict):
        if isinstance(value, list):
            return [_fill_from_table(item, table) for item in value]
        return value
    result = dict(value)
    for key, row in table.rows:
        if result.get(key) in (None, {}):
            default = row.value(result) if callable(row.value) else row.value
            if default is not ABSENT:
                result[key] = default
        elif row.merges and isinstance(result[key], dict) and isinstance(default := row.value(result), dict):
            result[key] = default | result[key]
    return _descend(result, table, _fill_from_table)


def _strip_by_table(value: Any, table: _Table) -> Any:
    if not isinstance(value, dict):
        if isinstance(value, list):
            return [_strip_by_table(item, table) for item in value]
        return value
    result = _descend(dict(value), table, _strip_by_table)
    for key, row in reversed(table.rows):
        if key in result and not row.customary:
            default = row.value(result) if callable(row.value) else row.value
            if is_same(result[key], default):
                del result[key]
            elif row.merges and isinstance(result[key], dict) and isinstance(default, dict):
                own = {name: each for name, each in result[key].items() if not is_same(each, default.get(name))}
                result[key] = own
    return result


def _descend(mapping: Obj, table: _Table, walk: Callable[[Any, _Table], Any]) -> Obj:
    """Replace, in place, each value that has a child table with what `walk` makes of it."""
    for step, subtable in table.children.items():
        if step == "*":
            for key in mapping:
                mapping[key] = walk(mapping[key], subtable)
        elif step in mapping:
            mapping[step] = walk(mapping[step], subtable)
    return mapping


def field_schema(schema: Obj | None, key: str) -> Obj:
    """Return the schema of one field of a mapping, or {} if there is none."""
    found = dig(schema, "properties", key) or dig(schema, "additionalProperties")
    return found if isinstance(found, dict) else {}


def _fill_from_schema(value: Any, schema: Obj) -> Any:
    if isinstance(value, list):
        return [_fill_from_schema(item, schema.get("items") or {}) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties") or {}
    result = {key: declared["default"] for key, declared in fields.items() if "default" in declared}
    for key, item in value.items():
        # The server drops a null from a declared field, unless the field is nullable.
        if item is not None or key not in fields or fields[key].get("nullable"):
            result[key] = item
    return {key: _fill_from_schema(item, field_schema(schema, key)) for key, item in result.items()}


def _strip_by_schema(value: Any, schema: Obj, list_keys: tuple[str, ...] = ()) -> Any:
    if isinstance(value, list):
        keys = tuple(schema.get("x-kubernetes-list-map-keys") or ())
        return [_strip_by_schema(item, schema.get("items") or {}, keys) for item in value]
    if not isinstance(value, dict):
        return value
    # Validators that know no defaults ask for the required fields.
    needed = {*list_keys, *(schema.get("required") or ())}

    def is_default(key: str) -> bool:
        declared = dig(schema, "properties", key) or {}
        if key in needed or "default" not in declared:
            return False
        return is_same(value[key], _fill_from_schema(declared["default"], declared))

    kept = [key for key in value if not is_default(key)]
    if not kept:
        # Server-side apply turns a mapping that loses its last field into null, which the schema then refuses.
        kept = list(value)
    return {key: _strip_by_schema(value[key], field_schema(schema, key)) for key in kept}
