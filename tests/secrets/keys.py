"""Keys for sops and for kubeseal, with which tests open what was encrypted."""

import datetime
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


@dataclass
class SealingKey:
    certificate: str
    private_key: Path

    def use_in(self, project):
        project.write("overlays/prod/sealing.pem", self.certificate)
        project.configure(secrets="sealed", sealing={"cert": "sealing.pem"})

    def unseal(self, sealed_secret):
        """The Secret that the real kubeseal makes of it, with the code that the controller uses too."""
        command = ["kubeseal", "--recovery-unseal", f"--recovery-private-key={self.private_key}", "--format=json"]
        done = subprocess.run(command, input=json.dumps(sealed_secret), capture_output=True, text=True, check=True)
        return json.loads(done.stdout)


def new_sealing_key(directory):
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "sealed-secrets")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    path = directory / "sealing-key.pem"
    path.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return SealingKey(builder.sign(key, hashes.SHA256()).public_bytes(pem).decode(), path)


@dataclass
class AgeKey:
    path: Path
    recipient: str

    @property
    def env(self):
        return {"SOPS_AGE_KEY_FILE": str(self.path)}

    def use_in(self, project, **rule):
        project.write(".sops.yaml", {"creation_rules": [{"age": self.recipient, **rule}]})
        project.configure(secrets="sops")

    def decrypt(self, path):
        """What the real sops reads from a file. It checks the signature too."""
        command = ["env", f"SOPS_AGE_KEY_FILE={self.path}", "sops", "decrypt", "--output-type=json", path]
        return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def new_age_key(directory):
    path = directory / "key"
    subprocess.run(["age-keygen", "-o", path], check=True, capture_output=True)
    return AgeKey(path, subprocess.check_output(["age-keygen", "-y", path], text=True).strip())
