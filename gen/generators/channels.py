"""The risk of an operator following another channel or catalog, which Subscriptions and ClusterExtensions share."""

from collections.abc import Iterator, Sequence
from typing import Any

from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Path, format_path
from gen.model.changes import Risk, RiskCode
from gen.words import short_list


def channel_changes(
    obj: Obj | None, differences: Sequence[Difference], kind: Kind, channel_path: Path
) -> Iterator[Risk]:
    if obj is None or Kind.of(obj) != kind:
        return
    for path, before, after in differences:
        if path == channel_path:
            yield Risk(RiskCode.CHANNEL_CHANGE, f"the channel goes from {_in_words(before)} to {_in_words(after)}")


def catalog_changes(
    obj: Obj | None, differences: Sequence[Difference], kind: Kind, catalog_paths: Sequence[Path]
) -> Iterator[Risk]:
    """Yield a risk if a field changes that chooses the catalog. Its channel of the same name can lead elsewhere."""
    if obj is None or Kind.of(obj) != kind:
        return
    changed = [path for path in catalog_paths if any(each.path[: len(path)] == path for each in differences)]
    if changed:
        fields = " and ".join(map(format_path, changed))
        yield Risk(RiskCode.CHANNEL_CHANGE, f"with the change to {fields}, its updates may come from another catalog")


def _in_words(channels: Any) -> str:
    if channels is ABSENT:
        return "none"
    return short_list(channels) if isinstance(channels, list) else str(channels)
