"""Turns the adopted copies of one app into a template, with values and patches for each environment."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from posixpath import basename

from gen.equality import is_same
from gen.fleet import template_text
from gen.fleet.bound_fields import why_bound
from gen.fleet.counterparts import AppGroup, Copy
from gen.fleet.draft import Draft
from gen.fleet.environment_names import Place
from gen.fleet.pairing import first_of
from gen.fleet.patch_files import Entry, write_patches
from gen.fleet.remainders import Remainder
from gen.fleet.roles import names_a_version
from gen.fleet.template_files import share_out_comments, template_files
from gen.fleet.template_plan import SharedObject, TemplatePlan, plan_template
from gen.kube.objects import Ref
from gen.kube.paths import get
from gen.model import layout, names, parsing
from gen.model.app import AppSpec
from gen.model.documents import TextFile
from gen.model.fleet_results import FactoredApp
from gen.model.sources import Template
from gen.render.gathering import gather_app


def share_app(draft: Draft, group: AppGroup, envs: Collection[str]) -> FactoredApp | None:
    """Add one app's template to the draft. Return None if its copies in these environments have nothing to share."""
    in_use = Counter(app.shared_template for app in group.apps.values() if app.shared_template)
    name = in_use.most_common(1)[0][0] if in_use else None
    linked = {path for sources in draft.sources.values() for path in sources.other_paths}
    shared, left = _sort_objects(group, name, envs, linked)
    if not any(each.copies for each in shared):
        return None
    template, members = None, {}
    for env, sources in draft.sources.items():
        for app, settings in sources.overlay.apps.items():
            if name and settings.template == name:
                template = sources.templates[name]
                members[Place(env, app, sources.namespace_of(app))] = sources.values_of(app)
    plan = plan_template(shared, template, members)
    return replace(_Writer(draft, group, plan, template).write(name, members), left=tuple(left))


def _sort_objects(
    group: AppGroup, template: str | None, envs: Collection[str], linked: Collection[str]
) -> tuple[list[SharedObject], list[str]]:
    """Return the objects of the template, and a line for each that stays adopted."""
    shared, left = [], []
    for copies in group.objects:
        in_template = [
            copy for copy in copies.values() if copy.manifest.as_adopted and copy.app.shared_template == template
        ]
        adopted = {}
        for env, copy in copies.items():
            if copy.manifest.is_adopted and env in envs:
                if reason := _why_not_shared(copy, template, linked):
                    left.append(f"{copy.label}: {reason}")
                else:
                    adopted[copy.place] = copy
        if in_template or len(adopted) > 1:
            shared.append(SharedObject(adopted, in_template[0] if in_template else None))
        elif adopted:
            cause = "no other environment has it" if len(copies) == 1 else "no other copy of it is being factored"
            left.append(f"{first_of(adopted).label}: {cause}")
    return shared, left


def _why_not_shared(copy: Copy, template: str | None, linked: Collection[str]) -> str | None:
    obj = copy.manifest.history[0].obj
    settings = copy.app.sources.overlay.apps.get(copy.place.app)
    if settings and settings.has_source and not (template and settings.template == template):
        return "its app has a source of its own"
    if copy.manifest.origin.name in linked:
        return "a symbolic link leads to its file"
    if template_text.MARK in str(obj):
        return f"it has the word {template_text.MARK}, which gitops-gen uses itself"
    return why_bound(obj)


class _Writer:
    """Puts a plan into the draft."""

    def __init__(self, draft: Draft, group: AppGroup, plan: TemplatePlan, before: Template | None) -> None:
        self._draft = draft
        self._group = group
        self._plan = plan
        self._before = before
        self._patches: dict[tuple[Place, Ref], Entry] = {}
        self._moved: dict[tuple[Place, Ref], str] = {}  # the adopted file of each object that the template now gives

    def write(self, name: str | None, members: Collection[Place]) -> FactoredApp:
        draft, plan = self._draft, self._plan
        arriving = list(dict.fromkeys(place for file in plan.files for place in file.copies))
        arriving += [place for place in plan.values if place not in arriving and place not in members]
        bare = template_files(draft, plan, self._before)
        for place in arriving:
            self._set_up(place, name or self._group.name)
        for place, values in plan.values.items():
            for value_name, value in values.items():
                path = ("apps", place.app, *value_name)
                if is_same(value, get(plan.defaults, value_name[1:])) and not names_a_version(value_name):
                    draft.remove(place.env, path)
                else:
                    draft.put(place.env, path, value)
        for place in members:
            for value_name in plan.unused:
                draft.remove(place.env, ("apps", place.app, *value_name))
        for place in arriving:
            self._find_remainders(place, bare, is_member=place in members)

        texts = template_files(draft, plan, self._before, share_out_comments(draft, plan, self._patches))
        name = name or self._free_name(texts)
        directory = layout.template_directory(name)
        draft.files |= {f"{directory}/{file}": text for file, text in texts.items()}
        if self._before:
            draft.files |= {file.path: None for own, file in self._before.files.items() if own not in texts}
        for place in arriving:
            draft.put(place.env, ("apps", place.app, "template"), name)
        patches = write_patches(draft, name, self._patches)
        for (_, ref), file in self._moved.items():
            draft.remove_adopted(file, ref)
        return FactoredApp(
            path=directory,
            apps={place.env: place.app for place in arriving},
            objects=len(self._moved),
            values=tuple(plan.new_values),
            patches=tuple(patches),
        )

    def _set_up(self, place: Place, template: str) -> None:
        draft, app = self._draft, ("apps", place.app)
        draft.put(place.env, app, {"template": template} | (draft.get(place.env, *app) or {}))
        settings = draft.sources[place.env].overlay.apps.get(place.app)
        if place.namespace != ((settings and settings.namespace) or place.app):
            draft.put(place.env, (*app, "namespace"), place.namespace)

    def _find_remainders(self, place: Place, texts: Mapping[str, str], *, is_member: bool) -> None:
        """Render the template as the app will, and note how that differs from the app's adopted files."""
        before = self._draft.sources[place.env]
        sources = self._draft.sources_for(place.env, place.app)
        name = sources.overlay.apps[place.app].template or ""
        files = {own: TextFile(f"{layout.template_directory(name)}/{own}", text) for own, text in texts.items()}
        spec = files[layout.TEMPLATE_SPEC_FILE]
        template = Template(parsing.parse(AppSpec, spec.text, spec.path), files)
        manifests = gather_app(replace(sources, templates={**sources.templates, name: template}), place.app)
        had = {manifest.ref for manifest in gather_app(before, place.app)} if is_member else set()
        adopted = {Ref.of(document.obj): document for document in before.adopted if document.app == place.app}
        namesakes = Counter((ref.kind, ref.name) for ref in {*adopted, *(manifest.ref for manifest in manifests)})
        for manifest in manifests:
            ref, remainder = manifest.ref, None
            if ref in adopted:
                needs_namespace = namesakes[ref.kind, ref.name] > 1
                remainder = Remainder.between(manifest.obj, adopted[ref].obj, needs_namespace=needs_namespace)
                self._moved[place, ref] = adopted[ref].path
            elif ref not in had:
                remainder = Remainder.that_deletes(manifest.obj)
            if remainder:
                self._patches[place, ref] = Entry(remainder, basename(manifest.origin.name).removesuffix(".j2"))

    def _free_name(self, texts: Mapping[str, str]) -> str:
        """Return a name that no other template has. One with just these files is from a run that was cut off."""

        def is_free(name: str) -> bool:
            prefix = f"{layout.template_directory(name)}/"
            there = {
                path.removeprefix(prefix): text for path, text in self._draft.present.items() if path.startswith(prefix)
            }
            return there.items() <= texts.items() and not any(path.startswith(prefix) for path in self._draft.files)

        return next(filter(is_free, map(names.shorten, layout.numbered(self._group.name))))
