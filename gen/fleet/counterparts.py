"""Finds, for each app and each object, its counterparts in the other environments."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gen.errors import InputError
from gen.fleet.environment_names import STAGE_WORDS, Place, core_of, neutral_forms, words_of
from gen.fleet.pairing import Likeness, first_of, overlap, pair
from gen.kube.images import Image, images_in
from gen.kube.kinds import NAMESPACE, SERVICE_ACCOUNT
from gen.kube.objects import Ref
from gen.kube.paths import leaves
from gen.model import names
from gen.model.manifest import Manifest, OriginKind
from gen.model.rendering import Rendering
from gen.model.sources import Sources

_GENERATED_SUFFIX = re.compile(r"-[245-9bcdfghkmt]{10}$")  # kustomize's hash of a ConfigMap or a Secret
# Two objects can be all but the same and have different jobs.
_ROLE_WORDS = frozenset({"canary", "blue", "green", "preview", "primary", "replica", "old", "legacy", "debug"})
_FEWEST_TELLING_FIELDS = 6  # two objects with fewer may be alike by chance


@dataclass(frozen=True)
class AppCopy:
    """An app in one environment."""

    sources: Sources
    app: str
    manifests: Sequence[Manifest]

    @property
    def env(self) -> str:
        return self.sources.env

    @property
    def label(self) -> str:
        return f"app {self.app} in {self.env}"

    @cached_property
    def place(self) -> Place:
        settings = self.sources.overlay.apps.get(self.app)
        if settings and (settings.has_source or settings.namespace or settings.owner):
            return Place(self.env, self.app, self.sources.namespace_of(self.app))
        namespaces = Counter(manifest.ref.namespace for manifest in self.manifests if manifest.ref.namespace)
        return Place(self.env, self.app, max(namespaces, key=namespaces.__getitem__, default=self.app))

    @property
    def shared_template(self) -> str | None:
        """The name of its template, if `factor` wrote that."""
        settings = self.sources.overlay.apps.get(self.app)
        return settings.template if settings and self.sources.spec_of(self.app).as_adopted else None

    @property
    def kind(self) -> Hashable | None:
        return None if self.app in self.sources.overlay.same_as else "app"

    @cached_property
    def keys(self) -> Sequence[Hashable | None]:
        name = self.sources.overlay.same_as.get(self.app, self.app)
        return self.shared_template, name, core_of(name, self.env) or None, self.loosened(name, ()) or None

    @cached_property
    def own_words(self) -> frozenset[str]:
        """The words of its name and namespace, and those that all of its objects' names have."""
        distinct = {each.ref.name for each in self.manifests if not _is_in_every_app(each.ref)}
        common = set.intersection(*(set(words_of(name)) for name in distinct)) if len(distinct) > 1 else set()
        return frozenset(common.union(words_of(self.app), words_of(self.place.namespace)))

    def loosened(self, name: str, more_words: Iterable[str]) -> str:
        """Return a name without any word that could stand for an environment."""
        dropped = STAGE_WORDS.union(more_words)
        core = core_of(_GENERATED_SUFFIX.sub("", name), self.env)
        return "-".join(word for word in words_of(core) if word not in dropped)

    @cached_property
    def features(self) -> frozenset[Hashable]:
        found: set[Hashable] = set()
        for manifest in self.manifests:
            if not _is_in_every_app(manifest.ref):
                found.add((manifest.ref.kind, self.loosened(manifest.ref.name, self.own_words)))
                found.update(image.base for _, image in images_in(manifest.unmarked))
        return frozenset(found)


@dataclass(frozen=True)
class Copy:
    """An object in one environment."""

    app: AppCopy
    manifest: Manifest

    @property
    def env(self) -> str:
        return self.app.env

    @property
    def place(self) -> Place:
        return self.app.place

    @property
    def label(self) -> str:
        return f"{self.manifest.ref} in {self.env}"

    @cached_property
    def stated_name(self) -> str | None:
        stated = self.app.sources.overlay.same_as
        name = next((stated[key] for key in _names_for(self.manifest.ref) if key in stated), None)
        return name and name.rpartition("/")[2]

    @property
    def kind(self) -> Hashable | None:
        return None if self.stated_name else self.manifest.ref.kind

    @cached_property
    def keys(self) -> Sequence[Hashable | None]:
        ref, name = self.manifest.ref, self.stated_name or self.manifest.ref.name
        if ref.kind == NAMESPACE and name == self.place.namespace:
            name = ""
        namespace = "" if ref.namespace == self.place.namespace else core_of(ref.namespace, self.env) or "-"
        file = self.manifest.origin.name if self.manifest.as_adopted else None
        loose = self.app.loosened(name, ())
        forms = (file, name, core_of(name, self.env), loose, self.app.loosened(name, self.app.own_words) or None)
        return [None if form is None else (ref.kind, namespace, form) for form in forms]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.app.loosened(self.manifest.ref.name, ())))

    @cached_property
    def images(self) -> frozenset[str]:
        return frozenset(image.base for _, image in images_in(self.manifest.unmarked))

    @cached_property
    def features(self) -> frozenset[tuple[Hashable, str]]:
        """Its fields, without what tells of its environment or its version."""
        obj = self.manifest.unmarked
        found = set()
        for path, value in leaves({key: obj[key] for key in obj if key not in ("apiVersion", "kind", "metadata")}):
            text = Image.parse(str(value)).base if path[-1:] == ("image",) else str(value)
            found.add((tuple(step for step in path if isinstance(step, str)), neutral_forms(text, self.place)[0]))
        return frozenset(found)

    @cached_property
    def nameless_features(self) -> frozenset[tuple[Hashable, str]]:
        """The same without its own name, which a selector or a container may repeat."""
        name = neutral_forms(self.manifest.ref.name, self.place)[0]
        return frozenset((path, "" if text == name else text) for path, text in self.features)


@dataclass(frozen=True)
class AppGroup:
    """One app in all the environments that have it."""

    apps: dict[str, AppCopy]  # by environment
    objects: list[dict[str, Copy]]
    doubts: list[str]

    @cached_property
    def product_versions(self) -> dict[str, str]:
        """The vendor's release that `values.version` chooses, by environment, where it chooses one."""
        return {
            env: str(each.sources.values_of(each.app).get("version"))
            for env, each in self.apps.items()
            if each.sources.has_product_version(each.app)
        }

    @cached_property
    def name(self) -> str:
        """A name that fits it in every environment."""
        apps = list(self.apps.values())
        if len({each.app for each in apps}) == 1:
            return apps[0].app
        candidates: list[Sequence[str | None]] = [
            [each.shared_template for each in apps],
            [each.loosened(each.sources.overlay.same_as.get(each.app, each.app), ["default"]) for each in apps],
            [each.loosened(name, ()) for each in apps for name in _names_in_labels(each)],
            [each.loosened(own.ref.name, [own.ref.kind.name.lower()]) for each in apps for own in each.manifests],
        ]
        for texts in candidates:
            if usable := Counter(text for text in texts if text and names.is_name(text)):
                return usable.most_common(1)[0][0]
        return apps[0].app

    def goes_by(self, name: str) -> bool:
        return name == self.name or any(name == each.app for each in self.apps.values())


@dataclass(frozen=True)
class Fleet:
    groups: list[AppGroup]
    doubts: list[str]  # each names two things that may be the same, and were left apart


def pair_environments(environments: Sequence[tuple[Sources, Rendering]], wanted: Sequence[str] = ()) -> Fleet:
    """Pair the apps of these environments, and the objects of each app. `wanted` narrows that to some apps."""
    apps = [app for sources, rendering in environments for app in _apps_of(sources, rendering)]
    paired, doubts = pair(apps, _likeness_of_apps)
    groups = []
    for group in paired:
        copies = [Copy(app, manifest) for app in group.values() for manifest in app.manifests]
        groups.append(AppGroup(group, *pair(copies, _likeness_of_objects)))
    for name in wanted:
        if not any(group.goes_by(name) for group in groups):
            known = ", ".join(sorted({each.app for each in apps})) or "none"
            raise InputError(f"none of these environments has an app {name!r}", f"They have {known}.")
    if wanted:
        groups = [group for group in groups if any(map(group.goes_by, wanted))]
        labels = [app.label for group in groups for app in group.apps.values()]
        doubts = [doubt for doubt in doubts if set(doubt.split(" and ")).intersection(labels)]
    groups.sort(key=lambda group: (group.name, first_of(group.apps).env))
    return Fleet(groups, [*doubts, *(doubt for group in groups for doubt in group.doubts)])


def _apps_of(sources: Sources, rendering: Rendering) -> list[AppCopy]:
    by_app: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in rendering.wanted.values():
        # A hook is rendered only while it is due, so it says nothing about the app.
        if manifest.stage is None and manifest.origin.kind is not OriginKind.PREVIOUS_OWNER:
            by_app[manifest.app].append(manifest)
    apps = {*rendering.apps, *by_app, *sources.overlay.apps}.difference(
        rendering.stage_apps, rendering.old_names.values()
    )
    if sources.overlay.same_as:
        known = {*apps, *(name for ref in rendering.wanted for name in _names_for(ref))}
        known.update(image.repository for each in rendering.wanted.values() for _, image in images_in(each.obj))
        if unknown := sorted(sources.overlay.same_as.keys() - known):
            raise InputError(
                f"{sources.layout.overlay}: sameAs names {unknown[0]!r}, which {sources.env} does not have",
                "Give an app's name, KIND/NAME as in Deployment/web, or an image without its tag.",
            )
    return [AppCopy(sources, app, by_app[app]) for app in sorted(apps) if not sources.overlay.retires(app)]


def _names_for(ref: Ref) -> tuple[str, ...]:
    return f"{ref.kind.name}/{ref.namespace}/{ref.name}", f"{ref.kind.name}/{ref.name}"


def _is_in_every_app(ref: Ref) -> bool:
    return ref.kind == NAMESPACE or (ref.kind == SERVICE_ACCOUNT and ref.name == "default")


def _names_in_labels(app: AppCopy) -> Iterator[str]:
    for manifest in app.manifests:
        labels = manifest.unmarked["metadata"].get("labels") or {}
        yield from (labels[key] for key in ("app.kubernetes.io/part-of", "app.kubernetes.io/instance") if key in labels)


def _likeness_of_apps(one: AppCopy, other: AppCopy) -> Likeness:
    score = overlap(one.features, other.features)
    return Likeness(score if score >= 0.15 else 0, score >= 0.5)


def _likeness_of_objects(one: Copy, other: Copy) -> Likeness:
    """Take two objects for one if their names and content are both alike, or their content is all but the same."""
    name = overlap(one.words, other.words)
    content = max(overlap(one.features, other.features), overlap(one.nameless_features, other.nameless_features))
    if one.images and one.images.isdisjoint(other.images) and name < 0.5:
        return Likeness(0, False)
    is_telling = len(one.features) >= _FEWEST_TELLING_FIELDS
    is_enough = (name >= 0.5 and content >= 0.5) or (is_telling and content >= 0.8)
    if _ROLE_WORDS.intersection(one.words ^ other.words):
        is_enough = False
    return Likeness((name + content) / 2 if max(name, content) >= 0.5 else 0, is_enough)
