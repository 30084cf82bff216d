"""The two stages of `adopt`: `choose`, then `settle`.

`choose` adopts onto charts and templates first, since what they render is then in git. Plain files take what is left.
The caller then encrypts or seals Secrets and fetches what a refresh needs, because that is I/O.
`settle` adds the plain files to the sources, records them, and renders.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from gen.adopt.holdings import Holdings
from gen.adopt.onto_charts import OntoCharts, Surroundings, adopt_onto_charts
from gen.adopt.onto_templates import OntoTemplates, adopt_onto_templates
from gen.adopt.refresh import Refreshed
from gen.adopt.releases import Recovery
from gen.adopt.request import Request
from gen.adopt.selection import ObjectFilter, Selection
from gen.adopt.stand_ins import StandIn, make_stand_ins
from gen.clean.gate import Gate
from gen.equality import is_same
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref
from gen.model.documents import Document
from gen.model.records import Record, merge_base
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe import observation
from gen.observe.observation import Observation
from gen.observe.what_to_read import depends_on_cluster
from gen.parallel import parallel_map
from gen.render import pipeline


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What is to be adopted."""

    sources: Sources  # with the templates' new values and patches, and without the new plain files
    rendering: Rendering  # of those
    snapshot: Snapshot
    gate: Gate
    onto_templates: OntoTemplates
    onto_charts: OntoCharts
    selection: Selection
    stand_ins: Mapping[Ref, StandIn]  # by the Secrets among the objects that were taken


def choose(
    sources: Sources,
    rendering: Rendering,
    snapshot: Snapshot,
    request: Request,
    recovery: Recovery | None = None,
    passwords: Collection[str] = (),
) -> Choice:
    """Decide about each live object. `rendering` is of the sources as they were loaded."""
    object_filter = ObjectFilter(sources, snapshot, passwords, request.include)
    sources = observation.observe_cluster(sources, snapshot)
    onto_charts = adopt_onto_charts(sources, recovery or Recovery(), Surroundings(rendering, snapshot, object_filter))
    onto_templates = onto_charts.adopted
    sources = onto_templates.sources
    if depends_on_cluster(sources):
        # The first rendering used old facts. New ones can change which objects it has, and so which are left to adopt.
        sources = observation.observe_objects(sources, pipeline.assemble(sources), snapshot)
        onto_templates = adopt_onto_templates(replace(onto_templates, sources=sources), snapshot, object_filter.gate)
        sources = onto_templates.sources
        rendering = pipeline.render(sources)

    holdings = Holdings.of(sources, rendering, request.restore)
    selection = object_filter.select(
        request, replace(holdings, held_back={**holdings.held_back, **onto_charts.held_back})
    )
    return Choice(
        sources=sources,
        rendering=rendering,
        snapshot=snapshot,
        gate=object_filter.gate,
        onto_templates=onto_templates,
        onto_charts=onto_charts,
        selection=selection,
        stand_ins=make_stand_ins(sources, selection.taken, snapshot),
    )


def settle(choice: Choice, new_files: Mapping[Ref, Document], refreshed: Refreshed) -> Observation:
    """Add the new and the refreshed files to the sources, bring the lock up to date with them, and render."""
    sources, snapshot = choice.sources, choice.snapshot
    old_files = [refreshed.documents.get(Ref.of(document.obj), document) for document in sources.adopted]
    adopted = (*old_files, *new_files.values())
    objects = {Ref.of(document.obj): document.obj for document in adopted}
    stand_ins = {Ref.of(each.document.obj): each for each in choice.stand_ins.values()}

    def record(ref: Ref) -> Record:
        if ref not in new_files:
            return _record_of_old_file(objects[ref], snapshot.objects[ref], choice.gate)
        if ref not in stand_ins:
            return choice.gate.record(objects[ref], snapshot.objects[ref], has_passed=True)
        plain = choice.gate.record(objects[ref], snapshot.objects.get(ref, objects[ref]))
        return replace(plain, secret=stand_ins[ref].record(plain.salt))

    # An old file without a record was added by hand, or by a run that was cut off.
    unrecorded = [
        *new_files,
        *(ref for ref in choice.selection.in_git if ref in objects and ref not in sources.records),
    ]
    new_records = dict(zip(unrecorded, parallel_map(record, unrecorded, "Recording"), strict=True))
    records = {**sources.records, **new_records, **refreshed.records}
    records |= _with_revealing_marks(records, choice)
    return observation.observe_objects_and_render(replace(sources, adopted=adopted, records=records), snapshot)


def _record_of_old_file(file: Obj, live: Obj, gate: Gate) -> Record:
    """Return the record of a file that had none. If it differs from the live object, either may have changed."""
    record = gate.record(file, live)
    schema = gate.cleaner.schemas.schema(live)
    if is_same(merge_base(file, schema), merge_base(gate.clean(live)[0], schema)):
        return record
    return record.with_unknown_past()


def _with_revealing_marks(records: Mapping[Ref, Record], choice: Choice) -> dict[Ref, Record]:
    """Return the records of the Secrets whose metadata shows a value, with those fields noted in them."""
    changed = {}
    for ref, record in records.items():
        secret = record.live_ref
        is_read = secret.kind == SECRET and (secret in choice.selection.taken or secret in choice.selection.in_git)
        if is_read and (paths := choice.gate.secret_marks.newly_found(choice.snapshot.objects[secret])):
            changed[ref] = replace(record, revealing=(*record.revealing, *paths))
    return changed


def refs_to_refresh(choice: Choice, request: Request) -> set[Ref]:
    """Return the objects in git whose live changes are to be merged.

    Cluster-scoped objects are included whichever namespaces they serve, unless the user narrowed the request.
    """
    refs = set(choice.selection.in_git)
    if not request.is_narrowed:
        refs.update(ref for ref in choice.rendering.manifests if not ref.namespace and ref in choice.snapshot.objects)
    return refs
