"""Predicts what the next sync will do to one object that is in git."""

import json
import shlex
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from gen import appliers, secrets
from gen.apiserver.contradictions import contradictions
from gen.apiserver.defaults import CrdSchemas
from gen.apiserver.managed_fields import managers_of
from gen.apiserver.normal_forms import as_authored, as_stored
from gen.clean.cleaner import Cleaner
from gen.kube.differences import differences
from gen.kube.objects import Kind, Obj, Ref, dig, labels, version_of
from gen.kube.paths import ABSENT, format_path, get, with_value
from gen.model import names
from gen.model.changes import Action, Change, Note, NoteCode, Risk, RiskCode
from gen.model.manifest import Manifest
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.review import compare
from gen.review.garbage_collection import stale_references
from gen.review.takeover import Takeover
from gen.words import short_list

_REPLICAS = ("spec", "replicas")


class Predictor:
    def __init__(
        self,
        rendering: Rendering,
        snapshot: Snapshot,
        cleaner: Cleaner,
        decrypted: Mapping[Ref, Obj],
        just_adopted: Container[Ref],
    ) -> None:
        self._rendering = rendering
        self._applier = rendering.applier
        self._snapshot = snapshot
        self._cleaner = cleaner
        self._decrypted = decrypted
        self._just_adopted = just_adopted
        self._ignored_fields = rendering.applier.ignored_fields(rendering.sync.values())
        self.schemas = CrdSchemas([*snapshot.objects.values(), *(each.obj for each in rendering.manifests.values())])

    def predict(self, manifest: Manifest) -> list[Change | Note]:
        """Return the change to the object, if there is one, and notes on what the sync will not do to it."""
        live = self._snapshot.objects.get(manifest.ref)
        wanted = self._as_applied(manifest, live)
        if reason := self._applier.why_skipped(wanted, live):
            return [self._note(NoteCode.NOT_SYNCED, manifest, reason)]
        schema = self.schemas.schema(manifest.obj)
        if live is None:
            change = compare.creation(self._rendering.env, manifest.app, wanted, schema)
            risks = [*self._not_served(wanted), *stale_references(wanted, wanted, self._snapshot)]
            return [compare.add_risks(change, risks)]
        return self._predict_update(manifest, Takeover(self._applier, live, wanted, schema))

    def _predict_update(self, manifest: Manifest, takeover: Takeover) -> list[Change | Note]:
        env, live, wanted = self._rendering.env, takeover.live, takeover.manifest
        outcome = takeover.outcome() if self._snapshot.has_managers else takeover.dry_run()
        change = compare.update(env, manifest.app, takeover.before(), outcome, takeover.schema, manifest.added_marks())
        changed = [field.path for field in change.fields] if change else []
        if changed and not takeover.takes_any_manager and (why := self._applier.why_unnoticed(live, outcome, changed)):
            return [self._note(NoteCode.NOT_SYNCED, manifest, why)]

        risks = [*self._not_served(wanted), *self._owned_elsewhere(manifest, live)]
        if changed and self._applier.dry_runs_before_takeover:
            risks += _refused_in_dry_run(takeover, outcome)
        risks += stale_references(wanted, outcome, self._snapshot)
        if risks and change is None:
            change = Change(env, manifest.app, manifest.ref, wanted["apiVersion"], Action.UPDATE)

        findings: list[Change | Note] = []
        if change:
            findings.append(_explain_removals(compare.add_risks(change, risks), takeover))
        if manifest.ref not in self._just_adopted and (fields := self._lingering(manifest, takeover, outcome)):
            findings.append(self._note(NoteCode.LINGERING, manifest, fields))
        return findings

    def _note(self, code: NoteCode, manifest: Manifest, message: str) -> Note:
        return Note(code, self._rendering.env, manifest.app, manifest.ref, message)

    def _as_applied(self, manifest: Manifest, live: Obj | None) -> Obj:
        """Return what the applier will send: decrypted, and with the live value of each field that it ignores."""
        obj = manifest.obj
        if secrets.is_encrypted(obj):
            obj = self._decrypted.get(manifest.ref) or _with_live_values(obj, live)
        for path in self._ignored_fields.get(manifest.ref, ()):
            value = get(live, path)
            if value is not ABSENT:
                obj = with_value(obj, path, value)
        return obj

    def _not_served(self, wanted: Obj) -> Iterator[Risk]:
        kind = Kind.of(wanted)
        version = version_of(wanted["apiVersion"])
        resource = (self._snapshot.resources or {}).get(kind)
        if version in self.schemas.versions(kind) or (resource and version in resource.versions):
            return
        if resource:
            served = short_list(resource.versions)
            yield Risk(RiskCode.NOT_SERVED, f"the cluster serves this kind in {served}, and not in {version}")
        elif self._snapshot.serves(kind) is False:
            yield Risk(RiskCode.NOT_SERVED, f"neither the cluster nor the manifests define {kind}")

    def _owned_elsewhere(self, manifest: Manifest, live: Obj) -> Iterator[Risk]:
        tracker = appliers.tracker_of(live)
        if tracker is None or tracker.name == names.sync_name(self._rendering.env, manifest.app):
            return
        if names.APP_LABEL in labels(live) and not tracker.is_certain:
            return
        failure = self._applier.why_blocked_by(tracker, manifest.ref)
        fight = f"{tracker} applies it too. Take it out of there, with pruning off"
        yield Risk(RiskCode.OWNED_ELSEWHERE, failure or fight)

    def _lingering(self, manifest: Manifest, takeover: Takeover, outcome: Obj) -> str | None:
        """Describe the fields that people wrote, that git lacks, and that the applier cannot remove."""
        live, schema = takeover.live, takeover.schema
        cleaned = self._cleaner.clean(live)
        if cleaned == manifest.unmarked:
            return None
        found = differences(Kind.of(live), as_authored(takeover.manifest, schema), as_authored(cleaned, schema))
        only_live = [each.path for each in found if each.before is ABSENT]
        if manifest.ref in self._rendering.autoscaled:
            only_live = [path for path in only_live if path != _REPLICAS]
        if not only_live:
            return None
        before = as_stored(live, schema)
        after = as_stored(outcome, schema)
        staying = [
            path for path in only_live if get(before, path) is not ABSENT and get(after, path) == get(before, path)
        ]
        if not staying:
            return None
        holders = sorted({each.name for each in managers_of(live) for path in staying if each.owns(live, path)})
        return f"{short_list(map(format_path, staying))}, held by {short_list(holders) or 'no manager'}"


def _with_live_values(encrypted: Obj, live: Obj | None) -> Obj:
    """Give an encrypted Secret the live values. Without the key, all that we can compare is which keys it has."""
    keys = [*(encrypted.get("data") or ()), *(encrypted.get("stringData") or ())]
    rest = {field: value for field, value in secrets.without_envelope(encrypted).items() if field != "stringData"}
    return rest | {"data": {key: dig(live, "data", key) or "" for key in keys}}


def _refused_in_dry_run(takeover: Takeover, outcome: Obj) -> Iterator[Risk]:
    """Yield a risk where the dry run trips over a field that the takeover would have removed."""
    for problem in sorted(set(contradictions(takeover.dry_run())) - set(contradictions(outcome))):
        yield Risk(RiskCode.INVALID, f"{problem}, so the sync will fail. Sync once without this change first")


def _explain_removals(change: Change, takeover: Takeover) -> Change:
    """Say in each `field-removed` risk when the removal comes, and how to keep an autoscaler's replica count."""
    explanation = ""
    if takeover.takes_two_syncs:
        explanation += ", on the second sync"
    if any(field.path == _REPLICAS for field in change.fields) and appliers.keeps_live_replicas(takeover.manifest):
        explanation += f"; to keep the count, first run: {_command_to_hold_replicas(takeover.live)}"
    if not explanation:
        return change
    risks = tuple(
        replace(risk, message=risk.message + explanation) if risk.code == RiskCode.FIELD_REMOVED else risk
        for risk in change.risks
    )
    return replace(change, risks=risks)


def _command_to_hold_replicas(live: Obj) -> str:
    """Return a command that gives the replica count a second manager, so that it stays when the applier lets go."""
    ref = Ref.of(live)
    count_only = {
        "apiVersion": live["apiVersion"],
        "kind": live["kind"],
        "metadata": {"name": ref.name, "namespace": ref.namespace},
        "spec": {"replicas": get(live, _REPLICAS)},
    }
    apply = "kubectl apply --server-side --field-manager=autoscaler-handover -f -"
    return f"echo {shlex.quote(json.dumps(count_only))} | {apply}"
