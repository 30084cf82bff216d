"""The changes that the API server will refuse, as far as our model of it knows."""

from collections.abc import Iterator

from gen.apiserver.contradictions import new_contradictions
from gen.apiserver.immutability import dropped_stored_versions, fixed_by_schema, is_immutable
from gen.kube.kinds import CRD
from gen.kube.paths import format_path
from gen.model.changes import Risk, RiskCode
from gen.review.edit import Edit
from gen.words import short_list


def immutable(edit: Edit) -> Iterator[Risk]:
    if edit.before is None or edit.after is None:
        return
    fixed = [each.path for each in edit.differences if is_immutable(edit.before, edit.after, each)]
    if edit.schema:
        fixed += fixed_by_schema(edit.schema, edit.before | {"status": None}, edit.after)
    if fixed:
        fields = short_list(map(format_path, fixed), 3)
        yield Risk(RiskCode.IMMUTABLE, f"{fields} cannot be changed, so the sync will fail")


def invalid(edit: Edit) -> Iterator[Risk]:
    if edit.after is None:
        return
    for problem in new_contradictions(edit.before, edit.after):
        yield Risk(RiskCode.INVALID, f"{problem}, so the sync will fail")
    if edit.ref.kind == CRD and edit.before and (versions := dropped_stored_versions(edit.before, edit.after)):
        yield Risk(
            RiskCode.INVALID,
            f"spec.versions would lack {short_list(versions)}, which status.storedVersions lists, so the sync will "
            "fail. Migrate the objects and take the version out of that list first",
        )
