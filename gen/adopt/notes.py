"""What the user should know about an adoption, beyond what was taken and left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gen.adopt.grouping import chosen_app
from gen.adopt.selection import Selection
from gen.appliers.tracking import helm_release_of
from gen.kube import kinds
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.references import needs
from gen.model import reasons
from gen.model.overlay import Adoption
from gen.model.snapshot import Snapshot
from gen.model.sources import Document, Sources
from gen.observe.facts import is_same_cluster

_NO_MANAGED_FIELDS = """\
the dump has no managedFields, so gitops-gen cannot tell:
  - people's objects from those of operators and add-ons that set no owner: all were taken
  - pinned cluster IPs from allocated ones: dropped, unless `kubectl apply` recorded them
  - pinned node ports, CA bundles and annotations from those that a controller wrote: all were kept
  - which live fields the first sync will remove
Dump again with `kubectl get --show-managed-fields`."""


def doubts(sources: Sources, selection: Selection, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> Iterator[str]:
    if not snapshot.has_managers:
        yield _NO_MANAGED_FIELDS
    known = sources.lock.cluster if sources.lock else None
    if known and (known.uid or known.ca) and is_same_cluster(known, snapshot.identity) is None:
        yield "cannot tell if this is the cluster in cluster.lock: it shows no kube-system Namespace"
    yield from _missing_volumes(selection, in_git)
    yield from _late_rules(sources.overlay.adopt, sources.adopted, snapshot)


def helm_releases(selection: Selection, snapshot: Snapshot) -> tuple[tuple[str, str], ...]:
    """Those with objects in git, unless the read shows that Helm has forgotten them."""
    releases = set(
        filter(None, (helm_release_of(snapshot.objects[ref]) for ref in (*selection.taken, *selection.in_git)))
    )
    records = (ref for ref, reason in selection.left_out.items() if reason.cause == reasons.HELM_RECORD)
    recorded = {(ref.namespace, labels(snapshot.objects[ref]).get("name")) for ref in records}
    return tuple(sorted(each for each in releases if each in recorded or not snapshot.covers(kinds.SECRET, each[0])))


def secret_users(selection: Selection, in_git: Mapping[Ref, Obj]) -> dict[Ref, tuple[Ref, ...]]:
    """Secrets that are not in git, with what needs them. This includes those that could not be listed."""
    users: dict[Ref, list[Ref]] = defaultdict(list)
    users |= {ref: [] for ref, reason in selection.left_out.items() if reason.cause == reasons.SECRET}
    for ref in sorted([*selection.taken, *selection.in_git]):
        for secret in needs(in_git[ref], kinds.SECRET):
            users[secret].append(ref)
    return {secret: tuple(refs) for secret, refs in sorted(users.items()) if secret not in in_git}


def _missing_volumes(selection: Selection, in_git: Mapping[Ref, Obj]) -> Iterator[str]:
    for ref, taken in sorted(selection.taken.items()):
        volume = dig(taken.obj, "spec", "volumeName") if ref.kind == kinds.PVC else None
        if volume and Ref(kinds.PV, "", volume) not in in_git:
            yield (
                f"{ref} is bound to PersistentVolume {volume}, which is not in git. A rebuilt cluster "
                "needs that volume first; to adopt it, name it under adopt.include."
            )


def _late_rules(rules: Adoption, documents: Iterable[Document], snapshot: Snapshot) -> Iterator[str]:
    """Adopted files belong to people, so a rule that came after them cannot move or delete them."""
    for document in documents if rules.exclude or rules.groups else ():
        live = snapshot.objects.get(Ref.of(document.obj), document.obj)
        if any(rule.matches(live) for rule in rules.exclude):
            yield f"{document.path} matches adopt.exclude but is already adopted. Delete the file to drop it."
        elif (app := chosen_app(live, rules.groups)) not in (None, document.app):
            yield f"{document.path} is already adopted. To put it in app {app}, move it to adopted/{app}/."
