"""SealedSecrets: kubeseal encrypts the values, and only the controller in the cluster can decrypt them."""

import hashlib
import json
import re
from collections.abc import Mapping

from gen.fields import Model
from gen.kube.controllers import SEALED_SECRET, SKIP_OWNER_ANNOTATION
from gen.kube.kinds import SECRET
from gen.kube.kubectl import kubectl
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, owner_references
from gen.kube.paths import find, with_value
from gen.secrets.outlines import MARK_FIELDS, entries_of, make_outline, mapping_at, outline_of, with_outline_in

# Either of these lets the controller write to a live Secret. With `patch` it merges, and otherwise it replaces.
_MANAGED = "sealedsecrets.bitnami.com/managed"
_PATCH = "sealedsecrets.bitnami.com/patch"
_FIELDS = ("data", *MARK_FIELDS)
CIPHERTEXT = ("spec", "encryptedData")
# Ciphertext is long base64, whose first two bytes are the size of the RSA key.
_COULD_BE_CIPHERTEXT = re.compile(r"A[gQY][A-D]|[A-Za-z0-9+/]{340}")


class Sealing(Model):
    """The settings of `secrets: sealed`."""

    cert: str
    """The controller's certificate, as `kubeseal --fetch-cert` prints it."""

    def stand_in_for(self, secret: Obj, live: Obj, env: str, cluster: Mapping[Ref, Obj]) -> Obj:
        # The template repeats the consent, or the controller's first update would remove it from the Secret.
        marks = dict.fromkeys([*_consent_for(secret, live), SKIP_OWNER_ANNOTATION], "true")
        ref = Ref.of(secret)
        identity = {"name": ref.name, "namespace": ref.namespace}
        stand_in = {
            "apiVersion": "bitnami.com/v1alpha1",
            "kind": SEALED_SECRET.name,
            "metadata": identity,
            "spec": {"encryptedData": {}, "template": {"metadata": identity | {"annotations": marks}}},
        }
        return SealedSecrets().with_outline(stand_in, outline_of(secret))

    def why_left_out(self, secret: Obj, cluster: Mapping[Ref, Obj]) -> str | None:
        return None

    def warnings(self, secret: Obj, stand_in: Obj) -> list[str]:
        return []


def _consent_for(secret: Obj, live: Obj) -> list[str]:
    """Return the annotations under which the controller takes nothing away from the live Secret."""
    if owner_references(live):  # which `managed` would replace
        return [_PATCH]
    in_git, in_cluster = outline_of(secret), outline_of(live)
    if any(entries_of(in_cluster, field).keys() - entries_of(in_git, field).keys() for field in _FIELDS):
        return [_MANAGED, _PATCH]
    return [_MANAGED]


class SealedSecrets:
    kind = SEALED_SECRET
    settings_key = "sealing"
    settings_example = "sealing: {cert: sealing.pem}"
    values_unseen = ""

    def outline(self, stand_in: Obj) -> Obj:
        template = mapping_at(stand_in, "spec", "template")
        keys = {*mapping_at(stand_in, *CIPHERTEXT), *mapping_at(template, "data")}
        return make_outline(Ref.of(stand_in)._replace(kind=SECRET), template, keys, bool(template.get("immutable")))

    def with_outline(self, stand_in: Obj, outline: Obj) -> Obj:
        template = with_outline_in(mapping_at(stand_in, "spec", "template"), outline)
        template.pop("immutable", None)
        if outline.get("immutable"):
            template["immutable"] = True
        changed: Obj = with_value(stand_in, ("spec", "template"), template)
        return changed

    def command_to_consent(self, stand_in: Obj, live: Obj) -> str:
        is_its_own = any(owner.get("kind") == self.kind.name for owner in owner_references(live))
        if is_its_own or _consent_in(annotations(live)):
            return ""
        wanted = _consent_in(_template_annotations(stand_in)) or [_MANAGED]
        return kubectl("annotate", Ref.of(live), *(f"{key}=true" for key in wanted), "--overwrite")

    def replaces(self, stand_in: Obj, live: Obj | None) -> tuple[str, ...]:
        consent = _consent_in(annotations(live)) if live else []
        return () if _PATCH in (consent or _consent_in(_template_annotations(stand_in))) else _FIELDS

    def advice(self, env: str) -> list[str]:
        return [
            "Only the controller's private key opens the SealedSecrets. Back it up outside git, for a rebuild.",
        ]


def _template_annotations(stand_in: Obj) -> Obj:
    return mapping_at(stand_in, "spec", "template", "metadata", "annotations")


def _consent_in(marks: Mapping[str, str]) -> list[str]:
    return [key for key in (_MANAGED, _PATCH) if marks.get(key) == "true"]


def plain_values(obj: Obj) -> dict[str, str]:
    """Return the entries of a SealedSecret's `encryptedData` that are plainly no ciphertext."""
    if Kind.of(obj) != SEALED_SECRET:
        return {}
    values = {key: str(value) for key, value in mapping_at(obj, *CIPHERTEXT).items() if value}
    return {key: value for key, value in values.items() if not _COULD_BE_CIPHERTEXT.match(value)}


def is_unsealed(live_stand_in: Obj) -> bool:
    """Say whether the controller reports that it has put a live SealedSecret's values into the Secret."""
    is_current = dig(live_stand_in, "status", "observedGeneration") == dig(live_stand_in, "metadata", "generation")
    conditions = [(dig(each, "type"), dig(each, "status")) for _, each in find(live_stand_in, "status.conditions[]")]
    return is_current and ("Synced", "True") in conditions


def slow_hash(ref: Ref, data: Mapping[str, object], salt: str) -> str:
    """Return a hash of all of a Secret's values. It is costly on purpose, to slow guessing."""
    text = json.dumps(data, sort_keys=True)
    return hashlib.scrypt(text.encode(), salt=f"{salt}/{ref.key}".encode(), n=1 << 14, r=8, p=1, dklen=16).hex()
