"""Removes from a Secret the labels and annotations that would show one of its values."""

from collections.abc import Iterator
from dataclasses import replace

from gen.clean.cleaner import Cleaner
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, without
from gen.model.records import Record
from gen.model.sources import Sources
from gen.secrets.outlines import MARK_FIELDS, entries_of
from gen.secrets.own_values import could_show_a_value, revealing_marks


class SecretMarks:
    def __init__(self, sources: Sources, cleaner: Cleaner) -> None:
        self._rules = sources.overlay.adopt
        self._cleaner = cleaner
        self._records = {
            record.live_ref: record for ref, record in sources.records.items() if record.secret or ref.kind == SECRET
        }

    def remove_from(self, cleaned: Obj, live: Obj) -> Obj:
        """Return a cleaned Secret without its revealing labels and annotations. Other kinds stay as they are."""
        if Kind.of(live) == SECRET:
            for path in self._revealing(cleaned, live):
                cleaned = without(cleaned, path)
        return cleaned

    def newly_found(self, secret: Obj) -> list[Path]:
        """Return a live Secret's revealing labels and annotations that its record does not list yet."""
        record = self._records.get(Ref.of(secret))
        paths = self._revealing(self._cleaner.with_controller_fields(secret), secret)
        return [path for path in paths if record is None or path not in record.revealing]

    def _revealing(self, cleaned: Obj, live: Obj) -> list[Path]:
        paths = revealing_marks(cleaned, live)
        if record := self._records.get(Ref.of(live)):
            paths += _may_show_an_old_value(cleaned, record)
        return [path for path in dict.fromkeys(paths) if not self._rules.allows(live, path)]


def _may_show_an_old_value(secret: Obj, record: Record) -> Iterator[Path]:
    """Yield the labels and annotations that once showed a value, and the new ones that have something like one."""
    as_adopted = replace(record, base=record.secret.base) if record.secret else record
    for field in MARK_FIELDS:
        for key, text in entries_of(secret, field).items():
            path = ("metadata", field, key)
            if path in record.revealing or (not as_adopted.has_value(path, text) and could_show_a_value(text)):
                yield path
