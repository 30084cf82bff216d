"""Text to plain JSON data, whether it is written as YAML or as JSON."""

import re
from typing import Any

from gen.yaml.faults import Fault
from gen.yaml.from_json import NotJson, json_documents
from gen.yaml.from_yaml import yaml_documents

_SURROGATE = re.compile("[\ud800-\udfff]")


def load_all(text: str, source: str) -> list[tuple[int, Any]]:
    """The first line and the data of each document that is not empty. `source` names the text in errors."""
    try:
        return _documents(text.removeprefix("\ufeff"))
    except Fault as fault:
        # The parsers' own errors hold the text, so none may stay attached.
        error = fault.error(source)
    raise error


def load(text: str, source: str) -> Any:
    """The data of the only document, or None where there is none."""
    documents = load_all(text, source)
    if len(documents) > 1:
        fault = Fault(documents[1][0], "a second document, where one is expected", "Merge the two, or remove one.")
        raise fault.error(source)
    return documents[0][1] if documents else None


def _documents(text: str) -> list[tuple[int, Any]]:
    if not text.isascii() and (found := _SURROGATE.search(text)):
        raise Fault(text.count("\n", 0, found.start()) + 1, "not valid UTF-8", "Save the file as UTF-8.")
    try:
        return list(json_documents(text))
    except NotJson as as_json:
        try:
            return list(yaml_documents(text))
        except Fault as as_yaml:
            # The reader that got further knows better what the text was meant to be.
            raise (as_json if as_json.line > as_yaml.line else as_yaml) from None
