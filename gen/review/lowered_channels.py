"""The risk of an operator going down to a lower channel, even where its Subscription is replaced by another."""

from collections.abc import Iterator

from gen.generators.downgrades import Subscribed, find_downgrades, subscriptions_among
from gen.generators.operator_kinds import SUBSCRIPTION
from gen.kube.objects import Kind, Obj
from gen.model.changes import Risk, RiskCode
from gen.review.transition import RiskOf, Transition


def lowered_channels(transition: Transition) -> Iterator[RiskOf]:
    if not any(ref.kind == SUBSCRIPTION for ref in transition.changes):
        return
    before, after = subscriptions_among(transition.before.values()), subscriptions_among(transition.after.values())
    for downgrade in find_downgrades(before, after, transition.former_subscriptions):
        yield RiskOf(downgrade.new.ref, Risk(RiskCode.DOWNGRADE, str(downgrade)))


def words_to_search(after: Obj | None) -> Iterator[str]:
    """Yield a changed Subscription's package, by which the other Subscriptions to it are found."""
    if after and Kind.of(after) == SUBSCRIPTION:
        yield Subscribed.of(after).package
