"""Reads the exact version of a ClusterExtension, whoever wrote it, and finds the risk of it going down."""

from collections.abc import Iterator

from semver import Version

from gen.generators.olm.resolver import version_key
from gen.generators.operator_kinds import CLUSTER_EXTENSION
from gen.kube.objects import Kind, Obj, dig
from gen.model.catalog import Bundle
from gen.model.changes import Risk, RiskCode

_VERSION = ("spec", "source", "catalog", "version")


def exact_version(written: object) -> Version | None:
    """Return the one version that a ClusterExtension's `version` admits, or None if it is a range."""
    text = str(written).strip().removeprefix("=").lstrip().removeprefix("v")
    return Version.parse(text) if Version.is_valid(text) else None


def downgrade_risks(before: Obj | None, after: Obj | None) -> Iterator[Risk]:
    """Yield a risk if the new version is below the old one, or below the one that the status shows as installed."""
    if before is None or after is None or Kind.of(after) != CLUSTER_EXTENSION:
        return
    new = exact_version(dig(after, *_VERSION))
    if new is None or dig(before, *_VERSION) == dig(after, *_VERSION):
        return
    known = map(exact_version, (dig(before, *_VERSION), dig(before, "status", "install", "bundle", "version")))
    if higher := [old for old in known if old and _is_lower(new, old)]:
        package = dig(after, "spec", "source", "catalog", "packageName")
        yield Risk(RiskCode.DOWNGRADE, f"{package} goes down from version {max(higher)} to {new}")


def _is_lower(new: Version, old: Version) -> bool:
    if not (new.build and old.build):  # a version without build metadata admits every rebuild
        return new < old
    return version_key(Bundle("", "", str(new))) < version_key(Bundle("", "", str(old)))
