"""The commands that work on several environments at once."""

import sys
from typing import Any

import click

from gen.cli import terminal
from gen.cli.options import DIFFERENCE, complete_environment, envs_argument, in_project

_apps_option = click.option("--app", "apps", metavar="APP", multiple=True, help="Only this app, by any of its names.")


@click.command()
@envs_argument
@_apps_option
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json", "html"]), default="text")
@click.option("--all", "with_folded", is_flag=True, help="Also show what is only an environment's name or namespace.")
@click.option("--exit-code", is_flag=True, help="Exit 1 on a difference.")
@in_project
def compare(form: str, with_folded: bool, exit_code: bool, **arguments: Any) -> None:
    """Say what differs between environments."""
    from gen import workflows
    from gen.report import comparison_formats, comparison_html

    comparison = workflows.compare(**arguments)
    if form == "json":
        terminal.write(comparison_formats.as_json(comparison))
    elif form == "markdown":
        terminal.write(comparison_formats.as_markdown(comparison, with_folded=with_folded))
    elif form == "html":
        terminal.write(comparison_html.as_html(comparison, with_folded=with_folded))
    else:
        terminal.write(comparison_formats.as_text(comparison, with_folded=with_folded))
    if exit_code and comparison.differences:
        sys.exit(DIFFERENCE)


@click.command()
@envs_argument
@_apps_option
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@in_project
def factor(**arguments: Any) -> None:
    """Turn the copies of each app into one template and values."""
    from gen import workflows
    from gen.report import fleet_summaries

    terminal.say(fleet_summaries.of_factor(workflows.factor(**arguments), dry_run=arguments["dry_run"]))


@click.command()
@click.argument("source", metavar="FROM", shell_complete=complete_environment)
@click.argument("target", metavar="TO", shell_complete=complete_environment)
@_apps_option
@in_project
def promote(**arguments: Any) -> None:
    """Copy image and chart versions to another environment."""
    from gen import workflows
    from gen.report import fleet_summaries

    result = workflows.promote(**arguments)
    terminal.say(fleet_summaries.of_promote(result))
    terminal.warn(*result.rendered.warnings)
