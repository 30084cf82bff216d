"""Says whether a cleaned object may be written to git."""

from collections import defaultdict

from gen.clean.cleaner import Cleaner
from gen.clean.kustomize_faults import kustomize_faults
from gen.errors import InputError
from gen.kube import kinds
from gen.kube.list_keys import duplicate_keys
from gen.kube.objects import Obj, Ref
from gen.kube.paths import format_path
from gen.model import reasons
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.ownership.declarations import apps_by_owner_uid
from gen.secrets.credentials import find_credentials


class Gate:
    """Whatever goes from one snapshot into git passes through here."""

    def __init__(self, sources: Sources, snapshot: Snapshot) -> None:
        self.cleaner = Cleaner(snapshot, apps_by_owner_uid(sources, snapshot), sources.overlay.adopt.include)
        self._overlay = sources.overlay
        self._secret_names: dict[str, set[str]] = defaultdict(set)
        for ref in snapshot.objects:
            if ref.kind == kinds.SECRET:
                self._secret_names[ref.namespace].add(ref.name)

    def why_refused(self, live: Obj, cleaned: Obj) -> Reason | None:
        """Return why an object must not be written to git, or None. `cleaned` is `live` cleaned, or a part of that."""
        ref = Ref.of(live)
        if ref.kind == kinds.SECRET:
            if not self._overlay.secret_policy.adopts_secrets:
                return Reason(reasons.SECRET)
        elif not any(rule.matches(live) for rule in self._overlay.adopt.allow_credentials):
            found = find_credentials(cleaned, self._secret_names[ref.namespace])
            if fields := "; ".join(f"{format_path(path)} has {what}" for path, what in found):
                return Reason(reasons.CREDENTIAL, fields)
        if problem := _why_unappliable(cleaned):
            return Reason(reasons.UNAPPLIABLE, problem)
        return None

    def why_edit_refused(self, live: Obj, before: Obj, after: Obj) -> Reason | None:
        """Return why a file must not change in this way, or None. What it holds already is its author's business."""
        reason = self.why_refused(live, after)
        if reason and reason.cause != reasons.SECRET and reason == self.why_refused(live, before):
            return None
        return reason

    def clean_or_raise(self, live: Obj) -> Obj:
        """Return the cleaned form of an object that cannot be left out of git."""
        cleaned = self.cleaner.clean(live)
        if reason := self.why_refused(live, cleaned):
            raise InputError(f"{Ref.of(live)} is needed in git, but {reason}", reason.cause.advice)
        return cleaned


def _why_unappliable(obj: Obj) -> str | None:
    if path := next(duplicate_keys(obj), None):
        return f"{format_path(path)} occurs twice, which server-side apply refuses"
    if fault := next(kustomize_faults(obj), None):
        return f"{format_path(fault.path)} {fault.problem}"
    return None
