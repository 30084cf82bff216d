"""What is legal in an environment's sources, but may not be what the user wants."""

import re
from collections.abc import Iterator, Sequence

from gen.kube.kinds import SECRET
from gen.kube.objects import annotations, labels
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.render.release_warnings import warnings_about_release
from gen.words import before_colon


def warnings_about(sources: Sources, manifests: Sequence[Manifest]) -> Iterator[str]:
    if not sources.has_repository:
        yield f"there is no sync/ yet: set repo.url in {sources.layout.overlay}"
    elif sources.applier.needs_repo_url(sources.overlay.applier):
        yield from sources.applier.warnings_about_repo(sources.overlay.repo.url or "", sources.overlay.applier)
    with_objects = {manifest.app for manifest in manifests}
    for old_name, app in sources.overlay.new_names.items():
        if app not in with_objects and not sources.overlay.retires(app):
            yield f"app {app} has no objects, and neither has {old_name}. Check the name under renamedFrom."
    for app in sources.overlay.apps:
        yield from _undeclared_values(sources, app)
        yield from _overwritten_components(sources, app, manifests)
        yield from warnings_about_release(sources, app, manifests)
    for manifest in manifests:
        if manifest.ref.kind == SECRET:
            yield from _credentials_in_metadata(sources, manifest)


def _credentials_in_metadata(sources: Sources, manifest: Manifest) -> Iterator[str]:
    """Warn of a copy of a Secret in its own annotation, as release 0.1.0 could adopt one. This loads no scanner."""
    from gen.credentials import describe, find_credentials  # slow to import

    texts = {*labels(manifest.obj).values(), *annotations(manifest.obj).values()}
    found = find_credentials(manifest.obj, known_texts=texts)
    if found_here := [each for each in found if not sources.overlay.adopt.allows(manifest.obj, each.path)]:
        yield f"{manifest.origin}: {describe(found_here)}. Remove it and, if it was pushed, change the value."


def _undeclared_values(sources: Sources, name: str) -> Iterator[str]:
    template = sources.template_of(name)
    if template is None and sources.release_files_of(name):
        for key in sorted(sources.overlay.apps[name].values.keys() - {"version"}):
            yield f"app {name} sets the value {before_colon(key)}, but release files take only `version`. Use a patch."
    if template is None or not template.spec.values:
        return
    declared = set(template.spec.values)
    if sources.release_files_of(name):
        declared.add("version")
    if template.spec.as_adopted:  # a value that differs in every environment has no default
        declared.update(key for file in template.files.values() for key in re.findall(r"values\.(\w+)", file.text))
    app = sources.overlay.apps[name]
    given = set(app.values).union(*(instance.values for instance in app.instances.values()))
    for key in sorted(given - declared):
        yield f"app {name} sets the value {before_colon(key)}, which its template does not declare"


def _overwritten_components(sources: Sources, app: str, manifests: Sequence[Manifest]) -> Iterator[str]:
    """Warn of components that `observe` has found live, but whose settings `adopt` has not taken."""
    found = {name for name, facts in sources.facts_of(app).components.items() if facts.found and not facts.is_applied}
    if not found:
        return
    overwritten = [
        manifest.component
        for manifest in manifests
        if manifest.app == app and manifest.component in found and manifest.ref not in sources.records
    ]
    if overwritten:
        listed = ", ".join(overwritten)
        yield f"app {app} overwrites the live settings of {listed}. To keep them, run `gitops-gen adopt`."
