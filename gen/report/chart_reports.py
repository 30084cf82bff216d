"""The lines that `adopt --charts` and the `helm` commands print."""

from collections.abc import Iterator, Sequence

from gen.model.changes import Note
from gen.model.results import Adopted, ChartUpgraded, Pulled, ReleaseOutcome
from gen.report.render_summary import of_render
from gen.words import count, short_list


def of_releases(outcomes: Sequence[ReleaseOutcome], *, dry_run: bool) -> Iterator[str]:
    verb = "Would adopt" if dry_run else "Adopted"
    if charts := [each for each in outcomes if each.app]:
        yield f"{verb} {count(len(charts), 'Helm release')} with chart and values:"
    for each in charts:
        chart = f"{each.chart} {each.version} from {each.origin}"
        yield f"  app {each.app}: {chart}, {count(len(each.objects), 'object')}"
        yield from (f"    patched by {path}" for path in each.patches)
        if each.withheld:
            yield f"    values withheld from git: {short_list(each.withheld, 8)}"
        if each.withheld and each.has_pins:
            yield "    its live checksums are in git, so a reader of the repository can test guesses at those values"
        yield from (f"    held back {ref}: {why}" for ref, why in each.held_back.items())
    for each in outcomes:
        if not each.app:
            first, *rest = each.why_not.splitlines()
            yield f"{verb} release {each.namespace}/{each.name} as plain files: {first}"
            yield from (*rest, f"  {each.next_step}")


def of_helms_hold(result: Adopted) -> Iterator[str]:
    if result.recoverable:
        releases = count(len(result.recoverable), "Helm release")
        yield f"With --charts, {releases} could be adopted as chart and values, and then upgraded from git."
    if result.helm_releases:
        releases = short_list(f"{namespace}/{name}" for namespace, name in result.helm_releases)
        yield f"Helm still holds {releases}. Never run `helm uninstall`: it deletes the adopted objects."
        yield f"  After the first sync, `gitops-gen helm retire {result.env}` prints the script that ends that."


def of_pull(result: Pulled) -> Iterator[str]:
    yield from (f"Fetched {path}" for path in result.fetched)
    if result.fetched:
        yield "Next: gitops-gen render"
    else:
        yield f"Nothing to fetch: the project has the {count(len(result.present), 'chart')} that the overlays name."


def sections_on_the_sync(hooks: Sequence[str], secret_notes: Sequence[Note]) -> dict[str, Sequence[str]]:
    """Return, by their headings, the lines on what a chart's new version runs, and what it leaves to a person."""
    secrets = []
    for note in secret_notes:
        secrets.append(f"{note.ref}: {note.message}")
        if note.command:
            secrets.append(f"  {note.command}")
    return {"Hooks that the next sync runs:": hooks, "In the chart, and no sync will write it:": secrets}


def of_upgrade(result: ChartUpgraded) -> Iterator[str]:
    env = result.rendered.env
    if result.before == result.after:
        yield f"App {result.app} is at {result.chart} {result.after} already."
    else:
        yield f"App {result.app}: {result.chart} {result.before} -> {result.after}"
    sections = {
        "Your values that the new chart's defaults no longer have:": result.lost_values,
        "Patches that no longer match, and were taken off the overlay's list:": result.stale_patches,
        "What does not follow the upgrade:": result.pins,
        "Defaults that changed:": result.changed_defaults,
        **sections_on_the_sync(result.hooks, result.secret_notes),
    }
    for heading, lines in sections.items():
        if lines:
            yield from ("", heading, *(f"  {line}" for line in lines))
    if result.is_held_by_helm:
        yield ""
        yield "At the last `observe`, Helm still held this release's fields, so those that the chart drops will linger."
        yield f"  `gitops-gen helm retire {env} {result.app}` prints the script that ends that."
    yield ""
    yield from of_render(result.rendered)
