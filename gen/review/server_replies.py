"""Reads the server's replies to the dry runs of one object: accepted, refused, or not checked after all."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from http import HTTPStatus

from gen.credentials import find_credentials
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref
from gen.kube.paths import find, get
from gen.model.changes import HIDDEN, Risk, RiskCode
from gen.model.dry_runs import DryRun, Replies, Reply
from gen.words import short_list

_LONGEST_MESSAGE = 300
_SHORTEST_PART = 6  # of a credential, such as the password in a URL, that is hidden by itself


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What the server makes of one object."""

    stored: Obj | None = None  # what it would hold
    refusals: tuple[Risk, ...] = ()
    why_unchecked: str = ""
    is_failure: bool = False  # it is unchecked for a cause that the user can mend, such as missing rights
    warnings: tuple[str, ...] = ()


class _Meaning(Enum):
    NO_RIGHTS = auto()
    NO_DRY_RUNS = auto()
    DENIED = auto()
    MALFORMED = auto()  # the manifest could not even be merged
    IMMUTABLE = auto()
    INVALID = auto()
    NO_ANSWER = auto()


# A reply means the first row that has its status (None is any), and whose pattern is in its message.
_MEANINGS: tuple[tuple[int | None, str, _Meaning], ...] = (
    (None, r"^admission webhook \S+ .*(?<![\w/\"'-])dry[ _-]?runs?(?![\w-])", _Meaning.NO_DRY_RUNS),
    (None, r"admission webhook \S+ denied|AdmissionPolicy '.*' denied|failed calling webhook", _Meaning.DENIED),
    (
        403,
        r'User ".*" cannot |attempting to grant RBAC|cannot set (blockOwnerDeletion|an ownerRef)',
        _Meaning.NO_RIGHTS,
    ),
    (403, r"must have cluster-admin privileges|does not have \S+ permission", _Meaning.NO_RIGHTS),
    (403, r"\S", _Meaning.DENIED),
    (403, r"", _Meaning.NO_RIGHTS),
    (
        422,
        r"immutable|may not (be )?(change|update)|cannot (be )?change|updates to .* are forbidden",
        _Meaning.IMMUTABLE,
    ),
    (422, r"can not be less than|may only be changed", _Meaning.IMMUTABLE),
    (422, r"", _Meaning.INVALID),
    (404, r"not found", _Meaning.INVALID),
    (400, r"", _Meaning.MALFORMED),
    (413, r"", _Meaning.MALFORMED),
    (500, r"failed to (create typed|convert|decode|prune|merge)|error decoding|too large", _Meaning.MALFORMED),
)
_REFUSALS = {
    _Meaning.DENIED: RiskCode.DENIED,
    _Meaning.MALFORMED: RiskCode.INVALID,
    _Meaning.IMMUTABLE: RiskCode.IMMUTABLE,
    _Meaning.INVALID: RiskCode.INVALID,
}
_ADMISSION_NAME = re.compile(r"""(webhook "[\w.-]+"|\w+AdmissionPolicy '[\w.-]+')""")
_NOT_FOUND = re.compile(r'([\w.]+) (?:with name )?"?([^\s"]+)"? (?:not|was) found')
# The old object still has what the new one would need.
_IN_USE = re.compile(r"exceeded quota|already allocated")


def read_replies(run: DryRun, replies: Replies, *, apply_comes_first: bool, to_come: Collection[Ref]) -> Answer:
    """Return what the replies say.

    With `apply_comes_first`, the applier's own dry run must pass before it takes any field over. Without it, an apply
    that trips over such a field proves nothing. `to_come` are the objects that this sync creates.
    """
    counted = [reply for reply in (replies.apply, replies.update) if reply]
    if replies.apply and replies.update and not apply_comes_first and _depends_on_live_fields(replies.apply):
        counted = [replies.update]
    failures = [_read_failure(run, reply, to_come) for reply in counted if not reply.is_success]
    # One refusal settles it, even if the other dry run could not be made.
    refused = [failure for failure in failures if failure.refusals]
    answer = (refused or failures)[0] if failures else Answer(stored=counted[-1].body)
    if replies.create and (run.is_always_recreated or answer.refusals):
        answer = _with_creation(answer, run, replies.create, to_come)
    if run.ref.kind == SECRET:
        return answer  # without the warnings, which may quote it
    warnings = dict.fromkeys(_cleaned(text, run) for reply in counted for text in reply.warnings)
    return replace(answer, warnings=tuple(warnings))


def _with_creation(answer: Answer, run: DryRun, reply: Reply, to_come: Collection[Ref]) -> Answer:
    """Add what the server says to creating an object again, once the applier has deleted it."""
    if reply.is_success or reply.body.get("reason") == "AlreadyExists":
        return answer
    if _IN_USE.search(_message_of(reply)):
        return replace(answer, why_unchecked="whether it can be created again cannot be checked while it exists")
    failure = _read_failure(run, reply, to_come)
    # What makes a new object fail is never that a field has changed.
    refusals = [
        replace(risk, code=RiskCode.INVALID) if risk.code == RiskCode.IMMUTABLE else risk for risk in failure.refusals
    ]
    return replace(failure, stored=answer.stored, refusals=tuple(dict.fromkeys([*answer.refusals, *refusals])))


def _depends_on_live_fields(reply: Reply) -> bool:
    return not reply.is_success and _meaning_of(reply) in (_Meaning.DENIED, _Meaning.IMMUTABLE, _Meaning.INVALID)


def _message_of(reply: Reply) -> str:
    return " ".join(str(reply.body.get("message") or "").split())


def _meaning_of(reply: Reply) -> _Meaning:
    for status, pattern, meaning in _MEANINGS:
        if status in (None, reply.status) and re.search(pattern, _message_of(reply), re.IGNORECASE):
            return meaning
    return _Meaning.NO_ANSWER


def _read_failure(run: DryRun, reply: Reply, to_come: Collection[Ref]) -> Answer:
    meaning = _meaning_of(reply)
    if meaning is _Meaning.NO_RIGHTS:
        return Answer(why_unchecked=_missing_right(reply, run), is_failure=True)
    if meaning is _Meaning.NO_ANSWER:
        cause = reply.failure or f"the server answered with status {reply.status}"
        return Answer(why_unchecked=cause, is_failure=True)
    if meaning is _Meaning.NO_DRY_RUNS:
        return Answer(why_unchecked=f"admission {_admission_names(reply)} refuses dry runs")
    if needed := _object_to_come(reply, run, to_come):
        return Answer(why_unchecked=f"it needs {needed}, which this sync creates")
    return Answer(refusals=(Risk(_REFUSALS[meaning], f"the server refuses it: {_reason(reply, run)}"),))


def _object_to_come(reply: Reply, run: DryRun, to_come: Collection[Ref]) -> Ref | None:
    """Return the object that the server did not find, if this sync creates it."""
    for kind, name in _NOT_FOUND.findall(_message_of(reply)):
        for ref in to_come:
            is_named = ref.name == name and kind.lower().startswith(ref.kind.name.lower())
            if is_named and ref != run.ref and ref.namespace in ("", run.ref.namespace):
                return ref
    return None


def _missing_right(reply: Reply, run: DryRun) -> str:
    if verb := re.search(r'" cannot (\w+) resource', _message_of(reply)):
        return f"you lack the right to {verb[1]} {run.ref.kind.label} objects"
    return f"you lack rights that writing this {run.ref.kind.label} needs"


def _admission_names(reply: Reply) -> str:
    return short_list(dict.fromkeys(_ADMISSION_NAME.findall(_message_of(reply))))


def _reason(reply: Reply, run: DryRun) -> str:
    """Return the server's reason. Its messages quote values, so for a Secret only the names of things are kept."""
    if run.ref.kind == SECRET:
        fields = [str(field) for _, field in find(reply.body, "details.causes[].field") if field]
        named = _admission_names(reply) or short_list(fields) or HTTPStatus(reply.status).phrase
        return f"{named} (the message is hidden, since it may quote the Secret)"
    # The object's own name comes first in the message. Without it, equal refusals can be shown once.
    message = re.sub(rf'^\S+ "{re.escape(run.ref.name)}" is (invalid|forbidden): ', "", _message_of(reply))
    return _cleaned(message, run)


def _cleaned(message: str, run: DryRun) -> str:
    """Return a message of the server's without credentials, and cut short if it is long."""
    for credential in sorted(
        _credentials(obj for obj in (run.live, run.apply, run.update, run.create) if obj), key=len
    )[::-1]:
        message = message.replace(credential, HIDDEN)
    # An immutable field is quoted whole, in Go's spelling. The cause comes after it.
    message = re.sub(r"Invalid value: [\w.&*\[\]]*\{.*\}: ", "", message)
    if len(message) > _LONGEST_MESSAGE:
        return f"{message[:_LONGEST_MESSAGE]}..."
    return message


def _credentials(objects: Iterable[Obj]) -> Iterator[str]:
    """Yield each line of each field that seems to hold a credential, as a message would spell it, and its parts."""
    for obj in objects:
        for path, _, value in find_credentials(obj):
            yield value
            for line in str(get(obj, path)).splitlines():
                if words := " ".join(line.split()):
                    yield words
                    yield from (part for part in re.split(r"[\s:@=/,;&\"']+", words) if len(part) >= _SHORTEST_PART)
                    yield words.replace("\\", "\\\\").replace('"', '\\"')
