"""Finds the values of a release that must not reach git: credentials, and what only its Secrets show."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from gen.charts import secret_values
from gen.charts.checksums import is_checksum
from gen.charts.release_records import ReleaseRecord
from gen.credentials import Credential, credentials_in_text, find_credentials
from gen.credentials.literals import is_literal, is_name
from gen.credentials.telling_names import hint_of
from gen.kube.differences import differences
from gen.kube.kinds import CRD, SECRET
from gen.kube.needs import needs_of
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, get, leaves, locate
from gen.model.overlay import Adoption

_SHORTEST_UNIQUE = 8  # of a password that is not in another text by chance


@dataclass(frozen=True, repr=False)
class ReleaseTexts:
    """What a release's Secrets hold, and what its other objects show."""

    record: ReleaseRecord
    live: Mapping[Ref, Obj]
    rules: Adoption

    @cached_property
    def _objects(self) -> list[Obj]:
        return [*self.record.objects, *self.record.hooks]

    @cached_property
    def _public(self) -> list[Obj]:
        return [obj for obj in self._objects if Kind.of(obj) not in (SECRET, CRD)]

    @cached_property
    def _secrets(self) -> dict[secret_values.Slot, str]:
        return secret_values.values_in(self._objects)

    @cached_property
    def _names(self) -> set[str]:
        """The names of Secrets and of their keys. A value that gives one is a reference."""
        needs = [need for obj in self._public for need in needs_of(obj) if need.target.kind == SECRET]
        names = {name for need in needs for name in (need.target.name, need.key)}
        names.update(ref.name for ref in self.live if ref.kind == SECRET)
        return names - {""} - set(self._secrets.values())

    @cached_property
    def passwords(self) -> frozenset[str]:
        """The texts that are surely secret, and distinct enough to be searched for."""
        found = {each.value for each in self._credentials_in(self.record.values) if not self._is_allowed(each.value)}
        for (_, key), value in self._secrets.items():
            found.update(each.value for each in credentials_in_text(value, key))
            if hint_of(key) and is_literal(value.strip()):
                found.add(value.strip())
        return frozenset(text for text in found if len(text) >= _SHORTEST_UNIQUE and not is_name(text))

    @cached_property
    def values_from_templates(self) -> frozenset[str]:
        """The values of Secrets that are neither among the chart's values nor the name of anything."""
        known = {str(value) for _, value in leaves([self.record.values, self.record.defaults])}
        known.update((*self.record.release, *(Ref.of(obj).name for obj in self._objects)))
        texts = {value.strip() for value in self._secrets.values()}
        return frozenset(
            text for text in texts - known if len(text) >= secret_values.SHORTEST_PART and is_literal(text)
        )

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def credentials(self, values: Obj) -> list[Path]:
        """Return the values that are credentials, by their own names or by where the chart puts them."""
        by_name = {_by_position(values, each.path): each.value for each in self._credentials_in(values)}
        in_objects = {each.value for obj in self._public for each in find_credentials(obj, self._names)}
        found = []
        for path, value in leaves(values):
            if type(value) not in (str, int) or value in self._names:
                continue
            text = by_name.get(path, str(value))
            is_credential = path in by_name or text in in_objects or self.has_a_password(text)
            is_credential = is_credential or any(len(each) >= _SHORTEST_UNIQUE and each in text for each in in_objects)
            if is_credential and not self._is_allowed(text):
                found.append(path)
        return found

    def has_a_password(self, text: str) -> bool:
        return any(password in text for password in self.passwords)

    def is_in_a_secret(self, value: Any) -> bool:
        text = str(value).strip()
        return any(text in held or text == secret_values.encode(held) for held in self._secrets.values())

    def is_a_secrets_value(self, value: Any) -> bool:
        return value in self._secrets.values()

    def _credentials_in(self, values: Obj) -> Iterator[Credential]:
        wrapped = {"apiVersion": "helm/v1", "kind": "Values", "metadata": {"name": self.record.release.name}}
        for each in find_credentials(wrapped | {"": values}, self._names):
            if each.path[0] == "" and each.value not in self._names:
                yield each._replace(path=each.path[1:])

    def _is_allowed(self, text: str) -> bool:
        """Say whether a credential shows outside Secrets, and only where the overlay allows one."""
        if not self.rules.allow_credentials:
            return False
        verdicts = []
        for obj in self._public:
            live = self.record.find_live(obj, self.live) or obj
            places = (each.path for each in find_credentials(obj) if each.value in text or text in each.value)
            verdicts += [self.rules.allows(live, path) for path in places]
        return bool(verdicts) and all(verdicts)


def _by_position(value: Any, path: Path) -> Path:
    steps = []
    for step in path:
        key = locate(value, step)
        if key is not None:
            steps.append(key)
            value = value[key]
    return tuple(steps)


class Reach(Enum):
    """What changes in a chart's output when some values do."""

    NOTHING = auto()
    SECRETS = auto()  # their values, and checksums
    MORE = auto()


def reach_of(
    usual: Sequence[Obj], again: Sequence[Obj], changed: Sequence[Obj], placeholders: Collection[str]
) -> Reach:
    """Compare a run in which some values are placeholders with two usual ones, which show what is made up."""
    if [obj["kind"] for obj in usual] != [obj["kind"] for obj in changed] or len(usual) != len(again):
        return Reach.MORE
    reach = Reach.NOTHING
    for obj, same, other in zip(usual, again, changed, strict=True):
        kind = Kind.of(obj)
        made_up = {each.path for each in differences(kind, obj, same)}
        for path, _, after in differences(kind, obj, other):
            if (
                kind == SECRET
                and path[0] in ("data", "stringData")
                and isinstance(after, str)
                and isinstance(get(obj, path), str)
            ):
                if path not in made_up or any(
                    each in f"{after} {secret_values.decode(after)}" for each in placeholders
                ):
                    reach = Reach.SECRETS
            elif path not in made_up and not is_checksum(path, after):
                return Reach.MORE
    return reach
