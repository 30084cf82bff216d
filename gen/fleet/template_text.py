"""Writes a template's file, and reads back one that has no more Jinja in it than was written.

In between, each `{{ ... }}` is a plain word, so that the text can be handled as YAML.
"""

import re
from typing import Any, NamedTuple

from gen import yaml
from gen.errors import InputError
from gen.fleet.skeleton import Hole
from gen.kube.objects import Obj
from gen.model.documents import TextFile

MARK = "QQexpressionQ"
_PLACEHOLDER = re.compile(rf"{MARK}([0-9a-f]+)Q")
_OPTIONAL = " | optional"
_NAME = r"env|app|namespace|values(?:\.[A-Za-z]\w*)+"
_JINJA = re.compile(
    rf"\{{% raw %\}}(?P<raw>.*?)\{{% endraw %\}}"
    rf"|\{{\{{ *(?P<name>{_NAME})(?P<optional> *\| *optional)? *\}}\}}|\{{[{{%#]",
    re.DOTALL,
)
_CONDITION = re.compile(rf"\{{% if (?P<name>{_NAME}) %\}}\n(?P<body>.*)\{{% endif -?%\}}\n*", re.DOTALL)
# A brace at the end would join that of an expression which follows.
_OPENER = re.compile(r"\{[{%#]|\{\Z")
_FIRST_TO_LAST = re.compile(r"\{[{%#](?:.*(?:\{\Z|\{[{%#]|[}%#]\}))?\{*|\{\Z")


class Expression(NamedTuple):
    name: tuple[str, ...]
    is_optional: bool = False

    @property
    def placeholder(self) -> str:
        text = ".".join(self.name) + (_OPTIONAL if self.is_optional else "")
        return f"{MARK}{text.encode().hex()}Q"


class Editable(NamedTuple):
    text: str  # YAML, with placeholders
    tree: Obj
    condition: Expression | None = None


def read(file: TextFile) -> Editable | None:
    """Return a file in a form that can be edited, or None if it has several objects or logic of people's own."""
    text, condition = file.text, None
    if not file.path.removesuffix(".j2").endswith((".yaml", ".yml")) or MARK in text:
        return None
    if file.path.endswith(".j2"):
        if found := _CONDITION.fullmatch(text):
            text, condition = found["body"], Expression(tuple(found["name"].split(".")))
        if any(each["raw"] is None and each["name"] is None for each in _JINJA.finditer(text)):
            return None
        text = _JINJA.sub(_as_plain_text, text)
    try:
        tree = yaml.load(text, file.path)
    except InputError:
        return None
    return Editable(text, tree, condition) if isinstance(tree, dict) and "metadata" in tree else None


def _as_plain_text(found: re.Match[str]) -> str:
    if found["name"] is None:
        return found["raw"]
    return Expression(tuple(found["name"].split(".")), bool(found["optional"])).placeholder


def write(name: str, text: str, condition: Expression | None) -> tuple[str, str]:
    """Return a file's name and text. One without expressions stays plain YAML."""
    name = name.removesuffix(".j2")
    if condition is None and not _PLACEHOLDER.search(text):
        return name, text
    pieces = []
    for part in parts_of(text):
        if isinstance(part, Expression):
            pieces.append(f"{{{{ {'.'.join(part.name)}{_OPTIONAL if part.is_optional else ''} }}}}")
        else:
            pieces += map(_escaped, re.split(r"(?<=\n)", part))
    body = "".join(pieces)
    if condition:
        ending = "" if body.endswith("\n") else "\n"
        body = f"{{% if {'.'.join(condition.name)} %}}\n{body}{ending}{{% endif -%}}\n"
    return f"{name}.j2", body


def _escaped(line: str) -> str:
    """Keep Jinja away from a line of people's text."""
    pattern = _OPENER if "endraw" in line else _FIRST_TO_LAST
    return pattern.sub(lambda found: f"{{% raw %}}{found[0]}{{% endraw %}}", line)


def parts_of(text: str) -> list[str | Expression]:
    parts: list[str | Expression] = []
    for index, piece in enumerate(_PLACEHOLDER.split(text)):
        if index % 2:
            spelt = bytes.fromhex(piece).decode()
            parts.append(Expression(tuple(spelt.removesuffix(_OPTIONAL).split(".")), spelt.endswith(_OPTIONAL)))
        elif piece:
            parts.append(piece)
    return parts


def with_placeholders(tree: Any) -> Any:
    """Return a tree with each hole as the text that fills it."""
    if isinstance(tree, dict):
        return {with_placeholders(key): with_placeholders(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [with_placeholders(item) for item in tree]
    if not isinstance(tree, Hole):
        return tree
    return "".join(
        part if isinstance(part, str) else Expression(part.name, tree.is_optional).placeholder for part in tree.parts
    )
