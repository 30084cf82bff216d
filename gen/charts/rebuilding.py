"""Rebuilds a chart from a release's record, without the credentials that its author may have left in it."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from gen import yaml
from gen.charts import archives, secret_values
from gen.charts.placeholders import WITHHELD
from gen.charts.private_values import ReleaseTexts
from gen.charts.release_records import ReleaseRecord
from gen.credentials import credentials_in_text
from gen.credentials.literals import is_name
from gen.credentials.telling_names import hint_of
from gen.errors import InputError
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, Path, get, leaves, with_value

_ESSENTIAL = (archives.TEMPLATES, archives.CRDS, "values.schema.json")
ASK_FOR_REPOSITORY = "Name the chart's repository with --helm-repo URL, and adopt again."


@dataclass(frozen=True, repr=False)
class Rebuilt:
    files: dict[str, bytes]
    lacks_files: bool  # which its templates may read


def rebuild(record: ReleaseRecord, texts: ReleaseTexts) -> Rebuilt:
    """Return the chart with the record's defaults. People keep files of values beside a chart, so those stay out."""
    if record.from_subcharts:
        raise InputError("its record lacks the subcharts", ASK_FOR_REPOSITORY)
    files = {path: content for path, content in record.files.items() if path.startswith(_ESSENTIAL)}
    for path, content in files.items():
        text = content.decode(errors="replace")
        if any(each in text or secret_values.encode(each) in text for each in texts.passwords):
            raise InputError(f"{path} in its record has a Secret's value", ASK_FOR_REPOSITORY)
    others = {}
    if any(b".Files" in content for content in files.values()):
        others = {path: content for path, content in record.files.items() if path not in files}
    kept = {path: content for path, content in others.items() if _may_be_public(path, content, texts)}
    metadata = {key: value for key, value in record.metadata.items() if key != "dependencies"}
    files[archives.METADATA_FILE] = yaml.dump(metadata).encode()
    files[archives.VALUES_FILE] = yaml.dump(record.defaults).encode()
    return Rebuilt(files | kept, lacks_files=len(kept) < len(others))


def _may_be_public(path: str, content: bytes, texts: ReleaseTexts) -> bool:
    text = content.decode(errors="replace")
    is_beside_chart = "/" not in path and path.startswith((".", "values", "requirements", "secrets"))
    is_secret = texts.has_a_password(text) or texts.is_a_secrets_value(text)
    return not (is_beside_chart or is_secret or credentials_in_text(text, path))


def without_private_defaults(
    files: dict[str, bytes], values: Obj, withheld: Collection[Path], texts: ReleaseTexts
) -> tuple[dict[str, bytes], Obj]:
    """Blank the private defaults of a rebuilt chart, and mark them as withheld among its values.

    After `--reuse-values`, the defaults have the values of earlier revisions too.
    """
    defaults = texts.record.defaults
    private = {*texts.credentials(defaults), *(path for path in withheld if get(defaults, path) is not ABSENT)}
    for path, value in leaves(defaults):
        is_in_a_secret = isinstance(value, str) and value and texts.is_a_secrets_value(value)
        if is_in_a_secret and (hint_of(str(path[-1])) or not is_name(value)):
            private.add(path)
    blanked = marked = defaults
    for path in private:
        blanked = with_value(blanked, path, "")
        marked = with_value(marked, path, WITHHELD)
    for path in sorted(private, key=str):
        whole = tuple(takewhile(lambda step: isinstance(step, str), path))  # a list is replaced whole
        if not _sets(values, whole):
            values = with_value(values, whole, get(marked, whole))
    return files | {archives.VALUES_FILE: yaml.dump(blanked).encode()}, values


def _sets(values: Obj, path: Path) -> bool:
    """Say whether the values have a field, or something other than a mapping on the way to it."""
    found = (get(values, path[:length]) for length in range(1, len(path) + 1))
    return any(value is not ABSENT and not isinstance(value, dict) for value in found)
