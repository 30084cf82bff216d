"""How much a document may ask of us, and how a fault in one is reported."""

from gen.errors import InputError

# Large CRDs nest about 30 deep. Code that recurses over an object relies on this bound.
MAX_DEPTH = 128
# The values that the aliases of one text may copy. A long string counts once for each CHARACTERS_PER_VALUE.
MAX_ALIASED_VALUES = 500_000
CHARACTERS_PER_VALUE = 100


class Fault(Exception):
    """Something wrong on a line. It may name a key, but quotes nothing else: the text may be a Secret."""

    def __init__(self, line: int, cause: str, next_step: str) -> None:
        self.line, self.cause, self.next_step = line, cause, next_step

    def error(self, source: str) -> InputError:
        return InputError(f"{source}:{self.line}: {self.cause}", self.next_step)


def too_deep(line: int) -> Fault:
    return Fault(line, f"nested more than {MAX_DEPTH} levels deep", "Flatten the document.")
