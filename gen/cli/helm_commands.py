"""The `helm` commands."""

import sys
from pathlib import Path
from typing import Any

import click

from gen.cli import terminal
from gen.cli.options import env_argument, envs_argument, in_project, reads_cluster
from gen.errors import InputError


@click.group()
def helm() -> None:
    """Fetch and upgrade charts, and end Helm's hold on releases."""


@helm.command()
@envs_argument
@in_project
def pull(**arguments: Any) -> None:
    """Fetch the charts that the overlays name into charts/."""
    from gen import workflows
    from gen.report import chart_reports

    terminal.say(chart_reports.of_pull(workflows.helm_pull(**arguments)))


@helm.command()
@env_argument
@click.argument("app")
@click.option("--version", metavar="VERSION", help="Default: the newest stable one.")
@in_project
def upgrade(**arguments: Any) -> None:
    """Move an app to another version of its chart, and render."""
    from gen import workflows
    from gen.report import chart_reports

    result = workflows.helm_upgrade(**arguments)
    terminal.say(chart_reports.of_upgrade(result))
    terminal.warn(*result.rendered.warnings)


@helm.command()
@env_argument
@click.argument("apps", metavar="[APP]...", nargs=-1)
@reads_cluster
@in_project
def retire(**arguments: Any) -> None:
    """Print a script that ends Helm's hold on adopted releases."""
    from gen import workflows

    terminal.write(workflows.helm_retire(**arguments))


@helm.command()
@env_argument
@click.argument("app")
@click.option(
    "--values", type=click.Path(path_type=Path), metavar="FILE", help="The values that are withheld from git."
)
@reads_cluster
@in_project
def secrets(**arguments: Any) -> None:
    """Print a script that creates or mends a chart's Secrets. Pipe it to sh."""
    from gen import workflows

    if sys.stdout.isatty():
        raise InputError("the script holds the Secrets' values, so it is not shown on a terminal", "Pipe it to sh.")
    terminal.write(workflows.helm_secrets(**arguments))
