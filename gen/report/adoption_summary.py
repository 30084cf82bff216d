"""The lines that `adopt` prints: what it took, what it left and why, and what needs a decision."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from gen.appliers.applier import UNNAMED
from gen.kube.kinds import SECRET
from gen.kube.objects import Ref
from gen.model import reasons
from gen.model.changes import NoteCode
from gen.model.reasons import Cause
from gen.model.results import Adopted, ControlledField
from gen.report import chart_reports, summaries
from gen.report.render_summary import of_render
from gen.report.verdict import verdict_lines
from gen.words import count, short_list

# The user may well want these in git, so the report says more than how many there are.
_LISTED_BY_DETAIL = (reasons.UNKNOWN_MANAGER, reasons.MANAGED, reasons.OTHER_VERSION)
_LISTED_BY_OBJECT = (reasons.CREDENTIAL, reasons.UNAPPLIABLE, reasons.HARMED_BY_SYNC)
_MOST_LINES = 10  # in a section, without -v


def of_adopt(result: Adopted, *, dry_run: bool, verbose: bool) -> Iterator[str]:
    yield from _taken(result, dry_run, verbose)
    sections = (
        chart_reports.of_releases(result.releases, dry_run=dry_run),
        _onto_templates(result),
        _onto_release_files(result, verbose),
        _refreshed(result),
        _left_out(result, verbose),
        _to_decide(result),
        _edited(result, verbose),
        _needed(result, verbose),
        _controller_fields(result, verbose),
        _secrets(result),
        _stand_ins(result),
        summaries.of_gaps(result.unread),
        chart_reports.of_helms_hold(result),
        _tools(result, verbose),
    )
    for section in sections:
        if lines := list(section):
            yield ""
            yield from lines
    yield ""
    if dry_run:
        yield "Dry run: nothing was written."
    else:
        yield from of_render(result.rendered)
    yield from verdict_lines(result)


def _taken(result: Adopted, dry_run: bool, verbose: bool) -> Iterator[str]:
    verb = "Would adopt" if dry_run else "Adopted"
    already = f"; {len(result.already_in_git):,} already in git" if result.already_in_git else ""
    yield f"{verb} {count(len(result.taken), 'object')} from {result.cluster}{already}."
    refs_by_app: dict[str, list[Ref]] = defaultdict(list)
    for ref, document in result.taken.items():
        refs_by_app[document.app].append(ref)
    width = max(map(len, refs_by_app), default=0)
    for app, refs in sorted(refs_by_app.items()):
        kinds = [f"{number} {kind}" for kind, number in Counter(ref.kind.name for ref in refs).most_common()]
        yield f"  {app:<{width}} {len(refs):>5}  {short_list(kinds, 4)}"
        if verbose:
            yield from (f"      {ref}" for ref in refs)


def _onto_templates(result: Adopted) -> Iterator[str]:
    patches = {ref: patch for ref, patch in result.onto_templates.items() if ref not in result.onto_release_files}
    if patches:
        yield f"Adopted {count(len(patches), 'object')} onto templates:"
    elif result.lifted:
        yield "Values taken from the cluster:"
    for app, values in result.lifted.items():
        for key, value in values.items():
            yield f"  app {app}: {key} is {value}"
    for ref, patch in sorted(patches.items()):
        yield f"  {ref}: {patch or 'as the template has it'}"


def _onto_release_files(result: Adopted, verbose: bool) -> Iterator[str]:
    patches = {ref: result.onto_templates[ref] for ref in sorted(result.onto_release_files)}
    if not patches:
        return
    patched = sum(map(bool, patches.values()))
    yield f"Adopted {count(len(patches), 'object')} onto release files, {patched or 'none'} with a patch."
    for ref, patch in patches.items():
        if patch or verbose:
            yield f"  {ref}: {patch or 'as the file has it'}"


def _refreshed(result: Adopted) -> Iterator[str]:
    if result.refreshed:
        yield "Taken from the cluster:"
        for ref, fields in result.refreshed.items():
            yield from _fields({ref: fields})
            yield from (f"    into {where}" for where in result.refreshed_into.get(ref, ()))
    if result.conflicts:
        yield "Conflicts, left as they are:"
        for ref, conflicts in result.conflicts.items():
            yield from _fields({ref: conflicts})
            yield from (f"    {line}" for line in result.remedies.get(ref, ()))
        if any(ref.kind != SECRET for ref in result.conflicts):
            advice = " Move a credential into a Secret." if result.remedies else ""
            yield f"  `gitops-gen plan {result.env}` shows both values.{advice}"
        yield "  Edit the file to keep the cluster's value, or sync to keep git's."


def _fields(fields_by_object: Mapping[Ref, Sequence[str]]) -> Iterator[str]:
    for ref, fields in fields_by_object.items():
        for field in fields:
            yield f"  {ref}: {field}"


def _by_cause(result: Adopted) -> dict[Cause, list[Ref]]:
    refs_by_cause: dict[Cause, list[Ref]] = defaultdict(list)
    for ref, reason in sorted(result.left_out.items()):
        refs_by_cause[reason.cause].append(ref)
    return refs_by_cause


def _left_out(result: Adopted, verbose: bool) -> Iterator[str]:
    if result.left_out:
        yield f"Left out {len(result.left_out):,}. `gitops-gen explain {result.env} KIND/NAME` says why, -v lists them."
    for cause, refs in sorted(_by_cause(result).items(), key=lambda entry: -len(entry[1])):
        yield f"  {len(refs):>5}  {cause.summary}{_providers(result, refs) if cause == reasons.PROVIDER else ''}"
        if verbose:
            for ref in refs:
                detail = result.left_out[ref].detail
                yield f"           {ref}: {detail}" if detail else f"           {ref}"


def _providers(result: Adopted, refs: Sequence[Ref]) -> str:
    names = {result.left_out[ref].detail.partition(",")[0] for ref in refs}
    return f" ({', '.join(sorted(names))})"


def _to_decide(result: Adopted) -> Iterator[str]:
    refs_by_cause = _by_cause(result)
    for cause in (*_LISTED_BY_DETAIL, *_LISTED_BY_OBJECT):
        if cause not in refs_by_cause:
            continue
        yield f"{cause.summary[0].upper()}{cause.summary[1:]}:"
        if cause in _LISTED_BY_OBJECT:
            for ref in refs_by_cause[cause]:
                yield f"  {ref}: {result.left_out[ref].detail}"
                yield from (f"    {line}" for line in result.left_out[ref].remedy)
        else:
            yield from _by_detail(result, refs_by_cause[cause])
        yield f"  {cause.advice}"


def _by_detail(result: Adopted, refs: Sequence[Ref]) -> Iterator[str]:
    refs_by_detail: dict[str, list[Ref]] = defaultdict(list)
    for ref in refs:
        refs_by_detail[result.left_out[ref].detail].append(ref)
    for detail, alike in sorted(refs_by_detail.items()):
        remark = f"{len(alike)}, whose marks give no name" if detail.endswith(f"/{UNNAMED}") else len(alike)
        yield f"  {detail} ({remark}): {short_list(alike, 3)}"


def _section(heading: str, lines: Sequence[str], advice: str, verbose: bool) -> Iterator[str]:
    if not lines:
        return
    shown = lines if verbose else lines[:_MOST_LINES]
    yield heading
    yield from (f"  {line}" for line in shown)
    if len(shown) < len(lines):
        yield f"  and {len(lines) - len(shown):,} more, which -v lists"
    yield f"  {advice}"


def _edited(result: Adopted, verbose: bool) -> Iterator[str]:
    lines = [f"{ref}: {reason.edit}" for ref, reason in sorted(result.left_out.items()) if reason.edit]
    advice = "A rebuilt cluster lacks these edits, and an upgrade may undo them. Make them in the provider's settings."
    return _section("The provider's objects that people have edited:", lines, advice, verbose)


def _needed(result: Adopted, verbose: bool) -> Iterator[str]:
    lines = [f"{ref}: needed by {user}" for ref, user in result.needed.items()]
    advice = "Label them and adopt again, or adopt without -l. A cluster-scoped one may need -A."
    return _section("Left out by the selector, but needed by what was taken:", lines, advice, verbose)


def _controller_fields(result: Adopted, verbose: bool) -> Iterator[str]:
    def lines(is_wanted: Callable[[ControlledField], bool]) -> list[str]:
        found = []
        for ref, all_fields in result.controller_fields.items():
            if fields := list(filter(is_wanted, all_fields)):
                paths = short_list((field.path for field in fields), len(fields) if verbose else 3)
                managers = sorted({manager for field in fields for manager in field.managers})
                found.append(f"{ref}: {paths} ({', '.join(managers)})")
        return found

    yield from _section(
        "Fields that only a controller owns, left out of git:",
        lines(lambda field: not field.is_in_git and not field.was_peoples),
        "If one is people's work, first add `- manager: NAME` under adopt.include in overlay.yaml.",
        verbose,
    )
    yield from _section(
        "Fields that a controller has taken over whole, left out of git:",
        lines(lambda field: not field.is_in_git and field.was_peoples),
        "A rebuilt cluster lacks what people wrote in them. Set that again by hand after a rebuild.",
        verbose,
    )
    yield from _section(
        "Fields that a controller sets, kept in git because the object needs them:",
        lines(lambda field: field.is_in_git),
        "A sync undoes that controller's next change. Have it write to git, or turn it off.",
        verbose,
    )


def _tools(result: Adopted, verbose: bool) -> Iterator[str]:
    for tool, refs in result.tools.items():
        yield f"{tool.name} still deploys {short_list(refs, len(refs) if verbose else 3)}."
        yield "  It will fight the applier until each object is removed from it."
        yield f"  {tool.letting_go}"


def _secrets(result: Adopted) -> Iterator[str]:
    if result.secrets:
        yield "Secrets that are not in git, and that a rebuilt cluster needs:"
    for secret, users in result.secrets.items():
        needed_by = ", ".join(f"{user.kind.name} {user.name}" for user in users)
        need = f"needed by {needed_by}" if users else "no adopted workload names it"
        reason = result.left_out.get(secret)
        cause = f"; {reason.detail}" if reason and reason.cause == reasons.SECRET and reason.detail else ""
        yield f"  {secret.namespace}/{secret.name}: {need}{cause}"


def _stand_ins(result: Adopted) -> Iterator[str]:
    if commands := [note.command for note in result.verdict.notes if note.code == NoteCode.NEEDS_ANNOTATION]:
        yield "The controller takes over a live Secret only if it is annotated. Before the sync, run:"
        yield from (f"  {command}" for command in commands)
    yield from result.secret_advice
