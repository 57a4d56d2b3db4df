"""HTTP as any client speaks it, so that these tests owe nothing to our own client."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse
from typing import NamedTuple

MAIL = b"From: a@example.org\r\nSubject: Cheap pills\r\n\r\nBuy cheap pills now\r\n"
AS_MAIL = {"Content-Type": "message/rfc822"}


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def problem(self, status):
        """The detail of a problem document, which must have this status."""
        assert (self.status, self.json["status"]) == (status, status), self.body
        assert self.headers["Content-Type"] == "application/problem+json"
        return self.json["detail"]


def call(server, path, body=None, headers=None, method=None):
    """One request on a new connection. A dict is sent as JSON, and an iterator in chunks."""
    method = method or ("GET" if body is None else "POST")
    body = json.dumps(body) if isinstance(body, dict) else body
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.request(
            method, path, body, {"Content-Type": "application/json"} | (headers or {})
        )
        return _read(connection.getresponse())


def opened(server, data=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(data)
    return connection


def answer_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return _read(response)


def head(length, *headers, path=b"/v1/classify"):
    """The start of a request that brings a mail."""
    lines = [b"POST %s HTTP/1.1" % path, b"Host: localhost", b"Content-Type: message/rfc822"]
    return b"\r\n".join([*lines, b"Content-Length: %s" % str(length).encode(), *headers, b"\r\n"])


def _read(response):
    return Answer(response.status, response.headers, response.read())
