"""Finds a Secret's own values outside its data: in its metadata, which no mode encrypts, or in another object."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from gen.apiserver.normal_forms import as_sent
from gen.credentials import credentials_in_text, find_credentials
from gen.credentials.literals import decode_base64, is_name, looks_like_a_password
from gen.credentials.telling_names import hint_of, words_of
from gen.kube.objects import Obj, Ref
from gen.kube.paths import Path, leaves
from gen.secrets.outlines import MARK_FIELDS, entries_of

# People repeat these in labels on purpose. They are left alone as long as their values read like names.
_PUBLIC_KEY = re.compile(
    "name|user|username|login|host|hostname|server|port|url|uri|endpoint|type|kind|database|db|dbname|namespace"
    "|project|region|zone|cluster|env|environment|bucket|provider|owner|team"
)
_SHORTEST = 6  # of a value that counts wherever it is in a text
_SHORTEST_PASSWORD = 3  # of one under a telling key, which counts as a whole word
_SHORTEST_TOKEN = 12
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,}")


def revealing_marks(secret: Obj, *other_versions: Obj) -> list[Path]:
    """Return the labels and annotations that show a value of any version of the Secret, or another credential."""
    if not any(entries_of(secret, field) for field in MARK_FIELDS):
        return []
    values = {value for version in (secret, *other_versions) for value in _private_values(version)}
    paths: list[Path] = [
        ("metadata", field, key)
        for field in MARK_FIELDS
        for key, text in entries_of(secret, field).items()
        if any(_has(spelling, value) for spelling in _spellings(text) for value in values)
    ]
    return list(dict.fromkeys([*paths, *(credential.path[:3] for credential in find_credentials(secret))]))


def could_show_a_value(text: str) -> bool:
    """Say whether a label or an annotation has a word that could be a password."""
    return any(map(_looks_made_up, re.findall(r"[^\s\"',;=]+", text)))


def _looks_made_up(word: str) -> bool:
    is_token = len(word) >= _SHORTEST_TOKEN and bool(re.fullmatch(r"[\w+/=-]+", word)) and not is_name(word)
    return is_token or looks_like_a_password(word)


def has_value_in_a_key(secret: Obj) -> bool:
    """Say whether the key of a label or an annotation, or a finalizer, shows a value. Reports would print those."""
    keys = [key for field in MARK_FIELDS for key in entries_of(secret, field)]
    keys += secret["metadata"].get("finalizers") or ()
    values = [value for value in _private_values(secret) if len(value) >= _SHORTEST and not is_name(value)]
    return any(value in str(key) for key in keys for value in values)


def whole_values(secrets: Iterable[Obj]) -> set[str]:
    """Return the values that must not show, without a scan for credentials inside them."""
    values: set[str] = set()
    for secret in secrets:
        for key, plain, encoded in _private_entries(secret):
            values.update(_forms_of(key, plain, encoded))
            if len(plain) >= _SHORTEST:
                values.update(_forms_inside_base64(plain.encode()))
    return values


def has_any(obj: Obj, values: Iterable[str]) -> bool:
    """Say whether one of these values is anywhere in an object."""
    text = json.dumps(obj)
    return any(_has(text, json.dumps(value)[1:-1]) for value in values)


def _private_values(secret: Obj) -> Iterator[str]:
    """Yield the values that must not show, and the credentials inside those that are files."""
    for key, plain, encoded in _private_entries(secret):
        yield from _forms_of(key, plain, encoded)
        if re.search(r"[\s:=]", plain):
            yield from (each.value for each in credentials_in_text(plain, key) if len(each.value) >= _SHORTEST)


def _private_entries(secret: Obj) -> Iterator[tuple[str, str, str]]:
    """Yield each key whose value is not public, with that value plain and as it is stored."""
    ref = Ref.of(secret)
    for key, encoded in entries_of(as_sent(secret), "data").items():
        plain = decode_base64(str(encoded or "")).strip()
        is_public = not hint_of(key) and is_name(plain) and any(map(_PUBLIC_KEY.fullmatch, words_of(key)[-1:]))
        if is_public or (plain and (plain in ref.name or plain in ref.namespace)):  # nothing can hide its name
            continue
        yield key, plain, str(encoded or "")


def _forms_of(key: str, plain: str, encoded: str) -> Iterator[str]:
    """Yield a value plain, in base64 and in hex, and those of its lines that look made up."""
    shortest = _SHORTEST_PASSWORD if hint_of(key) else _SHORTEST
    yield from (value for value in (plain, encoded.rstrip("=")) if len(value) >= shortest)
    if len(plain) >= _SHORTEST:
        yield from (base64.b64encode(plain.encode()).decode().rstrip("="), plain.encode().hex())
    if "\n" in plain:  # which a copy may have indented
        lines = (line.strip() for line in plain.splitlines())
        yield from (line for line in lines if len(line) >= _SHORTEST and " " not in line and _looks_made_up(line))


def _forms_inside_base64(value: bytes) -> Iterator[str]:
    """Yield what a value becomes inside a longer text in base64, such as `user:password`.

    That encodes groups of three bytes, so there are three ways. Each lacks the characters that its neighbours share.
    """
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + value).decode()
        yield encoded[math.ceil(offset * 4 / 3) : (offset + len(value)) * 4 // 3]


def _spellings(text: str) -> Iterator[str]:
    """Yield a text, and what it says once the escapes of URLs, JSON and base64 are undone."""
    yield from (text, unquote(text))
    with suppress(ValueError, RecursionError):
        yield from (value for _, value in leaves(json.loads(text)) if isinstance(value, str))
    yield from filter(None, map(decode_base64, _BASE64.findall(text)))


def _has(text: str, value: str) -> bool:
    if len(value) >= _SHORTEST:
        return value in text
    return bool(re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", text))
