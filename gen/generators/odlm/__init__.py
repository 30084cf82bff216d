"""Subscriptions that several OperandRequests share, as the Operand Deployment Lifecycle Manager makes them."""

from collections.abc import Iterable, Mapping, Sequence

from gen.generators.channels import catalog_changes, channel_changes
from gen.generators.generator import DataTree, Generated
from gen.generators.odlm import live_facts
from gen.generators.odlm.sharing import generate_subscriptions, generating_app
from gen.generators.operator_kinds import CSV, SUBSCRIPTION
from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.model.changes import Risk, RiskCode
from gen.model.manifest import Manifest
from gen.model.overlay import Overlay
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


class Odlm:
    def data_paths(self, overlay: Overlay) -> Mapping[str, str]:
        return {}

    def load(self, sources: Sources, data: Mapping[str, DataTree]) -> Sources:
        return sources

    def is_used(self, sources: Sources) -> bool:
        return generating_app(sources) is not None

    def kinds(self, sources: Sources) -> Iterable[Kind]:
        if not self.is_used(sources):
            return [SUBSCRIPTION]  # `left_running` also speaks of those that people wrote
        return live_facts.KINDS

    def observe(self, sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> Sources:
        if not self.is_used(sources):
            return live_facts.forget(sources)
        return live_facts.observe(sources, snapshot, in_git)

    def generate(self, sources: Sources, others: Sequence[Manifest]) -> Generated:
        app = generating_app(sources)
        if app is None:
            return Generated()
        return generate_subscriptions(sources, app, others)

    def risks(self, before: Obj | None, after: Obj | None, differences: Sequence[Difference]) -> Iterable[Risk]:
        if before and after is None and Kind.of(before) == SUBSCRIPTION:
            yield Risk(RiskCode.UNSUBSCRIBED, "without a Subscription, its operator keeps running and gets no updates")
        yield from channel_changes(after, differences, SUBSCRIPTION, ("spec", "channel"))
        yield from catalog_changes(after, differences, SUBSCRIPTION, [("spec", "source"), ("spec", "sourceNamespace")])

    def left_running(self, deleted: Obj) -> Mapping[Ref, str]:
        ref = Ref.of(deleted)
        csv = dig(deleted, "status", "installedCSV")
        if ref.kind != SUBSCRIPTION or not csv:
            return {}
        return {Ref(CSV, ref.namespace, str(csv)): f"deleting Subscription {ref.name} leaves its operator running"}
