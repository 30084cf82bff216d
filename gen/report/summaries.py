"""What the smaller commands print."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gen.cli import terminal
from gen.model.changes import Review
from gen.model.snapshot import EVERYWHERE, Gap
from gen.report.review_markdown import as_markdown
from gen.report.review_text import as_json, as_text
from gen.words import count
from gen.workflows.commit import Committed
from gen.workflows.explain import Explanation, InGit, LeftOut, NotYetAdopted
from gen.workflows.init import Initialised
from gen.workflows.observe import Observed
from gen.workflows.render import Rendered

_MOST_FILES = 20


def initialised(result: Initialised, env: str) -> Iterator[str]:
    if result.started_repository:
        yield "Started a git repository."
    yield from (f"Wrote {path}" for path in result.written)
    if "gitops-gen.mk" in result.written:
        yield "The Makefile is yours already. Add to it: include gitops-gen.mk"
    yield f"Next: gitops-gen adopt {env} -n NAMESPACE, or -A for the whole cluster."


def rendered(result: Rendered, *, check: bool = False) -> Iterator[str]:
    content = f"manifests/{result.env}: {count(result.objects, 'object')} in {count(len(result.apps), 'app')}"
    if not result.changed:
        yield f"{content}, up to date."
    elif not check:
        yield f"{content}, {count(len(result.changed), 'file')} changed."
        yield from (f"  removed {path}" for path in result.removed[:_MOST_FILES])
    else:
        yield f"manifests/{result.env} is stale in {count(len(result.changed), 'file')}:"
        yield from (f"  {path}" for path in result.changed[:_MOST_FILES])
        yield f"Run `gitops-gen render {result.env}`."
    yield from result.pending


def explained(result: Explanation, env: str) -> Iterator[str]:
    match result:
        case InGit():
            yield f"{result.ref} is in app {result.app}."
            yield f"  source: {result.source}"
            yield f"  output: {result.output}"
            fields: dict[str, list[str]] = defaultdict(list)
            for field, origin in result.fields.items():
                fields[origin].append(field)
            for origin, names in fields.items():
                yield from ("", f"Set by {origin}:", *(f"  {name}" for name in names))
        case LeftOut():
            yield f"{result.ref} is left out ({result.reason.cause.code}): {result.reason}."
            yield from filter(None, [result.reason.cause.advice])
        case NotYetAdopted():
            scope = f"-n {result.ref.namespace}" if result.ref.namespace else "-A"
            yield f"{result.ref} is not adopted yet: it is new, or no run has asked for it."
            yield f"`gitops-gen adopt {env} {scope}` would put it in app {result.app}."


def committed(result: Committed) -> Iterator[str]:
    yield (f"Committed {result.commit}: {result.message.splitlines()[0]}" if result.commit else "Nothing to commit.")
    if result.pushed_to:
        yield f"Pushed to {result.pushed_to}."


def reviewed(review: Review, form: str) -> str:
    if form == "text":
        return as_text(review, terminal.paint)
    return as_json(review) if form == "json" else as_markdown(review)


def unread(gaps: Sequence[Gap]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for gap in sorted(gaps):
        where = "" if gap.namespace == EVERYWHERE else f" in {gap.namespace}"
        groups[gap.cause, where].append(gap.kind.label if gap.kind.name else f"all of {gap.kind.group}")
    if groups:
        yield "Could not be read, so unknown:"
    yield from (f"  {cause}{where}: {', '.join(kinds)}" for (cause, where), kinds in sorted(groups.items()))


def observed(result: Observed) -> Iterator[str]:
    yield f"Read {result.cluster}: cluster.lock {'has changed' if result.lock_changed else 'is up to date'}."
    yield from unread(result.unread)
    yield from rendered(result.rendered)
