"""Works out what differs between environments. Secrets are masked here, so nothing later can show one."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gen import progress, secrets
from gen.apiserver.normal_forms import as_authored, as_stored
from gen.charts.checksums import is_checksum, name_of_mark
from gen.fleet.counterparts import AppGroup, Copy, Fleet
from gen.fleet.differing import ORDER, Field, differing_fields, is_image
from gen.fleet.environment_names import Place, are_same, core_of, differ_only_by_place
from gen.fleet.pairing import first_of
from gen.kube.differences import Difference
from gen.kube.images import Image
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Item, Path, format_path, get, leaves, with_value
from gen.model.changes import HIDDEN
from gen.model.fleet_results import Comparison, Row
from gen.review.masking import mask
from gen.secrets.sealed import CIPHERTEXT

_SECRET_VALUES = (("data",), ("stringData",), CIPHERTEXT)
_IDENTITY = (("metadata", "name"), ("metadata", "namespace"))


def compare_fleet(envs: Sequence[str], fleet: Fleet) -> Comparison:
    versions: list[Row] = []
    objects, fields, folded = [], [], []
    has_encrypted = False
    for group in progress.counted("Comparing", fleet.groups):
        versions += _chart_rows(group)
        if len(set(group.product_versions.values())) > 1:
            versions.append(_release_row(group))
        for copies in group.objects:
            row = Row(group.name, name_of(copies), "", tuple(copies), {})
            if len(copies) < len(envs):
                names = {env: copy.manifest.ref.name for env, copy in copies.items()}
                objects.append(replace(row, among=tuple(envs), values=names, odd=_odd_by_presence(envs, copies)))
            if len(copies) < 2:
                continue
            has_encrypted |= any(_has_hidden_values(copy.manifest.unmarked) for copy in copies.values())
            for field in _findings(copies):
                if field.is_version:
                    versions.append(_version_row(row, field))
                elif field.is_folded:
                    folded.append(_field_row(row, field))
                else:
                    fields.append(_field_row(row, field))
    return Comparison(
        envs=tuple(envs),
        apps=tuple((group.name, {env: each.app for env, each in group.apps.items()}) for group in fleet.groups),
        versions=tuple(versions),
        objects=tuple(objects),
        fields=tuple(fields),
        folded=tuple(folded),
        doubts=tuple(fleet.doubts),
        has_encrypted=has_encrypted,
    )


def name_of(copies: Mapping[str, Copy]) -> str:
    """Return a name for an object that fits it in every environment, such as `Deployment web`."""
    first = first_of(copies)
    ref = first.manifest.ref
    name = ref.name
    if len({copy.manifest.ref.name for copy in copies.values()}) > 1:
        cores = Counter(core_of(copy.manifest.ref.name, env) for env, copy in copies.items())
        name = cores.most_common(1)[0][0] or name
    if ref.namespace not in ("", first.place.namespace):
        name = f"{ref.namespace}/{name}"
    return f"{ref.kind.label} {name}"


def _chart_rows(group: AppGroup) -> Iterator[Row]:
    charts = {
        each.place: each.sources.charts[each.app] for each in group.apps.values() if each.app in each.sources.charts
    }
    names = sorted({chart.name for chart in charts.values()})
    versions = {
        place: each.version if len(names) == 1 else f"{each.name} {each.version}" for place, each in charts.items()
    }
    if len(set(versions.values())) > 1:
        values = {place.env: version for place, version in versions.items()}
        yield Row(group.name, "Chart", ", ".join(names), tuple(values), values, _odd_one(versions, is_folding=False))


def _release_row(group: AppGroup) -> Row:
    versions = group.product_versions
    odd = _odd_one({group.apps[env].place: version for env, version in versions.items()}, is_folding=False)
    return Row(group.name, "Value", "version", tuple(versions), versions, odd)


class _Finding(NamedTuple):
    path: Path
    shown: dict[str, Any]  # by environment
    odd: str
    is_folded: bool
    is_version: bool


def _differences(copies: Mapping[str, Copy]) -> list[Field]:
    """Return the fields that differ. A default is shown where another object has something else."""
    written = {copy.place: _without_secret_values(copy.manifest.unmarked) for copy in copies.values()}
    objects = {place: as_authored(obj) for place, obj in written.items()}
    found = list(differing_fields(Kind.of(first_of(objects)), (), objects))
    if any(value is ABSENT for field in found for value in field.values.values()):
        stored = {place: as_stored(obj) for place, obj in written.items()}
        for field in found:
            for place, value in field.values.items():
                if value is ABSENT and isinstance(default := get(stored[place], field.path), str | int):
                    field.values[place] = default
    return [part for field in found for part in _split_image(field) if not are_same(part.values)]


def _split_image(field: Field) -> list[Field]:
    if not is_image(field):
        return [field]
    repositories = {place: Image.parse(text).repository for place, text in field.values.items()}
    versions = {place: text.removeprefix(repositories[place]) for place, text in field.values.items()}
    return [Field(field.path, versions, is_version=True), Field(field.path, repositories)]


def _has_hidden_values(obj: Obj) -> bool:
    return obj is not _without_secret_values(obj)


def _without_secret_values(obj: Obj) -> Obj:
    """Replace ciphertext by a mark. It differs every time that it is made, so only its keys can be compared."""
    if secrets.is_encrypted(obj):
        obj = _without_ciphertext(secrets.without_envelope(obj))
    for path in _SECRET_VALUES if Kind.of(obj) == SECRET else (CIPHERTEXT,):
        if isinstance(entries := get(obj, path), dict):
            obj = with_value(obj, path, dict.fromkeys(entries, HIDDEN))
    return obj


def _without_ciphertext(obj: Obj) -> Obj:
    for path, value in leaves(obj):
        if any(cipher.is_ciphertext(value) for cipher in secrets.CIPHERS):
            obj = with_value(obj, path, HIDDEN)
    return obj


def _findings(copies: Mapping[str, Copy]) -> Iterator[_Finding]:
    """Hide each value that is a credential in any of the environments, and say what kind of difference each is."""
    fields = _differences(copies)
    if all(copy.manifest.from_chart for copy in copies.values()):
        fields = [field for field in fields if not _is_charts_checksum(field)]
    shown: list[dict[str, Any]] = [{} for _ in fields]
    for copy in copies.values():
        place, obj = copy.place, copy.manifest.unmarked
        own = {index: field for index, field in enumerate(fields) if field.values.get(place, ABSENT) is not ABSENT}
        found = [Difference(field.path, ABSENT, field.values[place]) for field in own.values()]
        for index, change in zip(own, mask(found, obj, obj) if found else (), strict=True):
            shown[index][place.env] = change.after
    for field, values in zip(fields, shown, strict=True):
        if any(HIDDEN in json.dumps(value, ensure_ascii=False) for value in values.values()):
            values = dict.fromkeys(values, HIDDEN)
        is_version = field.is_version
        is_folded = not is_version and differ_only_by_place(field.values)
        odd = "" if is_folded or field.path in _IDENTITY else _odd_one(field.values, is_folding=not is_version)
        yield _Finding(field.path, values, odd, is_folded, is_version)


def _is_charts_checksum(field: Field) -> bool:
    """Say whether a field only repeats that a ConfigMap or a Secret differs. A commit's hash is no such field."""
    is_named_so = "checksum" in name_of_mark(field.path).lower()
    return is_named_so and all(is_checksum(field.path, value) for value in field.values.values())


def _field_row(row: Row, finding: _Finding) -> Row:
    field = format_path(finding.path)
    if finding.path[-1] == ORDER:
        field = f"{format_path(finding.path[:-1])} {ORDER}"
    return replace(row, field=field, values=finding.shown, odd=finding.odd)


def _version_row(row: Row, finding: _Finding) -> Row:
    """Return the row of an image's tags and digests. Its repositories have a row among the fields, if they differ."""
    values = {env: text.removeprefix(":") or "latest" for env, text in finding.shown.items()}
    container = finding.path[-2]
    name = str(container.key[0][1] if isinstance(container, Item) else container)
    return replace(row, field=name, among=tuple(values), values=values, odd=finding.odd)


def _odd_one(values: Mapping[Place, Any], *, is_folding: bool) -> str:
    """Return the one environment that differs from all the others, if there are at least two others and they agree."""
    agree = differ_only_by_place if is_folding else are_same
    places = list(values)
    if len(places) < 3:
        return ""
    # The odd one is the first, or else the first that differs from the first.
    other = next((place for place in places if not agree({each: values[each] for each in (places[0], place)})), None)
    suspects = [place for place in (places[0], other) if place]
    odd = [each for each in suspects if agree({place: value for place, value in values.items() if place != each})]
    return odd[0].env if len(odd) == 1 else ""


def _odd_by_presence(envs: Sequence[str], copies: Mapping[str, Copy]) -> str:
    return _odd_one({Place(env, "", ""): env in copies for env in envs}, is_folding=False)
