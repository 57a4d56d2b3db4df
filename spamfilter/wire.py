"""One call to a server, on a connection that is kept for the next."""

from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ssl import SSLEOFError
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec

from spamfilter import errors
from spamfilter.checks import check_options
from spamfilter.results import Problem
from spamfilter.settings import DEFAULT_PORT, Settings

T = TypeVar("T")

_CONNECTIONS: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}
_ERRORS = {
    400: errors.InputError,
    401: errors.AccessError,
    403: errors.AccessError,
    409: errors.NotReadyError,
    413: errors.LimitError,
}
_LONG_SECONDS = 600.0
"""The time-out of the calls that go through every lesson."""


class Wire:
    def __init__(self, settings: Settings) -> None:
        try:
            url = urlsplit(settings.url or f"http://127.0.0.1:{DEFAULT_PORT}")
            self._open = _CONNECTIONS[url.scheme]
            self._host = url.hostname or "", url.port or self._open.default_port
        except (KeyError, ValueError):
            raise errors.SettingsError("the server's URL must be like http://HOST:PORT") from None
        self._name = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        self._root = f"{url.path.rstrip('/')}/v1/"
        self._timeout = settings.timeout
        key = settings.api_key
        self._headers = {"Authorization": f"Bearer {key}".encode()} if key else {}
        self._idle: list[HTTPConnection] = []

    def call(
        self,
        method: str,
        path: str,
        reply: type[T],
        options: dict[str, Any],
        mail: bytes | None = None,
        *,
        long: bool = False,
    ) -> T:
        check_options(**options)
        options = {name: value for name, value in options.items() if _tells(name, value)}
        if mail is None and method == "POST":
            body, kind = msgspec.json.encode(options), b"application/json"
        else:
            body, kind = mail or b"", b"message/rfc822"
            path += f"?{urlencode(options)}" if options else ""
        timeout = max(self._timeout, _LONG_SECONDS) if long else self._timeout
        try:
            status, answer = self._exchange(method, path, body, kind, timeout)
        except (OSError, HTTPException, UnicodeError) as error:
            raise errors.UnavailableError(f"no answer from {self._name}: {error}") from None
        try:
            if status == 200:
                return msgspec.json.decode(answer, type=reply)
            detail = msgspec.json.decode(answer, type=Problem).detail
        except ValueError:
            detail = f"{self._name} answered {status}, and not as a spamfilter server does"
        raise _ERRORS.get(status, errors.UnavailableError)(detail)

    def _exchange(
        self, method: str, path: str, body: bytes, kind: bytes, timeout: float
    ) -> tuple[int, bytes]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._open(*self._host, timeout=timeout)
        if kept := connection.sock:
            kept.settimeout(timeout)
        connection.timeout = timeout
        try:
            # A server that refuses a request may hang up before we have sent it all.
            with suppress(BrokenPipeError, ConnectionResetError):
                headers = self._headers | {"Content-Type": kind}
                connection.request(method, self._root + path, body, headers)
            response = connection.getresponse()
            answer = response.status, response.read()
        except BaseException as error:
            connection.close()
            if kept and isinstance(error, ConnectionError | SSLEOFError):  # Closed as it lay idle.
                return self._exchange(method, path, body, kind, timeout)
            raise
        self._idle.append(connection)
        return answer

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def _tells(name: str, value: object) -> bool:
    """Defaults stay at home, so that the usual call has no query string to parse."""
    return value is not None and (name, value) not in (("model", "default"), ("explain", False))
