"""Gathers the objects of every source, under the names and namespaces that they have in the cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen import progress
from gen.errors import InputError
from gen.kube.kinds import SECRET
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources
from gen.ownership.declarations import OwnerDeclaration, owner_declarations
from gen.render import components, release_files, templates
from gen.render.chart_apps import chart_manifests, with_pinned_fields
from gen.render.checks import two_sources
from gen.render.components import Choices
from gen.render.namespacing import Scopes, scopes_of, set_namespace


@dataclass(frozen=True)
class Gathered:
    manifests: list[Manifest]
    scopes: Scopes
    problems: list[InputError]


def gather(sources: Sources) -> Gathered:
    declarations = owner_declarations(sources)
    choices = {app: components.choose(sources, app) for app in sorted(sources.overlay.apps)}
    made = {
        app: _run_source(sources, app, declarations, choices[app])
        for app in progress.counted("Running templates", choices)
    }
    adopted = [Manifest.of(each.app, Origin(OriginKind.ADOPTED, each.path), each.obj) for each in sources.adopted]
    scopes = scopes_of(sources.facts, (manifest.obj for group in (*made.values(), adopted) for manifest in group))

    manifests = [manifest for app in made for manifest in _settle_names(sources, app, made[app], scopes, choices[app])]
    problems = [problem for choice in choices.values() for problem in choice.problems]
    for app in choices:
        problems += release_files.read_release(sources, app).problems
        problems += release_files.missing_namespaces(sources, app, scopes)
    manifests, secret_problems = release_files.without_others_secrets(sources, manifests)
    problems += secret_problems
    # A Secret that was adopted has its values, and so goes before a chart's empty one.
    secrets = {manifest.ref for manifest in adopted if manifest.ref.kind == SECRET}
    manifests = [each for each in manifests if each.is_left_out or not (each.from_chart and each.ref in secrets)]
    templated = {manifest.ref: manifest for manifest in manifests if not manifest.is_left_out}
    for manifest in adopted:
        if manifest.ref in templated:  # `adopt` moves such a file onto the template
            problems.append(two_sources(templated[manifest.ref], manifest))
        else:
            manifests.append(manifest)
    return Gathered(_follow_handovers(sources, declarations, manifests), scopes, problems)


def gather_app(sources: Sources, app: str) -> list[Manifest]:
    """Return the objects of one app's template, release files, chart or kustomization alone, without patches."""
    choices = components.choose(sources, app)
    made = _run_source(sources, app, owner_declarations(sources), choices)
    scopes = scopes_of(sources.facts, (manifest.obj for manifest in made))
    return _settle_names(sources, app, made, scopes, choices)


def _run_source(
    sources: Sources, app: str, declarations: Sequence[OwnerDeclaration], choices: Choices
) -> list[Manifest]:
    released = release_files.read_release(sources, app).manifests
    if template := sources.template_of(app):
        return [*templates.run_template(sources, app, template, declarations, choices.installed), *released]
    if sources.release_files_of(app):
        return released
    if app in sources.charts:
        return chart_manifests(sources, app)
    manifests = []
    for document in sources.built:
        if document.app == app:
            manifest = Manifest.of(app, Origin(OriginKind.BUILT, document.path), document.obj)
            manifests.append(manifest._replace(default_namespace=sources.namespace_of(app)))
    return manifests


def _settle_names(
    sources: Sources, app: str, manifests: Sequence[Manifest], scopes: Scopes, choices: Choices
) -> list[Manifest]:
    """Give each object its namespace, merge those that instances share, and fit components to the live ones."""
    placed = [set_namespace(manifest, scopes) for manifest in manifests]
    if app in sources.charts:
        return [with_pinned_fields(sources, manifest) for manifest in placed]
    released = release_files.last_copies([manifest for manifest in placed if manifest.is_from_release])
    placed = [*(manifest for manifest in placed if not manifest.is_from_release), *released]
    if sources.template_of(app) is None:
        return placed
    return components.fit_to_installed(sources, app, templates.merge_shared(placed), choices.installed)


def _follow_handovers(
    sources: Sources, declarations: Sequence[OwnerDeclaration], manifests: list[Manifest]
) -> list[Manifest]:
    """Keep each previous owner in the output until nothing refers to it, and no longer.

    It comes from its adopted file if it has one, and otherwise from the decisions.
    """
    for declaration in declarations:
        previous = declaration.previous
        if previous is None or declaration.facts.step is None:
            continue
        ref = previous.identity.ref
        if declaration.facts.has_retired_previous_owner:
            manifests = [manifest for manifest in manifests if manifest.ref != ref]
        elif previous.settings and not any(manifest.ref == ref for manifest in manifests):
            origin = Origin(OriginKind.PREVIOUS_OWNER, sources.layout.decisions)
            manifests = [*manifests, Manifest.of(declaration.app, origin, previous.settings)]
    return manifests
