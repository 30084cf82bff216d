"""The lines that the smaller commands print."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gen.model.results import (
    Committed,
    Explanation,
    InGit,
    Initialised,
    LeftOut,
    NotYetAdopted,
    Observed,
    Upgraded,
)
from gen.model.snapshot import EVERYWHERE, Gap
from gen.report.render_summary import of_render


def of_init(result: Initialised, env: str) -> Iterator[str]:
    if result.started_repository:
        yield "Started a git repository."
    for path in result.written:
        yield f"Wrote {path}"
    if "gitops-gen.mk" in result.written:
        yield "The Makefile is yours already. Add to it: include gitops-gen.mk"
    for path in result.kept:
        yield f"Kept {path}, which differs from what this release writes. To replace it, delete it and run this again."
    if result.outside_project:
        yield f"Commit these with git, from the top of the repository: {', '.join(result.outside_project)}"
    yield from result.to_do
    for heading, lines in (
        (f"Decide whether these fit {env}:", result.to_decide),
        ("Not copied:", result.not_copied),
    ):
        if lines:
            yield from (heading, *(f"  {line}" for line in lines))
    if result.like:
        yield f"Next: gitops-gen observe {env}, which reads the new cluster and renders."
        return
    yield f"Next: gitops-gen adopt {env} -n NAMESPACE, or -A for the whole cluster."


def of_observe(result: Observed) -> Iterator[str]:
    yield f"Read {result.cluster}: cluster.lock {'has changed' if result.lock_changed else 'is up to date'}."
    yield from of_gaps(result.unread)
    yield from of_render(result.rendered)


def of_explain(result: Explanation, env: str) -> Iterator[str]:
    match result:
        case InGit():
            yield from _in_git(result)
        case LeftOut():
            yield f"{result.ref} is left out ({result.reason.cause.code}): {result.reason}."
            if result.reason.cause.advice:
                yield result.reason.cause.advice
            yield from result.reason.remedy
        case NotYetAdopted():
            scope = f"-n {result.ref.namespace}" if result.ref.namespace else "-A"
            yield f"{result.ref} is not adopted yet: it is new, or no run has asked for it."
            yield f"`gitops-gen adopt {env} {scope}` would put it in app {result.app}."


def _in_git(result: InGit) -> Iterator[str]:
    yield f"{result.ref} is in app {result.app}."
    yield f"  source: {result.source}"
    yield f"  output: {result.output}"
    fields_by_heading: dict[str, list[str]] = defaultdict(list)
    for field, origin in result.fields.items():
        fields_by_heading[f"Set by {' and '.join(result.values.get(field, ())) or origin}:"].append(field)
    for field, origin in result.removed.items():
        fields_by_heading[f"Removed by {origin}:"].append(field)
    for heading, fields in fields_by_heading.items():
        yield ""
        yield heading
        yield from (f"  {field}" for field in fields)


def of_commit(result: Committed) -> Iterator[str]:
    if result.commit:
        yield f"Committed {result.commit}: {result.message.splitlines()[0]}"
    else:
        yield "Nothing to commit."
    if result.pushed_to:
        yield f"Pushed to {result.pushed_to}."


def of_upgrade(result: Upgraded) -> Iterator[str]:
    for package, outcome in result.outcomes.items():
        yield f"{package}: {outcome}"
    yield from of_render(result.rendered)


def of_gaps(gaps: Sequence[Gap]) -> Iterator[str]:
    kinds_by_cause: dict[tuple[str, str], list[str]] = defaultdict(list)
    for gap in sorted(gaps):
        where = "" if gap.namespace == EVERYWHERE else f" in {gap.namespace}"
        kinds_by_cause[gap.cause, where].append(gap.kind.label if gap.kind.name else f"all of {gap.kind.group}")
    if kinds_by_cause:
        yield "Could not be read, so unknown:"
    for (cause, where), kinds in sorted(kinds_by_cause.items()):
        yield f"  {cause}{where}: {', '.join(kinds)}"
