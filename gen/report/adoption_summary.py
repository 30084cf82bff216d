"""What `adopt` prints: what it took, what it left and why, and what needs a decision."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator

from gen.kube.objects import Ref
from gen.model import reasons
from gen.model.reasons import Cause
from gen.report import summaries
from gen.report.outline import verdict
from gen.words import count, short_list
from gen.workflows.adopt import Adopted

# The user may well want these in git, so the report says more than how many there are.
_BY_DETAIL = (reasons.UNKNOWN_MANAGER, reasons.MANAGED)
_BY_OBJECT = (reasons.CREDENTIAL, reasons.UNAPPLIABLE)


def lines(result: Adopted, *, dry_run: bool, verbose: bool) -> Iterator[str]:
    yield from _taken(result, dry_run, verbose)
    sections = (
        _onto_templates(result),
        _refreshed(result),
        _left_out(result, verbose),
        _decisions(result),
        _secrets(result),
        summaries.unread(result.unread),
        _helm(result),
    )
    for section in sections:
        if text := list(section):
            yield from ("", *text)
    yield ""
    yield from ["Dry run: nothing was written."] if dry_run else summaries.rendered(result.rendered)
    yield from _verdict(result)


def _onto_templates(result: Adopted) -> Iterator[str]:
    if result.onto_templates:
        yield f"Adopted {count(len(result.onto_templates), 'object')} onto templates:"
    yield from (
        f"  app {app}: {key} is {value}" for app, values in result.lifted.items() for key, value in values.items()
    )
    yield from (f"  {ref}: {patch or 'as the template has it'}" for ref, patch in sorted(result.onto_templates.items()))


def _refreshed(result: Adopted) -> Iterator[str]:
    for title, found in (
        ("Taken from the cluster:", result.refreshed),
        ("Conflicts, left as they are:", result.conflicts),
    ):
        yield from [title] if found else []
        yield from (f"  {ref}: {field}" for ref, fields in found.items() for field in fields)
    if result.conflicts:
        yield f"  `gitops-gen plan {result.env}` shows both values. Move a credential into a Secret."
        yield "  Otherwise edit the file to keep the cluster's value, or sync to keep git's."


def _helm(result: Adopted) -> Iterator[str]:
    for namespace, name in result.helm_releases:
        records = shlex.join(["secret", "-n", namespace, "-l", f"owner=helm,name={name}"])
        yield f"Helm still holds {namespace}/{name}. Never run `helm uninstall`: it deletes the adopted objects."
        yield "  1. Let the applier sync."
        yield f"  2. Save the release's history, outside git: kubectl get {records} -o yaml"
        yield f"  3. Make Helm forget it: kubectl delete {records}"


def _verdict(result: Adopted) -> Iterator[str]:
    review, unseen = result.verdict, ", encrypted values aside" if result.has_encrypted else ""
    objects = count(len(review.changes) + review.unchanged, "object")
    if (
        review.differences
        and not review.fails(["risk"])
        and all(each.action == "create" for each in review.differences)
    ):
        new = short_list(each.ref for each in review.differences)
        yield f"Verdict on {objects}: no restarts, no removals. To create: {new}."
    elif review.differences:
        yield f"Verdict on {objects}: {verdict(review)} `gitops-gen plan {result.env}` has the details."
    elif result.predicts_removals:
        yield f"Verdict on {objects}: no restarts, no removals. The next sync changes only metadata{unseen}."
    else:
        yield f"Verdict on {objects}: no field differs, but removals cannot be predicted without managedFields."


def _taken(result: Adopted, dry_run: bool, verbose: bool) -> Iterator[str]:
    verb = "Would adopt" if dry_run else "Adopted"
    already = f"; {len(result.already_in_git):,} already in git" if result.already_in_git else ""
    yield f"{verb} {count(len(result.taken), 'object')} from {result.cluster}{already}."
    apps: dict[str, list[Ref]] = defaultdict(list)
    for ref, document in result.taken.items():
        apps[document.app].append(ref)
    width = max(map(len, apps), default=0)
    for app, refs in sorted(apps.items()):
        kinds = Counter(ref.kind.name for ref in refs).most_common()
        yield f"  {app:<{width}} {len(refs):>5}  {short_list((f'{number} {kind}' for kind, number in kinds), 4)}"
        yield from (f"      {ref}" for ref in refs if verbose)


def _by_cause(result: Adopted) -> dict[Cause, list[Ref]]:
    causes: dict[Cause, list[Ref]] = defaultdict(list)
    for ref, reason in sorted(result.left_out.items()):
        causes[reason.cause].append(ref)
    return causes


def _left_out(result: Adopted, verbose: bool) -> Iterator[str]:
    if result.left_out:
        yield f"Left out {len(result.left_out):,}. `gitops-gen explain {result.env} KIND/NAME` says why, -v lists them."
    for cause, refs in sorted(_by_cause(result).items(), key=lambda entry: -len(entry[1])):
        yield f"  {len(refs):>5}  {cause.summary}"
        for ref in refs if verbose else ():
            yield f"           {': '.join(filter(None, [str(ref), result.left_out[ref].detail]))}"


def _decisions(result: Adopted) -> Iterator[str]:
    causes = _by_cause(result)
    for cause in filter(causes.__contains__, (*_BY_DETAIL, *_BY_OBJECT)):
        yield f"{cause.summary[0].upper()}{cause.summary[1:]}:"
        if cause in _BY_OBJECT:
            yield from (f"  {ref}: {result.left_out[ref].detail}" for ref in causes[cause])
        else:
            details: dict[str, list[Ref]] = defaultdict(list)
            for ref in causes[cause]:
                details[result.left_out[ref].detail].append(ref)
            yield from (f"  {detail} ({len(refs)}): {short_list(refs, 3)}" for detail, refs in sorted(details.items()))
        yield f"  {cause.advice}"


def _secrets(result: Adopted) -> Iterator[str]:
    if result.secrets:
        yield "Secrets that are not in git, and that a rebuilt cluster needs:"
    for secret, users in result.secrets.items():
        needed_by = ", ".join(f"{user.kind.name} {user.name}" for user in users)
        need = f"needed by {needed_by}" if users else "no adopted workload names it"
        yield f"  {secret.namespace}/{secret.name}: {need}"
