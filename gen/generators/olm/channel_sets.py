"""Says which bundles a choice of channels selects, and which upgrade edges count for it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from gen.model.catalog import Entry, Package


@dataclass(frozen=True)
class ChannelSets:
    """A choice of channels. OLM itself has only `any_of`."""

    any_of: tuple[str, ...] = ()
    all_of: tuple[str, ...] = ()
    none_of: tuple[str, ...] = ()

    @property
    def is_plain_list(self) -> bool:
        return not self.all_of and not self.none_of

    def __str__(self) -> str:
        parts = (("in", self.any_of), ("in all of", self.all_of), ("in none of", self.none_of))
        return " and ".join(f"{words} channels [{' '.join(names)}]" for words, names in parts if names)


def channel_names(packages: Sequence[Package]) -> set[str]:
    """Return the names of the channels of either schema."""
    return {name for package in packages for name in (*package.channels, *package.v2_channels)}


def only_v2(packages: Sequence[Package], channels: Collection[str]) -> list[str]:
    """Return those of these channels that OLM does not see, since only olm.channel.v2 defines them."""
    return [
        name
        for name in channels
        if any(name in package.v2_channels for package in packages)
        and not any(name in package.channels for package in packages)
    ]


def members_of(package: Package, channel: str) -> set[str]:
    """Return the names of the bundles that either schema puts in a channel."""
    return {entry.name for entry in package.channels.get(channel, ())}.union(package.v2_channels.get(channel, ()))


def channel_filter(package: Package, sets: ChannelSets) -> Callable[[str], str]:
    """Return a function that says why a bundle of some name is not selected. It returns "" for one that is."""
    members = {name: members_of(package, name) for name in (*sets.any_of, *sets.all_of, *sets.none_of)}

    def objection(bundle: str) -> str:
        if sets.any_of and not any(bundle in members[name] for name in sets.any_of):
            return f"not in channel {' or '.join(sets.any_of)}"
        if missing := [name for name in sets.all_of if bundle not in members[name]]:
            return f"not in channel {' or '.join(missing)}"
        if excluded := [name for name in sets.none_of if bundle in members[name]]:
            return f"in the excluded channel {excluded[0]}"
        return ""

    return objection


def entries_of(package: Package, channels: Sequence[str]) -> list[Entry]:
    """Return the olm.channel entries of these channels, or of all channels if none is named."""
    found = []
    for name, entries in package.channels.items():
        if not channels or name in channels:
            found += entries
    return found


def edge_entries(package: Package, sets: ChannelSets) -> list[Entry]:
    """Return the entries whose edges count.

    As in OLM, `any_of` limits them to its own channels. The other sets and olm.channel.v2 state membership alone.
    """
    channels = () if only_v2([package], sets.any_of) else sets.any_of
    return [*entries_of(package, channels), *package.upgrade_edges]
