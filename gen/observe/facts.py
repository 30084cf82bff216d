"""The lock's simple facts: which cluster this is, what was read, and what others do to our objects."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from gen.apiserver.defaults import CrdSchemas
from gen.apiserver.managed_fields import is_held_by_others
from gen.clean import helm_marks
from gen.kube.kinds import CRD, HPA
from gen.kube.objects import Kind, Obj, Ref, labels
from gen.kube.references import defined_kind, scale_targets
from gen.model import names
from gen.model.decisions import Decisions, ReleaseState
from gen.model.lock import AppFacts, ClusterId, Coverage, HandoverStep, Lock, OwnerFacts, defaults_key
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.model.sources import Sources


def warnings_on_moving(sources: Sources, cluster: ClusterId, description: str, context: str | None) -> Iterator[str]:
    """Yield what speaks against `--new-cluster` having done what the user meant. `context` is the one asked for."""
    if sources.lock and sources.lock.cluster.is_same_as(cluster):
        yield f"{description} is no new cluster: {sources.layout.lock} came from it. Check the context."
    elif context and sources.overlay.context not in (None, context):
        yield (
            f"{sources.layout.overlay} still names the context {sources.overlay.context}. "
            f"Set `context: {context}`, or later commands will ask the old cluster."
        )


def move_to_cluster(sources: Sources, cluster: ClusterId) -> Sources:
    """Forget what was known of another cluster. The names and settings that git now has from it are kept."""
    if sources.lock is None or sources.lock.cluster.is_same_as(cluster):
        return sources
    apps = {
        app: AppFacts(components={name: component for name, component in facts.components.items() if component.found})
        for app, facts in sources.lock.apps.items()
    }
    owners = {
        key: OwnerFacts(declaration=facts.declaration, step=HandoverStep.DONE if facts.step else None)
        for key, facts in sources.lock.owners.items()
    }
    armed = {
        sources.release_key(app): ReleaseState(first_version=chart.version, runs_install_hooks=True)
        for app, chart in sources.charts.items()
    }
    decisions = Decisions(
        releases=armed,
        previous_owners=sources.decisions.previous_owners,
        pinned_fields=sources.decisions.pinned_fields,
        extension_settings=sources.decisions.extension_settings,
        subscription_settings=sources.decisions.subscription_settings,
    )
    lock = Lock(
        apps=apps, owners=owners, held_images=sources.lock.held_images, outside_secrets=sources.lock.outside_secrets
    )
    return replace(sources, lock=lock, decisions=decisions)


def first_lock(sources: Sources, snapshot: Snapshot) -> Lock:
    """Return the lock to start from where there is none, as after it was deleted.

    Nothing then says which labels our objects had before their first sync, so those that others hold now count.
    """
    synced = {ref: live for ref, live in snapshot.objects.items() if names.APP_LABEL in labels(live)}
    outside = {}
    for label in _labels_that_we_add(sources):
        path = ("metadata", "labels", label)
        outside[label] = tuple(
            ref.key
            for ref, live in synced.items()
            if label in labels(live) and is_held_by_others(live, path, names.APP_LABEL)
        )
    return Lock(outside_labels=outside)


def cluster_id(lock: Lock, snapshot: Snapshot) -> ClusterId:
    return ClusterId(uid=snapshot.cluster.uid or lock.cluster.uid, ca=snapshot.cluster.ca or lock.cluster.ca)


def coverage(lock: Lock, snapshot: Snapshot) -> tuple[Coverage, ...]:
    """Return where each kind has been listed in full, by this read or by an earlier one."""
    namespaces_of: dict[str, set[str]] = defaultdict(set)
    for entry in lock.read:
        for name in entry.kinds:
            if snapshot.serves(Kind.parse(name)) is not False:
                namespaces_of[name].update(entry.namespaces)
    for kind, namespace in snapshot.listed:
        resource = (snapshot.resources or {}).get(kind)
        namespaces = namespaces_of[str(kind)]
        if resource is None or resource.namespaced:
            namespaces.add(namespace)

    kinds_in: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, namespaces in sorted(namespaces_of.items()):
        where = (EVERYWHERE,) if EVERYWHERE in namespaces else tuple(sorted(namespaces))
        kinds_in[where].append(name)
    return tuple(Coverage(namespaces=where, kinds=tuple(kinds)) for where, kinds in sorted(kinds_in.items()))


def applier_lacks(sources: Sources, snapshot: Snapshot) -> tuple[str, ...]:
    """Return the features that the applier's version lacks, by its CRD. Where that was not seen, the lock's stay."""
    for ref, live in snapshot.objects.items():
        if ref.kind == CRD and defined_kind(live) == sources.applier.sync_kind:
            return sources.applier.missing_features(live)
    return sources.facts.applier_lacks


def autoscaled(lock: Lock, snapshot: Snapshot, in_git: Container[Ref]) -> tuple[str, ...]:
    """Return the workloads in git whose autoscaler is not in git.

    An autoscaler in git speaks for itself. Were it recorded too, each sync would change the lock.
    """
    autoscalers = (live for ref, live in snapshot.objects.items() if ref.kind == HPA and ref not in in_git)
    seen = {ref.key for ref in scale_targets(autoscalers) if ref in in_git}
    unread = {key for key in lock.autoscaled if not snapshot.covers(HPA, Ref.parse(key).namespace)}
    return tuple(sorted(seen | unread))


def needed_defaults(sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> dict[str, Obj]:
    """Return the defaults that the applier needs spelt out, for the custom kinds whose CRDs are not in git."""
    examples = {defaults_key(obj): obj for ref, obj in in_git.items() if not ref.kind.builtin}
    if not examples:
        return {}
    crds_in_git, live_crds = CrdSchemas(in_git.values()), CrdSchemas(snapshot.objects.values())
    found = {}
    for key, obj in sorted(examples.items()):
        if crds_in_git.schema(obj):
            continue
        schema = live_crds.schema(obj)
        needed = sources.applier.defaults_to_spell_out(schema) if schema else sources.facts.needed_defaults.get(key)
        if needed:
            found[key] = needed
    return found


def outside_labels(sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> dict[str, tuple[str, ...]]:
    """Return, for each label that we would add, the objects that had it live before our first sync."""
    outside = {}
    for label in _labels_that_we_add(sources):
        before = set(sources.facts.outside_labels.get(label, ()))
        keys = {key for key in before if Ref.parse(key) in in_git and not snapshot.knows(Ref.parse(key))}
        for ref, obj in in_git.items():
            live = snapshot.objects.get(ref)
            if live is None or label not in labels(live) or label in labels(obj):
                continue
            # A value that came after the first sync is ours, or is drift.
            was_synced = names.APP_LABEL in labels(live)
            if not was_synced or ref.key in before or labels(live)[label] == helm_marks.MANAGED_BY_VALUE:
                keys.add(ref.key)
        if keys:
            outside[label] = tuple(sorted(keys))
    return outside


def _labels_that_we_add(sources: Sources) -> list[str]:
    return sorted({*names.RECOMMENDED_LABELS, *sources.overlay.labels})
