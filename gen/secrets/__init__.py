"""What happens to Secrets under each value of the overlay's `secrets`. No I/O."""

from gen.kube.objects import Kind, Obj
from gen.secrets.external import ExternalSecrets
from gen.secrets.policy import Cipher, SecretPolicy, StandInKind
from gen.secrets.sealed import SealedSecrets
from gen.secrets.sops import Sops

# By `secrets` in the overlay.
POLICIES: dict[str, SecretPolicy] = {
    "omit": SecretPolicy(adopts_secrets=False),
    "sops": SecretPolicy(cipher=Sops(), needs_applier_to_decrypt=True),
    "sealed": SecretPolicy(stand_in=SealedSecrets()),
    "external": SecretPolicy(stand_in=ExternalSecrets()),
}
CIPHERS = [policy.cipher for policy in POLICIES.values() if policy.cipher]
STAND_INS: dict[Kind, StandInKind] = {each.stand_in.kind: each.stand_in for each in POLICIES.values() if each.stand_in}


def cipher_of(obj: Obj) -> Cipher | None:
    """Return the cipher that encrypted an object, whatever the overlay says now. None for a plain object."""
    for cipher in CIPHERS:
        if cipher.has_envelope(obj):
            return cipher
    return None


def is_encrypted(obj: Obj) -> bool:
    return cipher_of(obj) is not None


def without_envelope(obj: Obj) -> Obj:
    """Return an object without what its cipher keeps beside the values, which the cluster never sees."""
    cipher = cipher_of(obj)
    return cipher.without_envelope(obj) if cipher else obj


def modes_for_any_applier() -> str:
    """Name the settings that keep Secrets in git whatever the applier."""
    return " or ".join(f"`secrets: {mode}`" for mode, policy in POLICIES.items() if policy.stand_in)
