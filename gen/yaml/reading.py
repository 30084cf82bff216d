"""Reads YAML or JSON text into plain JSON data."""

import re
from contextlib import suppress
from typing import Any

from gen.yaml.faults import Fault
from gen.yaml.from_block import NotSimple, block_document
from gen.yaml.from_json import NotJson, json_documents
from gen.yaml.from_yaml import yaml_documents

_SURROGATE = re.compile("[\ud800-\udfff]")


def load_all(text: str, source: str, *, last_key_wins: bool = False) -> list[tuple[int, Any]]:
    """Return the first line number and the data of each document that is not empty.

    `source` names the text in errors. A repeated key is one, unless `last_key_wins`, as it does in Helm.
    """
    try:
        return _documents(text.removeprefix("\ufeff"), last_key_wins)
    except Fault as fault:
        # The parsers' own errors hold the text, so this one is raised where none is attached as its context.
        error = fault.error(source)
    raise error


def load(text: str, source: str) -> Any:
    """Return the data of the only document, or None if there is no document."""
    documents = load_all(text, source)
    if len(documents) > 1:
        line, _ = documents[1]
        fault = Fault(line, "a second document, where one is expected", "Merge the two, or remove one.")
        raise fault.error(source)
    return documents[0][1] if documents else None


def _documents(text: str, last_key_wins: bool) -> list[tuple[int, Any]]:
    if not text.isascii() and (surrogate := _SURROGATE.search(text)):
        raise Fault(text.count("\n", 0, surrogate.start()) + 1, "not valid UTF-8", "Save the file as UTF-8.")
    with suppress(NotSimple):
        return [block_document(text)]
    try:
        return list(json_documents(text))
    except NotJson as json_fault:
        try:
            return list(yaml_documents(text, last_key_wins))
        except Fault as yaml_fault:
            # The reader that got further knows better what the text was meant to be.
            if json_fault.line > yaml_fault.line:
                raise json_fault from None
            raise yaml_fault from None
