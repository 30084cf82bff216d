"""OLM's two grammars for version ranges. They disagree, so each follows its own Go library."""

import operator
import re
from collections.abc import Callable

from semver import Version

Range = Callable[[Version], bool]

_ORDERS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ALIASES = {"": "=", "==": "=", "!": "!=", "=>": ">=", "=<": "<=", "~>": "~"}
_PART, _IDENTIFIERS = r"(\d{1,18}|[xX*])", r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART})?(?:-({_IDENTIFIERS}))?(?:\+{_IDENTIFIERS})?"
_TERM = re.compile(rf"\s*(!=|>=|=>|<=|=<|~>|[=><~^]?)\s*{_VERSION}(?:\s*,(?=\s*\S)|\s+|$)")
_LONGEST = 512


def wanted_range(text: str) -> Range:
    """A ClusterExtension's `version`, as Masterminds/semver reads it. ValueError if it is none."""
    if len(text) > _LONGEST:
        raise ValueError(text)
    groups = list(map(_wanted_group, re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", text).split("||")))
    return lambda version: any(group(version) for group in groups)


def _wanted_group(text: str) -> Range:
    terms, rest = [], text.strip()
    while found := _TERM.match(rest):
        terms.append(found.groups())
        rest = rest[found.end() :]
    if rest or not terms:
        raise ValueError(text)
    takes_pre_releases, tests = any(term[4] for term in terms), [_wanted_term(*term) for term in terms]
    return lambda version: (takes_pre_releases or not version.prerelease) and all(test(version) for test in tests)


def _wanted_term(sign: str, major: str, minor: str | None, patch: str | None, pre_release: str | None) -> Range:
    sign, given = _ALIASES.get(sign, sign), list[int]()
    for part in (major, minor, patch):
        if not (part and part.isdecimal()):
            break
        given.append(int(part))
    low = Version(*[*given, 0, 0, 0][:3]).replace(prerelease=pre_release)

    def within(length: int) -> Range:
        return lambda version: version >= low and list(version.to_tuple()[:length]) == [*given, 0, 0, 0][:length]

    if sign == "~":  # which takes ~0.0.0 to mean any version
        return within(0 if given == [0, 0, 0] else min(len(given), 2))
    if sign == "^":
        return within(next((index + 1 for index, part in enumerate(given) if part), len(given) or 3))
    if len(given) == 3 or sign in (">=", "<") or (not given and sign == ">"):
        return lambda version: bool(_ORDERS[sign](version, low))
    if sign == "=":
        return within(len(given))
    return lambda version: bool(_ORDERS[sign](list(version.to_tuple()[: len(given)]), given))


def skip_range(text: str) -> Range:
    """A channel entry's `skipRange`, as blang/semver reads it. ValueError if it is none."""
    # That library passes over a word of one character, which is how `1.0.0 - 2.0.0` comes to match nothing.
    words = [word for word in re.sub(r"(?<=[<>=])\s+", "", text).split() if len(word) > 1]
    groups = [list(map(_skip_term, group.split())) for group in " ".join(words).split(" || ")]
    if not all(groups):
        raise ValueError(text)
    return lambda version: any(all(test(version) for test in group) for group in groups)


def _skip_term(word: str) -> Range:
    found = re.fullmatch(r"(==|!=|>=|<=|[=!<>]?)(\d.*)", word)
    if found is None:
        raise ValueError(word)
    sign, text = _ALIASES.get(found[1], found[1]), found[2]
    if "x" not in text or (sign in (">=", "<") and Version.is_valid(text)):  # it takes any x for a wildcard
        exact = Version.parse(text)
        return lambda version: bool(_ORDERS[sign](version, exact))
    if not re.fullmatch(r"\d+(\.\d+|\.x)?\.x", text):
        raise ValueError(word)
    low = Version.parse(text.replace("x", "0"), optional_minor_and_patch=True)
    high = low.bump_major() if text.count(".") == 1 else low.bump_minor()
    tests: dict[str, Range] = {
        "=": lambda version: low <= version < high,
        "!=": lambda _: False,
        ">": lambda version: version >= high,
        ">=": lambda version: version >= low,
        "<": lambda version: version < low,
        "<=": lambda version: version < high,
    }
    return tests[sign]
