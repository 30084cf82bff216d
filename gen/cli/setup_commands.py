"""Commands that set up a shell or an editor."""

import json

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script."""
    if completer := get_completion_class(shell):
        click.echo(completer(context.find_root().command, {}, "gitops-gen", "_GITOPS_GEN_COMPLETE").source())


@click.command()
@click.argument("file", type=click.Choice(["overlay", "app"]))
def schema(file: str) -> None:
    """Print the JSON Schema of overlay.yaml or app.yaml."""
    from gen.model.app import AppSpec
    from gen.model.overlay import Overlay

    document = (Overlay if file == "overlay" else AppSpec).model_json_schema()
    document.pop("required", None)  # a base may give any of it
    click.echo(json.dumps(document, indent=2))
