"""The HTTP client for Prometheus and Loki. It only sends GET, follows no redirect, and never retries."""

import http.client
import json
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.core.failures import FailureClass, ToolError
from sayso.core.text import clip
from sayso.investigator.observations import SERVICE_LABELS
from sayso.investigator.sources.throttle import Throttle
from sayso.system.http import retry_after

# For one attempt at a source, all its requests included. It leaves a report time to come within a minute.
SECONDS = 25.0
_UNKNOWN = "unknown_service"
_MAX_REPLY_BYTES = 32_000_000
# A server's 401 or 403 is a gap in the report. `denied` is kept for what the run itself may not do.
_STATUSES = {
    **dict.fromkeys((401, 403, 404), FailureClass.UNAVAILABLE),
    **dict.fromkeys((502, 503, 504), FailureClass.TRANSIENT),
    429: FailureClass.RATE_LIMITED,
}


class RefusedQuery(ToolError):
    """The server is up, and would not or could not answer this one query."""

    def __init__(self, message: str) -> None:
        super().__init__(message, FailureClass.BUG)


@dataclass(frozen=True)
class Access:
    """The credentials and trusted certificates for one address."""

    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ca: str | None = None
    """A file of the certificates to trust, in place of the system's."""


class Server:
    """A client for one attempt at a source. Its requests share a deadline."""

    def __init__(self, address: str, name: str, access: Access) -> None:
        self._url, self._name, self._headers = urlsplit(address), name, dict(access.headers)
        self._tls = _tls_context(access.ca, name) if self._url.scheme == "https" else None
        self._throttle = Throttle(self._url.netloc, name)
        self._deadline = time.monotonic() + seconds_for(name)

    def get(self, path: str, parameters: Mapping[str, object]) -> dict[str, Any]:
        """The reply's JSON body. Raises `ToolError` unless its status is a success."""
        try:
            with self._throttle.turn(self._deadline):
                reply, body = self._request(f"{self._url.path}{path}?{urlencode(parameters)}")
        except TimeoutError:
            raise ToolError(f"{self._name} did not answer in time", FailureClass.TIMEOUT) from None
        except ssl.SSLCertVerificationError as error:
            untrusted = f"{self._name}'s certificate is not trusted ({error.verify_message})"
            raise ToolError(f"{untrusted}; check {self._name}_ca", FailureClass.UNAVAILABLE) from None
        except (OSError, http.client.HTTPException) as error:
            raise ToolError(f"{self._name} cannot be reached: {error}", FailureClass.TRANSIENT) from None
        try:
            envelope = json.loads(body)
        except (ValueError, RecursionError):
            envelope = None
        if reply.status == 200 and isinstance(envelope, dict) and envelope.get("status") == "success":
            return envelope
        said = envelope.get("error") if isinstance(envelope, dict) else None
        raise self._failure(reply, clip(str(said or body.decode(errors="replace")), 160))

    def names(self, path: str, parameters: Mapping[str, object]) -> list[str]:
        """A list of label names or values. A server with none may give no list."""
        return [str(name) for name in self.get(path, parameters).get("data") or ()]

    def _request(self, target: str) -> tuple[http.client.HTTPResponse, bytearray]:
        connect = (
            partial(http.client.HTTPSConnection, context=self._tls)
            if self._tls
            else http.client.HTTPConnection
        )
        with closing(connect(self._url.netloc, timeout=self._seconds_left())) as connection:
            connection.request("GET", target, headers=self._headers)
            reply, body = connection.getresponse(), bytearray()
            while self._seconds_left() and (piece := reply.read1(1 << 16)):
                body += piece
                if len(body) > _MAX_REPLY_BYTES:
                    raise RefusedQuery(f"{self._name}'s reply is too large; narrow it with a label")
            if reply.length:
                raise http.client.IncompleteRead(b"", reply.length)
            return reply, body

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def _failure(self, reply: http.client.HTTPResponse, said: str) -> ToolError:
        message = f"{self._name} answered {reply.status}: {said}"
        if reply.status in (401, 403) and "Authorization" not in self._headers:
            message += " (no token or password is set for this address)"
        if reply.status in (400, 422):
            return RefusedQuery(message)
        kind = _STATUSES.get(reply.status, FailureClass.BUG)
        headers = {name.lower(): value for name, value in reply.getheaders()}
        return ToolError(message, kind, retry_after=retry_after(headers))


def _tls_context(ca: str | None, name: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except OSError as error:
        said = f"{name}_ca cannot be read ({error.strerror}); name a file of PEM certificates"
        raise ToolError(said, FailureClass.UNAVAILABLE) from None


def seconds_for(name: str) -> float:
    return settings.number(f"{name}_seconds", SECONDS, least=0.01)


def checked_address(address: str, name: str) -> str:
    try:
        url = urlsplit(address)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if "@" in address:
        raise SaysoError(
            f"{name}'s address is stored, so may hold no password; set {name}_user and {name}_password"
        )
    if not valid or url.query or url.fragment or not (address.isascii() and address.isprintable()):
        raise SaysoError(f"{clip(address, 80)!r} is no address for {name}; write it as http://HOST:PORT")
    return address.rstrip("/")


def service_labels() -> tuple[str, ...]:
    """The labels that may name a service. A setting can put one first, as when `service` is an exporter."""
    first = settings.setting("service_label")
    if first and not (first.isidentifier() and first.isascii()):
        raise SaysoError(f"the setting service_label is {first!r}; give a label's name, such as container")
    return tuple(dict.fromkeys([first, *SERVICE_LABELS])) if first else SERVICE_LABELS


def service_in(labels: Mapping[str, str], naming: Sequence[str]) -> str:
    """Loki and OpenTelemetry write `unknown_service` where they were given no name."""
    names = (labels[name] for name in naming if not labels.get(name, _UNKNOWN).startswith(_UNKNOWN))
    return clip(next(names, "unlabelled"), 200)
