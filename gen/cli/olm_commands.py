"""The `olm` commands."""

from pathlib import Path
from typing import Any

import click

from gen.cli import terminal
from gen.cli.options import env_argument, in_project


@click.group()
def olm() -> None:
    """Resolve and upgrade operators as OLM v1 does."""


@olm.command()
@click.option(
    "--catalog",
    "catalogs",
    metavar="DIR",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    required=True,
    help="A file-based catalog.",
)
@click.option("--priority", "priorities", type=int, multiple=True, help="Of each catalog, in order. Default: 0.")
@click.option("--package", required=True, metavar="NAME")
@click.option("--installed", metavar="BUNDLE", help="Its name, version or image.")
@click.option("--installed-version", metavar="VERSION", help="For an installed bundle that no catalog has.")
@click.option("--channel", "channels", metavar="NAME", multiple=True, help="In any of these. Default: any channel.")
@click.option("--in-channel", "all_channels", metavar="NAME", multiple=True, help="In each of these.")
@click.option("--not-in-channel", "excluded_channels", metavar="NAME", multiple=True, help="In none of these.")
@click.option("--version", metavar="RANGE", help="As in a ClusterExtension.")
@click.option("--self-certified", is_flag=True, help="Ignore the catalog's edges.")
@click.option("--format", "form", type=click.Choice(["text", "json", "mermaid"]), default="text")
def resolve(form: str, **arguments: Any) -> None:
    """Say which bundle OLM v1 will pick, and why."""
    from gen import workflows
    from gen.report import resolution

    terminal.start_progress()
    result = workflows.olm_resolve(**arguments)
    if form == "text":
        terminal.say(resolution.text_lines(result))
    elif form == "json":
        terminal.write(resolution.as_json(result))
    else:
        terminal.write(resolution.as_mermaid(result))
        terminal.warn(*resolution.notes_on_olm(result))


@olm.command()
@env_argument
@click.argument("packages", metavar="[PACKAGE]...", nargs=-1)
@in_project
def upgrade(**arguments: Any) -> None:
    """Move each pinned operator one hop, and render."""
    from gen import workflows
    from gen.report import summaries

    result = workflows.olm_upgrade(**arguments)
    terminal.say(summaries.of_upgrade(result))
    terminal.warn(*result.rendered.warnings)
