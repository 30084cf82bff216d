"""Decides what a scalar means to kubectl, and which strings need quotes for other readers."""

import base64
import math
import re
import struct
from functools import lru_cache
from typing import Any

Scalar = str | int | float | bool | None

TAG = "tag:yaml.org,2002:"

_KEYWORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{f"{sign}.{word}": float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "Inf", "INF")},
}
# Each pattern's groups, joined, are the number in that base.
_INTEGERS = (
    (re.compile(r"([-+]?)0[xX]([0-9a-fA-F]+)"), 16),
    (re.compile(r"([-+]?)0[oO]?([0-7]+)"), 8),
    (re.compile(r"([-+]?)0[bB]([01]+)"), 2),
    (re.compile(r"0b([-+])([01]+)"), 2),
)
_DECIMAL = re.compile(r"([-+]?)0*([1-9][0-9]*|0)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
# After a leading dot, an underscore is allowed only between digits.
_FRACTION = re.compile(r"\.[0-9]+(_[0-9]+)*([eE][-+]?[0-9]+(_[0-9]+)*)?")
_TIMESTAMP = re.compile(
    r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
    r"(([Tt]|[ \t]+)[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}([.,][0-9]*)?[ \t]*(Z|[-+][0-9]{1,2}(:[0-9]{2})?)?)?"
)
# Strings to kubectl, but not to kustomize, PyYAML or ruamel.yaml.
_TYPED_ELSEWHERE = re.compile(
    "|".join(
        (
            r"=|<<",
            r"[-+]?0(x[0-9a-fA-F_]+|b[01_]+|o[0-7_]+)",  # past 64 bits, or nothing but underscores
            r"0_*o_*[-+][0-7_]+",
            r"([-+]?[0-9][0-9_]*(\.[0-9_]*)?|[-+]?\.[0-9_]+|[-+][0-9_]+)([eE][-+]?[0-9]+)?",
            r"[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?",  # base 60
            _TIMESTAMP.pattern,
        )
    )
)
_DATE = re.compile(r"[0-9]{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])")
# kustomize turns an object into JSON, which leaves these unescaped, and then reads that as YAML, which forbids them.
_REFUSED_BY_KUSTOMIZE = re.compile(r"[\x7f-\x84\x86-\x9f\ufffe\uffff]")
_TAGGED_TYPES = {f"{TAG}null": type(None), f"{TAG}bool": bool, f"{TAG}int": int, f"{TAG}float": float}


@lru_cache(maxsize=1 << 14)
def resolve_plain(text: str) -> Scalar:
    """Return the value that kubectl reads from an unquoted scalar.

    Unlike in kubectl, a decimal past 64 bits keeps all its digits.
    """
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if text[0] not in "+-0123456789" and not _FRACTION.fullmatch(text):
        return text
    digits = text.replace("_", "")
    for pattern, base in _INTEGERS:
        if match := pattern.fullmatch(digits):
            number = int(match[1] + match[2], base)
            limit = 2**63 if match[1] else 2**64  # with a sign it must fit an int64, and without one a uint64
            if -(2**63) <= number < limit:
                return number
    # A short commit hash such as 12e45678 overflows, and so stays text.
    if not _FLOAT.fullmatch(digits) or math.isinf(float(digits)):
        return text
    match = _DECIMAL.fullmatch(digits)
    return int(match[1] + match[2]) if match else float(digits)


def resolve_tagged(tag: str, text: str) -> Scalar:
    """Return the value that kubectl reads from a scalar with an explicit tag.

    Raises ValueError if the tag is unknown or does not fit the text.
    """
    if tag in ("!", f"{TAG}str") or (tag == f"{TAG}timestamp" and _TIMESTAMP.fullmatch(text)):
        return text
    if tag == f"{TAG}binary":
        data = base64.b64decode(re.sub("[\r\n]", "", text), validate=True)
        return re.sub("[\udc80-\udcff]", "\ufffd", data.decode(errors="surrogateescape"))
    value = resolve_plain(text)
    wanted = _TAGGED_TYPES.get(tag)
    if wanted is float and type(value) is int:
        return float(value)
    if type(value) is not wanted:
        raise ValueError("the tag is unknown, or does not fit its value")
    return value


def key_text(value: Any) -> str | None:
    """Return the JSON key that kubectl makes of a YAML key, or None if it refuses the key."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return _float_key(value)
    return str(value) if isinstance(value, str | int) else None


def _float_key(value: float) -> str:
    """Format the value as Go's shortest `%g` formats a 32-bit float."""
    single = _to_float32(value)
    if math.isinf(single):
        return ".inf" if single > 0 else "-.inf"
    spellings = (f"{single:.{places}e}" for places in range(9))
    shortest = next(text for text in spellings if _to_float32(float(text)) == single)
    exponent = int(shortest.partition("e")[2])
    if -4 <= exponent < 6:
        return repr(float(shortest)).removesuffix(".0")
    return shortest


def _to_float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def needs_quotes(text: str) -> bool:
    """Say whether kubectl, kustomize, PyYAML or ruamel.yaml reads this text, unquoted, as something not a string."""
    return not isinstance(resolve_plain(text), str) or bool(_TYPED_ELSEWHERE.fullmatch(text))


def kustomize_alters(text: str) -> bool:
    """Say whether `kustomize build` changes or refuses this string, however the file spells it."""
    return "\x85" in text or kustomize_refuses(text) is not None


def kustomize_refuses(text: str) -> str | None:
    """Return the first character of this string at which `kustomize build` fails, or None."""
    found = _REFUSED_BY_KUSTOMIZE.search(text)
    return found[0] if found else None


def kustomize_retypes(key: str) -> bool:
    """Say whether kustomize takes this key of a label or an annotation for a number, a date, a boolean or null."""
    if key in _KEYWORDS:
        return key.lower() not in ("y", "yes", "on", "n", "no", "off")
    if not key[0].isdigit() and key[0] not in "+-.":
        return False
    return not isinstance(resolve_plain(key), str) or bool(_DATE.fullmatch(key))
