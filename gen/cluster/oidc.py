"""Gets the ID token of an oidc auth-provider, and renews it as kubectl does.

A provider may accept each refresh token only once. So one is spent only under the kubeconfig's lock, when it is
clear that its successor can be saved.
"""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote_plus, urlencode

import urllib3
from urllib3.exceptions import HTTPError

from gen.cluster.connections import open_pool, root_cause, tls_context, without_password
from gen.cluster.identity import Identity
from gen.cluster.kubeconfig import UserSource
from gen.cluster.kubeconfig_format import AuthProvider
from gen.cluster.kubeconfig_rules import authority_of_provider, is_url
from gen.cluster.kubeconfig_saving import locked_for_writing, save_provider_config, saved_provider_config
from gen.cluster.proxies import proxy_from_environment
from gen.errors import ClusterError
from gen.kube.objects import Obj

_EARLY_SECONDS = 10  # a token counts as expired this long before it is, since clocks differ
_TIMEOUT = urllib3.Timeout(connect=10, read=60)
_FOLLOW_REDIRECTS = urllib3.Retry(total=None, connect=0, read=0, status=0, other=0, redirect=10)
_FORM = "application/x-www-form-urlencoded"
_ERROR_CODE = re.compile(r"[a-z]+(_[a-z]+)+")
_LOG_IN_AGAIN = "Log in again, and check that `kubectl version` works."


def oidc_identity(provider: AuthProvider, source: UserSource) -> Identity:
    """Return the provider's ID token. If that has expired, get a new one and save it to the kubeconfig."""
    user = f"user {source.name!r} in {source.path}"
    if identity := _unexpired(provider.config, user):
        return identity
    _require_refresh_token(provider.config, user)
    with locked_for_writing(source.path):
        config = saved_provider_config(source)  # kubectl, or another run of ours, may have renewed it meanwhile
        if identity := _unexpired(config, user):
            return identity
        _require_refresh_token(config, user)
        tokens = _Provider(config, user).refresh()
        if tokens:
            save_provider_config(source, tokens)
    if "id-token" not in tokens:
        raise ClusterError(
            f"the oidc provider of {user} renewed the login without an id_token",
            "Log in again with the scope `openid`. If the provider never renews ID tokens, use an exec plugin.",
        )
    return _identity(tokens["id-token"], user)


def _require_refresh_token(config: Mapping[str, str], user: str) -> None:
    if not config.get("refresh-token"):
        raise ClusterError(f"{user} has no valid id-token, and no refresh-token to get one", _LOG_IN_AGAIN)


def _unexpired(config: Mapping[str, str], user: str) -> Identity | None:
    if not config.get("id-token"):
        return None
    identity = _identity(config["id-token"], user)
    return None if identity.has_expired() else identity


def _identity(token: str, user: str) -> Identity:
    """Return an ID token with its time of expiry. Its signature is for the API server to check."""
    try:
        _, payload, _ = token.split(".")
        claims = json.loads(base64.urlsafe_b64decode(f"{payload}=="))
        expiry = float(claims.get("exp", 0))
    except (ValueError, TypeError, AttributeError):
        raise ClusterError(f"the id-token of {user} is not a JWT", _LOG_IN_AGAIN) from None
    return Identity(f"Bearer {token}", expiry=expiry - _EARLY_SECONDS)


class _Provider:
    """Talks to the identity provider of one user."""

    def __init__(self, config: Mapping[str, str], user: str) -> None:
        self._config = config
        self._name = f"the oidc provider of {user}"
        self._tls = tls_context(authority_of_provider(config, user), self._name)

    def refresh(self) -> dict[str, str]:
        """Spend the refresh token, and return the tokens that came for it, by their keys in a kubeconfig."""
        endpoint = self._token_endpoint()
        client_id = self._config.get("client-id", "")
        secret = self._config.get("client-secret", "")
        form = {"grant_type": "refresh_token", "refresh_token": self._config["refresh-token"]}
        # Providers differ in where they want the client's name, so kubectl tries a header and then the form.
        header = urllib3.make_headers(basic_auth=f"{quote_plus(client_id)}:{quote_plus(secret)}")
        status, answer = self._post(endpoint, form, header)
        if _is_refusal(status, answer):
            client = {"client_id": client_id, "client_secret": secret} if secret else {"client_id": client_id}
            status, answer = self._post(endpoint, client | form, {})
        if _is_refusal(status, answer):
            code = str(answer.get("error"))  # the rest of the answer may quote what we sent
            is_code = _ERROR_CODE.fullmatch(code) and code not in self._config.values()
            cause = code if is_code else f"status {status}"
            raise ClusterError(f"{self._name} refused to renew the login: {cause}", _LOG_IN_AGAIN)
        tokens = {"id-token": answer.get("id_token"), "refresh-token": answer.get("refresh_token")}
        return {key: token for key, token in tokens.items() if token and isinstance(token, str)}

    def _token_endpoint(self) -> str:
        url = f"{self._config.get('idp-issuer-url', '').removesuffix('/')}/.well-known/openid-configuration"
        response = self._request("GET", url, retries=_FOLLOW_REDIRECTS)
        endpoint = _json_fields(response).get("token_endpoint")
        if response.status != 200 or not isinstance(endpoint, str):
            raise ClusterError(
                f"{self._name} names no token_endpoint at {without_password(url)} (status {response.status})",
                "Check idp-issuer-url.",
            )
        return endpoint

    def _post(self, url: str, form: Mapping[str, str], headers: Mapping[str, str]) -> tuple[int, Obj]:
        """Send a form once, and return the status and the fields of the answer, which is JSON or a form itself."""
        response = self._request(
            "POST", url, body=urlencode(form), headers={**headers, "Content-Type": _FORM}, retries=False
        )
        return response.status, _json_fields(response) or dict(parse_qsl(response.data.decode(errors="replace")))

    def _request(self, method: str, url: str, **options: Any) -> urllib3.BaseHTTPResponse:
        if not is_url(url, ("http", "https")):
            raise ClusterError(f"{self._name} has an address that is not a URL", "Check idp-issuer-url.")
        try:
            with open_pool(self._tls, proxy_from_environment(url)) as pool:
                return pool.request(method, url, timeout=_TIMEOUT, **options)
        except HTTPError as error:
            raise ClusterError(
                f"cannot reach {without_password(url)}, {self._name}: {root_cause(error)}",
                "Check idp-issuer-url and idp-certificate-authority, your VPN and any proxy.",
            ) from None


def _is_refusal(status: int, answer: Obj) -> bool:
    return not 200 <= status < 300 or bool(answer.get("error"))


def _json_fields(response: urllib3.BaseHTTPResponse) -> Obj:
    """Return the JSON object of a response, or an empty one if it has none."""
    with suppress(ValueError):
        answer = json.loads(response.data)
        if isinstance(answer, dict):
            return answer
    return {}
