"""Finds, for each object in git, the field managers whose fields will stay when git drops them."""

from gen.apiserver.managed_fields import managers_of
from gen.appliers.applier import Applier
from gen.clean.authors import is_cluster
from gen.kube.objects import Obj, Ref
from gen.model.held_fields import Held
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot


def held_fields(rendering: Rendering, snapshot: Snapshot) -> dict[Ref, Held]:
    """Return an entry for each object of which the read tells. It is empty if the applier can remove any field."""
    if not snapshot.has_managers:
        return {}
    found: dict[Ref, Held] = {}
    for ref, manifest in rendering.manifests.items():
        if live := snapshot.objects.get(ref):
            found[ref] = _held(rendering.applier, live, manifest.obj)
        elif snapshot.knows(ref):
            found[ref] = []
    return found


def _held(applier: Applier, live: Obj, manifest: Obj) -> Held:
    held = []
    for manager in managers_of(live):
        is_appliers = manager.name == applier.field_manager and manager.operation == "Apply"
        is_taken = not manager.subresource and applier.takes_over(manager, live, manifest)
        # The cluster's own components write what is never in git, and would change these files all the time.
        if not (is_appliers or is_taken or is_cluster(manager)):
            held.append((manager.name, {name: tree for name, tree in manager.fields.items() if name != "f:status"}))
    return sorted(held, key=lambda entry: (entry[0], repr(entry[1])))
