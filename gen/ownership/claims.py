"""Objects that several parties need. Each leaves a claim in an annotation, and the object goes with the last."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gen.apiserver.naming_rules import ANNOTATION_BYTES, SUBDOMAIN, annotation_bytes, is_legal
from gen.errors import InputError
from gen.kube.objects import Obj, Ref, with_metadata


@dataclass(frozen=True)
class Claim:
    """One party's claim annotations. Keys are built from their parts and never parsed, since a part may hold dots."""

    parts: tuple[str, ...]
    entries: tuple[tuple[str, str], ...] = (("claim", "true"),)

    @property
    def prefix(self) -> str:
        return ".".join(part for part in self.parts if part)

    def annotations(self) -> Mapping[str, str]:
        return {f"{self.prefix}/{name}": value for name, value in self.entries}

    def __str__(self) -> str:
        return "/".join(part for part in self.parts if part)


def add_claims(obj: Obj, claims: Iterable[Claim]) -> Obj:
    """Add the annotations of these claims, and refuse any that collide or that Kubernetes would not take."""
    holders: dict[str, Claim] = {}
    for claim in claims:
        if not is_legal(SUBDOMAIN, claim.prefix.lower()):
            raise InputError(
                f"{claim} cannot claim {Ref.of(obj)}: Kubernetes refuses {claim.prefix!r} as an annotation's prefix",
                "Use names of letters, digits, hyphens and dots, 253 characters in all at most.",
            )
        for key in claim.annotations():
            first = holders.setdefault(key, claim)
            if first.parts != claim.parts:
                raise InputError(f"{first} and {claim} both claim {Ref.of(obj)} as {key}", "Rename one of them.")
    result = with_metadata(obj, "annotations", {key: claim.annotations()[key] for key, claim in holders.items()})
    if holders and annotation_bytes(result) > ANNOTATION_BYTES:
        raise InputError(f"the claims on {Ref.of(obj)} exceed the 256 KiB that annotations may have", "Split the app.")
    return result
