"""Sends every request to the API server, retries it, and turns its failures into our errors."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from importlib.metadata import version
from threading import Lock

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError, ReadTimeoutError, SSLError

from gen.cluster.kubeconfig import Context
from gen.cluster.login import Login, log_in
from gen.errors import ClusterError
from gen.kube.objects import Obj

JSON = "application/json"
CONNECT_SECONDS = 10
RETRY = urllib3.Retry(
    total=None,
    connect=1,
    read=2,
    status=5,
    other=0,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=0.2,
    retry_after_max=30,
    raise_on_status=False,
)
_CAUSE_BY_STATUS = {403: "forbidden", 404: "not found", 410: "expired", 429: "throttled"}


class RequestFailed(Exception):
    """One request got no usable answer. Other requests may still succeed."""

    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.status = status


class Transport:
    """Sends GET requests to the server of one context. Threads may share it."""

    def __init__(self, context: Context, timeout: float) -> None:
        self.context = context
        self.login = log_in(context)
        self._server = context.cluster["server"].rstrip("/")
        self._timeout = urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS), read=timeout)
        self._headers = {"User-Agent": f"gitops-gen/{version('gitops-gen')}", "Accept-Encoding": "gzip"}
        self._login_lock = Lock()

    def close(self) -> None:
        self.login.pool.clear()

    def get(self, path: str, query: Mapping[str, str] | None = None, accept: str = JSON) -> Obj:
        """Return the JSON object at `path`.

        Raises RequestFailed if this request failed, and ClusterError if the server is unreachable or refuses the login.
        """
        login = self.login
        response = self._send(login, path, query, accept)
        if response.status == HTTPStatus.UNAUTHORIZED:  # a short-lived token may have run out since we began
            response = self._send(self._renew_login(login), path, query, accept)
        if response.status == HTTPStatus.UNAUTHORIZED:
            raise ClusterError(
                f"the server of {self.context.description} does not accept its credentials",
                "Log in again, and check that `kubectl version` works.",
            )
        if response.status != HTTPStatus.OK:
            raise RequestFailed(_CAUSE_BY_STATUS.get(response.status, "unavailable"), response.status)
        try:
            answer = json.loads(response.data)
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise RequestFailed("not a Kubernetes answer")
        return answer

    def _renew_login(self, stale: Login) -> Login:
        """Log in again, unless another thread has already replaced the stale login."""
        with self._login_lock:
            if self.login is stale:
                self.login = log_in(self.context)
            return self.login

    def _send(self, login: Login, path: str, query: Mapping[str, str] | None, accept: str) -> urllib3.BaseHTTPResponse:
        headers = login.headers | self._headers | {"Accept": accept}
        try:
            return login.pool.request(
                "GET",
                self._server + path,
                fields=query,
                headers=headers,
                retries=RETRY,
                redirect=False,
                timeout=self._timeout,
            )
        except HTTPError as error:
            reason = error.reason if isinstance(error, MaxRetryError) else error
        except ValueError:  # whose text would quote the token
            raise ClusterError(
                f"the credentials of {self.context.description} cannot be sent", "Remove line breaks from the token."
            ) from None
        if isinstance(reason, ReadTimeoutError):
            raise RequestFailed("timed out")
        if isinstance(reason, ProtocolError):
            raise RequestFailed("connection cut")
        if isinstance(reason, SSLError):
            next_step = "Check the context's certificate-authority."
        else:
            next_step = "Check the context, your VPN and any proxy."
        raise ClusterError(
            f"cannot reach {self._server}, the server of {self.context.description}: {_root_cause(reason)}", next_step
        )


def _root_cause(error: BaseException | None) -> str:
    """Return the message of the innermost error in a chain."""
    while error:
        cause = error.__cause__ or getattr(error, "original_error", None)
        if not cause:
            break
        error = cause
    return str(getattr(error, "strerror", None) or error)
