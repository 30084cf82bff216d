"""Orders the channels of Subscriptions, and finds the operators that go down to a lower one.

An operator is followed by its package, and not by its Subscription's name or file, since those can change with it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gen.generators.operator_kinds import ODLM_LABEL, SUBSCRIPTION
from gen.kube.objects import Kind, Obj, Ref, dig, labels

_VERSION_IN_CHANNEL = re.compile(r"\bv?(\d{1,18})(?:\.(\d{1,18}))?(?:\.(\d{1,18}))?\b")


class Place(NamedTuple):
    """Where there can be one Subscription."""

    namespace: str
    package: str


class Subscribed(NamedTuple):
    """The channel that one Subscription follows."""

    ref: Ref
    package: str
    channel: str  # empty for the package's default
    is_shared: bool  # whether ODLM's order of channels holds for it

    @classmethod
    def of(cls, subscription: Obj) -> "Subscribed":
        ref = Ref.of(subscription)
        package = dig(subscription, "spec", "name") or ref.name
        channel = dig(subscription, "spec", "channel") or ""
        return cls(ref, str(package), str(channel), ODLM_LABEL in labels(subscription))

    @property
    def place(self) -> Place:
        return Place(self.ref.namespace, self.package)


class Downgrade(NamedTuple):
    old: Subscribed
    new: Subscribed

    def __str__(self) -> str:
        text = f"{self.new.package} goes down from channel {self.old.channel} to {self.new.channel}"
        if self.old.ref != self.new.ref:
            text += f", in place of Subscription {self.old.ref.namespace}/{self.old.ref.name}"
        return text


def subscriptions_among(objects: Iterable[Obj]) -> list[Subscribed]:
    return [Subscribed.of(obj) for obj in objects if Kind.of(obj) == SUBSCRIPTION]


def find_downgrades(
    before: Sequence[Subscribed], after: Sequence[Subscribed], former: Sequence[Subscribed] = ()
) -> Iterator[Downgrade]:
    """Yield each Subscription whose channel is lower than that of one which it follows on.

    `former` are Subscriptions that `before` lacks, and whose operators may be running all the same.
    """
    staying = {each.place for each in after}
    for new in after:
        of_package = [old for old in before if old.package == new.package]
        predecessors = (
            [old for old in of_package if old.ref == new.ref]
            or [old for old in of_package if old.place == new.place]
            or [
                *(old for old in of_package if old.place not in staying),  # it moves to another namespace
                *(old for old in former if old.place == new.place),
            ]
        )
        if higher := [old for old in predecessors if is_lower(new, old)]:
            yield Downgrade(max(higher, key=lambda old: version_in(old.channel)), new)


def is_lower(new: Subscribed, old: Subscribed) -> bool:
    """Say whether a channel is known to be lower than another. Only ODLM ranks a name that has no version."""
    if not (old.channel and new.channel):
        return False
    can_be_ranked = old.is_shared or new.is_shared or _VERSION_IN_CHANNEL.search(new.channel) is not None
    return can_be_ranked and version_in(new.channel) < version_in(old.channel)


def version_in(channel: str) -> tuple[int, ...]:
    """Return the first version in a channel's name, by which ODLM orders channels. One without any is the lowest."""
    found = _VERSION_IN_CHANNEL.search(channel)
    if found is None:
        return (0, 0, 0)
    return tuple(int(part or 0) for part in found.groups())
