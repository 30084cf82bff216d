"""The command line: parse arguments, call one workflow, print."""

from gen.cli.commands import main

__all__ = ["main"]
