"""Options that several commands share."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

import click

from gen.cli import terminal

Command = Callable[..., Any]
_DIRECTORY = "gitops-gen.directory"

# Exit statuses.
DIFFERENCE = 1
ERROR = 2
INTERRUPTED = 130


class ApplierChoice(click.Choice[str]):
    """The names of the appliers. They are looked up when they are needed, so that `--help` answers at once."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        from gen.appliers import APPLIERS

        return tuple(APPLIERS)


def _remember_directory(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    if value:
        context.meta[_DIRECTORY] = value


# Accepted before the command, as git has it, and after.
directory_option = click.option(
    "-C",
    "directory",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=_remember_directory,
    expose_value=False,
    help="Run in the project at DIR.",
)


def complete_environment(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from gen.repo.project import Project

    project = Project.around(context.meta.get(_DIRECTORY, Path()))
    if project is None:
        return []
    return [name for name in project.environment_names() if name.startswith(typed)]


env_argument = click.argument("env", shell_complete=complete_environment)
envs_argument = click.argument("envs", metavar="[ENV]...", nargs=-1, shell_complete=complete_environment)
ask_server_option = click.option(
    "--ask-server", is_flag=True, help="Have the server check each object in a dry run. Needs the rights to write."
)
new_cluster_option = click.option(
    "--new-cluster", is_flag=True, help="Accept another cluster than the one in cluster.lock."
)


def in_project(command: Command) -> Command:
    """Add -C, and pass `directory`."""

    @directory_option
    @wraps(command)
    def wrapper(**arguments: Any) -> Any:
        terminal.start_progress()
        return command(directory=click.get_current_context().meta.get(_DIRECTORY, Path()), **arguments)

    return wrapper


def reads_cluster(command: Command) -> Command:
    """Add the ways to reach a cluster, and pass `access`."""

    @click.option("--kubeconfig", type=click.Path(path_type=Path), metavar="FILE", help="As in kubectl.")
    @click.option("--context", metavar="NAME", help="As in kubectl. Overrides the overlay's.")
    @click.option(
        "--from",
        "dump",
        type=click.Path(path_type=Path, allow_dash=True),
        metavar="FILE",
        help="Read the output of `kubectl get --show-managed-fields` in place of a cluster.",
    )
    @click.option("--complete", is_flag=True, help="What the dump lacks is not in the cluster.")
    @click.option(
        "--request-timeout",
        "timeout",
        type=float,
        default=60,
        metavar="SECONDS",
        help="How long the server may stay silent. Default: 60.",
    )
    @wraps(command)
    def wrapper(**arguments: Any) -> Any:
        from gen.workflows import Access

        given = {name: arguments.pop(name) for name in ("kubeconfig", "context", "dump", "complete", "timeout")}
        return command(access=Access(**given, progress=terminal.show_lists_read), **arguments)

    return wrapper


def prints_review(command: Command) -> Command:
    """Add --format and --fail-on, and pass `form` and `fail_on`."""
    form = click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
    fail_on = click.option(
        "--fail-on",
        metavar="CODE,...",
        multiple=True,
        callback=_parse_failures,
        help="Exit 1 for these alone: codes of risks and notes, `risk` for any, or `difference`.",
    )
    return form(fail_on(command))


def _parse_failures(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    from gen.model.changes import FAILURES

    codes = [code.strip() for value in values for code in value.split(",")]
    if unknown := set(codes).difference(FAILURES):
        raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(FAILURES)}.")
    return codes
