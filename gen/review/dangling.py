"""Finds references that a change breaks, or creates broken. What was broken before is not its doing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from gen.apiserver.managed_fields import managers_of
from gen.kube import kinds
from gen.kube.controllers import made_from, secrets_deleted_with, secrets_made_by_job
from gen.kube.needs import Need, needs_of
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import find
from gen.kube.references import defined_kind
from gen.model.changes import Action, Change, Note, NoteCode, Risk, RiskCode
from gen.review.transition import Finding, RiskOf, Transition
from gen.words import short_list

DATA_FIELDS = ("data", "binaryData", "stringData")
LONG_RUNNING = (kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.REPLICATION_CONTROLLER)
# The cluster puts these into every namespace.
_IN_EVERY_NAMESPACE = {
    (kinds.SERVICE_ACCOUNT, "default"),
    (kinds.CONFIG_MAP, "kube-root-ca.crt"),
    (kinds.CONFIG_MAP, "openshift-service-ca.crt"),
}


def dangling_references(transition: Transition) -> Iterator[Finding]:
    references = _References(transition)
    yield from references.newly_made()
    yield from references.broken_by_losses()


def words_to_search(before: Obj | None, after: Obj | None) -> Iterator[str]:
    """Yield words of which any other object has one, if it bears on the references of this change."""
    if before and (after is None or _written_keys(before) - _written_keys(after)):
        yield from (ref.name for ref in (Ref.of(before), *secrets_deleted_with(before)))
        if Kind.of(before) == kinds.CRD:
            yield defined_kind(before).name
    if after:
        yield from (need.target.name for need in _required(after) - _required(before) if need.key)


class _References:
    def __init__(self, transition: Transition) -> None:
        self._transition = transition
        # Each object that goes or loses a key, with the changed object that is the cause.
        self._losses: dict[Ref, Ref] = {}
        self._gone: set[Ref] = set()
        self._keys: dict[int, set[str] | None] = {}  # by the id of one of the transition's objects
        for ref, change in transition.changes.items():
            if change.action == Action.DELETE:
                gone = (ref, *secrets_deleted_with(transition.before[ref]))
                self._gone.update(each for each in gone if each not in transition.apps)
                self._losses |= dict.fromkeys(gone, ref)
            elif _changes_data(change):
                self._losses[ref] = ref

    def newly_made(self) -> Iterator[Finding]:
        """Yield a finding for each reference that a changed object gains, and whose target will not be there."""
        transition = self._transition
        for ref, change in transition.changes.items():
            if change.action == Action.DELETE:
                continue
            needs = _required(transition.after[ref]) - _required(transition.before.get(ref))
            if change.action == Action.CREATE and ref.namespace:
                needs.add(Need(Ref(kinds.NAMESPACE, "", ref.namespace)))
            for need in sorted(needs):
                is_met = self._will_be_met(need)
                if need.target in transition.transient and ref.kind in LONG_RUNNING:
                    is_met = False
                if is_met is False:
                    yield RiskOf(ref, Risk(RiskCode.DANGLING, f"needs {self._lack(need)}, which will not be there"))
                elif is_met is None and transition.snapshot:
                    message = f"needs {need}, and whether that is there could not be seen"
                    yield Note(NoteCode.NOT_CHECKED, transition.env, change.app, ref, message)

    def broken_by_losses(self) -> Iterator[Finding]:
        """Yield a risk for each object or key that goes, while an object that had it still needs it."""
        if not self._losses:
            return
        users: dict[tuple[Ref, str], set[Ref]] = defaultdict(set)
        for ref, need in self._lasting_needs():
            if need.target in self._losses and self._was_met(need) and self._will_be_met(need) is False:
                users[self._losses[need.target], self._lack(need)].add(ref)
        for (cause, lack), refs in sorted(users.items()):
            subject = "it" if lack == str(cause) else lack.removesuffix(f" of {cause}")
            yield RiskOf(cause, Risk(RiskCode.DANGLING, f"{subject} is still needed by {short_list(sorted(refs), 3)}"))

    def _lasting_needs(self) -> Iterator[tuple[Ref, Need]]:
        """Yield each object with each need that it has both before and after."""
        transition = self._transition
        crds = {defined_kind(transition.before[ref]): ref for ref in self._gone if ref.kind == kinds.CRD}
        for ref, obj in transition.after.items():
            namespace = Ref(kinds.NAMESPACE, "", ref.namespace)
            if ref in transition.apps:
                if ref.namespace and ref in transition.before:
                    yield ref, Need(namespace)
                if ref.kind in crds:
                    yield ref, Need(crds[ref.kind])
            elif namespace in self._gone or ref.kind in (kinds.JOB, *kinds.CHILD_KINDS):
                continue  # it goes too, or has had its run
            needs = _required(obj)
            if ref in transition.changes:
                needs &= _required(transition.before.get(ref))
            yield from ((ref, need) for need in needs)

    def _was_met(self, need: Need) -> bool:
        target = self._transition.before.get(need.target)
        if target is None:
            return not self._transition.can_tell(need.target)
        return self._has_key(target, need.key) is not False

    def _will_be_met(self, need: Need) -> bool | None:
        """Say whether what is needed will be there, or return None where that cannot be told."""
        target = need.target
        if (target.kind, target.name) in _IN_EVERY_NAMESPACE:
            return True
        is_met: bool | None = None
        if target in self._gone:
            is_met = False
        elif target in self._transition.after:
            is_met = self._has_key(self._transition.after[target], need.key)
        elif self._transition.can_tell(target):
            is_met = False
        if not is_met and self._will_be_made(target):
            return True
        return is_met

    def _has_key(self, obj: Obj, key: str) -> bool | None:
        """Say whether a ConfigMap or a Secret has a key, or return None where that cannot be told."""
        if not key:
            return True
        if id(obj) not in self._keys:
            self._keys[id(obj)] = known_keys(obj)
        keys = self._keys[id(obj)]
        return None if keys is None else key in keys

    def _will_be_made(self, target: Ref) -> bool:
        if target in self._made_by_controllers:
            return True
        is_absent = target not in self._transition.after
        if target.kind == kinds.SECRET and is_absent:
            return target in self._made_by_jobs
        if target.kind == kinds.PVC:  # a StatefulSet's claims are named TEMPLATE-NAME-ORDINAL
            return (target.namespace, target.name.rpartition("-")[0]) in self._claim_prefixes
        return False

    def _lack(self, need: Need) -> str:
        """Name what is missing: the key only if its object will be there."""
        if need.target in self._transition.transient:
            return str(need.target)
        is_there = need.target in self._transition.after and need.target not in self._gone
        return str(need) if is_there else str(need.target)

    @cached_property
    def _in_git(self) -> Mapping[Ref, Obj]:
        return {ref: obj for ref, obj in self._transition.after.items() if ref in self._transition.apps}

    @cached_property
    def _made_by_controllers(self) -> set[Ref]:
        return {made for obj in self._in_git.values() for made in made_from(obj)}

    @cached_property
    def _made_by_jobs(self) -> set[Ref]:
        return {made for obj in self._in_git.values() for made in secrets_made_by_job(obj)}

    @cached_property
    def _claim_prefixes(self) -> set[tuple[str, str]]:
        return {
            (ref.namespace, f"{template}-{ref.name}")
            for ref, obj in self._in_git.items()
            if ref.kind == kinds.STATEFUL_SET
            for _, template in find(obj, "spec.volumeClaimTemplates[].metadata.name")
        }


def _required(obj: Obj | None) -> set[Need]:
    if obj is None:
        return set()
    return {Need(need.target, need.key) for need in needs_of(obj) if not need.is_optional}


def _changes_data(change: Change) -> bool:
    return change.ref.kind in (kinds.CONFIG_MAP, kinds.SECRET) and any(
        field.path[0] in DATA_FIELDS for field in change.fields
    )


def _written_keys(obj: Obj) -> set[str]:
    return {str(path[-1]) for field in DATA_FIELDS for path, _ in find(obj, f"{field}.*")}


def known_keys(obj: Obj) -> set[str] | None:
    """Return the keys of a ConfigMap or a Secret. Where only its metadata was read, its managers name them, if any."""
    keys = _written_keys(obj)
    is_live = dig(obj, "metadata", "uid") is not None
    if is_live and not keys:
        managers = managers_of(obj)
        if not managers:
            return None
        names = (name for each in managers for field in DATA_FIELDS for name in each.fields.get(f"f:{field}", ()))
        keys = {name.removeprefix("f:") for name in names}
    return keys
