"""Finds credentials that people left outside Secrets.

It looks only for plain cases, so that what it finds is worth a person's time. It is no secret scanner.
"""

import base64
import re
from collections.abc import Container, Iterator
from typing import Any

from gen.kube.kinds import CONFIG_MAP, CRD
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Item, Path

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|AGE-SECRET-KEY-1")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_CREDENTIAL_WORDS = r"password|passwd|passphrase|[_.-]pass|[_.-]pwd|secret|token|(?:api|access|secret|private)[_.-]?key"
_SECRET_NAME = re.compile(rf"(?:^pass|secret_key_base|{_CREDENTIAL_WORDS})$", re.IGNORECASE)
# As the name of an object's field, `secret`, `secretKey` and `token` usually point at a Secret.
_SECRET_FIELD = re.compile(r"(?:password|passphrase)$", re.IGNORECASE)
# Settings about a credential, and names of Secrets: `automountToken`, `TLS_SECRET`, `existingSecret`.
_HARMLESS_NAME = re.compile(
    r"(?:tls|ssl|certs?|pull|existing|webhook)[_.-]?secret$|(?:proxy|fastcgi|uwsgi|grpc|scgi)_pass$",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(
    rf"""(?<![\w.-])([\w.-]{{0,80}}?(?:{_CREDENTIAL_WORDS}))["']?[ \t]*[:=][ \t]*["']?([^\s"',;&]+)""", re.IGNORECASE
)
_CREDENTIAL_WORD = re.compile(_CREDENTIAL_WORDS, re.IGNORECASE)
# A reference to a value that is kept elsewhere, or a switch.
_PLACEHOLDER = re.compile(
    r"|\$[({].*|\$\w+|\{.*|<.*>|\[.*\]|\(.*\)|[|>][+-]?|%[({sv].*|\.{0,2}/[\w./-]*|\*+"
    r"|(?:file|env|vault):.*|[01~]|true|false|yes|no|on|off|null|none|nil|enabled|disabled|required|optional",
    re.IGNORECASE | re.DOTALL,
)


def find_credentials(obj: Obj, secret_names: Container[str] = ()) -> Iterator[tuple[Path, str]]:
    """Yield the path of each field that plainly holds a credential, with a description of what it holds.

    `secret_names` are the names of Secrets. A setting that names one of them is a reference, and not a credential.
    """
    kind = Kind.of(obj)
    if kind == CRD:  # its descriptions are full of examples
        return
    scanner = _Scanner(secret_names)
    for field, value in obj.items():
        if kind == CONFIG_MAP and field in ("data", "binaryData") and isinstance(value, dict):
            for key, content in value.items():
                text = _decode_base64(content) if field == "binaryData" else str(content)
                yield from scanner.scan_text(text, (field, key), key, may_hold_settings=True)
        else:
            yield from scanner.scan(value, (field,))


class _Scanner:
    """Searches values for credentials. Its scans yield what `find_credentials` yields."""

    def __init__(self, secret_names: Container[str]) -> None:
        self._secret_names = secret_names

    def scan(self, value: Any, path: Path) -> Iterator[tuple[Path, str]]:
        """Search a value and all that is inside it."""
        if isinstance(value, str):
            field = path[-1] if isinstance(path[-1], str) and _SECRET_FIELD.search(path[-1]) else ""
            yield from self.scan_text(value, path, field, may_hold_settings="args" in path or "command" in path)
        elif isinstance(value, dict):
            name = value.get("name")
            literal = value.get("value")
            if isinstance(name, str) and isinstance(literal, str):  # as in an environment variable
                if isinstance(path[-1], int):
                    path = (*path[:-1], Item((("name", name),)))
                yield from self.scan_text(literal, (*path, "value"), name, may_hold_settings=True)
            else:
                for key, child in value.items():
                    yield from self.scan(child, (*path, key))
        elif isinstance(value, list):
            flag = ""  # the previous element, if it is a flag
            for index, child in enumerate(value):
                if flag and isinstance(child, str) and not child.startswith("-"):  # as in `--token VALUE`
                    yield from self.scan_text(child, (*path, index), flag, may_hold_settings=True)
                else:
                    yield from self.scan(child, (*path, index))
                flag = child if isinstance(child, str) and child.startswith("--") else ""

    def scan_text(self, text: str, path: Path, name: str, *, may_hold_settings: bool) -> Iterator[tuple[Path, str]]:
        """Check one string.

        `name` is the variable, key or flag whose value it is, or is empty. With `may_hold_settings`, the text is
        also searched for assignments such as `password=...`.
        """
        if _PRIVATE_KEY.search(text):
            yield path, "a private key"
        elif "@" in text and _has_url_password(text):
            yield path, "a password in a URL"
        elif name and self._is_credential(name, text):
            yield path, "a value under the name of a credential"
        elif may_hold_settings and _CREDENTIAL_WORD.search(text) and self._assigns_credential(text):
            yield path, "a setting with the name of a credential"

    def _assigns_credential(self, text: str) -> bool:
        return any(self._is_credential(name, value) for name, value in _ASSIGNMENT.findall(text))

    def _is_credential(self, name: str, value: str) -> bool:
        if not _SECRET_NAME.search(name) or _HARMLESS_NAME.search(name):
            return False
        if _PLACEHOLDER.fullmatch(value.strip()):
            return False
        names_a_secret = value in self._secret_names and "secret" in name.lower()
        return not names_a_secret


def _has_url_password(text: str) -> bool:
    return any(not _PLACEHOLDER.fullmatch(password) for password in _URL_PASSWORD.findall(text))


def _decode_base64(text: Any) -> str:
    """Return the decoded bytes as text, or an empty string if they cannot be decoded."""
    try:
        return base64.b64decode(str(text)).decode("latin-1")
    except ValueError:
        return ""
