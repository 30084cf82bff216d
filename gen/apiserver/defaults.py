"""Takes the server's defaults out of an object, or puts them in: from a table, or from the kind's CRD."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any

from gen.apiserver.default_table import DEFAULTS, Default
from gen.kube.kinds import CRD
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import ABSENT, find
from gen.kube.references import defined_kind


class CrdSchemas:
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
    result: Obj = _fill(_filled(obj, schema) if schema else obj, table_for(Kind.of(obj)))
    return result


def strip_defaults(obj: Obj, schema: Obj | None = None) -> Obj:
    """The object without the fields that `fill_defaults` would put back."""
    result: Obj = _strip(_stripped(obj, schema) if schema else obj, table_for(Kind.of(obj)))
    return result


@dataclass
class _Table:
    """A kind's rows, arranged like its objects, so that one walk applies them all."""

    rows: list[tuple[str, Default]] = field(default_factory=list)
    below: dict[str, "_Table"] = field(default_factory=dict)


@cache
def table_for(kind: Kind) -> _Table:
    root = _Table()
    for row in DEFAULTS.get(kind, ()):
        *parents, key = row.pattern.replace("[]", "").split(".")
        reduce(lambda table, step: table.below.setdefault(step, _Table()), parents, root).rows.append((key, row))
    return root


def _fill(value: Any, table: _Table) -> Any:
    if not isinstance(value, dict):
        return [_fill(item, table) for item in value] if isinstance(value, list) else value
    result = dict(value)
    for key, row in table.rows:
        if (
            result.get(key) in (None, {})
            and (default := row.value(result) if callable(row.value) else row.value) is not ABSENT
        ):
            result[key] = default
    return _descend(result, table, _fill)


def _strip(value: Any, table: _Table) -> Any:
    if not isinstance(value, dict):
        return [_strip(item, table) for item in value] if isinstance(value, list) else value
    result = _descend(dict(value), table, _strip)
    for key, row in reversed(table.rows):
        if (
            key in result
            and not row.customary
            and _identical(result[key], row.value(result) if callable(row.value) else row.value)
        ):
            del result[key]
    return result


def _descend(mapping: Obj, table: _Table, walk: Callable[[Any, _Table], Any]) -> Obj:
    for step, below in table.below.items():
        for key in mapping if step == "*" else (step,) if step in mapping else ():
            mapping[key] = walk(mapping[key], below)
    return mapping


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
    defaults = {key: known["default"] for key, known in fields.items() if "default" in known}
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
        known = dig(schema, "properties", key) or {}
        return key not in needed and "default" in known and _identical(value[key], _filled(known["default"], known))

    # Server-side apply turns a mapping that loses its last field into null, which the schema then refuses.
    kept = [key for key in value if not is_default(key)] or list(value)
    return {key: _stripped(value[key], field_schema(schema, key)) for key in kept}
