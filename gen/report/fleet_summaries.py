"""The lines that `factor` and `promote` print."""

from collections.abc import Iterator, Sequence

from gen.model import layout
from gen.model.fleet_results import Factored, FactoredApp, Promoted
from gen.report.chart_reports import sections_on_the_sync
from gen.report.comparison_table import doubt_lines
from gen.report.render_summary import of_render
from gen.words import count, short_list

_MOST_LINES = 10


def of_factor(result: Factored, *, dry_run: bool) -> Iterator[str]:
    for app in result.apps:
        yield from _factored_app(app)
    if result.common_settings:
        yield f"{layout.COMMON_OVERLAY} has the common {', '.join(result.common_settings)}."
    yield from _section("Left as they are:", result.left)
    yield from doubt_lines(result.doubts)
    if not result.changed:
        yield "Nothing to factor." if len(result.envs) > 1 else "Nothing to factor: that takes two copies of an app."
    elif dry_run:
        yield f"Every environment would render as before. {count(len(result.changed), 'file')} would change."
    else:
        yield f"Every environment renders as before. {count(len(result.changed), 'file')} changed."


def _factored_app(app: FactoredApp) -> Iterator[str]:
    users = short_list((f"{name} in {env}" for env, name in app.apps.items()), _MOST_LINES)
    if app.objects:
        yield f"{app.path} replaces {count(app.objects, 'adopted object')} of {users}."
    else:
        yield f"{app.path} has the common values of {users}."
    if app.values:
        yield f"  values: {short_list(app.values, 2 * _MOST_LINES)}"
    for label, lines in (("patch", app.patches), ("stays adopted", app.left)):
        yield from (f"  {label}: {line}" for line in lines[:_MOST_LINES])
        if len(lines) > _MOST_LINES:
            yield f"  {label}: {len(lines) - _MOST_LINES:,} more"


def of_promote(result: Promoted) -> Iterator[str]:
    if result.promotions:
        yield f"Promoted {count(len(result.promotions), 'version')} from {result.source} to {result.target}:"
    elif result.left:
        yield f"Nothing was promoted from {result.source} to {result.target}."
    else:
        yield f"Nothing to promote: {result.target} has the versions of {result.source}."
    for each in result.promotions:
        yield f"  {each.app}: {each.subject}: {each.before} -> {each.after}"
        if each.source not in (each.subject, f"app {each.app}"):
            yield f"    from {each.source}"
        yield f"    in {each.where}"
    yield from _section("The same values also change:", result.followers)
    yield from _section("Not promoted:", result.left)
    for heading, lines in sections_on_the_sync(result.hooks, result.secret_notes).items():
        yield from _section(heading, lines)
    yield from doubt_lines(result.doubts)
    yield from of_render(result.rendered)


def _section(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield from (heading, *(f"  {line}" for line in lines))
