"""Tells the made-up parts of a chart's Secrets from the rest, by comparing two runs."""

import base64
import binascii
import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from gen.apiserver.normal_forms import as_sent
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref
from gen.secrets.outlines import entries_of

# One value of one Secret.
Slot = tuple[Ref, str]

PEM = re.compile(r"-----BEGIN [A-Z0-9 ]+-----.*?-----END [A-Z0-9 ]+-----", re.DOTALL)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_SALTED_HASH = re.compile(r"\$2[aby]\$\d\d\$")
SHORTEST_PART = 6  # of a value that is searched for inside others


def decode(encoded: object) -> str:
    """Return the text of a Secret's value. `encode` gives the same bytes back, even if they are no text."""
    try:
        return base64.b64decode(str(encoded or "")).decode(errors="surrogateescape")
    except (binascii.Error, ValueError):
        return str(encoded)


def encode(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def plain_values(secret: Obj) -> dict[str, str]:
    return {key: decode(value) for key, value in entries_of(as_sent(secret), "data").items()}


def values_in(objects: Iterable[Obj]) -> dict[Slot, str]:
    return {
        (Ref.of(obj), key): value
        for obj in objects
        if Kind.of(obj) == SECRET
        for key, value in plain_values(obj).items()
    }


def made_up_slots(runs: Sequence[Mapping[Slot, str]]) -> list[Slot]:
    """Return the values that differ between runs, and that are not built around another such value."""
    first = runs[0]
    varying = [slot for slot, value in first.items() if any(run.get(slot) != value for run in runs)]
    parts = {first[slot] for slot in varying if len(first[slot]) >= SHORTEST_PART}
    return [slot for slot in varying if not any(part in first[slot] and part != first[slot] for part in parts)]


def made_up_lines(slot: Slot, runs: Sequence[Mapping[Slot, str]], made_up: Sequence[Slot]) -> list[int] | None:
    """Return the numbers of the lines of a value that are made up, other than by quoting one of `made_up`.

    Return None if all of the value is.
    """
    texts = [_with_names(run.get(slot, ""), run, made_up).split("\n") for run in runs]
    varying = [number for number, lines in enumerate(zip(*texts, strict=False)) if len(set(lines)) > 1]
    if varying and (len(texts[0]) == 1 or len(set(map(len, texts))) > 1 or PEM.search("\n".join(texts[0]))):
        return None
    return varying


def shows_placeholders(
    slot: Slot,
    runs: Sequence[Mapping[Slot, str]],
    with_other_placeholders: Mapping[Slot, str],
    placeholders: Collection[str],
) -> bool:
    """Say whether a value may be made from a placeholder, be it encoded or hashed."""
    if not placeholders:
        return False
    made_up = made_up_slots(runs)
    if made_up_lines(slot, runs, made_up) != made_up_lines(slot, [*runs, with_other_placeholders], made_up):
        return True
    # A line that is made up differs in any case, so only its text can tell.
    text = runs[0][slot]
    texts = [text, *map(decode, _BASE64.findall(text))]
    return any(_SALTED_HASH.search(each) or any(part in each for part in placeholders) for each in texts)


def steady_text(slot: Slot, runs: Sequence[Mapping[Slot, str]], made_up: Sequence[Slot]) -> str:
    """Return the part of a value that is the same on every run."""
    varying = made_up_lines(slot, runs, made_up)
    if varying is None:
        return ""
    lines = _with_names(runs[0][slot], runs[0], made_up).split("\n")
    return "\n".join(line for number, line in enumerate(lines) if number not in varying)


def steady_digest(slot: Slot, runs: Sequence[Mapping[Slot, str]], made_up: Sequence[Slot]) -> str:
    """Return a digest of the steady text. It names its algorithm, so that nobody takes it for the password."""
    text = steady_text(slot, runs, made_up)
    return f"sha256:{hashlib.sha256(text.encode(errors='surrogateescape')).hexdigest()[:12]}"


def _with_names(text: str, run: Mapping[Slot, str], made_up: Sequence[Slot]) -> str:
    """Put the name of each made-up value in its place, inside a longer text."""
    for ref, key in made_up:
        part = run.get((ref, key), "")
        if len(part) >= SHORTEST_PART and part != text:
            text = text.replace(part, f"<{ref.name}/{key}>")
    return text
