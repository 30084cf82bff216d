"""Says which part of a cluster the lock and a plan need."""

from collections.abc import Collection

from gen.appliers import APPLIERS
from gen.generators import GENERATORS
from gen.kube import controllers, kinds
from gen.kube.objects import Kind, Ref, version_of
from gen.model.rendering import Rendering
from gen.model.snapshot import EVERYWHERE, Scope
from gen.model.sources import Sources
from gen.ownership.declarations import owner_declarations

WEBHOOK_CONFIGURATIONS = (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS)
# Each kind of admission policy, with the kind that puts it into force.
ADMISSION_POLICIES = {
    Kind("admissionregistration.k8s.io", name): Kind("admissionregistration.k8s.io", f"{name}Binding")
    for name in ("MutatingAdmissionPolicy", "ValidatingAdmissionPolicy")
}
_ALWAYS_IN_FULL = (
    kinds.HPA,  # which decides about replicas
    kinds.CRD,  # which has defaults
    # What deleting these does depends on their content, and the last of its kind may have left git.
    Kind("networking.k8s.io", "NetworkPolicy"),
    *controllers.KINDS_TO_READ,
    *(kind for applier in APPLIERS.values() for kind in applier.kinds_that_cascade),
    # These may need an object that a sync deletes or changes.
    *(kinds.CRON_JOB, kinds.DAEMON_SET, kinds.DEPLOYMENT, kinds.INGRESS, kinds.SERVICE, kinds.STATEFUL_SET),
    # These may change or refuse what a sync sends.
    *(*WEBHOOK_CONFIGURATIONS, *ADMISSION_POLICIES, *ADMISSION_POLICIES.values()),
)


def depends_on_cluster(sources: Sources) -> bool:
    """Say whether what is live can change which objects are rendered."""
    return bool(sources.templates) or looks_in_other_namespaces(sources)


def looks_in_other_namespaces(sources: Sources) -> bool:
    """Say whether the lock needs more than the namespaces that are adopted. A template of `factor` does not."""
    plain = {"version", "values", "as_adopted"}
    specs = [template.spec for template in sources.templates.values()]
    has_other_template = any(not spec.as_adopted or spec.model_fields_set - plain for spec in specs)
    has_owner = any(app.owner or app.instances for app in sources.overlay.apps.values())
    has_generator = any(generator.is_used(sources) for generator in GENERATORS)
    has_other_source = sources.releases or sources.built or sources.charts
    return bool(has_other_template or has_other_source or has_owner or has_generator)


def needs_every_namespace(sources: Sources, rendering: Rendering) -> bool:
    """Say whether `adopt` must read more than the namespaces that it was asked for."""
    return looks_in_other_namespaces(sources) or bool(rendering.existing) or not rendering.steps.is_empty


def scope_for(sources: Sources, rendering: Rendering, served: Collection[Kind]) -> Scope:
    """Return what to read for a rendering, given the kinds that the cluster serves.

    The kinds in use, and whatever could be a component or an owner, are read in full. Of the rest, metadata is enough
    to show what has left git.
    """
    objects = [*(manifest.obj for manifest in rendering.manifests.values()), *rendering.sync.values()]
    declarations = owner_declarations(sources)
    api_versions: dict[Kind, str] = {}
    for declaration in declarations:
        api_versions |= {each.full_kind: each.api_version for each in (*declaration.previous_owners, declaration.owner)}
    api_versions |= {Kind.of(obj): obj["apiVersion"] for obj in objects}

    in_full = {*api_versions, *_ALWAYS_IN_FULL}
    for app in sources.overlay.apps:
        in_full.update(component.full_kind for component in sources.spec_of(app).components.values())
    for generator in GENERATORS:
        in_full.update(generator.kinds(sources))

    reader, sync_kind = sources.applier.reader, sources.applier.sync_kind
    if reader and rendering.existing:
        in_full.update(reader.source_kinds)
    settings = reader.settings_ref(sources.overlay.applier.runs_in) if reader and sync_kind in served else None

    namespaces = {namespace for coverage in sources.facts.read for namespace in coverage.namespaces}
    namespaces.update(sources.namespace_of(app) for app in sources.overlay.apps)
    namespaces.update(declaration.namespace for declaration in declarations)
    namespaces.update(Ref.of(obj).namespace for obj in objects)
    namespaces.update(ref.namespace for ref in (*rendering.left_out, *rendering.existing.values(), *rendering.wanted))

    # A handover must see everything that refers to the previous owner, and even a Lease can.
    has_handover = any(declaration.previous_owners for declaration in declarations)
    has_stand_in = any(record.secret and ref in rendering.manifests for ref, record in sources.records.items())
    if has_stand_in:
        in_full.add(kinds.SECRET)
    return Scope(
        fallback=frozenset(namespaces - {"", EVERYWHERE}),
        in_full=frozenset(in_full),
        kinds=frozenset(served) - kinds.NEVER_OWNED if has_handover else None,
        versions={kind: version_of(api_version) for kind, api_version in api_versions.items()},
        object_versions={ref: version_of(each.obj["apiVersion"]) for ref, each in rendering.manifests.items()},
        secret_values=kinds.SECRET in api_versions or has_stand_in,
        children=rendering.manifests.keys(),
        objects=frozenset({settings} if settings else ()),
    )
