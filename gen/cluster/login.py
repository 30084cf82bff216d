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


@dataclass(frozen=True, repr=False)
class Login:
    pool: urllib3.PoolManager
    headers: urllib3.HTTPHeaderDict
    ca_fingerprint: str | None


def log_in(context: Context) -> Login:
    user = {key: value for key, value in context.user.items() if key != "exec"} | _from_plugin(context)
    config = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": context.cluster}],
        "users": [{"name": "only", "user": user}],
    }
    settings = Configuration()
    try:
        with TemporaryDirectory() as keys:  # the ssl module reads keys from files only
            KubeConfigLoader(config, "only", temp_file_path=keys).load_and_set(settings)
            tls, fingerprint = _tls(settings), _fingerprint(settings.ssl_ca_cert)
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
    headers = _impersonation(user)
    if token := settings.api_key.get("BearerToken"):
        headers["Authorization"] = token.strip()
    return Login(pool, headers, fingerprint)


def _from_plugin(context: Context) -> Obj:
    """The library would log a plugin's failure, and go on as an anonymous user."""
    plugin = context.user.get("exec")
    if not isinstance(plugin, dict):
        return {}
    try:
        status = ExecProvider(ConfigNode("exec", plugin), None, ConfigNode("cluster", context.cluster)).run()
        granted = {"token": status["token"]} if status.get("token") else {}
        for ours, theirs in (
            ("client-certificate-data", "clientCertificateData"),
            ("client-key-data", "clientKeyData"),
        ):
            if status.get(theirs):
                granted[ours] = base64.b64encode(status[theirs].encode()).decode()
    except (ConfigException, OSError, TypeError, AttributeError) as error:
        problem = error.strerror if isinstance(error, OSError) else str(error).removeprefix("exec: ")
    else:
        if granted:
            return granted
        problem = "it gave neither a token nor a certificate"
    raise ClusterError(
        f"the credential plugin `{plugin.get('command')}` of {context.description} failed: {problem}",
        str(plugin.get("installHint") or "Log in again, and check that `kubectl version` works.").strip(),
    )


def _tls(settings: Any) -> ssl.SSLContext:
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
    first = _CERTIFICATE.search(Path(ca_file).read_text(errors="replace")) if ca_file else None
    return f"sha256:{hashlib.sha256(ssl.PEM_cert_to_DER_cert(first[0])).hexdigest()}" if first else None


def _choose_proxy(settings: Any, cluster: Obj) -> None:
    """As kubectl: `proxy-url` always applies, and the environment's proxy never applies to loopback."""
    environment = getproxies()
    settings.no_proxy = "" if "proxy-url" in cluster else f"localhost,127.0.0.0/8,::1,{environment.get('no', '')}"
    proxy = cluster.get("proxy-url") or environment.get(urlsplit(settings.host).scheme)
    settings.proxy = proxy and (proxy if "://" in proxy else f"http://{proxy}").replace("socks5:", "socks5h:")
    if proxy and (credentials := urllib3.util.parse_url(settings.proxy).auth):
        settings.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(credentials))


def _impersonation(user: Obj) -> urllib3.HTTPHeaderDict:
    headers = urllib3.HTTPHeaderDict()
    wanted = {
        "User": [user.get("as")],
        "Uid": [user.get("as-uid")],
        "Group": user.get("as-groups", ()),
        **{f"Extra-{quote(key, safe='')}": values for key, values in user.get("as-user-extra", {}).items()},
    }
    for name, values in wanted.items():
        for value in filter(None, values):
            headers.add(f"Impersonate-{name}", str(value))
    return headers
