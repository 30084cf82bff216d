"""Runs a chart for the values of its Secrets. `render` never does, since they differ on every run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gen.adopt.stand_ins import make_stand_ins
from gen.charts import placeholders
from gen.charts.secret_changes import recorded_keys
from gen.charts.secret_mending import Mender, WantedSecret, Writes, withheld_in_live
from gen.clean.cleaner import without_bookkeeping
from gen.clean.gate import Gate
from gen.clean.helm_marks import HelmRelease
from gen.errors import InputError
from gen.kube.kinds import CLUSTER_SCOPED
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, format_path, get, parse_path, with_value
from gen.model.decisions import ReleaseState
from gen.model.documents import Document, dump_object
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.programs import helm
from gen.programs.encryption import encrypt_if_secret
from gen.programs.helm import ChartRunner
from gen.programs.kubeseal import seal
from gen.repo.building import chart_values
from gen.repo.chart_store import read_chart
from gen.repo.project import Environment


@dataclass(frozen=True)
class NewSecrets:
    sources: Sources
    files: dict[str, str] = field(default_factory=dict)


def writes_for(
    environment: Environment, sources: Sources, rendering: Rendering, app: str, live: Mapping[Ref, Obj], values: Obj
) -> Writes:
    """Return what an app's live Secrets lack. `values` go over the app's, in place of withheld ones."""
    summary, path = rendering.charts[app], sources.charts[app].path
    release = HelmRelease(*sources.release_of(app))
    known = sources.decisions.releases.get(summary.release, ReleaseState()).secrets
    wanted = []
    for key, secret in summary.secrets.items():
        ref = Ref.parse(key)
        known_keys = (recorded_keys(live[ref]) or known.get(key)) if ref in live else None
        wanted.append(WantedSecret(rendering.left_out[ref].obj, secret.keys, known_keys, secret.is_in_git))
    certificates = {Ref.parse(key): list(map(parse_path, paths)) for key, paths in summary.certificates.items()}
    merged = _with_private_values(chart_values(environment, sources, app), values)
    with helm.chart_runner(read_chart(environment.project, path), path, release, sources.capabilities) as runner:
        runners = [runner]
        if runner.on_upgrade and not sources.charts[app].lacks_upgrade_hooks:
            runners.insert(0, runner.on_upgrade)
        mender = _mender(runners, merged, wanted, live)
    writes = mender.writes(app, wanted, certificates)
    mended = {(ref, key) for ref, patch in writes.merge_patches.items() for key in patch["data"]}
    return replace(writes, not_applied=[slot for slot in mender.differing_from(values) if slot not in mended])


def _with_private_values(in_git: Obj, private: Obj) -> Obj:
    """Lay private values over those in git. None may blank a withheld one, or the chart could make it up anew."""
    merged: Obj = merge_values(in_git, private)
    for path in placeholders.fill(in_git).placeholders.values():
        if get(merged, path) in (None, ABSENT):
            raise InputError(
                f"the file of values has no value for the withheld {format_path(path)}",
                'Give it its value there, or "" if it is meant to be empty.',
            )
    return merged


def _mender(
    runners: Sequence[ChartRunner], values: Obj, wanted: Sequence[WantedSecret], live: Mapping[Ref, Obj]
) -> Mender:
    """Run the chart with those withheld values that the live Secrets have, and with placeholders for the rest."""

    def run(filled: Obj) -> dict[Ref, Obj]:
        objects = [obj for runner in runners for obj in runner.run(filled, time=None)]
        return _by_live_name(objects, runners[0].release.namespace)

    filled = placeholders.fill(values)
    if filled.placeholders:
        for path, value in withheld_in_live(run(filled.values), filled.placeholders, wanted, live).items():
            values = with_value(values, path, value)
        filled = placeholders.fill(values)
    other = run(placeholders.fill(values, "other").values) if filled.placeholders else {}
    return Mender([run(filled.values), run(filled.values)], filled.placeholders, other, live)


def _by_live_name(objects: list[Obj], default_namespace: str) -> dict[Ref, Obj]:
    """Index the objects that can hold a made-up value, which are all of built-in kinds."""
    placed = {}
    for obj in objects:
        ref = Ref.of(obj)
        namespace = "" if ref.kind in CLUSTER_SCOPED else ref.namespace or default_namespace
        placed[ref._replace(namespace=namespace)] = with_value(obj, ("metadata", "namespace"), namespace)
    return placed


def make_new_secrets(
    environment: Environment, sources: Sources, rendering: Rendering, snapshot: Snapshot
) -> NewSecrets:
    """Seal or encrypt the Secrets of each new chart. None may be live, or its password would be lost."""
    made = NewSecrets(sources)
    if not sources.overlay.secret_policy.keeps_values_in_git:
        return made
    ever_in_git = {record.live_ref for record in sources.records.values()}
    for app, summary in rendering.charts.items():
        refs = list(map(Ref.parse, summary.secrets))
        known = sources.decisions.releases.get(summary.release, ReleaseState()).secrets
        are_new = all(snapshot.knows(ref) and ref not in snapshot.objects and ref not in ever_in_git for ref in refs)
        if refs and are_new and summary.can_be_made_without_cluster(known):
            for secret in writes_for(environment, sources, rendering, app, {}, {}).creations:
                made = _with_secret(made, environment, app, without_bookkeeping(secret), snapshot)
            state = made.sources.decisions.releases.get(summary.release, ReleaseState())
            state = replace(state, secrets={key: secret.keys for key, secret in summary.secrets.items()})
            decisions = made.sources.decisions.with_release(summary.release, state)
            made = replace(made, sources=replace(made.sources, decisions=decisions))
    return made


def _with_secret(made: NewSecrets, environment: Environment, app: str, secret: Obj, snapshot: Snapshot) -> NewSecrets:
    sources, root, ref = made.sources, environment.project.root, Ref.of(secret)
    as_if_live = replace(snapshot, objects={**snapshot.objects, ref: secret})
    gate = Gate(sources, as_if_live)
    document = Document(app, sources.layout.adopted_file(ref, app), gate.clean_or_raise(secret))
    stand_in = make_stand_ins(sources, {ref: document}, as_if_live).get(ref)
    if stand_in:
        stand_in = stand_in.with_ciphertext(seal(stand_in.secret, sources.certificate, root))
        document = stand_in.document
    obj = encrypt_if_secret(document.obj, sources.overlay.secret_policy, root, document.path)
    record = gate.record(obj, obj)
    if stand_in:
        record = replace(record, secret=stand_in.record(record.salt))
    sources = replace(
        sources,
        adopted=(*sources.adopted, replace(document, obj=obj)),
        records={**sources.records, Ref.of(obj): record},
    )
    return NewSecrets(sources, made.files | {document.path: dump_object(obj)})
