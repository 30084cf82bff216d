"""Walks an object, and the configuration inside its texts, in search of credentials."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from gen import yaml
from gen.credentials.literals import decode_base64, is_ciphertext, is_credential, is_literal, is_name
from gen.credentials.syntaxes import IN_A_SETTING, settings_in
from gen.credentials.telling_names import TELLING_PART, Hint, hint_of, is_derived, is_plural, words_of
from gen.credentials.token_shapes import SHORTEST_TOKEN, find_tokens
from gen.errors import InputError
from gen.kube.kinds import CRD, SECRET
from gen.kube.list_keys import elements_by_key
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, Step, format_path, leaves


class Credential(NamedTuple):
    path: Path  # of the field that holds it
    what: str  # in words, without the value
    value: str  # the field's whole value, or a part of it

    def __repr__(self) -> str:
        return f"Credential({self.path}, {self.what!r})"


class _Found(NamedTuple):
    what: str
    value: str


_UNDER_A_NAME = "a value under the name of a credential"
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY[A-Z ]{0,10}-----(?:\s|\\[nr]){0,40}(?P<start>[A-Za-z0-9+/]{3}[^\s\\]*)"
    r"|AGE-SECRET-KEY-1(?P<rest>\w{20,})"
)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{24,}+")
_ONE_SHORT_WORD = re.compile(r"[\w./-]{0,22}")
_USER_AND_PASSWORD = re.compile(r"[\w.@-]+[:/](\S+)")
_SIMPLE_KEY = re.compile(r"[^\s=<>\"'(;]+")
_DATA_FIELDS = ("data", "stringData")
# What is under these is ciphertext, or says where in a Secret a value is.
_SKIPPED_FIELDS = frozenset({"encryptedData", "managedFields"})
_REFERENCE_FIELD = re.compile(r"(Ref|Refs|From|[sS]ecretKeys|[kK]eyNames|[kK]eyMapping|existingSecret)$")
_MOST_LAYERS = 4  # of text inside text, as YAML in base64 in JSON is


def find_credentials(
    obj: Obj, secret_names: Container[str] = (), known_texts: Container[str] = ()
) -> Iterator[Credential]:
    """Yield the credentials in an object. Of a Secret, only the metadata is searched.

    A setting that gives one of the `secret_names` is a reference. The `known_texts` are not searched for tokens again.
    """
    scanner = _Scanner(secret_names, Ref.of(obj).name, known_texts)
    if Kind.of(obj) in (CRD, SECRET):  # a CRD's schema is full of examples
        return scanner.scan({"metadata": obj["metadata"]}, (), "")
    return scanner.scan({field: value for field, value in obj.items() if field != "status"}, (), "")


def credentials_in_text(text: str, file_name: str = "", old_text: str = "") -> list[Credential]:
    """Return the credentials in the text of a file that its old text lacks. Their paths are empty."""
    old_lines = set(old_text.splitlines())
    new_lines = "\n".join(line for line in text.splitlines() if line not in old_lines)
    found = _with_tokens(_in_text(text, file_name, 0), new_lines, "")
    return [Credential((), *each) for each in found if each not in _in_text(old_text, file_name, 0)]


def describe(credentials: Iterable[Credential]) -> str:
    """Say which fields hold what, without the values."""
    by_path: dict[Path, str] = {}
    for credential in credentials:
        by_path.setdefault(credential.path, credential.what)
    return "; ".join(f"{format_path(path)} has {what}" for path, what in by_path.items())


class _Scanner:
    def __init__(
        self, secret_names: Container[str] = (), own_name: str = "", known_texts: Container[str] = (), layer: int = 0
    ) -> None:
        self._secret_names = secret_names
        self._own_name = own_name
        self._known_texts = known_texts
        self._layer = layer

    def scan(self, value: Any, path: Path, name: str) -> Iterator[Credential]:
        """Search a value and all that is inside it. `name` is the key, variable or flag that it is the value of."""
        if isinstance(value, dict):
            yield from self._scan_mapping(value, path, name)
        elif isinstance(value, list):
            yield from self._scan_list(value, path, name)
        elif isinstance(value, str):
            for found in self._scan_text(value, name):
                yield Credential(path, *found)
        elif type(value) is int and is_credential(hint_of(name), str(value)):
            yield Credential(path, _UNDER_A_NAME, str(value))

    def _scan_mapping(self, mapping: Obj, path: Path, name: str) -> Iterator[Credential]:
        is_secret = mapping.get("kind") == SECRET.name
        is_reference = bool(_REFERENCE_FIELD.search(name)) or ("secretName" in mapping and name.endswith("ecret"))
        for key, child in mapping.items():
            if key in _SKIPPED_FIELDS:
                continue
            if is_secret and key in _DATA_FIELDS and isinstance(child, dict):
                yield from self._scan_values_of_secret(child, (*path, key))
            elif is_reference and isinstance(child, str) and is_name(child):
                continue
            elif key == "args" and isinstance(child, list) and isinstance(mapping.get("command"), list):
                yield from self._scan_list(child, (*path, key), key, program=mapping["command"][:1])
            else:
                name_of_child = _name_for(key, mapping, name)
                if not (isinstance(child, str) and _is_a_mere_word(child, name_of_child)):
                    yield from self.scan(child, (*path, key), name_of_child)

    def _scan_values_of_secret(self, data: Obj, path: Path) -> Iterator[Credential]:
        """Yield the values of a Secret that is embedded in another object. It may have references in their place."""
        for inner_path, value in leaves(data, path):
            if isinstance(value, str) and is_literal(value.strip()):
                yield Credential(inner_path, "the value of an embedded Secret", value)
            else:
                yield from self.scan(value, inner_path, "")

    def _scan_list(
        self, elements: list[Any], path: Path, name: str, program: Sequence[Any] = ()
    ) -> Iterator[Credential]:
        by_name = elements_by_key(elements, ("name",))
        children: Iterable[tuple[Step, Any]] = by_name.items() if by_name else enumerate(elements)
        found: list[Credential] = []
        for step, element in children:
            found += self.scan(element, (*path, step), name if is_plural(name) or isinstance(element, str) else "")
        yield from found
        if all(isinstance(word, str) for word in (*program, *elements)):
            values = {each.value for each in found}
            yield from (each for each in _in_arguments(program, elements, path) if each.value not in values)

    def _scan_text(self, text: str, name: str) -> list[_Found]:
        found = list(_in_text(text, name, self._layer))
        if not found and self._is_under_a_telling_name(text, name):
            found.append(_Found(_UNDER_A_NAME, text))
        if self._layer or text in self._known_texts:
            return found
        return _with_tokens(found, text, name)

    def _is_under_a_telling_name(self, text: str, name: str) -> bool:
        hint = hint_of(name)
        if not hint:
            return False
        words = words_of(name)
        if "secret" in words and (text in self._secret_names or text == self._own_name):
            return False
        if words[-1] in ("auth", "authorization", "credentials"):
            if login := _USER_AND_PASSWORD.fullmatch(decode_base64(text)):
                return is_credential(Hint.PASSWORD, login[1])
            if " " in text:  # a scheme, and then the value
                return bool(_in_text(f"Authorization: {text}", "", self._layer))
        return is_credential(hint, text)


@lru_cache(maxsize=4096)
def _is_a_mere_word(text: str, name: str) -> bool:
    """Say whether a text is too short and plain to hold a credential, and its name tells of none. Most are."""
    return len(text) < SHORTEST_TOKEN and bool(_ONE_SHORT_WORD.fullmatch(text)) and not hint_of(name)


def _name_for(key: str, mapping: Obj, name_of_mapping: str) -> str:
    """Return the name that tells most about the value under a key."""
    if key == "secretKey" and "remoteRef" in mapping:  # an ExternalSecret's name for one of its keys
        return ""
    if key in ("value", "default"):  # as in an environment variable, or a parameter
        given = mapping.get("name") or mapping.get("key") or mapping.get("type")
        return given if isinstance(given, str) else name_of_mapping
    if (
        key == "key"
        and name_of_mapping != "spec"
        and not _REFERENCE_FIELD.search(name_of_mapping)
        and "name" not in mapping
    ):
        return f"{name_of_mapping}.{key}"
    if is_plural(name_of_mapping) and not TELLING_PART.search(key) and key != "name":
        return f"{name_of_mapping}.{key}" if hint_of(f"token.{key}") is Hint.NONE else name_of_mapping
    return key


def _in_arguments(program: Sequence[str], arguments: Sequence[str], path: Path) -> Iterator[Credential]:
    """Yield the arguments that are credentials because of those before them, as in `--token VALUE`."""
    if not any(argument.startswith("-") for argument in arguments):
        return
    line = " ".join(word if " " not in word else f"'{word}'" for word in (*program, *arguments) if "\n" not in word)
    for what, value in _in_text(line, "", _MOST_LAYERS):
        indexes = [index for index, argument in enumerate(arguments) if value in argument]
        yield from (Credential((*path, index), what, value) for index in indexes[-1:])


@lru_cache(maxsize=4096)
def _in_text(text: str, name: str, layer: int) -> tuple[_Found, ...]:
    """Return the credentials inside a text, by our own rules."""
    if _ONE_SHORT_WORD.fullmatch(text):  # as most of an object's texts are
        return ()
    found = [_Found("a private key", key["start"] or key["rest"]) for key in _PRIVATE_KEY.finditer(text)]
    if documents := _parsed(text, layer):
        scanner = _Scanner(layer=layer + 1)
        for each in (each for document in documents for each in scanner.scan(document, (), "")):
            what = IN_A_SETTING if each.what == _UNDER_A_NAME else each.what
            found.append(_Found(what, each.value))
        return tuple(dict.fromkeys(found))
    settings = settings_in(text, name)
    found += [_Found(each.what, each.value) for each in settings if is_credential(each.hint, each.value)]
    if layer < _MOST_LAYERS:
        for encoded in _BASE64.findall(text):
            inside = _in_text(decode_base64(encoded), "", layer + 1)
            found += [_Found(f"{each.what}, in base64", encoded) for each in inside[:1]]
    return tuple(dict.fromkeys(found))


def _parsed(text: str, layer: int) -> list[Any]:
    """Return the documents of a text that is YAML or JSON and could hold a credential. Empty for any other."""
    could_be_data = text.startswith(("{", "[")) or (":" in text and "\n" in text)
    if layer >= _MOST_LAYERS or not could_be_data or not TELLING_PART.search(text):
        return []
    try:
        documents = [document for _, document in yaml.load_all(text, "")]
    except InputError:
        return []
    # A script or an INI file can pass for YAML, with whole commands as its keys.
    for document in documents:
        if not isinstance(document, dict | list):
            return []
        if isinstance(document, dict) and not all(map(_SIMPLE_KEY.fullmatch, document)):
            return []
    return documents


def _with_tokens(found: Sequence[_Found], text: str, name: str) -> list[_Found]:
    """Add the tokens of known services to what our own rules have found in a text."""
    if is_ciphertext(text) and not re.search(r"\s", text):
        return list(found)
    tokens = find_tokens(text, "" if is_derived(name) else name)
    new = [(kind, token) for kind, token in tokens if not any(token in each.value for each in found)]
    return [*found, *(_Found(f"a known token ({kind})", token) for kind, token in new)]
