"""What `plan` and `diff` say about charts: the hooks that will run, and the Secrets that no sync will write."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass

from gen.charts.secret_changes import Keys, annotation_for, key_changes, recorded_keys
from gen.kube.kinds import RUN_ONCE
from gen.kube.kubectl import kubectl
from gen.kube.objects import Obj, Ref, annotations
from gen.kube.paths import ABSENT, get, parse_path
from gen.model import names
from gen.model.changes import Action, Change, ChartBump, Note, NoteCode
from gen.model.chart_summary import ChartSummary, SecretSummary
from gen.model.decisions import Decisions, ReleaseState
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.review.dangling import known_keys
from gen.secrets.policy import SecretPolicy
from gen.words import short_list

_CHART_LABEL = re.compile(r"(?P<name>.+?)-(?P<version>v?\d+\.\d+.*)")


def hook_notes(changes: Iterable[Change], manifests: Mapping[Ref, Obj]) -> Iterator[Note]:
    for change in changes:
        events = annotations(manifests[change.ref]).get(names.HOOK_ANNOTATION) if change.ref in manifests else None
        if events and change.action == Action.CREATE:
            message = (
                f"runs once, as a {events} hook"
                if change.ref.kind in RUN_ONCE
                else "is created with the hooks, and stays"
            )
            yield Note(NoteCode.RUNS_HOOK, change.env, change.app, change.ref, message)


def bumps_in_labels(changes: Iterable[Change]) -> Iterator[ChartBump]:
    """Yield the new versions that objects' labels show. A chart that is given by a path may have no summary."""
    for change in changes:
        for path, before, after in ((each.path, each.before, each.after) for each in change.fields):
            old, new = (_CHART_LABEL.fullmatch(str(value)) for value in (before, after))
            if path == ("metadata", "labels", "helm.sh/chart") and old and new and old["name"] == new["name"]:
                yield ChartBump(change.env, change.app, new["name"], old["version"], new["version"])


def secret_notes_between(sources: Sources, before: Rendering, after: Rendering) -> tuple[Note, ...]:
    """Return the notes that `diff` will give on the Secrets of the charts that have changed."""
    notes: list[Note] = []
    for app, summary in after.charts.items():
        if summary != before.charts.get(app):
            writer = SecretNotes(after.env, app, summary, sources.overlay.secret_policy, sources.decisions)
            notes += writer.against_base(before.charts.get(app))
    return tuple(notes)


@dataclass(frozen=True)
class SecretNotes:
    """Writes the notes on the Secrets of one app's chart."""

    env: str
    app: str
    summary: ChartSummary
    policy: SecretPolicy
    decisions: Decisions

    def against_base(self, base: ChartSummary | None, rewritten: Container[Ref] = ()) -> Iterator[Note]:
        """Compare with an older summary. A Secret that it lacks may have been live all along.

        `rewritten` has the Secrets whose encrypted values in git have changed since.
        """
        for key, secret in self.summary.secrets.items():
            is_mended_live = self._state.secrets.get(key) == secret.keys
            if is_mended_live and (not secret.is_in_git or Ref.parse(key) in rewritten):
                continue
            before = base.secrets[key].keys if base and key in base.secrets else self._state.secrets.get(key)
            yield from self._of_secret(Ref.parse(key), secret, before, "is new, and not in git")
        for key, paths in self.summary.certificates.items():
            is_adopted = base is None and self._state.is_installed
            if new := [
                path
                for path in paths
                if not is_adopted and path not in (base.certificates.get(key, ()) if base else ())
            ]:
                yield self._of_certificates(Ref.parse(key), new)

    def against_cluster(self, snapshot: Snapshot) -> Iterator[Note]:
        for key, secret in self.summary.secrets.items():
            ref = Ref.parse(key)
            live = snapshot.objects.get(ref)
            if not snapshot.knows(ref):
                message = f"the chart has this Secret, and it could not be seen ({snapshot.why_unknown(ref)})"
                yield Note(NoteCode.NOT_CHECKED, self.env, self.app, ref, message)
                continue
            before = None
            if live:
                known = known_keys(live)
                present = {name: digest for name, digest in secret.keys.items() if known is None or name in known}
                before = recorded_keys(live) or self._state.secrets.get(key) or present
            yield from self._of_secret(ref, secret, before, "is neither in the cluster nor in git")
        for key, paths in self.summary.certificates.items():
            live = snapshot.objects.get(Ref.parse(key))
            if missing := [path for path in paths if get(live, parse_path(path)) in (ABSENT, None, "")]:
                yield self._of_certificates(Ref.parse(key), missing)

    @property
    def _state(self) -> ReleaseState:
        return self.decisions.releases.get(self.summary.release, ReleaseState())

    @property
    def _command(self) -> str:
        return f"gitops-gen helm secrets {self.env} {self.app} | sh"

    def _of_secret(self, ref: Ref, secret: SecretSummary, before: Keys | None, if_missing: str) -> Iterator[Note]:
        command = self._command
        if self.policy.adopts_secrets:
            command += (
                f" && gitops-gen adopt {self.env} --refresh -n {ref.namespace} -l {names.CHART_SECRET_LABEL}={self.app}"
            )
        if before is None:
            if self.policy.keeps_values_in_git and self.summary.can_be_made_without_cluster(self._state.secrets):
                command = f"gitops-gen observe {self.env}"
            if not secret.is_in_git:
                option = ", with its withheld values in --values FILE" if secret.needs_withheld_values else ""
                yield self._note(ref, f"{if_missing}. Create it before the sync{option}", command)
            return
        added, changed, dropped = key_changes(before, secret.keys)
        parts = [f"{verb} {short_list(keys)}" for verb, keys in (("adds", added), ("changes", changed)) if keys]
        if parts:
            advice = "Mend that before the sync"
            if secret.is_in_git and self.policy.stand_in and not self.policy.keeps_values_in_git:
                advice += ", and copy the new values into the store at once, or its operator undoes them"
            yield self._note(ref, f"the chart {' and '.join(parts)}. {advice}", command)
        if dropped:
            kept = annotation_for(
                {key: digest for key, digest in {**before, **secret.keys}.items() if key not in dropped}
            )
            patch = json.dumps(
                {"metadata": {"annotations": kept}, "data": dict.fromkeys(dropped)}, separators=(",", ":")
            )
            message = f"the chart drops {short_list(dropped)}. If it is only renamed, copy its value. Remove it last"
            yield self._note(ref, message, "" if parts else kubectl("patch", ref, "--type=merge", "-p", patch))

    def _of_certificates(self, ref: Ref, paths: Iterable[str]) -> Note:
        return self._note(ref, f"the chart makes up {short_list(paths, 2)}. Set that after the sync", self._command)

    def _note(self, ref: Ref, message: str, command: str) -> Note:
        return Note(NoteCode.CHART_SECRET, self.env, self.app, ref, message, command)
