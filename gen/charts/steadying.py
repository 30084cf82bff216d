"""Compares several runs of a chart, and gives objects that are the same every time and have no Secret's data.

Only checksums and timestamps get a fixed value. A password, key or certificate that could be worked out from the
repository would be none, so those are left out, or the chart is refused.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from posixpath import commonprefix

from gen import secrets
from gen.charts import secret_values
from gen.charts.checksums import is_annotation, is_checksum, name_of_mark, steady_checksum
from gen.charts.helm_output import events_of
from gen.equality import is_same
from gen.errors import InputError
from gen.kube import kinds
from gen.kube.differences import differences
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, format_path, get, with_value, without
from gen.model.rendered_charts import MADE_UP_ADVICE, ChartObject
from gen.secrets import own_values

Run = Sequence[Obj]

_DATA_FIELDS = ("data", "stringData")
_CERTIFICATE = "-----BEGIN CERTIFICATE-----"


@dataclass(frozen=True)
class Runs:
    first: Run
    repeated: Sequence[Run]  # with the same input
    at_other_time: Run | None = None
    with_other_placeholders: Run | None = None
    placeholders: Collection[str] = ()  # of the first run


def steady_objects(runs: Runs, source: str, *, keeps_empty_values: bool) -> list[ChartObject]:
    """Return the objects of the first run, without what differs in the others.

    With `keeps_empty_values`, a Secret whose values are all empty is an object like any other.
    """
    others = [runs.at_other_time or runs.first, runs.with_other_placeholders or runs.first, *runs.repeated]
    versions = _matched([runs.first, *others], source)
    # The placeholders are the same on every render, so the run with other ones does not count here.
    values = [secret_values.values_in(run) for run in zip(*versions, strict=True)]
    other_values = values.pop(2) if values else {}
    made_up = secret_values.made_up_slots(values) if values else []
    private = own_values.whole_values(obj for obj in runs.first if _is_left_out_secret(obj, keeps_empty_values))

    objects = []
    checksums = []
    for obj, later, with_other_placeholders, *repeated in versions:
        keys, slots = None, []
        if _is_left_out_secret(obj, keeps_empty_values):
            slots = [(Ref.of(obj), key) for key in sorted(secret_values.plain_values(obj))]
            keys = {slot[1]: secret_values.steady_digest(slot, values, made_up) for slot in slots}
            obj, later, with_other_placeholders, *repeated = map(
                _without_data, (obj, later, with_other_placeholders, *repeated)
            )
        random = _varying(obj, repeated)
        timestamps = [path for path in _varying(obj, [later]) if path not in random]
        withheld = [path for path in _varying(obj, [with_other_placeholders]) if path not in random]
        checksums.append([path for path in random if is_checksum(path, get(obj, path))])
        steady = _without_made_up_fields(obj, [path for path in random if path not in checksums[-1]], source)
        if other_field := next((path for path in timestamps if not name_of_mark(path)), None):
            raise _refusal(source, f"{Ref.of(obj)}, {format_path(other_field)}")
        shown = [path for path in withheld if not is_checksum(path, get(obj, path))]
        objects.append(
            replace(
                steady,
                timestamps=tuple(map(format_path, timestamps)),
                secret_keys=keys,
                needs_withheld_values=any(
                    secret_values.shows_placeholders(slot, values, other_values, runs.placeholders) for slot in slots
                ),
                withheld_field=format_path(shown[0]) if shown and keys is None else "",
                repeats_a_secret=bool(private) and own_values.has_any(steady.obj, private),
            )
        )
    steadied = [_with_checksums(each, paths, objects) for each, paths in zip(objects, checksums, strict=True)]
    return _without_repeats(steadied)


def _matched(runs: Sequence[Run], source: str) -> list[list[Obj]]:
    """Return each object's version in every run. Helm prints them in a fixed order."""
    if len(set(map(len, runs))) > 1:
        raise _refusal(source, "other objects")
    matched = []
    for versions in zip(*runs, strict=True):
        if len({Ref.of(obj) for obj in versions}) == 1:
            matched.append(list(versions))
            continue
        # People give a hook a new name each time so that it runs again. We have a suffix of our own for that.
        stem = commonprefix([Ref.of(obj).name for obj in versions]).rpartition("-")[0]
        if not stem or not events_of(versions[0]) or Kind.of(versions[0]) not in kinds.RUN_ONCE:
            raise _refusal(source, f"the name of a {versions[0]['kind']}")
        matched.append([json.loads(json.dumps(obj).replace(Ref.of(obj).name, stem)) for obj in versions])
    return matched


def _is_left_out_secret(obj: Obj, keeps_empty_values: bool) -> bool:
    if Kind.of(obj) != kinds.SECRET or secrets.is_encrypted(obj):
        return False
    values = secret_values.plain_values(obj)
    return any(values.values()) if keeps_empty_values else bool(values)


def _without_data(secret: Obj) -> Obj:
    return {field: value for field, value in secret.items() if field not in _DATA_FIELDS}


def _varying(obj: Obj, others: Sequence[Obj]) -> list[Path]:
    paths = (each.path for other in others if other is not obj for each in differences(Kind.of(obj), obj, other))
    return list(dict.fromkeys(paths))


def _without_made_up_fields(obj: Obj, paths: Sequence[Path], source: str) -> ChartObject:
    annotations, certificates, data = [], [], []
    steady = obj
    for path in paths:
        if is_annotation(path):
            annotations.append(format_path(path))
        elif _is_certificate(obj, path):
            certificates.append(format_path(path))
        elif Kind.of(obj) == kinds.CONFIG_MAP and path[0] in ("data", "binaryData"):
            data.append(format_path(path))
        else:
            raise _refusal(source, f"{Ref.of(obj)}, {format_path(path)}")
        steady = without(steady, path)
    return ChartObject(
        obj=steady, random_annotations=tuple(annotations), certificates=tuple(certificates), random_data=tuple(data)
    )


def _is_certificate(obj: Obj, path: Path) -> bool:
    """Say whether a field has a certificate, and can be set apart from the rest of its object."""
    if Kind.of(obj) == kinds.CONFIG_MAP:
        return path[0] == "data" and str(get(obj, path)).lstrip().startswith(_CERTIFICATE)
    return Kind.of(obj) in kinds.CA_BUNDLES and path[-1] == "caBundle"


def _with_checksums(each: ChartObject, paths: Sequence[Path], objects: Sequence[ChartObject]) -> ChartObject:
    obj = each.obj
    for path in paths:
        obj = with_value(obj, path, steady_checksum(obj, path, len(get(obj, path).strip()), objects))
    return replace(each, obj=obj)


def _without_repeats(objects: Sequence[ChartObject]) -> list[ChartObject]:
    """Drop an object that repeats an earlier one, as a CRD does that two subcharts bring."""
    first: dict[Ref, ChartObject] = {}
    kept = []
    for each in objects:
        earlier = first.setdefault(Ref.of(each.obj), each)
        if earlier is each or not is_same(earlier.obj, each.obj):
            kept.append(each)
    return kept


def _refusal(source: str, what: str) -> InputError:
    return InputError(f"the chart {source} gives another result each time: {what}", MADE_UP_ADVICE)
