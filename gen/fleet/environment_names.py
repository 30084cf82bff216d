"""An app in an environment, and how that environment's name shows in other names."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from gen.equality import is_same

_SYNONYMS = (
    ("dev", "development"),
    ("test", "testing"),
    ("stage", "staging", "stg"),
    ("prod", "production", "prd"),
)
# Words that name a stage, whatever the environment itself is called.
STAGE_WORDS = frozenset(word for words in _SYNONYMS for word in words) | {"qa", "uat", "preprod", "sandbox"}
_MARK = "\0"
_NAMESPACE_MARK = "\1"


class Place(NamedTuple):
    env: str
    app: str
    namespace: str  # the one that most of the app's objects are in


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


@cache
def environment_words(env: str) -> frozenset[str]:
    """Return the words of an environment's name, with their synonyms."""
    return frozenset(synonym for word in words_of(env) for synonym in _synonyms_of(word))


def core_of(name: str, env: str) -> str:
    """Return a name without the environment's part: `web` for `prod-eu-web` in `prod-eu`."""
    return "-".join(word for word in words_of(name) if word not in environment_words(env))


def as_whole_word(pattern: str) -> str:
    return rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9])"


def mentions(text: str, env: str) -> bool:
    return bool(_name_pattern(env).search(text))


def renamed(text: str, env: str, new_env: str) -> str:
    """Return the text with one environment's name in place of another's."""
    return _name_pattern(env).sub(new_env, text)


def are_same(values: Mapping[Place, Any]) -> bool:
    first = next(iter(values.values()))
    return all(is_same(value, first) for value in values.values())


def differ_only_by_place(values: Mapping[Place, Any]) -> bool:
    """Say whether values are the same, or would be without the names of their environments and namespaces."""
    if are_same(values):
        return True
    first = next(iter(values.values()))
    if all(isinstance(value, str) for value in values.values()):
        forms = zip(*(neutral_forms(text, place) for place, text in values.items()), strict=True)
        return any(len(set(form)) == 1 for form in forms)
    if any(type(value) is not type(first) for value in values.values()) or not isinstance(first, dict | list):
        return False
    keyed = {place: value if isinstance(value, dict) else dict(enumerate(value)) for place, value in values.items()}
    keys = next(iter(keyed.values())).keys()
    if any(each.keys() != keys for each in keyed.values()):
        return False
    return all(differ_only_by_place({place: each[key] for place, each in keyed.items()}) for key in keys)


@lru_cache(maxsize=1 << 14)
def neutral_forms(text: str, place: Place) -> tuple[str, str]:
    """Return a text without the environment's name, and the same with a mark for the namespace."""
    marked = re.sub(as_whole_word(re.escape(place.namespace)), _NAMESPACE_MARK, text)
    return _without_name(text, place.env), _without_name(marked, place.env)


def _without_name(text: str, env: str) -> str:
    """Remove the environment's name with the separator that joins it to a word. Where it stands alone, mark it."""
    return re.sub(rf"{_MARK}[-._]|[-._]{_MARK}", "", _name_pattern(env).sub(_MARK, text))


@cache
def _name_pattern(env: str) -> re.Pattern[str]:
    spellings = ("[-_]".join(words) for words in product(*map(_synonyms_of, words_of(env))))
    return re.compile(as_whole_word("|".join(spellings)), re.IGNORECASE)


def _synonyms_of(word: str) -> tuple[str, ...]:
    return next((words for words in _SYNONYMS if word in words), (word,))
