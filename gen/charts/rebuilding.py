"""Rebuilds a chart from a release's record, without the credentials that its author may have left in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from gen import yaml
from gen.charts import archives, secret_values
from gen.charts.private_values import ReleaseTexts
from gen.charts.release_records import ReleaseRecord
from gen.credentials import credentials_in_text
from gen.errors import InputError
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, get, with_value
from gen.model.rendered_charts import RenderedChart
from gen.model.values import merge_values

_SECRET_TEMPLATE = re.compile(r"kind\W+Secret\b")
_ESSENTIAL = (archives.TEMPLATES, archives.CRDS, "values.schema.json")
ASK_FOR_REPOSITORY = "Name the chart's repository with --helm-repo URL, and adopt again."


@dataclass(frozen=True, repr=False)
class Rebuilt:
    files: dict[str, bytes]
    left_out: dict[str, bytes]  # the files that may be private, and that its templates may read


def rebuild(record: ReleaseRecord, texts: ReleaseTexts) -> Rebuilt:
    """Return the chart with the record's defaults. People keep files of values beside a chart, so those stay out."""
    if record.from_subcharts:
        raise InputError("its record lacks the subcharts", ASK_FOR_REPOSITORY)
    files = {path: content for path, content in record.files.items() if path.startswith(_ESSENTIAL)}
    for path, content in files.items():
        text = content.decode(errors="replace")
        private = texts.passwords | (texts.values_from_templates if _SECRET_TEMPLATE.search(text) else set())
        if any(each in text or secret_values.encode(each) in text for each in private):
            raise InputError(f"{path} in its record has a Secret's value", ASK_FOR_REPOSITORY)
    others = {}
    if any(b".Files" in content for content in files.values()):
        others = {path: content for path, content in record.files.items() if path not in files}
    kept = {path: content for path, content in others.items() if _may_be_public(path, content, texts)}
    metadata = {key: value for key, value in record.metadata.items() if key != "dependencies"}
    files[archives.METADATA_FILE] = yaml.dump(metadata).encode()
    files[archives.VALUES_FILE] = yaml.dump(record.defaults).encode()
    return Rebuilt(files | kept, {path: content for path, content in others.items() if path not in kept})


def _may_be_public(path: str, content: bytes, texts: ReleaseTexts) -> bool:
    text = content.decode(errors="replace")
    is_beside_chart = "/" not in path and path.startswith((".", "values", "requirements", "secrets"))
    is_secret = texts.has_a_password(text) or texts.is_a_secrets_value(text)
    return not (is_beside_chart or is_secret or credentials_in_text(text, path))


def without_private_defaults(
    files: dict[str, bytes], values: Obj, marks: Mapping[Path, str], texts: ReleaseTexts
) -> tuple[dict[str, bytes], Obj]:
    """Blank the private defaults of a rebuilt chart, and return it with values that have these marks.

    After `--reuse-values`, the defaults have the values of earlier revisions too.
    """
    defaults = blanked = texts.record.defaults
    for path in (*texts.credentials(defaults), *marks):
        if get(defaults, path) is not ABSENT:
            blanked = with_value(blanked, path, "")
    merged = merge_values(defaults, values)
    for path, mark in marks.items():
        merged = with_value(merged, path, mark)
    for path in marks:
        whole = tuple(takewhile(lambda step: isinstance(step, str), path))  # a list is replaced whole
        values = with_value(values, whole, get(merged, whole))
    return files | {archives.VALUES_FILE: yaml.dump(blanked).encode()}, values


def first_difference(one: RenderedChart, other: RenderedChart) -> Ref | None:
    """Return an object that two renderings do not have alike. Of a Secret, the part that is not made up counts."""
    for each in (*one.objects, *other.objects):
        if each not in one.objects or each not in other.objects:
            return Ref.of(each.obj)
    return None
