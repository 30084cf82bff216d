"""Tells whether a chart is the one that a release was installed from. The record does not say where that came from."""

from codecs import BOM_UTF8
from collections.abc import Iterable

from gen import yaml
from gen.charts import archives
from gen.charts.archives import ChartFiles
from gen.charts.checksums import is_checksum, name_of_mark
from gen.charts.release_records import ReleaseRecord
from gen.clean.helm_marks import HOOK
from gen.kube.differences import differences
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref, annotations, dig
from gen.kube.paths import format_path, get, leaves, parse_path, with_value
from gen.model.rendered_charts import RenderedChart

_RENDERED = (archives.TEMPLATES, archives.CRDS)
_PRINTED_WITH_AN_EXPONENT = 1_000_000


def why_other_files(files: ChartFiles, record: ReleaseRecord, source: str) -> str | None:
    """Return how a chart's files differ from those in the record, or None. Its documents do not count."""
    paths = {path for path in files if path.startswith(_RENDERED)}
    paths.update(
        path for path in record.files if not (path.endswith(".md") or path.startswith((".", archives.SUBCHARTS)))
    )
    for path in sorted(paths):
        if path not in files or path not in record.files or files[path].removeprefix(BOM_UTF8) != record.files[path]:
            return f"has another {path}"
    if str(archives.metadata_of(files, source).get("appVersion", "")) != record.metadata.get("appVersion", ""):
        return "has another appVersion"
    digest = dig(yaml.load(files.get("Chart.lock", b"").decode(errors="replace"), source), "digest")
    if digest and record.lock_digest and digest != record.lock_digest:
        return "has other subcharts"
    return None


def why_other_defaults(files: ChartFiles, record: ReleaseRecord, source: str) -> str | None:
    for path, value in leaves(archives.own_defaults(files, source)):
        # Helm drops nulls, fills empty mappings from subcharts, and copies `global` into those.
        if value not in (None, {}) and "global" not in path[1:] and get(record.defaults, path) != value:
            return f"has another default for {format_path(path)}"
    return None


def differing_objects(installed: Iterable[Obj], chart: RenderedChart) -> list[Ref]:
    """Return the objects of a record that a chart does not give alike, Secrets and what is made up aside."""
    rendered = {_name_of(each.obj): each for each in chart.objects}
    found = []
    for obj in installed:
        ref, own = Ref.of(obj), rendered.get(_name_of(obj))
        if ref.kind == SECRET or (own is None and HOOK in annotations(obj)):
            continue  # such a hook may have had a made-up name
        if own is None:
            found.append(ref)
            continue
        varying = [*own.made_up_fields, *map(parse_path, own.timestamps)]
        for path, before, _ in differences(ref.kind, obj, own.obj):
            is_made_up = any(field[: len(path)] == path for field in varying)
            if not (is_made_up or path[-1] == HOOK or (name_of_mark(path) and is_checksum(path, before))):
                found.append(ref)
                break
    return found


def _name_of(obj: Obj) -> tuple[str, str, str]:
    ref = Ref.of(obj)
    return str(ref.kind), ref.namespace, ref.name


def with_large_numbers_as_text(values: Obj) -> Obj:
    """Return values in which a large number prints as it does from `--set`. From a file it prints as `2e+07`."""
    for path, value in leaves(values):
        if type(value) is int and abs(value) >= _PRINTED_WITH_AN_EXPONENT:
            values = with_value(values, path, str(value))
    return values
