"""The last lines that `adopt` prints: what the next sync will do."""

from collections.abc import Iterator

from gen.model.changes import ANY_RISK, Action, NoteCode, Review
from gen.model.results import Adopted
from gen.report.outline import sections, summary_line, unchecked_sentence
from gen.report.review_text import section_lines
from gen.words import count, short_list


def verdict_lines(result: Adopted) -> Iterator[str]:
    review = result.verdict
    objects = len(review.changes) + review.unchanged
    yield f"Verdict on {count(objects, 'object')}: {_verdict(result)}"
    if review.server_check:  # whose answers a plain `plan` would not repeat
        for section in sections(review):
            if not section.is_detail:
                yield from section_lines(section)
    elif skipped := [note.ref for note in review.notes if note.code == NoteCode.NOT_SYNCED]:
        yield f"The applier will skip {short_list(skipped, 3)}. `gitops-gen plan {result.env}` says why."
    if review.unknown:
        yield f"The verdict leaves out {count(len(review.unknown), 'object')} in git that could not be compared here."
    yield from review.remarks


def _verdict(result: Adopted) -> str:
    review = result.verdict
    is_harmless = all(change.action == Action.CREATE for change in review.differences) and not review.fails([ANY_RISK])
    if not is_harmless:
        flag = " --ask-server" if review.server_check else ""
        return f"{summary_line(review)} `gitops-gen plan {result.env}{flag}` has the details."
    to_create = f" To create: {short_list(change.ref for change in review.differences)}." if review.differences else ""
    if unchecked := unchecked_sentence(review):
        return f"no risk was found.{unchecked}{to_create}"
    if to_create:
        return f"{_no_harm(review)}.{to_create}"
    if not result.predicts_removals:
        return "no field differs, but removals cannot be predicted without managedFields."
    exception = ", encrypted values aside" if result.has_encrypted else ""
    return f"{_no_harm(review)}. The next sync changes only metadata{exception}."


def _no_harm(review: Review) -> str:
    if review.admission:
        return "no restarts, no removals, unless admission control steps in"
    return "no restarts, no removals"
