"""Gives new values names that read well, and decides their defaults."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from gen.equality import is_same
from gen.fleet.roles import VERSION_ROLES, identifier
from gen.fleet.skeleton import Hole, Subject, commonest
from gen.fleet.variables import Variable
from gen.kube.kinds import CONTAINER_LISTS
from gen.kube.paths import ABSENT, Item

Name = tuple[str, ...]

_OF_THE_WHOLE_APP = ("host", "registry", "namePrefix", "nameSuffix", "environment", "region", "domain")
_RESERVED = ("version",)  # which is that of a template's product, and has a meaning of its own


def name_values(variables: Sequence[Variable], taken: Iterable[Name]) -> None:
    """Name each variable, so that no name is another's or the start of another's."""
    names = {*filter(None, taken), *((word,) for word in _RESERVED)}
    groups = {name[:length] for name in names for length in range(1, len(name))}
    wishes = Counter(next(_names_for(variable)) for variable in variables)
    groups.update(name[:-1] for name in wishes)
    for variable in variables:
        for name in _names_for(variable):
            is_free = name not in names and name not in groups and name[:-1] not in names
            if is_free and wishes[name] < 2:
                variable.name = ("values", *name)
                names.add(name)
                groups.add(name[:-1])
                break


def _names_for(variable: Variable) -> Iterator[Name]:
    """Yield names for a variable, from the best on."""
    hole = variable.uses[0][0]
    roles = [role for _, role in variable.uses if role]
    role = identifier(commonest([role for role in roles if role in VERSION_ROLES] or roles))
    subject = _word_for(hole.subject)
    if not hole.path:
        kinds = {each.subject.kind for each, _ in variable.uses}
        role = identifier(f"{hole.subject.kind.name} enabled") if len(kinds) == 1 else "enabled"
    if role in _OF_THE_WHOLE_APP or len({_word_for(each.subject) for each, _ in variable.uses}) > 1:
        yield (role,)
    container = _container_of(hole)
    if container in ("", hole.subject.main_container) or any(
        _container_of(each) != container for each, _ in variable.uses
    ):
        yield subject, role
    if container:
        yield subject, identifier(f"{container} {role}")
    yield subject, identifier(f"{hole.subject.kind.name} {role}")
    for number in count(2):
        yield subject, f"{role}{number}"
        yield (identifier(f"{subject} {role} {number}"),)


def _word_for(subject: Subject) -> str:
    """Return what an object's values go under: `web` for the Deployment `web-deployment`."""
    word = identifier(subject.name.removesuffix(f"-{subject.kind.name.lower()}") or subject.kind.name)
    return word + subject.kind.name if word in _RESERVED else word


def _container_of(hole: Hole) -> str:
    for parent, step in zip(hole.path, hole.path[1:], strict=False):
        if parent in CONTAINER_LISTS and isinstance(step, Item):
            return str(step.key[0][1])
    return ""


def default_of(variable: Variable) -> Any:
    """Return the commonest value. Where no two agree it is ABSENT, so that no environment inherits another's."""
    values = list(variable.values.values())
    usual = commonest(values)
    holes = [hole for hole, _ in variable.uses]
    if sum(is_same(value, usual) for value in values) > 1:
        return usual
    if all(hole.is_optional for hole in holes):
        return None
    # An environment whose patch removes the field must still be able to render it.
    is_needed = any(place not in variable.values for hole in holes for place in hole.subject.places)
    return usual if is_needed else ABSENT
