"""What happens to Secrets under each value of the overlay's `secrets`, and credentials outside them. No I/O."""

from gen.kube.objects import Obj
from gen.secrets.policy import Cipher, SecretPolicy
from gen.secrets.sops import Sops

# By `secrets` in the overlay.
POLICIES: dict[str, SecretPolicy] = {
    "omit": SecretPolicy(adopts_secrets=False, cipher=None, needs_applier_to_decrypt=False),
    "sops": SecretPolicy(adopts_secrets=True, cipher=Sops(), needs_applier_to_decrypt=True),
}
CIPHERS = [policy.cipher for policy in POLICIES.values() if policy.cipher]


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
