"""Compares what `plan` said with what happened, and counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum

from lab.sweep.reality import Names, changed_fields
from lab.sweep.trial import Findings, Result

_REFUSALS = {"immutable", "invalid", "denied"}
# The server picks these or copies them from another field, so no preview lists them.
_DERIVED = {"serviceAccount", "clusterIP", "clusterIPs", "ipFamilies", "nodePort", "healthCheckNodePort"}


class Error(StrEnum):
    MISSED_RESTART = "missed restart"
    MISSED_DELETION = "missed deletion"
    MISSED_REFUSAL = "missed refusal"
    MISSED_FIELD = "missed change of a field"
    FALSE_RESTART = "false restart"
    FALSE_DELETION = "false deletion"
    FALSE_REFUSAL = "false refusal"
    FALSE_FIELD = "false change of a field"
    NOT_SETTLED = "difference or lingering after the sync"


def errors_of(result: Result) -> Iterator[tuple[Error, str]]:
    """Yield each way in which `plan` was wrong about a case, with the details."""
    if result.unbuilt:
        return
    change = result.planned.change
    risks = {str(risk.code): risk.message for risk in change.risks} if change else {}
    predicted_refusal = result.render_error or "".join(risks[code] for code in sorted(_REFUSALS & risks.keys()))
    if result.refusal or predicted_refusal:
        if not predicted_refusal:
            yield Error.MISSED_REFUSAL, result.refusal
        if not result.refusal:
            yield Error.FALSE_REFUSAL, predicted_refusal
        if result.refusal:
            return
    if result.is_restarted != ("restart" in risks):
        yield Error.MISSED_RESTART if result.is_restarted else Error.FALSE_RESTART, ""
    if result.has_lost_data != ("data-loss" in risks):
        yield Error.MISSED_DELETION if result.has_lost_data else Error.FALSE_DELETION, risks.get("data-loss", "")
    real, predicted = changed_fields(result.live, result.synced), _predicted_fields(result.planned)
    missed = _unmatched(real, predicted)
    if missed := [names for names in missed if not (predicted and names[-1] in _DERIVED)]:
        yield Error.MISSED_FIELD, _listed(missed)
    # A change may take two syncs, if the server tracks no managers for the object.
    if unreal := _unmatched(predicted, real | changed_fields(result.live, result.synced_twice)):
        yield Error.FALSE_FIELD, _listed(unreal)
    afterwards = result.planned_afterwards
    lingering = [note.message for note in afterwards.notes if note.code == "lingering"]
    # An apply that takes the last field out of a mapping removes the mapping, and the next one puts it back empty.
    is_due = result.is_refused_later or bool(changed_fields(result.synced, result.synced_twice))
    if (afterwards.change and not is_due) or lingering:
        yield Error.NOT_SETTLED, " ".join([_listed(sorted(_predicted_fields(afterwards))), *lingering])


def _predicted_fields(findings: Findings) -> set[Names]:
    fields = findings.change.fields if findings.change else ()
    return {tuple(step for step in field.path if isinstance(step, str)) for field in fields}


def _unmatched(fields: set[Names], others: set[Names]) -> list[Names]:
    """Return the fields that are neither in nor around any of the others."""
    return sorted(one for one in fields if not any(one[: len(other)] == other[: len(one)] for other in others))


def _listed(fields: Sequence[Names]) -> str:
    return ", ".join(".".join(names) for names in fields)


def counts(results: Sequence[Result]) -> dict[str, int]:
    """Return the figures of a run, by their names."""
    built = [result for result in results if not result.unbuilt]
    errors = Counter(error for result in built for error, _ in errors_of(result))
    return {
        "kinds": len({result.case.site.kind for result in built}),
        "fields": len({result.case.field for result in results}),
        "fields without a case": len(fields_without_a_case(results)),
        "cases": len(built),
        "cases whose first object the server refused": len(results) - len(built),
        "refusals": sum(bool(result.refusal) for result in built),
        "restarts": sum(result.is_restarted for result in built),
        "deletions": sum(result.has_lost_data for result in built),
        "not checked": sum(any(note.code == "not-checked" for note in result.planned.notes) for result in built),
        **{str(error): errors[error] for error in Error},
    }


def meets_target(results: Sequence[Result], *, ask_server: bool) -> bool:
    """Say whether no restart and no deletion was missed, and at most 1% of the refusals, or none with the server."""
    found = counts(results)
    allowed = 0 if ask_server else found["refusals"] // 100
    return not found[Error.MISSED_RESTART] + found[Error.MISSED_DELETION] and found[Error.MISSED_REFUSAL] <= allowed


def fields_without_a_case(results: Sequence[Result]) -> dict[str, str]:
    """Return the fields of which no case could be built, each with one of the server's reasons."""
    covered = {result.case.field for result in results if not result.unbuilt}
    return {result.case.field: result.unbuilt for result in results if result.case.field not in covered}
