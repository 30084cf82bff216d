"""Finds credentials that people left outside Secrets.

It looks only for plain cases, so that what it finds is worth a person's time. It is no secret scanner.
"""

import base64
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

from gen.kube.kinds import CONFIG_MAP, CRD
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Item, Path

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|AGE-SECRET-KEY-1")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_WORDS = r"password|passwd|passphrase|[_.-]pass|[_.-]pwd|secret|token|(?:api|access|secret|private)[_.-]?key"
_SECRET_NAME = re.compile(rf"(?:^pass|secret_key_base|{_WORDS})$", re.IGNORECASE)
# As the name of an object's field, `secret`, `secretKey` and `token` usually point at a Secret.
_SECRET_FIELD = re.compile(r"(?:password|passphrase)$", re.IGNORECASE)
# Settings about a credential, and names of Secrets: `automountToken`, `TLS_SECRET`, `existingSecret`.
_OTHER_NAME = re.compile(
    r"(?:tls|ssl|certs?|pull|existing|webhook)[_.-]?secret$|(?:proxy|fastcgi|uwsgi|grpc|scgi)_pass$",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(
    rf"""(?<![\w.-])([\w.-]{{0,80}}?(?:{_WORDS}))["']?[ \t]*[:=][ \t]*["']?([^\s"',;&]+)""", re.IGNORECASE
)
_MENTION = re.compile(_WORDS, re.IGNORECASE)
# A reference to a value that is kept elsewhere, or a switch.
_NO_VALUE = re.compile(
    r"|\$[({].*|\$\w+|\{.*|<.*>|\[.*\]|\(.*\)|[|>][+-]?|%[({sv].*|\.{0,2}/[\w./-]*|\*+"
    r"|(?:file|env|vault):.*|[01~]|true|false|yes|no|on|off|null|none|nil|enabled|disabled|required|optional",
    re.IGNORECASE | re.DOTALL,
)


def find_credentials(obj: Obj, secret_names: Container[str] = ()) -> Iterator[tuple[Path, str]]:
    """Each field that plainly holds a credential, and what sort. A name in `secret_names` is none."""
    kind = Kind.of(obj)

    def real(name: str, value: str) -> bool:
        return bool(
            _SECRET_NAME.search(name)
            and not _OTHER_NAME.search(name)
            and not _NO_VALUE.fullmatch(value.strip())
            and not (value in secret_names and "secret" in name.lower())
        )

    def inspect(text: str, path: Path, name: str, settings: bool) -> Iterator[tuple[Path, str]]:
        if _PRIVATE_KEY.search(text):
            yield path, "a private key"
        elif "@" in text and not all(map(_NO_VALUE.fullmatch, _URL_PASSWORD.findall(text))):
            yield path, "a password in a URL"
        elif name and real(name, text):
            yield path, "a value under the name of a credential"
        elif settings and _MENTION.search(text) and any(real(*pair) for pair in _ASSIGNMENT.findall(text)):
            yield path, "a setting with the name of a credential"

    def search(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
        if isinstance(value, str):
            field = path[-1] if isinstance(path[-1], str) and _SECRET_FIELD.search(path[-1]) else ""
            yield from inspect(value, path, field, settings="args" in path or "command" in path)
        elif isinstance(value, dict):
            name, literal = value.get("name"), value.get("value")
            if isinstance(name, str) and isinstance(literal, str):
                at = (*path[:-1], Item((("name", name),))) if isinstance(path[-1], int) else path
                yield from inspect(literal, (*at, "value"), name, settings=True)
                return
            for key, child in value.items():
                yield from search(child, (*path, key))
        elif isinstance(value, list):
            for index, child in enumerate(value):
                flag = value[index - 1] if index else None
                if isinstance(flag, str) and flag.startswith("--") and isinstance(child, str) and child[:1] != "-":
                    yield from inspect(child, (*path, index), flag, settings=True)
                else:
                    yield from search(child, (*path, index))

    for field, value in obj.items():
        if kind == CONFIG_MAP and field in ("data", "binaryData") and isinstance(value, dict):
            for key, text in value.items():
                readable = _decoded(text) if field == "binaryData" else str(text)
                yield from inspect(readable, (field, key), key, settings=True)
        elif kind != CRD:  # whose descriptions are full of examples
            yield from search(value, (field,))


def _decoded(text: Any) -> str:
    with suppress(ValueError):
        return base64.b64decode(str(text)).decode("latin-1")
    return ""
