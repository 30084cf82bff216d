"""Prints the tables of docs/performance.md."""

import signal
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from lab.bench import environments, growth, on_a_cluster


@click.command()
@click.option(
    "--objects",
    type=click.IntRange(min=10 * on_a_cluster.SMALL),
    default=10_000,
    help="In the cluster. Time and memory are also shown at a tenth, and at ten times, of this.",
)
@click.option("--runs", default=3, help="Of each job, for the median.")
@click.option("--only", type=click.Choice(["peers", "growth", "factor"]), help="Print only these figures.")
def main(objects: int, runs: int, only: str | None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the control plane is stopped
    parts: dict[str, Callable[[Path], None]] = {
        "peers": lambda scratch: on_a_cluster.print_tables(scratch, objects, runs),
        "growth": lambda scratch: growth.print_table(scratch, runs),
        "factor": lambda scratch: environments.print_table(scratch, runs),
    }
    for name, print_part in parts.items():
        if only in (None, name):
            with TemporaryDirectory() as scratch:
                print_part(Path(scratch))
            click.echo()


main()
