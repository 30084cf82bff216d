"""Every failure that a user can cause or mend. Anything else that escapes is a bug.

GenError
├── InputError    a file or an argument is wrong
├── ClusterError  the cluster cannot be reached, or is not the one expected
└── ProgramError  a program that we run, such as git, failed or is missing
"""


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
