"""A real admission webhook on loopback, whose rule is a Python function."""

import base64
import datetime
import ipaddress
import json
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from typing import Any

import jsonpatch
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gen.kube.objects import Obj
from lab.controlplane import ApiRefusal, ControlPlane
from lab.processes import wait_for

# Takes the `request` of an AdmissionReview. It returns the object as it shall be, or raises Denial.
Rule = Callable[[Obj], Obj]


class Denial(Exception):
    """The webhook refuses the request, with this message."""


@contextmanager
def mutating_webhook(
    plane: ControlPlane, name: str, rule: Rule, resources: Sequence[str], namespace_selector: Obj | None = None
) -> Iterator[Obj]:
    """Put a webhook into force for creations and updates of these resources, in any group. Gives its configuration."""
    certificate_file = plane.directory / f"webhook-{name}.pem"
    certificate = _write_certificate(certificate_file)
    probe_labels = {"probe.example.com/webhook": name}
    probe_metadata = {"name": name, "namespace": "default", "labels": probe_labels}
    was_probed = Event()

    def review(path: str, request: Obj) -> Obj:
        if path.startswith("/probe"):
            was_probed.set()
            return {"allowed": True}
        return _response(rule, request)

    def probe_is_seen() -> bool:
        was_probed.clear()
        with suppress(ApiRefusal):
            plane.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": probe_metadata}, "lab", dry_run=True)
        return was_probed.is_set()

    with _serving(review, certificate_file) as url:
        hooks = [
            _hook(f"{name}.example.com", f"{url}/rule", certificate, resources)
            | {"namespaceSelector": namespace_selector or {}},
            # The server takes a moment to learn of a configuration. This one shows when it has.
            _hook(f"probe.{name}.example.com", f"{url}/probe", certificate, ["configmaps"])
            | {"objectSelector": {"matchLabels": probe_labels}},
        ]
        configuration = plane.create(
            {
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": "MutatingWebhookConfiguration",
                "metadata": {"name": name},
                "webhooks": hooks,
            },
            "lab",
        )
        try:
            wait_for(probe_is_seen, f"the webhook {name}")
            yield configuration
        finally:
            plane.request("DELETE", plane.path_of(configuration))
            wait_for(lambda: not probe_is_seen(), f"the end of the webhook {name}")


def _hook(name: str, url: str, certificate: bytes, resources: Sequence[str]) -> Obj:
    return {
        "name": name,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": url, "caBundle": base64.b64encode(certificate).decode()},
        "rules": [
            {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": list(resources)}
        ],
    }


def _response(rule: Rule, request: Obj) -> Obj:
    sent = json.loads(json.dumps(request["object"]))  # the rule may change its own copy
    try:
        patch = jsonpatch.make_patch(sent, rule(request)).patch
    except Denial as denial:
        return {"allowed": False, "status": {"message": str(denial)}}
    if not patch:
        return {"allowed": True}
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}


@contextmanager
def _serving(review: Callable[[str, Obj], Obj], certificate_file: Path) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            response = {"uid": asked["request"]["uid"]} | review(self.path, asked["request"])
            body = json.dumps({"apiVersion": asked["apiVersion"], "kind": asked["kind"], "response": response}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Silence."""

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate_file)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.socket.listen(128)
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _write_certificate(path: Path) -> bytes:
    """Write a key with a self-signed certificate for the loopback address, and return the certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=webhook")
    now = datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + datetime.timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(private + certificate)
    return certificate
