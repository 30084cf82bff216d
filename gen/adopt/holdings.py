"""What git holds, and what people have deleted from it, as far as `adopt` must know."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gen.errors import InputError
from gen.kube.controllers import makers_among
from gen.kube.objects import Ref
from gen.model.manifest import Manifest
from gen.model.object_name import ObjectName
from gen.model.sources import Sources
from gen.model.stood_in_for import stand_ins_by_secret


@dataclass(frozen=True)
class Holdings:
    """The objects that are in git, and those that were deleted from it.

    A Secret for which `adopt` wrote a stand-in counts as being wherever that stand-in is.
    """

    apps: Mapping[Ref, str]  # of the objects in git
    deleted: frozenset[Ref]
    makers: Mapping[Ref, Ref]  # each Secret that a controller makes from an object in git, with that object
    stand_ins: Mapping[Ref, Ref]  # the part of `makers` that `adopt` wrote

    @classmethod
    def of(cls, sources: Sources, manifests: Mapping[Ref, Manifest], restore: Sequence[ObjectName] = ()) -> "Holdings":
        apps = {ref: manifest.app for ref, manifest in manifests.items()}
        makers = makers_among(manifest.obj for manifest in manifests.values())
        ever_written = stand_ins_by_secret(sources.records)
        stand_ins = {secret: makers[secret] for secret, refs in ever_written.items() if makers.get(secret) in refs}
        apps |= {secret: apps[stand_in] for secret, stand_in in stand_ins.items()}

        # The objects of one group are restored together.
        groups = [{ref} for ref in sources.records.keys() - apps.keys()]
        kind = sources.overlay.secret_policy.stand_in
        for secret, refs in ever_written.items():
            for ref in refs:
                if kind and ref.kind == kind.kind and ref not in apps and secret not in apps:
                    groups.append({secret, ref})
        return cls(apps, _without_restored(groups, restore), makers, stand_ins)


def _without_restored(deleted: Sequence[set[Ref]], restore: Sequence[ObjectName]) -> frozenset[Ref]:
    restored: set[Ref] = set()
    for name in restore:
        groups = [group for group in deleted if any(map(name.means, group))]
        if not groups:
            raise InputError(f"no {name.kind}/{name.name} was deleted from git", "Check the name after --restore.")
        restored.update(*groups)
    return frozenset().union(*deleted) - restored
