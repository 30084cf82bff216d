"""ExternalSecrets: the values are in a store, from which the External Secrets Operator fetches them."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Literal, Self

from pydantic import model_validator

from gen.fields import Model
from gen.kube.controllers import EXTERNAL_SECRET
from gen.kube.kinds import CRD, SECRET
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import find, get, leaves, with_value
from gen.secrets.outlines import MARK_FIELDS, entries_of, make_outline, mapping_at, outline_of, with_outline_in
from gen.words import short_list

_GROUP = EXTERNAL_SECRET.group
_DEFINITION = Ref(CRD, "", f"externalsecrets.{_GROUP}")
_VERSIONS = ("v1", "v1beta1")  # the first that is served
# Neither deletes the Secret, and both create it in a rebuilt cluster. The second wipes the keys that are not listed.
_MERGING_POLICY = "CreateOrMerge"
_OLDER_POLICY = "Orphan"
_POLICY_SCHEMA = "schema.openAPIV3Schema.properties.spec.properties.target.properties.creationPolicy.enum[]"
# The operator runs labels and annotations through Go's templates.
_BRACES = "{{"
_ESCAPED_BRACES = '{{ "{{" }}'
_PLACEHOLDER = re.compile(r"\{(\w*)\}")
_LONGEST_NAME = 253
SEED_LABEL = "gitops-gen/seed"


class SecretStore(Model):
    """The settings of `secrets: external`."""

    name: str
    kind: Literal["ClusterSecretStore", "SecretStore"] = "ClusterSecretStore"
    key: str = "{env}/{namespace}/{name}"
    """Where the store has a Secret's entry. Each key of the Secret is a property of that entry."""

    @model_validator(mode="after")
    def _gives_each_secret_its_own_key(self) -> Self:
        used = set(_PLACEHOLDER.findall(self.key))
        if unknown := used - {"env", "namespace", "name"}:
            raise ValueError(f"key has {{{min(unknown)}}}, and can have only {{env}}, {{namespace}} and {{name}}")
        needed = {"name"} if self.kind == "SecretStore" else {"name", "namespace"}
        if missing := needed - used:
            raise ValueError(f"key lacks {{{min(missing)}}}, so two Secrets could get each other's values")
        return self

    def stand_in_for(self, secret: Obj, live: Obj, env: str, cluster: Mapping[Ref, Obj]) -> Obj:
        ref = Ref.of(secret)
        version, policy = _version_and_policy(cluster.get(_DEFINITION))
        keys = sorted(secret["data"] if policy == _MERGING_POLICY else live["data"])
        stand_in = {
            "apiVersion": f"{_GROUP}/{version}",
            "kind": EXTERNAL_SECRET.name,
            "metadata": {"name": ref.name, "namespace": ref.namespace},
            "spec": {
                "secretStoreRef": {"kind": self.kind, "name": self.name},
                "target": {"name": ref.name, "creationPolicy": policy, "deletionPolicy": "Retain"},
                "data": [_entry(key, self._key_for(ref, env)) for key in keys],
            },
        }
        # Without a template, the operator would copy our labels and the applier's onto the Secret.
        return ExternalSecrets().with_outline(stand_in, outline_of(secret) | {"data": dict.fromkeys(keys, "")})

    def why_left_out(self, secret: Obj, cluster: Mapping[Ref, Obj]) -> str | None:
        ref = Ref.of(secret)
        store = Ref(Kind(_GROUP, self.kind), ref.namespace if self.kind == "SecretStore" else "", self.name)
        if store in cluster and ref in _secrets_named_by(cluster[store], ref.namespace):
            return f"{self.kind} {self.name} logs in with it, so it cannot come from there"
        # With `{namespace}-{name}`, the Secrets a-b/c and a/b-c would share an entry. A slash keeps them apart.
        if self.kind != "SecretStore" and "{namespace}/{name}" not in self.key:
            for other in cluster:
                if other.kind == SECRET and other != ref and self._key_for(other, "") == self._key_for(ref, ""):
                    return f"secretStore.key gives it the same entry as {other}"
        return None

    def warnings(self, secret: Obj, stand_in: Obj) -> list[str]:
        ref, found = Ref.of(secret), []
        if binary := [key for key, value in secret["data"].items() if not _is_text(value)]:
            found.append(
                f"{ref} has binary data in {short_list(binary)}, which a store that holds JSON would damage. "
                "Store it as base64, and set decodingStrategy in the ExternalSecret."
            )
        if others := sorted(ExternalSecrets().outline(stand_in)["data"].keys() - secret["data"].keys()):
            found.append(
                f"a controller writes {short_list(others)} of {ref}. The ExternalSecret lists that too, since this "
                "version of the operator would wipe it, so the store will undo that controller's next change."
            )
        return found

    def _key_for(self, ref: Ref, env: str) -> str:
        values = {"env": env, "namespace": ref.namespace, "name": ref.name}
        return _PLACEHOLDER.sub(lambda found: values[found[1]], self.key)


def _version_and_policy(definition: Obj | None) -> tuple[str, str]:
    """Return the API version and the creation policy for an installed CRD. Every version has the older policy."""
    served = {each.get("name"): each for _, each in find(definition, "spec.versions[]") if each.get("served")}
    version = next((each for each in _VERSIONS if each in served), _VERSIONS[0])
    policies = [policy for _, policy in find(served.get(version), _POLICY_SCHEMA)]
    return version, _MERGING_POLICY if _MERGING_POLICY in policies else _OLDER_POLICY


def _entry(key: str, remote_key: object) -> Obj:
    return {"secretKey": key, "remoteRef": {"key": remote_key, "property": key}}


def _secrets_named_by(store: Obj, default_namespace: str) -> Iterator[Ref]:
    """Yield the Secrets that a store's settings may name. Every provider has fields of its own for them."""
    for path, name in leaves(store.get("spec"), ("spec",)):
        reference = get(store, path[:-1])
        if path[-1] == "name" and ("key" in reference or "secret" in str(path[-2]).lower()):
            yield Ref(SECRET, reference.get("namespace") or default_namespace, str(name))


def _is_text(encoded: object) -> bool:
    try:
        base64.b64decode(str(encoded or "")).decode()
    except ValueError:
        return False
    return True


class ExternalSecrets:
    kind = EXTERNAL_SECRET
    settings_key = "secretStore"
    settings_example = "secretStore: {name: vault}"
    values_unseen = "the store's values will overwrite the live Secret's, and whether they differ cannot be seen"

    def outline(self, stand_in: Obj) -> Obj:
        ref, target = Ref.of(stand_in), mapping_at(stand_in, "spec", "target")
        template = _with_marks_replaced(mapping_at(target, "template"), _ESCAPED_BRACES, _BRACES)
        keys = {str(key) for _, key in find(stand_in, "spec.data[].secretKey")}
        secret = Ref(SECRET, ref.namespace, str(target.get("name") or ref.name))
        return make_outline(secret, template, keys, bool(target.get("immutable")))

    def with_outline(self, stand_in: Obj, outline: Obj) -> Obj:
        target = {key: value for key, value in mapping_at(stand_in, "spec", "target").items() if key != "immutable"}
        escaped = _with_marks_replaced(outline, _BRACES, _ESCAPED_BRACES)
        target["template"] = with_outline_in(mapping_at(target, "template"), escaped)
        if outline.get("immutable"):
            target["immutable"] = True
        present = {str(dig(entry, "secretKey")): entry for _, entry in find(stand_in, "spec.data[]")}
        keys = entries_of(outline, "data")
        entries = [entry for key, entry in present.items() if key in keys]
        # A new key goes into the same entry of the store as the first one.
        for _, remote_key in find(stand_in, "spec.data[].remoteRef.key")[:1]:
            entries += [_entry(key, remote_key) for key in keys if key not in present]
        changed: Obj = with_value(stand_in, ("spec", "target"), target)
        if present:
            changed = with_value(changed, ("spec", "data"), entries)
        return changed

    def command_to_consent(self, stand_in: Obj, live: Obj) -> str:
        return ""

    def replaces(self, stand_in: Obj, live: Obj | None) -> tuple[str, ...]:
        target = mapping_at(stand_in, "spec", "target")
        template = mapping_at(target, "template")
        has_other_keys = dig(stand_in, "spec", "dataFrom") or template.get("data") or template.get("templateFrom")
        if target.get("creationPolicy") in (None, "Owner", _OLDER_POLICY) and not has_other_keys:
            return ("data",)
        return ()

    def advice(self, env: str) -> list[str]:
        return [
            "If the store has a different value, it will overwrite the live one. `plan` cannot see the store.",
            "Before the sync, check the entries that it has. To have the cluster add those that it lacks, run:",
            f"  gitops-gen seed-store {env} | kubectl create -f -",
        ]


def _with_marks_replaced(template: Obj, old: str, new: str) -> Obj:
    for field in MARK_FIELDS:
        if entries := entries_of(template, field):
            replaced = {key: str(value).replace(old, new) for key, value in entries.items()}
            template = with_value(template, ("metadata", field), replaced)
    return template


def push_secret_for(stand_in: Obj) -> Obj:
    """Return a PushSecret that copies the live Secret to where this ExternalSecret reads, unless something is there."""
    secret = Ref.of(ExternalSecrets().outline(stand_in))
    matches = []
    for _, entry in find(stand_in, "spec.data[]"):
        remote = {"remoteKey": dig(entry, "remoteRef", "key"), "property": dig(entry, "remoteRef", "property")}
        remote = {key: value for key, value in remote.items() if value}
        matches.append({"match": {"secretKey": dig(entry, "secretKey"), "remoteRef": remote}})
    name = f"seed-{Ref.of(stand_in).name}"[:_LONGEST_NAME].rstrip(".-")
    return {
        "apiVersion": f"{_GROUP}/v1alpha1",
        "kind": "PushSecret",
        "metadata": {"name": name, "namespace": secret.namespace, "labels": {SEED_LABEL: "true"}},
        "spec": {
            "secretStoreRefs": [dig(stand_in, "spec", "secretStoreRef")],
            "selector": {"secret": {"name": secret.name}},
            "updatePolicy": "IfNotExists",
            "deletionPolicy": "None",  # the entry stays when the PushSecret is deleted
            "data": matches,
        },
    }
