"""Predicts the applier's next sync, from the rendered manifests and one read of the cluster."""

import json
import shlex
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gen.apiserver.defaults import CrdSchemas
from gen.apiserver.immutability import contradictions
from gen.apiserver.managed_fields import managers_of
from gen.apiserver.normal_forms import as_authored, as_sent, as_stored
from gen.appliers.tracking import ARGO_TRACKING, UNNAMED, tells_flux, tracker_of
from gen.errors import well_formed
from gen.kube import kinds
from gen.kube.differences import differences
from gen.kube.kubectl import kubectl
from gen.kube.objects import Kind, Obj, Ref, dig, labels, owner_references
from gen.kube.paths import ABSENT, Path, get, show, with_value
from gen.model import names
from gen.model.changes import Change, Note, Review, Risk
from gen.model.manifest import Manifest, Mapper, Rendering
from gen.model.snapshot import Snapshot
from gen.review import pruning
from gen.review.compare import add_risks, compare
from gen.review.garbage_collection import Cascades, stale_references, unseen_owners
from gen.review.takeover import NAMES, Takeover, ignored_fields, why_skipped
from gen.words import short_list

_REPLICAS = ("spec", "replicas")


@dataclass(frozen=True)
class Planner:
    rendering: Rendering
    snapshot: Snapshot
    clean: Callable[[Obj], Obj]  # gives the part of a live object that people wrote
    decrypted: Mapping[Ref, Obj | None]  # each encrypted manifest's plain text, if there is a key for it
    was_ours: Callable[[str, Ref], bool]  # asked of an object that has left git, with its app
    just_adopted: Container[Ref] = ()  # whose files lack nothing that people wrote

    def review(self, mapper: Mapper = map) -> Review:
        manifests = self.rendering.manifests
        unseen = [owner for each in manifests.values() for owner in unseen_owners(each.obj, self.snapshot)]
        unknown = {ref: self.snapshot.why_unknown(ref) for ref in (*manifests, *unseen) if not self.snapshot.knows(ref)}
        known = [each for ref, each in manifests.items() if ref not in unknown]
        found: list[Change | Note] = [each for findings in mapper(self._findings, known) for each in findings]
        found += self._departures([each for each in found if isinstance(each, Change)])
        changes = tuple(each for each in found if isinstance(each, Change))
        return Review(
            f"{NAMES[self.rendering.applier]}'s next sync of {self.rendering.env}",
            changes,
            tuple(each for each in found if isinstance(each, Note)),
            unchanged=len(manifests.keys() - unknown.keys() - {change.ref for change in changes}),
            unknown=unknown,
            bootstrap=self._bootstrap(),
        )

    @cached_property
    def _definitions(self) -> CrdSchemas:
        rendered = (manifest.obj for manifest in self.rendering.manifests.values())
        return CrdSchemas([*self.snapshot.objects.values(), *rendered])

    @cached_property
    def _ignored(self) -> dict[Ref, list[Path]]:
        return ignored_fields(self.rendering.sync.values())

    def _findings(self, manifest: Manifest) -> list[Change | Note]:
        with well_formed(manifest.ref):
            return list(self._about(manifest))

    def _about(self, manifest: Manifest) -> Iterator[Change | Note]:
        ref, env, applier = manifest.ref, self.rendering.env, self.rendering.applier
        live, schema = self.snapshot.objects.get(ref), self._definitions.schema(manifest.obj)
        wanted = self._as_applied(manifest, live)
        if reason := why_skipped(applier, wanted, live):
            yield Note("not-synced", env, manifest.app, ref, reason)
            return
        if live is None:
            yield from (
                add_risks(each, [*self._unserved(wanted), *stale_references(wanted, wanted, self.snapshot)])
                for each in filter(None, [compare(env, manifest.app, None, wanted, schema)])
            )
            return
        takeover = Takeover(applier, live, wanted, schema)
        outcome = takeover.outcome() if self.snapshot.has_managers else takeover.dry_run()
        change = compare(env, manifest.app, as_sent(live), outcome, schema, manifest.marks())
        if change and applier == "flux" and not takeover.folds_any and _is_invisible_to_flux(change, live, outcome):
            yield Note("not-synced", env, manifest.app, ref, "Flux sees no change in owners or finalizers alone")
            return
        risks = [
            *self._unserved(wanted),
            *self._owned_elsewhere(manifest, live),
            *_dry_run_refusals(takeover, outcome, change),
            *stale_references(wanted, outcome, self.snapshot),
        ]
        if change or risks:
            change = change or Change(env, manifest.app, ref, wanted["apiVersion"], "update")
            yield _explained(add_risks(change, risks), takeover)
        if ref not in self.just_adopted and (lingering := self._lingering(live, manifest, wanted, outcome, schema)):
            yield Note("lingering", env, manifest.app, ref, lingering)

    def _as_applied(self, manifest: Manifest, live: Obj | None) -> Obj:
        obj = manifest.obj
        if manifest.ref in self.decrypted:
            obj = self.decrypted[manifest.ref] or _with_live_values(obj, live)
        for path in self._ignored.get(manifest.ref, ()):
            obj = obj if (value := get(live, path)) is ABSENT else with_value(obj, path, value)
        return obj

    def _unserved(self, wanted: Obj) -> Iterator[Risk]:
        kind, version = Kind.of(wanted), wanted["apiVersion"].rpartition("/")[2]
        resource = (self.snapshot.resources or {}).get(kind)
        if version in self._definitions.versions(kind) or (resource and version in resource.versions):
            return
        if resource:
            yield Risk(
                "not-served", f"the cluster serves this kind in {short_list(resource.versions)}, and not in {version}"
            )
        elif self.snapshot.serves(kind) is False:
            yield Risk("not-served", f"neither the cluster nor the manifests define {kind}")

    def _owned_elsewhere(self, manifest: Manifest, live: Obj) -> Iterator[Risk]:
        tracker = tracker_of(live)
        if tracker is None or tracker.name == names.sync_name(self.rendering.env, manifest.app):
            return
        # Argo CD does not mark a CRD with its application.
        if names.APP_LABEL in labels(live) and (
            tracker.name == UNNAMED or (manifest.ref.kind == kinds.CRD and tracker.kind == "Application")
        ):
            return
        if self.rendering.applier == "argocd" and tracker.kind == "Application":
            release = kubectl("annotate", manifest.ref, f"{ARGO_TRACKING}-")
            yield Risk(
                "owned-elsewhere", f"{tracker} tracks it, so the sync will fail. Once that has let go, run: {release}"
            )
        else:
            yield Risk("owned-elsewhere", f"{tracker} applies it too. Take it out of there, with pruning off")

    def _lingering(self, live: Obj, manifest: Manifest, wanted: Obj, outcome: Obj, schema: Obj | None) -> str:
        """People's fields that git lacks and that the applier cannot remove."""
        if (cleaned := self.clean(live)) == manifest.unmarked:
            return ""
        written, in_git = as_authored(cleaned, schema), as_authored(wanted, schema)
        extra = (each.path for each in differences(Kind.of(live), in_git, written) if each.before is ABSENT)
        if not (staying := list(extra)):
            return ""
        before, after = as_stored(live, schema), as_stored(outcome, schema)
        staying = [path for path in staying if get(after, path) == get(before, path) is not ABSENT]
        if Ref.of(live) in self.rendering.autoscaled:
            staying = [path for path in staying if path != _REPLICAS]
        owners = sorted({each.name for each in managers_of(live) for path in staying if each.owns(live, path)})
        return f"{short_list(map(show, staying))}, held by {short_list(owners) or 'no manager'}" if staying else ""

    def _departures(self, changes: Sequence[Change]) -> Iterator[Change | Note]:
        env = self.rendering.env
        ours = (
            each for each in pruning.departed(self.rendering, self.snapshot) if self.was_ours(each[0], Ref.of(each[1]))
        )
        departed = sorted(ours, key=lambda each: Ref.of(each[1]))
        # An object that gains another owner in this sync is safe, as both appliers prune last and only after success.
        rehomed = {each.ref for each in changes if owner_references(self.rendering.manifests[each.ref].obj)}
        staying = (
            self.rendering.manifests[ref].obj if ref in rehomed else obj for ref, obj in self.snapshot.objects.items()
        )
        cascades = Cascades(staying, (Ref.of(live) for _, live in departed))
        for app, live in departed:
            ref = Ref.of(live)
            for deletion in (
                add_risks(each, cascades.risks(ref)) for each in filter(None, [compare(env, app, live, None)])
            ):
                reason = pruning.why_it_stays(live, app, self.rendering, self.snapshot)
                warnings = "".join(f". Careful: {risk.message}" for risk in deletion.risks)
                yield (
                    Note("left-behind", env, app, ref, reason + warnings, kubectl("delete", ref))
                    if reason
                    else deletion
                )

    def _bootstrap(self) -> str:
        sync = self.rendering.sync
        if not all(map(self.snapshot.knows, sync)):
            return "unknown"
        present = [(self.snapshot.objects[ref], obj) for ref, obj in sync.items() if ref in self.snapshot.objects]
        if not present:
            return "missing"
        takeovers = (Takeover(self.rendering.applier, *pair, self._definitions.schema(pair[1])) for pair in present)
        changes = (compare("", "", as_sent(each.live), each.dry_run(), each.schema) for each in takeovers)
        return "done" if len(present) == len(sync) and not any(changes) else "outdated"


def _with_live_values(encrypted: Obj, live: Obj | None) -> Obj:
    """Without the key, all that we can compare of a Secret is which keys it has."""
    keys = [*(encrypted.get("data") or ()), *(encrypted.get("stringData") or ())]
    rest = {key: value for key, value in encrypted.items() if key not in ("sops", "stringData")}
    return rest | {"data": {key: dig(live, "data", key) or "" for key in keys}}


def _is_invisible_to_flux(change: Change, live: Obj, outcome: Obj) -> bool:
    same_marks = all(dig(live, "metadata", key) == dig(outcome, "metadata", key) for key in ("labels", "annotations"))
    return same_marks and bool(change.fields) and all(each.path[0] == "metadata" for each in change.fields)


def _dry_run_refusals(takeover: Takeover, outcome: Obj, change: Change | None) -> Iterator[Risk]:
    """Flux's dry run comes before its takeover, so it can trip over a field that would have gone."""
    if change and change.fields and takeover.applier == "flux":
        for problem in sorted(set(contradictions(takeover.dry_run())) - set(contradictions(outcome))):
            yield Risk("invalid", f"{problem}, so the sync will fail. Sync once without this change first")


def _explained(change: Change, takeover: Takeover) -> Change:
    """Says when a removal comes, and how to avoid the one that people do not expect."""
    more = ", on the second sync" if takeover.takes_two_syncs else ""
    if tells_flux(takeover.manifest, "ssa", "merge") and any(each.path == _REPLICAS for each in change.fields):
        held = {key: takeover.live[key] for key in ("apiVersion", "kind")} | {
            "metadata": {"name": change.ref.name, "namespace": change.ref.namespace},
            "spec": {"replicas": get(takeover.live, _REPLICAS)},
        }
        apply = "kubectl apply --server-side --field-manager=autoscaler-handover -f -"
        more += f"; to keep the count, first run: echo {shlex.quote(json.dumps(held))} | {apply}"
    risks = (
        replace(each, message=each.message + more) if each.code == "field-removed" else each for each in change.risks
    )
    return replace(change, risks=tuple(risks))
