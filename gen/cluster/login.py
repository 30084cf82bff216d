"""Turns a context into connections and headers, through the `kubernetes` client."""

import base64
import hashlib
import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from urllib.request import getproxies

import urllib3
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject
from kubernetes.config import ConfigException
from kubernetes.config.exec_provider import ExecProvider
from kubernetes.config.kube_config import ConfigNode, KubeConfigLoader

from gen.cluster.kubeconfig import Context
from gen.errors import ClusterError
from gen.kube.objects import Obj

CONNECTIONS = 6
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
# The PEM fields that a credential plugin returns, with their names in a kubeconfig.
_PLUGIN_PEM_FIELDS = {"clientCertificateData": "client-certificate-data", "clientKeyData": "client-key-data"}


@dataclass(frozen=True, repr=False)
class Login:
    """The connections and headers for one server. It has no repr, because the headers hold a token."""

    pool: urllib3.PoolManager
    headers: urllib3.HTTPHeaderDict
    ca_fingerprint: str | None


def log_in(context: Context) -> Login:
    """Set up TLS, the proxy and the credentials of a context. This runs its credential plugin, if it has one."""
    user = {key: value for key, value in context.user.items() if key != "exec"}
    user |= _run_plugin(context)
    config = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": context.cluster}],
        "users": [{"name": "only", "user": user}],
    }
    settings = Configuration()
    try:
        with TemporaryDirectory() as key_directory:  # the ssl module reads keys from files only
            KubeConfigLoader(config, "only", temp_file_path=key_directory).load_and_set(settings)
            tls = _tls_context(settings)
            fingerprint = _fingerprint(settings.ssl_ca_cert)
        settings.ssl_ca_cert = settings.cert_file = settings.key_file = None
        settings.connection_pool_maxsize = CONNECTIONS
        _choose_proxy(settings, context.cluster)
        pool = RESTClientObject(settings).pool_manager
    except (ConfigException, OSError, ValueError, TypeError) as error:
        raise ClusterError(
            f"cannot use the credentials, CA or proxy of {context.description}: {error}",
            "Check that `kubectl version` works with this context.",
        ) from None
    pool.connection_pool_kw["ssl_context"] = tls
    headers = _impersonation_headers(user)
    if token := settings.api_key.get("BearerToken"):
        headers["Authorization"] = token.strip()
    return Login(pool, headers, fingerprint)


def _run_plugin(context: Context) -> Obj:
    """Run the user's credential plugin, if there is one, and return what it gives as kubeconfig settings.

    Left to itself, the library would log a plugin's failure and go on as an anonymous user.
    """
    plugin = context.user.get("exec")
    if not isinstance(plugin, dict):
        return {}
    try:
        status = ExecProvider(ConfigNode("exec", plugin), None, ConfigNode("cluster", context.cluster)).run()
        credentials = _plugin_credentials(status)
    except (ConfigException, OSError, TypeError, AttributeError) as error:
        problem = error.strerror if isinstance(error, OSError) else str(error).removeprefix("exec: ")
    else:
        if credentials:
            return credentials
        problem = "it gave neither a token nor a certificate"
    raise ClusterError(
        f"the credential plugin `{plugin.get('command')}` of {context.description} failed: {problem}",
        str(plugin.get("installHint") or "Log in again, and check that `kubectl version` works.").strip(),
    )


def _plugin_credentials(status: Obj) -> Obj:
    """Convert the status of an ExecCredential to the settings of a kubeconfig user."""
    credentials = {}
    if status.get("token"):
        credentials["token"] = status["token"]
    for field, setting in _PLUGIN_PEM_FIELDS.items():
        if status.get(field):
            credentials[setting] = base64.b64encode(status[field].encode()).decode()
    return credentials


def _tls_context(settings: Any) -> ssl.SSLContext:
    tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
    # As kubectl does. Python 3.13 would refuse the many cluster CAs that lack a key identifier.
    tls.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    if not settings.verify_ssl:
        tls.check_hostname = False
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if settings.cert_file:
        tls.load_cert_chain(settings.cert_file, settings.key_file)
    return tls


def _fingerprint(ca_file: str | None) -> str | None:
    """Return the SHA-256 fingerprint of the first certificate in the file, or None if there is none."""
    if not ca_file:
        return None
    certificate = _CERTIFICATE.search(Path(ca_file).read_text(errors="replace"))
    if certificate is None:
        return None
    der = ssl.PEM_cert_to_DER_cert(certificate[0])
    return f"sha256:{hashlib.sha256(der).hexdigest()}"


def _choose_proxy(settings: Any, cluster: Obj) -> None:
    """Set the proxy in `settings` as kubectl chooses it.

    `proxy-url` always applies, and the environment's proxy never applies to loopback.
    """
    environment = getproxies()
    settings.no_proxy = "" if "proxy-url" in cluster else f"localhost,127.0.0.0/8,::1,{environment.get('no', '')}"
    proxy = cluster.get("proxy-url") or environment.get(urlsplit(settings.host).scheme)
    if not proxy:
        settings.proxy = proxy
        return
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    settings.proxy = proxy.replace("socks5:", "socks5h:")  # with the h, the proxy resolves host names
    credentials = urllib3.util.parse_url(settings.proxy).auth
    if credentials:
        settings.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(credentials))


def _impersonation_headers(user: Obj) -> urllib3.HTTPHeaderDict:
    """Return the Impersonate-* headers for the user's `as` settings."""
    wanted = {"User": [user.get("as")], "Uid": [user.get("as-uid")], "Group": user.get("as-groups", ())}
    for key, values in user.get("as-user-extra", {}).items():
        wanted[f"Extra-{quote(key, safe='')}"] = values
    headers = urllib3.HTTPHeaderDict()
    for name, values in wanted.items():
        for value in values:
            if value:
                headers.add(f"Impersonate-{name}", str(value))
    return headers
