"""Load for the milter and spamd, cheap enough to share two cores with them.

Requests are built once. A counter is appended to each, so that no mail is sent twice.
"""

import itertools
import re
import selectors
import socket
import struct
import time
from collections.abc import Callable, Generator, Iterator, Sequence

CONNECTIONS = 8

_COUNTER = b"\r\n%012d\r\n"
_FIELD = re.compile(rb"^([!-9;-~]+): ?(.*(?:\n[ \t].*)*)", re.MULTILINE)

# A client yields a socket to wait until it can be read, and None when a mail has its verdict.
Client = Generator[socket.socket | None, None, None]


def milter_rate(address: str, mails: Sequence[bytes], seconds: float) -> float:
    """Mails a second through the milter at HOST:PORT, on lasting connections."""
    requests = _numbered([_milter_request(mail) for mail in mails])

    def client() -> Client:
        with _connect(address) as connection:
            connection.sendall(_packet(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF)))
            connection.recv(17, socket.MSG_WAITALL)
            for request, counter in requests:
                connection.sendall(request + _packet(b"B", counter) + _packet(b"E"))
                reply = yield from _receive(connection, _packet(b"c"))
                _require(b"X-Spam-Flag\0" in reply, reply)
                yield None

    return _rate(client, seconds)


def spamd_rate(address: str, mails: Sequence[bytes], seconds: float) -> float:
    """Mails a second through spamd at HOST:PORT. The protocol takes a connection for each."""
    head = b"SYMBOLS SPAMC/1.5\r\nUser: ann@example.org\r\nContent-length: %d\r\n\r\n"
    requests = _numbered([head % (len(mail) + len(_COUNTER % 0)) + mail for mail in mails])

    def client() -> Client:
        for request, counter in requests:
            with _connect(address) as connection:
                connection.sendall(request + counter)
                reply = yield from _receive(connection, (b"_SPAM", b"_HAM", b"_UNSURE"))
            _require(b"SPAMFILTER_" in reply, reply)
            yield None

    return _rate(client, seconds)


def _rate(start_client: Callable[[], Client], seconds: float) -> float:
    judged = 0

    def advance(client: Client) -> None:
        nonlocal judged
        while (connection := next(client)) is None:
            judged += 1
        selector.register(connection, selectors.EVENT_READ, client)

    clients = [start_client() for _ in range(CONNECTIONS)]
    with selectors.PollSelector() as selector:
        start = time.perf_counter()
        for client in clients:
            advance(client)
        while (elapsed := time.perf_counter() - start) < seconds:
            for ready, _ in selector.select(seconds):
                selector.unregister(ready.fileobj)
                advance(ready.data)
    for client in clients:
        client.close()
    return judged / elapsed


def _receive(
    connection: socket.socket, ending: bytes | tuple[bytes, ...]
) -> Generator[socket.socket, None, bytes]:
    reply = b""
    while not reply.endswith(ending):
        yield connection
        if not (more := connection.recv(4096)):
            break
        reply += more
    return reply


def _require(judged: bool, reply: bytes) -> None:
    # Both listeners pass mail quickly when the filter fails, which must not count as speed.
    if not judged:
        raise RuntimeError(f"a mail was not judged: {reply!r}")


def _connect(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    connection = socket.socket()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.connect((host, int(port)))
    return connection


def _numbered(requests: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    return zip(itertools.cycle(requests), map(_COUNTER.__mod__, itertools.count()))


def _milter_request(mail: bytes) -> bytes:
    """What an MTA sends once the milter has declined the steps and replies it does not need."""
    head, _, body = mail.replace(b"\r\n", b"\n").partition(b"\n\n")
    body = body.replace(b"\n", b"\r\n")
    return b"".join(
        [
            _packet(b"D", b"M{mail_addr}\0sender@example.net\0"),
            _packet(b"M", b"<sender@example.net>\0"),
            _packet(b"R", b"<ann@example.org>\0"),
            *(_packet(b"L", b"%s\0%s\0" % header) for header in _FIELD.findall(head)),
            *(_packet(b"B", body[at : at + 65535]) for at in range(0, len(body), 65535)),
        ]
    )


def _packet(command: bytes, data: bytes = b"") -> bytes:
    return struct.pack("!I", len(data) + 1) + command + data
