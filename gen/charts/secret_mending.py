"""Works out the writes that bring a chart's live Secrets, and the certificates that it makes up, into line with it.

A value that the chart has made up is never replaced. Where a new value quotes one, it gets the live one.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from jsonpointer import JsonPointer

from gen.charts import secret_values
from gen.charts.secret_changes import Keys, annotation_for, key_changes
from gen.charts.secret_values import PEM, Slot
from gen.errors import InputError
from gen.kube.kinds import CONFIG_MAP
from gen.kube.objects import Obj, Ref, with_metadata
from gen.kube.paths import ABSENT, Path, format_path, get, leaves, locate
from gen.model import names
from gen.words import short_list

_START_ANEW = "Set it by hand, or delete the chart's Secrets that have certificates and run this again."
_NAME_IN_LINE = re.compile(r"[^:=]+[:=]")


@dataclass(frozen=True, repr=False)
class WantedSecret:
    obj: Obj  # without values
    keys: Keys
    known_keys: Keys | None  # what the live one was last in line with, if that is known
    is_in_git: bool


@dataclass(frozen=True, repr=False)
class Writes:
    creations: list[Obj] = field(default_factory=list)
    merge_patches: dict[Ref, Obj] = field(default_factory=dict)
    json_patches: dict[Ref, list[Obj]] = field(default_factory=dict)
    waiting: list[Ref] = field(default_factory=list)  # objects that need a certificate, and are not live yet
    not_applied: list[Slot] = field(default_factory=list)  # live values that differ from what the user has given


def withheld_in_live(
    run: Mapping[Ref, Obj], placeholders: Mapping[str, Path], secrets: Sequence[WantedSecret], live: Mapping[Ref, Obj]
) -> dict[Path, str]:
    """Return each withheld value that is the whole of a live key, unless the chart has changed what that key holds."""
    fresh, live_values = secret_values.values_in(run.values()), secret_values.values_in(live.values())
    found = {}
    for secret in secrets:
        changed = key_changes(secret.known_keys or {}, secret.keys).changed
        for slot in ((Ref.of(secret.obj), key) for key in secret.keys if key not in changed):
            if fresh.get(slot) in placeholders and live_values.get(slot):
                found[placeholders[fresh[slot]]] = live_values[slot]
    return found


class Mender:
    def __init__(
        self,
        runs: Sequence[Mapping[Ref, Obj]],
        placeholders: Mapping[str, Path],
        with_other_placeholders: Mapping[Ref, Obj],
        live: Mapping[Ref, Obj],
    ) -> None:
        """`runs` are two runs of the chart, by the names that the objects have in the cluster."""
        self._objects = runs[0]
        self._runs = [secret_values.values_in(run.values()) for run in runs]
        self._made_up = secret_values.made_up_slots(self._runs)
        self._placeholders = placeholders
        self._with_other_placeholders = secret_values.values_in(with_other_placeholders.values())
        self._live = live
        self._live_values = secret_values.values_in(live.values())
        self._replacements = {
            fresh: self._live_values[slot]
            for slot, fresh in self._runs[0].items()
            if slot in self._live_values and slot in self._made_up
        }

    def writes(self, app: str, secrets: Sequence[WantedSecret], certificates: Mapping[Ref, Sequence[Path]]) -> Writes:
        writes = Writes()
        label = {names.CHART_SECRET_LABEL: app}  # by which `adopt` can take these Secrets and nothing else
        for secret in secrets:
            ref = Ref.of(secret.obj)
            if ref in self._live:
                if patch := self._patch_for(ref, secret):
                    writes.merge_patches[ref] = with_metadata(patch, "labels", label)
            elif not secret.is_in_git:
                marked = with_metadata(
                    with_metadata(secret.obj, "labels", label), "annotations", annotation_for(secret.keys)
                )
                data = {key: secret_values.encode(self._value((ref, key))) for key in secret.keys}
                writes.creations.append(marked | {"data": data})
        # The certificates in other objects must match those in a new Secret.
        are_all_new = any(
            PEM.search(value) and self._is_fresh(slot, value)
            for slot, value in secret_values.values_in(writes.creations).items()
        )
        for ref, paths in certificates.items():
            for path in paths:
                if are_all_new or get(self._live.get(ref), path) in (ABSENT, None, ""):
                    self._add_certificate(writes, ref, path, are_all_new)
        return writes

    def differing_from(self, given: Obj) -> list[Slot]:
        """Return the live values that lack one of the given ones, where the chart would put it."""
        texts = [str(value) for _, value in leaves(given) if type(value) in (str, int) and value]
        return [
            slot
            for slot, live in self._live_values.items()
            if any(text in self._runs[0].get(slot, "") and text not in live for text in texts)
        ]

    def _is_fresh(self, slot: Slot, value: str) -> bool:
        return value == self._runs[0][slot] != self._runs[1].get(slot)

    def _patch_for(self, ref: Ref, secret: WantedSecret) -> Obj | None:
        known = secret.keys if secret.known_keys is None else secret.known_keys
        added, changed, _ = key_changes(known, secret.keys)
        missing = [
            key for key in (secret.keys if secret.known_keys is None else added) if (ref, key) not in self._live_values
        ]
        if not (added or changed or missing):
            return None
        data = {key: secret_values.encode(self._value((ref, key))) for key in (*missing, *changed)}
        return {"metadata": {"annotations": annotation_for({**known, **secret.keys})}, "data": data}

    def _value(self, slot: Slot) -> str:
        ref, key = slot
        text = self._runs[0][slot]
        live = self._live_values.get(slot)
        lines = secret_values.made_up_lines(slot, self._runs, self._made_up)
        if live is not None and lines is None:
            return live
        if text in self._replacements and not (live and lines):
            return self._replacements[text]
        if secret_values.shows_placeholders(slot, self._runs, self._with_other_placeholders, self._placeholders):
            paths = [path for each, path in self._placeholders.items() if each in text] or self._placeholders.values()
            raise InputError(
                f"key {key} of {ref} may need the withheld {short_list(map(format_path, paths), 8)}",
                "Put the real values into a file of values outside the repository, and pass --values FILE.",
            )
        if live is not None and lines:
            text = _with_live_lines(text, lines, live, slot)
        elif lines is None and PEM.search(text) and any(map(PEM.search, self._replacements)):
            raise InputError(
                f"key {key} of {ref} is a new certificate or key, which would not fit the live ones",
                _START_ANEW,
            )
        for fresh in sorted(self._replacements, key=len, reverse=True):
            if len(fresh) >= secret_values.SHORTEST_PART:
                text = text.replace(fresh, self._replacements[fresh])
        return text

    def _add_certificate(self, writes: Writes, ref: Ref, path: Path, are_all_new: bool) -> None:
        is_encoded = ref.kind != CONFIG_MAP
        fresh = get(self._objects[ref], path)
        text = secret_values.decode(fresh) if is_encoded else fresh
        in_a_secret = next((value for value in self._runs[0].values() if value.strip() == text.strip()), None)
        live = self._live.get(ref)
        is_synced = live is not None and (not is_encoded or get(live, path[:-1]) is not ABSENT)
        if in_a_secret is None and not are_all_new and any(map(PEM.search, self._replacements)):
            raise InputError(f"{ref} lacks {format_path(path)}, and no Secret has that certificate", _START_ANEW)
        if in_a_secret is None and are_all_new and not is_synced:
            raise InputError(
                f"{ref} is not live yet, and must get its certificate when the Secrets are made",
                "Let the applier sync, and run this again.",
            )
        is_secret_there = in_a_secret is None or are_all_new or in_a_secret in self._replacements
        if not (is_synced and is_secret_there):
            if ref not in writes.waiting:
                writes.waiting.append(ref)
            return
        text = self._replacements.get(in_a_secret or "", text)
        if is_encoded:
            operation = {"op": "add", "path": _pointer(live, path), "value": secret_values.encode(text)}
            writes.json_patches.setdefault(ref, []).append(operation)
        else:
            writes.merge_patches.setdefault(ref, {"data": {}})["data"][path[-1]] = text


def _with_live_lines(text: str, made_up: Sequence[int], live: str, slot: Slot) -> str:
    """Take each made-up line of a file from the live one, which is found by the name that starts it."""
    lines = text.split("\n")
    for number in made_up:
        name = _NAME_IN_LINE.match(lines[number])
        found = [line for line in live.split("\n") if name and line.startswith(name[0])]
        if len(found) != 1:
            raise InputError(
                f"key {slot[1]} of {slot[0]} has a made-up value that cannot be found in the live one",
                "Edit that key by hand.",
            )
        lines[number] = found[0]
    return "\n".join(lines)


def _pointer(obj: Any, path: Path) -> str:
    parts: list[object] = []
    for step in path[:-1]:
        parts.append(locate(obj, step))
        obj = get(obj, (step,))
    return str(JsonPointer.from_parts([*parts, path[-1]]).path)
