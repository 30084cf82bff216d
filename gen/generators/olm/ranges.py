"""Parses OLM's two grammars for version ranges. They disagree, so each follows its own Go library."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from semver import Version

# Says whether a version is in the range.
Range = Callable[[Version], bool]

_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ALIASES = {"": "=", "==": "=", "!": "!=", "=>": ">=", "=<": "<=", "~>": "~"}
_PART = r"(\d{1,18}|[xX*])"
_IDENTIFIERS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART})?(?:-({_IDENTIFIERS}))?(?:\+{_IDENTIFIERS})?"
_TERM = re.compile(rf"\s*(!=|>=|=>|<=|=<|~>|[=><~^]?)\s*{_VERSION}(?:\s*,(?=\s*\S)|\s+|$)")
_MAX_LENGTH = 512


class _Term(NamedTuple):
    """One comparison in a ClusterExtension's range, such as `>=1.2` or `~1.x`: the groups of _TERM."""

    sign: str
    major: str
    minor: str | None
    patch: str | None
    pre_release: str | None


def parse_version_range(text: str) -> Range:
    """Parse a ClusterExtension's `version`, as Masterminds/semver does. Raises ValueError if it is not a range."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(text)
    without_hyphen_ranges = re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", text)
    groups = [_wanted_group(group) for group in without_hyphen_ranges.split("||")]
    return lambda version: any(group(version) for group in groups)


def _wanted_group(text: str) -> Range:
    """Parse terms that must all hold. A pre-release can match only if one of the terms names a pre-release."""
    terms = []
    rest = text.strip()
    while found := _TERM.match(rest):
        terms.append(_Term(*found.groups()))
        rest = rest[found.end() :]
    if rest or not terms:
        raise ValueError(text)
    takes_pre_releases = any(term.pre_release for term in terms)
    tests = [_wanted_term(term) for term in terms]

    def matches(version: Version) -> bool:
        if version.prerelease and not takes_pre_releases:
            return False
        return all(test(version) for test in tests)

    return matches


def _wanted_term(term: _Term) -> Range:
    sign = _ALIASES.get(term.sign, term.sign)
    given = _leading_numbers(term)
    major, minor, patch = [*given, 0, 0, 0][:3]
    low = Version(major, minor, patch).replace(prerelease=term.pre_release)

    def with_same_prefix(length: int) -> Range:
        """Return the range of versions from `low` on that share its first `length` numbers."""
        return lambda version: version >= low and version.to_tuple()[:length] == low.to_tuple()[:length]

    if sign == "~":
        if given == [0, 0, 0]:  # the library takes ~0.0.0 to mean any version
            return with_same_prefix(0)
        return with_same_prefix(min(len(given), 2))
    if sign == "^":
        return with_same_prefix(_caret_length(given))
    if len(given) == 3 or sign in (">=", "<") or (not given and sign == ">"):
        return lambda version: bool(_COMPARISONS[sign](version, low))
    if sign == "=":
        return with_same_prefix(len(given))
    # What is left compares only the numbers that were given, so `<=1.2` includes 1.2.9.
    return lambda version: bool(_COMPARISONS[sign](list(version.to_tuple()[: len(given)]), given))


def _leading_numbers(term: _Term) -> list[int]:
    """Return the numbers of the term's version, up to the first that is missing or is a wildcard."""
    numbers = []
    for part in (term.major, term.minor, term.patch):
        if not part or not part.isdecimal():
            break
        numbers.append(int(part))
    return numbers


def _caret_length(given: list[int]) -> int:
    """Return how many leading numbers `^` fixes: all up to and including the first that is not zero."""
    for length, number in enumerate(given, start=1):
        if number != 0:
            return length
    return len(given) or 3


def parse_skip_range(text: str) -> Range:
    """Parse a channel entry's `skipRange`, as blang/semver does. Raises ValueError if it is not a range."""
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
    sign = _ALIASES.get(found[1], found[1])
    text = found[2]
    if "x" not in text or (sign in (">=", "<") and Version.is_valid(text)):  # the library takes any x for a wildcard
        exact = Version.parse(text)
        return lambda version: bool(_COMPARISONS[sign](version, exact))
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
