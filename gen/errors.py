"""Every failure that a user can cause or mend. Anything else that escapes is a bug.

GenError
├── InputError    a file or an argument is wrong
├── ClusterError  the cluster cannot be reached, or is not the one expected
└── ProgramError  a program that we run, such as git, failed or is missing
"""

from collections.abc import Iterator
from contextlib import contextmanager


class GenError(Exception):
    """Names the thing and the cause in `problem`, and what to do about it in `next_step`."""

    def __init__(self, problem: str, next_step: str) -> None:
        super().__init__(problem, next_step)
        self.problem = problem
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.problem}\n{self.next_step}"


class InputError(GenError):
    """A file or an argument is wrong."""


class ClusterError(GenError):
    """The cluster cannot be reached, or is not the one expected."""


class ProgramError(GenError):
    """A program that we run failed or is missing."""


@contextmanager
def well_formed(subject: object) -> Iterator[None]:
    """Around work on one object. A file or a dump can have a list where its kind has a mapping, and the like."""
    try:
        yield
    except (AttributeError, TypeError, KeyError) as error:
        raise InputError(
            f"{subject} has a field that is missing or of the wrong type ({error})",
            "Check it with `kubectl apply --dry-run=server`. If the server accepts it, please report this.",
        ) from None
