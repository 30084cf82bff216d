"""Gives objects their owner references. A wrong one passes every dry run, and the object is gone in milliseconds."""

from collections import defaultdict

from gen.errors import InputError
from gen.kube.kinds import HOLDS_DATA
from gen.kube.objects import Kind, Obj, Ref, owner_references, with_metadata
from gen.kube.paths import with_value, without
from gen.model import names
from gen.model.lock import HandoverStep, OwnerIdentity
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.ownership.claims import Claim, add_claims
from gen.ownership.declarations import OwnerDeclaration, owner_declarations

_REFERENCES = ("metadata", "ownerReferences")


class Owners:
    """The owners that an environment declares, and which objects each is to own."""

    def __init__(self, sources: Sources) -> None:
        self.declarations = owner_declarations(sources)
        self._sources = sources
        self._by_app_and_instance = {(each.app, each.instance): each for each in self.declarations}
        self._by_kind: dict[Kind, list[OwnerDeclaration]] = defaultdict(list)
        self._instances_in: dict[tuple[str, str], list[str]] = defaultdict(list)  # by app and namespace
        for declaration in self.declarations:
            for kind in declaration.kinds:
                self._by_kind[kind].append(declaration)
            if declaration.instance:
                self._instances_in[declaration.app, declaration.namespace].append(declaration.instance)

    def declaration_of(self, ref: Ref) -> OwnerDeclaration | None:
        """Return the declaration under which this object is an owner or a previous owner."""
        for declaration in self._by_kind.get(ref.kind, ()):
            if declaration.declares(ref):
                return declaration
        return None

    def owner_for(self, manifest: Manifest) -> OwnerDeclaration | None:
        """Return the declaration of the owner that this object should have, where the scopes allow it."""
        if not self.declarations:
            return None
        ref, app = manifest.ref, manifest.app
        declaration = self._by_app_and_instance.get((app, self._only_instance_of(manifest)))
        if declaration is None:
            declaration = self._by_app_and_instance.get((app, ""))
        if declaration is None or self.declaration_of(ref):  # an owner has none, so there can be no cycle
            return None
        if ref.kind in HOLDS_DATA:
            also_owned = (*self._sources.spec_of(app).also_owned, *self._sources.overlay.apps[app].also_owned)
            if not any(rule.matches(manifest.obj) for rule in also_owned):
                return None
        return declaration

    def _only_instance_of(self, manifest: Manifest) -> str:
        """Return the instance that an object belongs to. Empty where it has none, or is shared by several."""
        if manifest.is_templated:
            instances = list(manifest.instances)
        else:
            instances = self._instances_in.get((manifest.app, manifest.ref.namespace), [])
        return instances[0] if len(instances) == 1 else ""


def add_owner_reference(manifest: Manifest, declaration: OwnerDeclaration) -> Manifest:
    """Give an object a reference to its owner or, where it cannot have one, a claim annotation."""
    ref, obj, owner = manifest.ref, manifest.obj, declaration.facts.owner
    # Restating the old reference before step 2 would bring it back with a revert, after its owner has gone.
    references = [each for each in owner_references(obj) if not _refers_to_declared_owner(declaration, ref, each)]
    _refuse_second_controller(manifest, declaration, references)
    if owner and can_own(owner, ref) and ref.key not in declaration.facts.contested:
        references += _references_to(owner, declaration, ref)
    elif owner and not manifest.instances:  # what an instance rendered has that instance's claim already
        obj = add_claims(obj, [Claim((declaration.namespace, declaration.name, declaration.app))])
    if references:
        return manifest.after_mark(with_value(obj, _REFERENCES, references))
    return manifest.after_mark(without(obj, _REFERENCES))


def can_own(owner: OwnerIdentity, dependent: Ref) -> bool:
    return owner.ref.namespace in ("", dependent.namespace)


def annotate_with_owners(obj: Obj) -> Obj:
    """List an object's owner references in an annotation, since Flux applies no change to references alone."""
    descriptions = []
    for reference in owner_references(obj):
        flags = [flag for flag in ("controller", "blockOwnerDeletion") if reference.get(flag)]
        descriptions.append("/".join([reference["kind"], reference["name"], reference["uid"], *flags]))
    if not descriptions:
        return obj
    return with_metadata(obj, "annotations", {names.OWNERS_ANNOTATION: " ".join(descriptions)})


def remove_owner_references(obj: Obj) -> Obj:
    return without(obj, _REFERENCES)


def _refers_to_declared_owner(declaration: OwnerDeclaration, dependent: Ref, reference: Obj) -> bool:
    target = Ref(Kind.of(reference), dependent.namespace, reference["name"])
    return declaration.declares(target) or declaration.is_owner(target._replace(namespace=""))


def _refuse_second_controller(manifest: Manifest, declaration: OwnerDeclaration, references: list[Obj]) -> None:
    controllers = [reference for reference in references if reference.get("controller")]
    if controllers:
        raise InputError(
            f"{manifest.origin}: {manifest.ref} has the controller {controllers[0]['kind']} {controllers[0]['name']}, "
            f"and {declaration.key} would add {declaration.owner.kind} {declaration.name}",
            "Remove the reference, or list that owner under previousOwners.",
        )


def _references_to(owner: OwnerIdentity, declaration: OwnerDeclaration, dependent: Ref) -> list[Obj]:
    previous, facts = declaration.previous, declaration.facts
    demoted = []
    if previous and facts.step == HandoverStep.DEMOTE and can_own(previous.identity, dependent):
        demoted.append(previous.identity)
    if (other_previous := facts.arriving.get(dependent.key)) and other_previous not in demoted:
        demoted.append(other_previous)
    # Such an entry must differ from the live one, or the applier would only share it and could never drop it.
    references = [_reference(each, controller=False, blocks=dependent.key in facts.blocking) for each in demoted]
    return [*references, _reference(owner, controller=True, blocks=True)]


def _reference(owner: OwnerIdentity, *, controller: bool, blocks: bool) -> Obj:
    return {
        "apiVersion": owner.api_version,
        "kind": owner.ref.kind.name,
        "name": owner.ref.name,
        "uid": owner.uid,
        "controller": controller,
        "blockOwnerDeletion": blocks,
    }
