"""Says whether a cleaned object may be written to git."""

from collections import defaultdict
from collections.abc import Collection

from gen import secrets
from gen.clean.cleaner import Cleaner
from gen.clean.controller_fields import ControllerField
from gen.clean.kustomize_faults import kustomize_faults
from gen.clean.secret_marks import SecretMarks
from gen.credentials import Credential, describe, find_credentials
from gen.errors import InputError
from gen.kube import kinds
from gen.kube.list_keys import duplicate_keys
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, format_path, leaves, without
from gen.model import reasons
from gen.model.reasons import Reason
from gen.model.records import Record
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.secrets.moving import commands_to_move
from gen.secrets.own_values import has_value_in_a_key

_TOKEN_TYPE = "kubernetes.io/service-account-token"


class Gate:
    """Whatever goes from one snapshot into git passes through here."""

    def __init__(self, sources: Sources, snapshot: Snapshot, passwords: Collection[str] = ()) -> None:
        """`passwords` are texts that no object may show, whatever its fields are called."""
        self._passwords = passwords
        self.cleaner = Cleaner.for_environment(sources, snapshot)
        self.secret_marks = SecretMarks(sources, self.cleaner)
        self._salt = sources.salt
        self._overlay = sources.overlay
        self._objects = snapshot.objects
        self._secret_names: dict[str, set[str]] = defaultdict(set)
        for ref in snapshot.objects:
            if ref.kind == kinds.SECRET:
                self._secret_names[ref.namespace].add(ref.name)

    def clean(self, live: Obj) -> tuple[Obj, list[ControllerField]]:
        """Return the object as git may have it, and the fields of it that controllers wrote."""
        cleaned, fields = self.cleaner.clean_and_explain(live)
        if Kind.of(live) == kinds.SECRET and live.get("type") == _TOKEN_TYPE:
            cleaned = without(cleaned, ("data",))  # the cluster fills it, and a token is good for one cluster only
        return self.secret_marks.remove_from(cleaned, live), fields

    def why_refused(self, live: Obj, cleaned: Obj) -> Reason | None:
        """Return why an object must not be written to git, or None. `cleaned` is `live` cleaned, or a part of that."""
        return self._why_refused(live, cleaned, self._forbidden_credentials(live, cleaned))

    def why_edit_refused(self, live: Obj, before: Obj, after: Obj) -> Reason | None:
        """Return why a file must not change in this way, or None. What it holds already is its author's business."""
        reason = self._why_refused(live, after, self._added_credentials(live, before, after))
        if reason and reason.cause == reasons.UNAPPLIABLE and reason == self._why_refused(live, before, []):
            return None
        return reason

    def fields_adding_credentials(
        self, live: Obj, before: Obj, after: Obj, paths: Collection[Path]
    ) -> dict[Path, Reason]:
        """Return those of an edit's fields that hold a credential which the file lacks, each with its refusal."""
        changed = set(paths)
        by_field: dict[Path, list[Credential]] = defaultdict(list)
        for credential in self._added_credentials(live, before, after):
            for path in changed.intersection(credential.path[: length + 1] for length in range(len(credential.path))):
                by_field[path].append(credential)
        return {path: self._reason_for(live, credentials) for path, credentials in by_field.items()}

    def clean_or_raise(self, live: Obj) -> Obj:
        """Return the cleaned form of an object that cannot be left out of git."""
        cleaned = self.clean(live)[0]
        if reason := self.why_refused(live, cleaned):
            advice = "\n".join([reason.cause.advice, *reason.remedy])
            raise InputError(f"{Ref.of(live)} is needed in git, but {reason}", advice)
        return cleaned

    def record(self, obj: Obj, live: Obj, *, has_passed: bool = False, salt: str = "") -> Record:
        """Return the record of an adopted object. `has_passed` says that `why_refused` has let it through."""
        credentials = []
        if not has_passed or any(rule.matches(live) for rule in self._overlay.adopt.allow_credentials):
            credentials = [each.path for each in self._credentials(obj)]
        return Record.of(obj, live, self.cleaner.schemas.schema(obj), salt or self._salt, credentials)

    def _why_refused(self, live: Obj, cleaned: Obj, credentials: list[Credential]) -> Reason | None:
        ref = Ref.of(live)
        if ref.kind == kinds.SECRET and (reason := self._why_secret_refused(live)):
            return reason
        if credentials:
            return self._reason_for(live, credentials)
        if problem := self._why_undecryptable(live) or _why_unappliable(cleaned):
            return Reason(reasons.UNAPPLIABLE, problem)
        return None

    def _reason_for(self, live: Obj, credentials: list[Credential]) -> Reason:
        secret_names = self._secret_names[Ref.of(live).namespace]
        remedy = commands_to_move(live, [each.path for each in credentials], secret_names)
        return Reason(reasons.CREDENTIAL, describe(credentials), remedy=tuple(remedy))

    def _why_secret_refused(self, live: Obj) -> Reason | None:
        if not self._overlay.secret_policy.adopts_secrets:
            return Reason(reasons.SECRET)
        maker = self._overlay.stand_in_maker
        if maker and (cause := maker.why_left_out(live, self._objects)):
            return Reason(reasons.SECRET, cause)
        if has_value_in_a_key(live):
            return Reason(reasons.SECRET, "the key of a label or an annotation has one of its values. Remove that")
        return None

    def _why_undecryptable(self, live: Obj) -> str | None:
        """Return why an object that the cluster stores with a cipher's envelope would not arrive so from git."""
        cipher = secrets.cipher_of(live) or self._overlay.secret_policy.cipher
        if cipher and cipher.is_envelope_complete(live):
            return f"it has fields that {cipher.name} writes, so an applier would take it for a file to decrypt"
        return None

    def _credentials(self, obj: Obj) -> list[Credential]:
        found = list(find_credentials(obj, self._secret_names[Ref.of(obj).namespace]))
        if self._passwords and Kind.of(obj) != kinds.SECRET:
            for path, value in leaves(obj):
                shown = [password for password in self._passwords if password in str(value)]
                found += [Credential(path, "a password of a Helm release", password) for password in shown]
        return found

    def _added_credentials(self, live: Obj, before: Obj, after: Obj) -> list[Credential]:
        found = self._forbidden_credentials(live, after)
        present = {each.value for each in self._credentials(before)} if found else set()
        return [each for each in found if each.value not in present]

    def _forbidden_credentials(self, live: Obj, cleaned: Obj) -> list[Credential]:
        if Kind.of(live) == kinds.SECRET:  # `clean` has removed them
            return []
        return [each for each in self._credentials(cleaned) if not self._overlay.adopt.allows(live, each.path)]


def _why_unappliable(obj: Obj) -> str | None:
    if path := next(duplicate_keys(obj), None):
        return f"{format_path(path)} occurs twice, which server-side apply refuses"
    if fault := next(kustomize_faults(obj), None):
        return f"{format_path(fault.path)} {fault.problem}"
    return None
