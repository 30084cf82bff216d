"""The risk of an operator following another channel, which Subscriptions and ClusterExtensions share."""

from collections.abc import Iterator, Sequence
from typing import Any

from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Path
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


def _in_words(channels: Any) -> str:
    if channels is ABSENT:
        return "none"
    return short_list(channels) if isinstance(channels, list) else str(channels)
