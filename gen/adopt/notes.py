"""What the user should know about an adoption, beyond what was taken and left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gen.adopt import reasons
from gen.adopt.grouping import chosen_app
from gen.adopt.selection import Selection
from gen.kube import kinds
from gen.kube.objects import Obj, Ref, dig
from gen.kube.references import needs
from gen.kube.snapshot import Snapshot
from gen.model.overlay import Adoption
from gen.model.sources import Document

NO_MANAGED_FIELDS = """\
the dump has no managedFields, so gitops-gen cannot tell:
  - people's objects from those of operators and add-ons that set no owner: all were taken
  - pinned cluster IPs from allocated ones: dropped, unless `kubectl apply` recorded them
  - pinned node ports, CA bundles and annotations from those that a controller wrote: all were kept
  - which live fields the first sync will remove
Dump again with `kubectl get --show-managed-fields`."""


def lacks_managed_fields(snapshot: Snapshot) -> bool:
    """Any object with content has a manager, unless kubectl was not asked to show it."""
    objects = snapshot.objects.values()
    return snapshot.resources is None and not any(dig(obj, "metadata", "managedFields") for obj in objects)


def secret_users(selection: Selection, in_git: Mapping[Ref, Obj]) -> dict[Ref, tuple[Ref, ...]]:
    """Secrets that are not in git, with what needs them. This includes those that could not be listed."""
    users: dict[Ref, list[Ref]] = defaultdict(list)
    users |= {ref: [] for ref, reason in selection.left_out.items() if reason.cause is reasons.SECRET}
    for ref in sorted([*selection.taken, *selection.in_git]):
        for secret in needs(in_git[ref], kinds.SECRET):
            users[secret].append(ref)
    return {secret: tuple(refs) for secret, refs in sorted(users.items()) if secret not in in_git}


def missing_volumes(selection: Selection, in_git: Mapping[Ref, Obj]) -> Iterator[str]:
    for ref, taken in sorted(selection.taken.items()):
        volume = dig(taken.obj, "spec", "volumeName") if ref.kind == kinds.CLAIM else None
        if volume and Ref(kinds.VOLUME, "", volume) not in in_git:
            yield (
                f"{ref} is bound to PersistentVolume {volume}, which is not in git. A rebuilt cluster "
                "needs that volume first; to adopt it, name it under adopt.include."
            )


def late_rules(rules: Adoption, documents: Iterable[Document], snapshot: Snapshot) -> Iterator[str]:
    """Adopted files belong to people, so a rule that came after them cannot move or delete them."""
    for document in documents if rules.exclude or rules.groups else ():
        live = snapshot.objects.get(Ref.of(document.obj), document.obj)
        if any(rule.matches(live) for rule in rules.exclude):
            yield f"{document.path} matches adopt.exclude but is already adopted. Delete the file to drop it."
        elif (app := chosen_app(live, rules.groups)) not in (None, document.app):
            yield f"{document.path} is already adopted. To put it in app {app}, move it to adopted/{app}/."
