"""Limits on a document's depth and aliases, and the exception that the readers raise."""

from gen.errors import InputError

# Large CRDs nest about 30 deep. Code that recurses over an object relies on this bound.
MAX_DEPTH = 128
# The values that the aliases of one text may copy. A long string counts once for each CHARACTERS_PER_VALUE.
MAX_ALIASED_VALUES = 500_000
CHARACTERS_PER_VALUE = 100


class Fault(Exception):
    """An error on one line of a text.

    Its message may name a key, but quotes nothing else, because the text may be a Secret.
    """

    def __init__(self, line: int, cause: str, next_step: str) -> None:
        self.line = line
        self.cause = cause
        self.next_step = next_step

    def error(self, source: str) -> InputError:
        """Return the error to show the user. `source` names the text."""
        return InputError(f"{source}:{self.line}: {self.cause}", self.next_step)


def too_deep(line: int) -> Fault:
    """Return the fault for a document that is nested deeper than MAX_DEPTH."""
    return Fault(line, f"nested more than {MAX_DEPTH} levels deep", "Flatten the document.")
