"""The last lines that `adopt` prints: what the next sync will do."""

from collections.abc import Iterator

from gen.model.changes import ANY_RISK, Action
from gen.model.results import Adopted
from gen.report.outline import summary_line
from gen.words import count, short_list


def verdict_lines(result: Adopted) -> Iterator[str]:
    objects = len(result.verdict.changes) + result.verdict.unchanged
    yield f"Verdict on {count(objects, 'object')}: {_verdict(result)}"


def _verdict(result: Adopted) -> str:
    review = result.verdict
    if review.differences:
        only_creates = all(change.action == Action.CREATE for change in review.differences)
        if only_creates and not review.fails([ANY_RISK]):
            return f"no restarts, no removals. To create: {short_list(change.ref for change in review.differences)}."
        return f"{summary_line(review)} `gitops-gen plan {result.env}` has the details."
    if not result.predicts_removals:
        return "no field differs, but removals cannot be predicted without managedFields."
    exception = ", encrypted values aside" if result.has_encrypted else ""
    return f"no restarts, no removals. The next sync changes only metadata{exception}."
