"""The Namespace of a new ClusterExtension, which OLM does not make.

It is rendered only if it was missing, and from then on only while it has our annotation. So one that somebody else
made never reaches git this way, and nothing of ours can prune it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from gen.generators.generator import Generated
from gen.generators.operator_kinds import CLUSTER_EXTENSION
from gen.kube.kinds import NAMESPACE, SERVICE_ACCOUNT
from gen.kube.objects import Kind, Obj, Ref, annotations
from gen.model import names
from gen.model.changes import Risk, RiskCode
from gen.model.lock import OperatorFacts
from gen.model.manifest import Manifest, Origin
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources

# The packages, with commas between them. Under our plain prefix, a review would take adding it for bookkeeping.
_MADE_FOR_ANNOTATION = f"olm.{names.PREFIX}made-for"


def namespace_of(sources: Sources, package: str, facts: OperatorFacts) -> str:
    return sources.overlay.olm.operators[package].namespace or facts.namespace or package


def service_account_of(sources: Sources, package: str, facts: OperatorFacts) -> str:
    return sources.overlay.olm.operators[package].service_account or facts.service_account or f"{package}-installer"


def has_extension(facts: OperatorFacts) -> bool:
    return facts.holder is not None and facts.holder.kind == CLUSTER_EXTENSION


def observe_namespaces(
    sources: Sources, snapshot: Snapshot, operators: Mapping[str, OperatorFacts]
) -> dict[str, OperatorFacts]:
    """Return the operators' facts, with who makes the Namespace of each."""
    before = sources.facts.olm.operators.values()
    were_ours = {facts.own_namespace for facts in before}
    were_others = {facts.others_namespace for facts in before}
    observed = {}
    for package, facts in operators.items():
        name = namespace_of(sources, package, facts)
        ref = Ref(NAMESPACE, "", name)
        is_needed = _may_need_namespace(facts, name)
        if ref in snapshot.objects:
            made_for = annotations(snapshot.objects[ref]).get(_MADE_FOR_ANNOTATION)
            is_ours = made_for is not None and (name in were_ours or package in made_for.split(","))
            is_others = not is_ours
        elif snapshot.knows(ref):
            is_ours, is_others = is_needed or name in were_ours, False
        else:
            is_ours, is_others = name in were_ours, name in were_others
        observed[package] = replace(
            facts, own_namespace=name if is_ours else None, others_namespace=name if is_others and is_needed else None
        )
    return observed


def generate_namespaces(sources: Sources, origin: Origin, in_git: Collection[Ref]) -> Generated:
    """Return the Namespaces that are ours to make. One that another source has is left to that source."""
    operators = sources.facts.olm.operators
    ours = {facts.own_namespace for facts in operators.values()}
    others = {facts.others_namespace for facts in operators.values()}
    packages_in = defaultdict(list)
    warnings = []
    for package in sorted(sources.overlay.olm.operators.keys() & operators.keys()):
        facts = operators[package]
        name = namespace_of(sources, package, facts)
        if facts.unknown or Ref(NAMESPACE, "", name) in in_git:
            continue
        if name in ours:
            packages_in[name].append(package)
            account = Ref(SERVICE_ACCOUNT, name, service_account_of(sources, package, facts))
            if not has_extension(facts) and account not in in_git:
                warnings.append(f"OLM up to 1.10 installs {package} as {account}, which no app has")
        elif name not in others and _may_need_namespace(facts, name):
            warnings.append(
                f"cluster.lock does not say whether the Namespace {name} of operator {package} exists, so it is not "
                f"rendered. Run `gitops-gen observe {sources.env}` with the right to list Namespaces."
            )
    app = sources.overlay.olm.app
    manifests = [Manifest.of(app, origin, _namespace(name, packages)) for name, packages in packages_in.items()]
    return Generated(manifests=manifests, warnings=warnings)


def takeover_risks(before: Obj | None, after: Obj | None) -> Iterator[Risk]:
    """Yield a risk if we are about to put our annotation on a Namespace that has appeared since `observe`."""
    if before is None or after is None or Kind.of(after) != NAMESPACE:
        return
    if _MADE_FOR_ANNOTATION in annotations(after) and _MADE_FOR_ANNOTATION not in annotations(before):
        yield Risk(
            RiskCode.STALE_LOCK,
            "cluster.lock has it as missing, so the sync would take it over for an operator. Run `gitops-gen observe`",
        )


def _may_need_namespace(facts: OperatorFacts, name: str) -> bool:
    """Say whether an operator gets a new ClusterExtension, in a namespace that it does not run in already."""
    return not facts.unknown and not has_extension(facts) and name != facts.namespace


def _namespace(name: str, packages: Collection[str]) -> Obj:
    metadata = {"name": name, "annotations": {_MADE_FOR_ANNOTATION: ",".join(packages)}}
    return {"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": metadata}
