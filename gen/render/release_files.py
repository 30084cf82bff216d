"""Takes an app's objects from the files that a vendor publishes for `kubectl apply`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from gen import yaml
from gen.apiserver.normal_forms import as_sent
from gen.errors import InputError
from gen.kube.controllers import makers_among
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref
from gen.model import layout
from gen.model.documents import TextFile, objects_in
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources
from gen.render.namespacing import Scopes
from gen.render.patches import patches_of
from gen.words import printable, short_list


class Release(NamedTuple):
    manifests: list[Manifest]
    problems: list[InputError]  # which `adopt` may yet mend, by finding the installed version


def read_release(sources: Sources, app: str) -> Release:
    """Return the objects in the files for the app's version. They get their namespaces when the scopes are known."""
    name = sources.release_files_of(app)
    if name is None:
        return Release([], [])
    try:
        version, files = _choose_files(sources, app, name)
    except InputError as problem:
        return Release([], [problem])
    manifests = [
        Manifest.of(app, Origin(OriginKind.RELEASE, file.path), obj)._replace(
            default_namespace=sources.namespace_of(app), version=version
        )
        for file in files
        for obj in _objects_in(file)
    ]
    return Release(manifests, [])


def _choose_files(sources: Sources, app: str, name: str) -> tuple[str, Sequence[TextFile]]:
    """Return the app's version as its directory spells it, and its files."""
    versions, directory = sources.releases[name], layout.release_directory(name)
    version = sources.values_of(app).get("version")
    setting = f"apps.{app}.values.version in {sources.layout.overlay}"
    if version in (None, ""):
        advice = f"Set {setting}, and put the vendor's YAML files for it in {directory}/VERSION/."
        if sources.spec_of(app).lifts_version:
            advice += " If the app is installed, `gitops-gen adopt` finds its version."
        raise InputError(f"app {app} has no version by which to choose its release files", advice)
    if not isinstance(version, str):
        raise InputError(f"{setting} is not text", "Put it in quotes, since YAML reads 1.10 as the number 1.1.")
    spellings = (version, version.removeprefix("v"), f"v{version}")
    directory_name = next((spelling for spelling in spellings if spelling in versions), None)
    if directory_name is None:
        advice = f"Put the vendor's YAML files for that version in {directory}/{printable(version)}/."
        if versions:
            advice += f" The project has {short_list(sorted(versions))}."
        raise InputError(f"app {app} has no release files for version {printable(version)}", advice)
    return directory_name, versions[directory_name]


@lru_cache(maxsize=64)  # one command gathers an app many times, and a vendor's file can be large
def _objects_in(file: TextFile) -> tuple[Obj, ...]:
    """Return a file's objects as kubectl reads them, without any status that the vendor's tools left in."""
    objects = [
        as_sent(obj)
        for line, document in yaml.load_all(file.text, file.path, last_key_wins=True)
        for obj in objects_in(document, f"{file.path}:{line}")
    ]
    if not objects:  # as after a download that failed. All that it had would leave the output.
        raise InputError(f"{file.path} holds no object", "Download it again, or delete it.")
    return tuple(objects)


def in_other_versions(sources: Sources, manifest: Manifest) -> Iterator[tuple[str, Obj]]:
    """Yield a release file's object as each other version in the project has it, with that version."""
    ref = manifest.ref
    for version, files in sources.releases[sources.release_files_of(manifest.app) or ""].items():
        if version == manifest.version:
            continue
        for file in files:
            with suppress(InputError):  # a broken file matters only once it is chosen
                for obj in _objects_in(file):
                    if Ref.of(obj) in (ref, ref._replace(namespace="")):
                        yield version, obj


def missing_namespaces(sources: Sources, app: str, scopes: Scopes) -> Iterator[InputError]:
    """Yield a problem if the files leave the namespace to kubectl. A guess could install a second copy."""
    if sources.overlay.apps[app].namespace or sources.template_of(app):
        return
    for manifest in read_release(sources, app).manifests:
        if scopes.get(manifest.ref.kind) and not manifest.ref.namespace:
            yield InputError(
                f"{manifest.origin}: {manifest.ref} names no namespace",
                f"Set apps.{app}.namespace in {sources.layout.overlay} to the one that the files are applied to.",
            )
            return


def last_copies(manifests: Sequence[Manifest]) -> list[Manifest]:
    """Return the last copy of each object, which is the one that `kubectl apply` leaves in the cluster."""
    return list({manifest.ref: manifest for manifest in manifests}.values())


def has_values(secret: Obj) -> bool:
    return any((secret.get("data") or {}).values())


def without_others_secrets(sources: Sources, manifests: Sequence[Manifest]) -> Release:
    """Leave out the release files' Secrets that get their values elsewhere, and refuse any other that has values.

    An empty one stays, since the product expects to find it and to fill it.
    """
    if not any(manifest.is_from_release and manifest.ref.kind == SECRET for manifest in manifests):
        return Release(list(manifests), [])
    adopted = [document.obj for document in sources.adopted]
    others = {*map(Ref.of, adopted), *makers_among(adopted), *map(Ref.parse, sources.facts.outside_secrets)}
    result = Release([], [])
    for manifest in manifests:
        if not manifest.is_from_release or manifest.ref.kind != SECRET:
            result.manifests.append(manifest)
        elif manifest.ref in others:
            continue
        elif has_values(manifest.obj) and not _is_patched(sources, manifest):
            problem = f"{manifest.origin}: {manifest.ref} has values, which are never rendered in plain text"
            advice = (
                "Create the Secret in the cluster with values of your own, and run `gitops-gen adopt`. "
                "Or give it a patch that removes its data, or deletes it."
            )
            result.problems.append(InputError(problem, advice))
        else:
            result.manifests.append(manifest)
    return result


def _is_patched(sources: Sources, manifest: Manifest) -> bool:
    return any(patch.matches(manifest) for patch in patches_of(sources, manifest.app))
