"""Finds the plainest mistakes in a CEL expression. It checks no types, so it passes much that is wrong."""

import re

_TOKEN = re.compile(
    r"""(?P<skipped>\s+|//[^\n]*)
    |(?P<value>(?i:b?r|rb)(?:\"\"\".*?\"\"\"|'''.*?'''|"[^"\n]*"|'[^'\n]*')
        |[bB]?(?:\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
        |(?!in\b)\w+|`[^`]*`)
    |(?P<operator>in\b|&&|\|\||[=!<>]=|[-+*/%<>?:.,!])
    |(?P<opening>[(\[{])
    |(?P<closing>[)\]}])
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
# What can start an expression, besides a literal, a bracket and a call: the variables of policies, CRDs and devices,
# and the names of types and libraries.
_FIRST_NAMES = (
    "object oldObject request params namespaceObject variables authorizer self oldSelf device true false null "
    "bool bytes double dyn int list map null_type string type uint duration timestamp optional_type "
    "Object JSONPatch jsonpatch optional format sets strings lists math base64 regex cel ip cidr net google kubernetes"
)
_FIRST_NAME = re.compile(r"\s*([A-Za-z_]\w*+)(?!\s*\(|['\"])")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


def may_be_expression(text: str) -> bool:
    """Say whether it starts with a known name, pairs its quotes and brackets, and has operators between values."""
    first = _FIRST_NAME.match(text)
    if (first and first[1] not in _FIRST_NAMES.split()) or re.match(r"\s*([*%<>=?:,&|]|/(?!/)|\.\.)", text):
        return False
    awaited: list[str] = []
    previous = "operator"
    for token in _TOKEN.finditer(text):
        kind = str(token.lastgroup)
        if kind == "stray" or (kind == "value" and previous in ("value", "closing")):
            return False
        if kind == "opening":
            awaited.append(_CLOSING[token[0]])
        elif kind == "closing" and (not awaited or awaited.pop() != token[0]):
            return False
        if kind != "skipped":
            previous = kind
    return not awaited and previous != "operator"
