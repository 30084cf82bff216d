"""Reads the blobs of a file-based catalog."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from semver import Version

from gen.errors import InputError
from gen.kube.objects import dig
from gen.kube.paths import show
from gen.model.catalog import Bundle, Entry, Package

_DEPENDENCIES = ("olm.package.required", "olm.gvk.required", "olm.constraint")
_NONE_IS_EMPTY = BeforeValidator(lambda value: value or [])
_MEND = "Check the catalog with `opm validate`. List what is no part of it in a .indexignore file."


class _Entry(BaseModel):
    name: str
    replaces: str | None = None
    skips: Annotated[list[str], _NONE_IS_EMPTY] = Field(default_factory=list)
    skip_range: str | None = Field(None, alias="skipRange")


class _Channel(BaseModel):
    package: str
    name: str
    entries: Annotated[list[_Entry], _NONE_IS_EMPTY]


class _Bundle(BaseModel):
    package: str
    name: str
    image: str = ""
    properties: list[dict[str, Any]]


class _Deprecations(BaseModel):
    package: str
    entries: Annotated[list[dict[str, Any]], _NONE_IS_EMPTY]


def packages_of(blobs: Iterable[tuple[str, Any]]) -> dict[str, Package]:
    """Each blob comes with where it was found. Those of an unknown schema are passed over, as OLM does."""
    packages: dict[str, Package] = defaultdict(Package)
    for where, blob in blobs:
        if not isinstance(dig(blob, "schema"), str):
            raise InputError(f"{where}: not a catalog blob: it has no schema", _MEND)
        try:
            _add(packages, blob)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{where}: {blob['schema']}: {show(first['loc'])}: {first['msg']}", _MEND) from None
        except ValueError as error:
            raise InputError(f"{where}: {blob['schema']} {blob['name']}: {error}", _MEND) from None
    return dict(packages)


def _add(packages: dict[str, Package], blob: dict[str, Any]) -> None:
    if blob["schema"] == "olm.channel":
        channel = _Channel.model_validate(blob)
        entries = (
            Entry(each.name, each.replaces or "", tuple(each.skips), each.skip_range or "") for each in channel.entries
        )
        packages[channel.package].channels.setdefault(channel.name, []).extend(entries)
    elif blob["schema"] == "olm.bundle":
        bundle = _bundle(_Bundle.model_validate(blob))
        if packages[bundle.package].bundles.setdefault(bundle.name, bundle) != bundle:
            raise ValueError("another bundle has the same name")
    elif blob["schema"] == "olm.deprecations":
        deprecations = _Deprecations.model_validate(blob)
        for entry in deprecations.entries:
            name, package = str(dig(entry, "reference", "name") or ""), packages[deprecations.package]
            if dig(entry, "reference", "schema") == "olm.bundle":
                package.deprecated.add(name)
            else:
                package.notices[name] = str(entry.get("message", "")).strip()


def _bundle(blob: _Bundle) -> Bundle:
    identities = [each.get("value") for each in blob.properties if each.get("type") == "olm.package"]
    if len(identities) != 1:
        raise ValueError("needs exactly one olm.package property")
    version = str(dig(identities[0], "version"))
    Version.parse(version)
    needs = tuple(kind for kind in _DEPENDENCIES if any(each.get("type") == kind for each in blob.properties))
    return Bundle(blob.package, blob.name, version, blob.image, str(dig(identities[0], "release") or ""), needs)
