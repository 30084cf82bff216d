"""Works out the files of one app's template, and each environment's values for it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import dirname
from typing import Any

from gen import yaml
from gen.equality import is_same
from gen.fleet import template_text
from gen.fleet.counterparts import Copy
from gen.fleet.environment_names import Place
from gen.fleet.joining import Arrival, Joining
from gen.fleet.roles import names_a_version
from gen.fleet.skeleton import Hole, Skeleton, Subject, holes_in
from gen.fleet.template_text import Editable, Expression
from gen.fleet.value_names import default_of, name_values
from gen.fleet.variables import Filler, Variable
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, leaves, with_value, without
from gen.kube.references import containers
from gen.model import layout
from gen.model.sources import Template

Name = tuple[str, ...]


@dataclass(frozen=True)
class SharedObject:
    copies: Mapping[Place, Copy]  # the adopted ones, which are to come from the template
    in_template: Copy | None = None  # as the template gives it already

    @property
    def objects(self) -> dict[Place, Obj]:
        return {place: copy.manifest.history[0].obj for place, copy in self.copies.items()}

    def subject(self) -> Subject:
        copies = [*([self.in_template] if self.in_template else []), *self.copies.values()]
        kind, names = copies[0].manifest.ref.kind, {copy.manifest.ref.name for copy in copies}
        cores = Counter(copy.app.loosened(copy.manifest.ref.name, ()) for copy in copies)
        name = cores.most_common(1)[0][0]
        if len(names) == 1:
            name = names.pop()
        elif kind == NAMESPACE and all(copy.manifest.ref.name == copy.place.namespace for copy in copies):
            name = ""
        main = (own.get("name") for path, own in containers(copies[0].manifest.unmarked) if "containers" in path)
        return Subject(kind, name, tuple(self.copies), str(next(main, "")))


@dataclass
class FilePlan:
    name: str
    copies: Mapping[Place, Copy]
    tree: Obj  # with holes, and in the end with placeholders
    switch: Hole | None = None  # a new one
    before: Editable | None = None

    @property
    def condition(self) -> Expression | None:
        if self.switch:
            return Expression(self.switch.parts[0].name)
        return self.before.condition if self.before else None


@dataclass
class TemplatePlan:
    files: list[FilePlan] = field(default_factory=list)
    defaults: Obj = field(default_factory=dict)
    values: dict[Place, dict[Name, Any]] = field(default_factory=lambda: defaultdict(dict))  # for the overlays
    unused: list[Name] = field(default_factory=list)  # the values that no field uses any more
    new_values: list[str] = field(default_factory=list)


def plan_template(
    shared: Sequence[SharedObject], template: Template | None, members: Mapping[Place, Obj]
) -> TemplatePlan:
    """Plan a new template, or the changes to one. `members` are the apps that have it, with their values."""
    newcomers = list(dict.fromkeys(place for each in shared for place in each.copies if place not in members))
    places = [*members, *newcomers]
    plan = TemplatePlan(defaults=template.spec.values if template else {})
    known = _join(plan, template, shared, members, newcomers) if template else []

    taken = {name.removesuffix(".j2") for name in template.files} if template else set()
    subjects = [each.subject() for each in shared]
    coverages: dict[str, set[frozenset[Place]]] = defaultdict(set)
    for subject in subjects:
        coverages[subject.name].add(frozenset(subject.places))
    for each, subject in zip(shared, subjects, strict=True):
        if each.in_template is None:
            name = _file_name(subject, taken)
            taken.add(name)
            file = FilePlan(name, each.copies, Skeleton(subject, each.objects).build(places))
            if len(each.copies) < len(places):
                # The objects of one name share a switch if they all come and go together.
                role = f"{subject.name} enabled" if len(coverages[subject.name]) == 1 else ""
                file.switch = Hole(subject, (), {place: place in each.copies for place in places}, role=role)
            plan.files.append(file)

    filler = Filler(places, known)
    filler.fill(hole for file in plan.files for hole in holes_in([file.tree, file.switch]))
    in_use = [tuple(map(str, path)) for values in (plan.defaults, *members.values()) for path, _ in leaves(values)]
    name_values(filler.new, [*in_use, *(variable.name[1:] for variable in known)])
    _share_out(plan, filler.new)
    for file in plan.files:
        file.tree = template_text.with_placeholders(file.tree)
    if template:
        _drop_unused(plan, template, [variable.name for variable in known])
    return plan


def _join(
    plan: TemplatePlan,
    template: Template,
    shared: Sequence[SharedObject],
    members: Mapping[Place, Obj],
    newcomers: Sequence[Place],
) -> list[Variable]:
    """Add the template's own files to the plan, and return the values that they use."""
    by_file = {each.in_template.manifest.origin.name: each for each in shared if each.in_template}
    arrivals, copies, others = {}, {}, []
    for name, file in template.files.items():
        editable = None if dirname(name) or name.startswith("_") else template_text.read(file)
        if editable is None or file.path not in by_file:
            others.append(file)
        else:
            each = by_file[file.path]
            arrivals[name], copies[name] = Arrival(editable, each.subject(), each.objects), each.copies
    joining = Joining(plan.defaults, members, newcomers)
    others = [file for file in others if file.path.endswith(".j2")]
    joining.find_values(list(arrivals.values()), others)
    for name, arrival in arrivals.items():
        plan.files.append(
            FilePlan(name, copies[name], joining.new_tree(arrival), joining.new_condition(arrival), arrival.file)
        )
    for place, found in joining.found.items():
        plan.values[place].update(found)
    return joining.known_variables(list(template.files.values()))


def _share_out(plan: TemplatePlan, variables: Iterable[Variable]) -> None:
    """Give the template each value's default, and each overlay what differs from that."""
    for variable in sorted(variables, key=lambda each: (len(each.name), each.name)):
        default = default_of(variable)
        if default is not ABSENT:
            plan.defaults = with_value(plan.defaults, variable.name[1:], default)
        for place, value in variable.values.items():
            # Each overlay holds its version, so that no one edit upgrades several clusters.
            if names_a_version(variable.name) or not is_same(value, default):
                plan.values[place][variable.name] = value
        plan.new_values.append(".".join(variable.name[1:]))


def _drop_unused(plan: TemplatePlan, template: Template, names: Iterable[Name]) -> None:
    planned = {file.name for file in plan.files}
    texts = [file.text for name, file in template.files.items() if name not in planned and name.endswith(".j2")]
    texts += [template_text.write(file.name, yaml.dump(file.tree), file.condition)[1] for file in plan.files]
    still_used = "\n".join(texts)
    for name in names:
        if ".".join(name) not in still_used:
            plan.unused.append(name)
            plan.defaults = without(plan.defaults, name[1:])
            for values in plan.values.values():
                values.pop(name, None)


def _file_name(subject: Subject, taken: Container[str]) -> str:
    wanted = layout.file_name(Ref(subject.kind, "", subject.name), "")
    return next(name for name in layout.numbered(wanted) if name not in taken and name != layout.TEMPLATE_SPEC_FILE)
