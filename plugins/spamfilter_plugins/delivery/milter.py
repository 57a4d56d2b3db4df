"""The milter protocol of Postfix and Sendmail, versions 2 to 6.

A packet is a 32-bit length, a command letter and data, in which strings end with NUL.
"""

import asyncio
import socket
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from spamfilter import MAX_MESSAGE_BYTES, InputError
from spamfilter_plugins.delivery.marking import VERDICT_HEADER, shown_points, verdict_headers
from spamfilter_plugins.delivery.timed_gate import TimedGate
from spamfilter_plugins.gate import Judgement

MAX_PACKET_BYTES = 4 * 2**20
MAX_FORGED_HEADERS = 1000  # The MTA searches the mail afresh for each one that we remove.
IDLE_SECONDS = 2 * 3600  # The MTA is silent while a slow sender uploads.

# Commands from the MTA
NEGOTIATE, MACROS, MAIL, RECIPIENT, HEADER, BODY, END, ABORT, QUIT, RESTART = b"ODMRLBEAQK"
# Replies
CONTINUE, ADD_HEADER, CHANGE_HEADER, REFUSE = b"chmy"

_LENGTH = struct.Struct("!I")
_VERSION = 6
_MAY_ADD_AND_CHANGE_HEADERS = 0x01 | 0x10
_SKIP_UNUSED_STEPS = 0x001 | 0x002 | 0x040 | 0x100 | 0x200  # C, H, N, U and T below
_NO_REPLY_FLAGS = {
    ord("C"): 0x01000,  # connection
    ord("H"): 0x02000,  # HELO
    MAIL: 0x04000,
    RECIPIENT: 0x08000,
    ord("T"): 0x10000,  # DATA
    ord("U"): 0x20000,  # unknown SMTP command
    HEADER: 0x00080,
    ord("N"): 0x40000,  # end of headers
    BODY: 0x80000,
}


@dataclass
class _Mail:
    """One mail as it arrives. It stops growing once it is too large to be judged."""

    authenticated: bool = False
    recipient: bytes = b""
    recipients: int = 0
    head: bytearray = field(default_factory=bytearray)
    body: bytearray = field(default_factory=bytearray)
    forged: Counter[bytes] = field(default_factory=Counter)

    def add_header(self, data: bytes) -> None:
        line = data[:-1].replace(b"\0", b": ", 1)
        if forged := VERDICT_HEADER.match(line):
            self.forged[forged[1].title()] += 1
        elif len(self.head) <= MAX_MESSAGE_BYTES:
            self.head += line + b"\r\n"

    def add_body(self, data: bytes) -> None:
        if len(self.head) + len(self.body) <= MAX_MESSAGE_BYTES:
            self.body += data

    @property
    def user(self) -> str | None:
        """The only recipient, in lower case and without a +detail."""
        address = self.recipient.decode(errors="replace").strip("<>")
        # An address that the filter refuses as a name must not get a mail past it.
        if self.recipients != 1 or len(address) > 254 or not address.isprintable():
            return None
        name, at, domain = address.partition("@")
        return (name.partition("+")[0] + at + domain).lower() or None


class Milter:
    """Marks each mail, and refuses those with more points than `reject_above`."""

    def __init__(self, gate: TimedGate, reject_above: float | None) -> None:
        self._gate = gate
        self._reject_above = reject_above

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        mail, agreed, unread = _Mail(), 0, bytearray()
        while True:
            async with asyncio.timeout(IDLE_SECONDS):
                await writer.drain()
                _acknowledge(writer)
                received = await reader.read(2**18)
            if not received:
                return
            unread += received
            for command, data in _take_packets(unread):
                if command == HEADER:
                    mail.add_header(data)
                elif command == BODY:
                    mail.add_body(data)
                elif command == MACROS and data.startswith(b"M"):
                    mail = _Mail(authenticated=_has_login(data[1:]))
                elif command == RECIPIENT:
                    mail.recipient = data.partition(b"\0")[0]
                    mail.recipients += 1
                elif command == END:
                    mail.add_body(data)
                    writer.write(await self._decide(mail))
                    mail = _Mail()
                elif command in (ABORT, RESTART):
                    mail = _Mail()
                elif command == NEGOTIATE:
                    agreed, reply = _negotiate(data)
                    writer.write(reply)
                elif command == QUIT:
                    return
                if _NO_REPLY_FLAGS.get(command, 0) & ~agreed:
                    writer.write(_packet(CONTINUE))

    async def _decide(self, mail: _Mail) -> bytes:
        if mail.forged.total() > MAX_FORGED_HEADERS:
            return _packet(REFUSE, b"550 5.6.0 Too many X-Spam headers\0")
        judgement = None
        if not mail.authenticated:
            raw = b"".join([mail.head, b"\r\n", mail.body])
            judgement = await self._gate.judge_in_time(raw, mail.user)
        if judgement and self._reject_above and shown_points(judgement) > self._reject_above:
            return _packet(REFUSE, b"550 5.7.1 Rejected as spam\0")
        return b"".join([*_edits(mail.forged, judgement), _packet(CONTINUE)])


def _acknowledge(writer: asyncio.StreamWriter) -> None:
    """Postfix holds back a packet until TCP confirms the last, which takes 40 ms with no reply."""
    with suppress(AttributeError, OSError):  # Only TCP on Linux has this option.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def _edits(forged: Counter[bytes], judgement: Judgement | None) -> Iterator[bytes]:
    for name, count in forged.items():
        # An empty value removes. Last first, since MTAs differ on whether the rest are renumbered.
        for index in range(count, 0, -1):
            yield _packet(CHANGE_HEADER, index.to_bytes(4) + name + b"\0\0")
    for name, value in verdict_headers(judgement):
        yield _packet(ADD_HEADER, name + b"\0" + value + b"\0")


def _negotiate(offer: bytes) -> tuple[int, bytes]:
    """Of what the MTA offers, take all that saves a step or a reply."""
    version, _, offered = struct.unpack_from("!III", offer)
    agreed = offered & (_SKIP_UNUSED_STEPS | sum(_NO_REPLY_FLAGS.values()))
    terms = struct.pack("!III", min(version, _VERSION), _MAY_ADD_AND_CHANGE_HEADERS, agreed)
    return agreed, _packet(NEGOTIATE, terms)


def _has_login(macros: bytes) -> bool:
    strings = macros.split(b"\0")
    return bool(dict(zip(strings[::2], strings[1::2], strict=False)).get(b"{auth_authen}"))


def _take_packets(unread: bytearray) -> Iterator[tuple[int, bytes]]:
    """Remove the whole packets from the front of `unread`, each as its command and data."""
    start = 0
    while start + 4 <= len(unread):
        [length] = _LENGTH.unpack_from(unread, start)
        if not 0 < length <= MAX_PACKET_BYTES:
            raise InputError("it does not speak the milter protocol")
        if (end := start + 4 + length) > len(unread):
            break
        yield unread[start + 4], bytes(unread[start + 5 : end])
        start = end
    del unread[:start]


def _packet(command: int, data: bytes = b"") -> bytes:
    return struct.pack("!IB", len(data) + 1, command) + data
