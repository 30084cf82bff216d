"""A change to one object, as the checks for risks see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen.kube.differences import Difference
from gen.kube.objects import Obj, Ref


@dataclass(frozen=True)
class Edit:
    ref: Ref
    before: Obj | None  # as the server stores it, in `plan` with its status. None for a creation.
    after: Obj | None  # None for a deletion
    differences: Sequence[Difference] = ()  # of an update
    written: Obj | None = None  # `after`, without the defaults that nobody wrote
    schema: Obj | None = None
