"""The changes that the API server will refuse, as far as our model of it knows."""

from collections.abc import Iterator

from gen.apiserver.contradictions import contradictions
from gen.apiserver.immutability import is_immutable
from gen.kube.paths import format_path
from gen.model.changes import Risk, RiskCode
from gen.review.edit import Edit
from gen.words import short_list


def immutable(edit: Edit) -> Iterator[Risk]:
    fixed = [format_path(each.path) for each in edit.differences if is_immutable(edit.before or {}, each, edit.schema)]
    if fixed:
        yield Risk(RiskCode.IMMUTABLE, f"{short_list(fixed, 3)} cannot be changed, so the sync will fail")


def invalid(edit: Edit) -> Iterator[Risk]:
    if edit.after:
        for problem in contradictions(edit.after):
            yield Risk(RiskCode.INVALID, f"{problem}, so the sync will fail")
