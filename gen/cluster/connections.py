"""Sets up TLS as kubectl does, and opens pools of connections."""

import hashlib
import re
import ssl
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from gen.cluster.identity import KeyPair
from gen.cluster.kubeconfig import Context
from gen.cluster.kubeconfig_rules import read_named_file
from gen.errors import ClusterError

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)


class _SharedContext(ssl.SSLContext):
    """TLS settings with which several threads may connect at once."""

    _has_protocols = False
    _protocols_lock = Lock()

    def set_alpn_protocols(self, alpn_protocols: Iterable[str]) -> None:
        """Set the protocols the first time, and keep those from then on.

        urllib3 sets them before each connection. OpenSSL then frees the old list, which another thread may be copying
        into its handshake, and the server refuses that handshake.
        """
        with self._protocols_lock:
            if not self._has_protocols:
                super().set_alpn_protocols(alpn_protocols)
                self._has_protocols = True


def certificate_authority(context: Context) -> bytes:
    """Return the PEM of a context's CA, which is empty if it names none."""
    cluster = context.cluster
    if cluster.certificate_authority:
        return read_named_file(cluster.certificate_authority, "certificate-authority", context.description)
    return cluster.certificate_authority_data


def fingerprint(authority: bytes) -> str | None:
    """Return the SHA-256 fingerprint of the first certificate in the PEM, or None if there is none."""
    certificates = _certificates(authority)
    return f"sha256:{hashlib.sha256(certificates[0]).hexdigest()}" if certificates else None


def _certificates(pem: bytes) -> list[bytes]:
    """Return the certificates in the PEM as DER. Like kubectl, it passes over all else."""
    found = []
    for block in _CERTIFICATE.findall(pem.decode(errors="replace")):
        with suppress(ValueError):
            found.append(ssl.PEM_cert_to_DER_cert(block))
    return found


def tls_context(authority: bytes, owner: str, *, verify: bool = True) -> ssl.SSLContext:
    """Return TLS settings that trust the CAs in this PEM or, if it is empty, the system's.

    `owner` is what to call their context or provider in errors.
    """
    tls = _SharedContext(ssl.PROTOCOL_TLS_CLIENT)
    if authority:
        try:
            tls.load_verify_locations(cadata=b"".join(_certificates(authority)))
        except (ssl.SSLError, ValueError):  # the second if there is no certificate at all
            raise ClusterError(
                f"the certificate authority of {owner} is not a PEM certificate", "Get a new kubeconfig."
            ) from None
    else:
        tls.load_default_certs()
    # As kubectl does. Python 3.13 would refuse the many cluster CAs that lack a key identifier.
    tls.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    tls.hostname_checks_common_name = False
    if not verify:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    return tls


def add_key_pair(tls: ssl.SSLContext, pair: KeyPair, owner: str) -> None:
    """Have TLS show a client certificate to a server that asks for one."""
    try:
        with TemporaryDirectory() as directory:  # the ssl module reads keys from files only
            certificate, key = Path(directory, "certificate"), Path(directory, "key")
            certificate.write_bytes(pair.certificate)
            key.write_bytes(pair.key)
            tls.load_cert_chain(certificate, key, password="")  # or OpenSSL would prompt for one
    except ssl.SSLError as error:
        cause = (error.reason or "they are not PEM, or the key is encrypted").lower().replace("_", " ")
        raise ClusterError(
            f"cannot use the client certificate and key of {owner}: {cause}",
            "Check that `kubectl version` works with this context.",
        ) from None
    except OSError as error:
        raise ClusterError(
            f"cannot put the client certificate of {owner} in a temporary file: {error.strerror}",
            "Set TMPDIR to a directory that you may write.",
        ) from None


def open_pool(tls: ssl.SSLContext, proxy: str | None, *, server_name: str = "", size: int = 1) -> urllib3.PoolManager:
    """Return a pool of connections. `server_name` is the name to expect in place of a URL's host."""
    settings: dict[str, Any] = {"ssl_context": tls, "cert_reqs": tls.verify_mode, "maxsize": size}
    if server_name:
        settings["server_hostname"] = server_name
    if not proxy:
        return urllib3.PoolManager(**settings)
    if proxy.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # With the h, the proxy resolves host names.
        return SOCKSProxyManager(re.sub("^socks5:", "socks5h:", proxy), **settings)
    if credentials := urlsplit(proxy).netloc.rpartition("@")[0]:
        user, _, password = map(unquote, credentials.partition(":"))
        settings["proxy_headers"] = urllib3.make_headers(
            proxy_basic_auth=f"{user}:{password}", proxy_basic_auth_encoding="utf-8"
        )
    return urllib3.ProxyManager(proxy, proxy_ssl_context=tls, **settings)


def without_password(url: str) -> str:
    """Return a URL without its user, password and query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def root_cause(error: BaseException | None) -> str:
    """Return the message of the innermost error in a chain."""
    while error:
        cause = error.__cause__ or getattr(error, "original_error", None)
        if not cause:
            break
        error = cause
    return str(getattr(error, "strerror", None) or error)
