"""Refuses, without a cluster, what the server would refuse."""

import difflib
from collections.abc import Mapping

from gen import secrets
from gen.apiserver import naming_rules, openapi
from gen.apiserver.defaults import CrdSchemas
from gen.apiserver.openapi import SchemaValidator
from gen.clean.kustomize_faults import kustomize_faults
from gen.equality import is_same
from gen.errors import InputError
from gen.kube.objects import Kind, Obj, Ref, version_of
from gen.kube.paths import Path, format_wrong_path, get, with_value
from gen.model.manifest import Finished, Manifest
from gen.model.names import TOOL_NAME
from gen.model.sources import Sources
from gen.parallel import parallel_map
from gen.words import short_list


def validate(sources: Sources, manifests: Mapping[Ref, Manifest], finished: Mapping[Ref, Finished] = {}) -> list[str]:
    """Raise the first fault in the manifests, or return warnings about what kustomize alters or was not checked.

    Those that are `finished` have been checked already.
    """
    crds = CrdSchemas(manifest.obj for manifest in manifests.values())
    checker = Checker(sources, crds)
    to_check = [manifest for ref, manifest in manifests.items() if ref not in finished]
    warnings = []
    for manifest, passes in zip(to_check, parallel_map(checker.passes, to_check, "Checking"), strict=True):
        if not passes:  # so that the first fault is raised, whichever core found it
            warnings += checker.check(manifest)

    types = {(manifest.obj["apiVersion"], ref.kind.name) for ref, manifest in manifests.items()}
    types.update((each.api_version, ref.kind.name) for ref, each in finished.items())
    unchecked = sorted({kind for api_version, kind in types if not _has_schema(sources, crds, api_version, kind)})
    if unchecked:
        listed = short_list(unchecked, 8)
        warnings.append(f"unchecked, for want of a schema: {listed}. `gitops-gen observe` saves the cluster's.")
    return warnings


class Checker:
    """Checks one manifest after another, and keeps the validator of each kind."""

    def __init__(self, sources: Sources, crds: CrdSchemas) -> None:
        self._sources = sources
        self._crds = crds
        self._validators: dict[tuple[str, str], SchemaValidator | None] = {}  # by API version and kind

    def passes(self, manifest: Manifest) -> bool:
        """Say whether a manifest has no fault, and nothing to warn of."""
        try:
            return not self.check(manifest)
        except InputError:
            return False

    def check(self, manifest: Manifest) -> list[str]:
        """Raise the manifest's first fault, or return warnings about what kustomize alters."""
        obj = manifest.obj
        key = (obj["apiVersion"], obj["kind"])
        if key not in self._validators:
            _check_served(self._sources, manifest, self._crds)
            self._validators[key] = _validator(self._sources, obj, self._crds)
        if validator := self._validators[key]:
            _check_fields(manifest, validator)
        if fault := next(naming_rules.faults(obj, has_been_live=manifest.ref in self._sources.records), None):
            raise _error(manifest, *fault, "Correct it.")
        return _check_with_kustomize(manifest)


def without_unknown_fields(sources: Sources, obj: Obj, crds: CrdSchemas) -> Obj:
    """Remove the fields that the object's kind does not have. Helm 3 may send them, and an applier may not."""
    validator = _validator(sources, obj, crds)
    while validator and (path := next((path for path, _, known in validator.faults(obj) if known), None)):
        obj = with_value(obj, path[:-1], {key: value for key, value in get(obj, path[:-1]).items() if key != path[-1]})
    return obj


def _check_with_kustomize(manifest: Manifest) -> list[str]:
    """Refuse what would stop the build of the whole app, and return a warning for what would only be altered."""
    warnings = []
    for path, problem, stops_build in kustomize_faults(manifest.obj):
        error = _error(manifest, path, problem, "Remove it. The applier runs kustomize, so the app could not sync.")
        if stops_build:
            raise error
        warnings.append(error.problem)
    return warnings


def _validator(sources: Sources, obj: Obj, crds: CrdSchemas) -> SchemaValidator | None:
    if schema := crds.schema(obj):
        return SchemaValidator(openapi.compact_crd_schema(schema), "")
    saved = sources.schemas.by_api_version.get(obj["apiVersion"])
    if saved and obj["kind"] in saved["kinds"]:
        return SchemaValidator(saved, obj["kind"])
    return None


def _has_schema(sources: Sources, crds: CrdSchemas, api_version: str, kind: str) -> bool:
    saved = sources.schemas.by_api_version.get(api_version)
    return bool(crds.schema({"apiVersion": api_version, "kind": kind}) or (saved and kind in saved["kinds"]))


def _check_fields(manifest: Manifest, validator: SchemaValidator) -> None:
    if fault := next(validator.faults(secrets.without_envelope(manifest.obj)), None):
        path, problem, known_fields = fault
        close = difflib.get_close_matches(str(path[-1]), known_fields, n=1)
        raise _error(manifest, path, problem, f"Did you mean {close[0]}?" if close else "Correct it.")


def _check_served(sources: Sources, manifest: Manifest, crds: CrdSchemas) -> None:
    """Refuse an API version that the cluster does not serve for this kind."""
    api_version, kind = manifest.obj["apiVersion"], manifest.ref.kind
    served = {Kind.parse(name): versions for name, versions in (sources.schemas.served or {}).items()}
    versions = crds.versions(kind) or served.get(kind, [])
    if version_of(api_version) in versions:
        return
    # A custom kind that the cluster lacks altogether may be about to come with an operator.
    could_be_custom = not kind.builtin and "." in kind.group
    if not versions and (could_be_custom or not served):
        return

    if versions:
        served[kind] = versions
    alike = difflib.get_close_matches(kind.name, [other.name for other in served], n=1)
    offers = [f"{other.name} in {other.api_version(served[other][0])}" for other in served if other.name in alike]
    advice = f"It has {short_list(offers)}." if offers else "Correct it."
    if offers and manifest.is_from_release:
        advice += " Convert the object in your copy of the file, or take a newer release."
    raise _error(
        manifest,
        ("apiVersion",),
        f"is {api_version}, in which the cluster has no {kind.name}",
        f"{advice} If it has been upgraded, run `gitops-gen observe`.",
    )


def _error(manifest: Manifest, path: Path, problem: str, next_step: str) -> InputError:
    """Return an error that names the file which set the field."""
    value = get(manifest.obj, path)
    causes = [cause for cause, obj in manifest.history if cause != TOOL_NAME and is_same(get(obj, path), value)]
    source = causes[0] if causes else manifest.origin
    return InputError(f"{source}: {manifest.ref}: {format_wrong_path(path)} {problem}", next_step)
