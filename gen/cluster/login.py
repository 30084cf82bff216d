"""Turns a context into connections and headers, with the credentials that kubectl would send."""

import base64
import re
import time
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlsplit

import urllib3

from gen.cluster.connections import add_key_pair, certificate_authority, fingerprint, open_pool, tls_context
from gen.cluster.credential_plugin import run_plugin
from gen.cluster.identity import Identity, KeyPair
from gen.cluster.kubeconfig import Context
from gen.cluster.kubeconfig_format import UserSettings
from gen.cluster.kubeconfig_rules import read_named_file
from gen.cluster.oidc import oidc_identity
from gen.cluster.proxies import proxy_from_environment
from gen.errors import ClusterError

CONNECTIONS = 6
TOKEN_FILE_SECONDS = 60  # after which the file is read again, since the kubelet replaces a pod's token
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_LEGAL_IN_HEADER_NAME = "!#$&'*+^`|"  # besides those that `quote` always leaves


@dataclass(frozen=True, repr=False)
class Login:
    """The connections and headers for one server. It has no repr, because the headers hold a token."""

    pool: urllib3.PoolManager
    headers: urllib3.HTTPHeaderDict
    ca_fingerprint: str | None
    identity: Identity


def log_in(context: Context, previous: Login | None = None) -> Login:
    """Set up TLS, the proxy and the credentials of a context. This may run its plugin, or renew its oidc login.

    The connections of the `previous` login are kept, unless the client certificate has changed.
    """
    identity = _identity(context)
    headers = _headers(context, identity)
    if previous and previous.identity.key_pair == identity.key_pair:
        return replace(previous, headers=headers, identity=identity)

    cluster = context.cluster
    authority = certificate_authority(context) if cluster.uses_tls else b""
    tls = tls_context(authority, context.description, verify=not cluster.insecure_skip_tls_verify)
    if identity.key_pair:
        add_key_pair(tls, identity.key_pair, context.description)
    proxy = cluster.proxy_url or proxy_from_environment(context.server)
    server_name = cluster.tls_server_name if cluster.uses_tls else ""
    pool = open_pool(tls, proxy, server_name=server_name, size=CONNECTIONS)
    return Login(pool, headers, fingerprint(authority), identity)


def _identity(context: Context) -> Identity:
    """Return the user's credentials.

    A token or a password comes first, and then an auth-provider. A client certificate goes along with any of them. A
    plugin runs only if there is nothing else.
    """
    user = context.user
    if not context.cluster.uses_tls:  # anyone on the network could read them
        return Identity()
    if user.token or user.token_file:
        identity = _token(context)
    elif user.username:
        identity = Identity(_basic(user.username, user.password))
    elif user.auth_provider and context.user_source:
        identity = oidc_identity(user.auth_provider, context.user_source)
    elif user.plugin and not user.has_certificate:
        return run_plugin(user.plugin, context)
    else:
        identity = Identity()
    return replace(identity, key_pair=_key_pair(context))


def _token(context: Context) -> Identity:
    """Return the token in `tokenFile`. If that is not set, or is unreadable or empty, return `token`."""
    user = context.user
    if not user.token_file:
        return Identity(f"Bearer {user.token}")
    try:
        content = read_named_file(user.token_file, "tokenFile", context.description)
    except ClusterError:
        if not user.token:
            raise
        content = b""
    token = content.decode(errors="surrogateescape").strip() or user.token
    if not token:
        raise ClusterError(f"the tokenFile {user.token_file} of {context.description} is empty", "Log in again.")
    return Identity(f"Bearer {token}", expiry=time.time() + TOKEN_FILE_SECONDS)


def _basic(username: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"


def _key_pair(context: Context) -> KeyPair | None:
    user, owner = context.user, context.description
    if not user.has_certificate:
        return None
    return KeyPair(
        user.client_certificate_data or read_named_file(user.client_certificate, "client-certificate", owner),
        user.client_key_data or read_named_file(user.client_key, "client-key", owner),
    )


def _headers(context: Context, identity: Identity) -> urllib3.HTTPHeaderDict:
    """Return the headers that say who the user is, and whom they impersonate."""
    wanted = _impersonation(context.user)
    url = urlsplit(context.cluster.url)
    if url.username is not None:  # it beats every other header, and is sent even without TLS
        wanted["Authorization"] = [_basic(unquote(url.username), unquote(url.password or ""))]
    elif identity.authorization:
        wanted["Authorization"] = [identity.authorization]

    headers = urllib3.HTTPHeaderDict()
    for name, values in wanted.items():
        for value in values:
            if _CONTROL_CHARACTER.search(value):
                raise ClusterError(
                    f"the credentials of {context.description} cannot be sent",
                    f"Remove line breaks and control characters from the value for the header {name}.",
                )
            # The server reads UTF-8, and Python sends each character as one byte.
            headers.add(name, value.strip(" \t").encode(errors="surrogateescape").decode("latin-1"))
    return headers


def _impersonation(user: UserSettings) -> dict[str, list[str]]:
    """Return the values of the Impersonate-* headers for the user's `as` settings."""
    if not user.as_user:
        return {}
    wanted = {
        "Impersonate-User": [user.as_user],
        "Impersonate-Uid": [user.as_uid] if user.as_uid else [],
        "Impersonate-Group": user.as_groups,
    }
    for key, values in user.as_user_extra.items():
        wanted[f"Impersonate-Extra-{quote(key, safe=_LEGAL_IN_HEADER_NAME)}"] = values
    return wanted
