"""SpamAssassin's network protocol, as spamc, Exim and Haraka speak it."""

import asyncio
import logging
import re
import zlib
from dataclasses import dataclass

from spamfilter import (
    MAX_MESSAGE_BYTES,
    SPAM_POINTS,
    AccessError,
    InputError,
    Label,
    LimitError,
    SpamFilterError,
)
from spamfilter_plugins.delivery.marking import mark, shown_points
from spamfilter_plugins.delivery.timed_gate import TimedGate
from spamfilter_plugins.gate import Judgement, header_end

log = logging.getLogger(__name__)

TRANSFER_SECONDS = 30
MAX_HEADERS = 100

_FIRST_LINE = re.compile(
    rb"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d\.\d+)\s*"
)
_LABELS: dict[str, Label] = {"spam": "spam", "ham": "ham"}
_STATUSES = [
    (LimitError, "65 EX_DATAERR"),
    (InputError, "76 EX_PROTOCOL"),
    (AccessError, "77 EX_NOPERM"),
    (Exception, "75 EX_TEMPFAIL"),
]
_OK = b"SPAMD/1.1 0 EX_OK\r\n"


@dataclass
class _Request:
    verb: str
    version: float
    headers: dict[str, str]
    mail: bytes = b""

    @property
    def user(self) -> str | None:
        return self.headers.get("user", "").lower() or None


class Spamd:
    """Answers one request on each connection. With `personal`, TELL teaches only its user."""

    def __init__(self, gate: TimedGate, *, allow_tell: bool, personal: bool) -> None:
        self._gate = gate
        self._allow_tell = allow_tell
        self._personal = personal

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(TRANSFER_SECONDS):
                request = await _read_request(reader)
            writer.write(await self._answer(request) if request else b"")
        except (SpamFilterError, TimeoutError) as error:
            status = next(status for kind, status in _STATUSES if isinstance(error, kind))
            cause = " ".join(str(error).split()) or "timed out"
            log.warning("refused a request: %s", cause)
            writer.write(f"SPAMD/1.1 {status} {cause}\r\n".encode())
        writer.write_eof()
        async with asyncio.timeout(TRANSFER_SECONDS):
            await writer.drain()
            # Closing with input unread would reset the connection, and the reply with it.
            while await reader.read(2**16):
                pass

    async def _answer(self, request: _Request) -> bytes:
        if request.verb == "PING":
            return b"SPAMD/1.5 0 PONG\r\n"
        if request.verb == "SKIP":
            return b""
        if request.verb != "TELL":
            return _reply(request, await self._gate.judge_in_time(request.mail, request.user))
        if not self._allow_tell:
            raise AccessError("TELL is off; start spamd with --allow-tell")
        return _OK + await self._gate.call(lambda: self._tell(request)) + b"\r\n"

    def _tell(self, request: _Request) -> bytes:
        """Teach or forget, and give the header that says so if anything changed."""
        filter, mail, user = self._gate.filter, request.mail, request.user or "spamd"
        setting, removing = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
        if setting and removing:
            raise InputError("TELL cannot both set and remove")
        if removing:
            # A lesson past the daily cap went to the user's layer, so look there as well.
            layers = [user] if self._personal else [user, None]
            results = [filter.forget(mail, user=layer).result for layer in layers]
            return b"DidRemove: local\r\n" if "forgotten" in results else b""
        if not setting:
            return b""
        label = _LABELS.get(request.headers.get("message-class", "").lower())
        if label is None:
            raise InputError("Message-class must be spam or ham")
        receipt = self._gate.report(mail, label, user, personal=self._personal)
        return b"" if receipt.result == "unchanged" else b"DidSet: local\r\n"


def _reply(request: _Request, judgement: Judgement | None) -> bytes:
    # A mail that was not judged scores 0. An error would make Exim defer it, and would make spamc
    # deliver it with its forged headers.
    points = shown_points(judgement) if judgement else 0.0
    head = _OK + f"Spam: {points >= SPAM_POINTS} ; {points:.1f} / {SPAM_POINTS}\r\n".encode()
    if request.verb == "CHECK":
        return head + b"\r\n"
    body = _body(request, judgement)
    if request.version >= 1.3:  # Exim, at 1.2, would take this header for part of the report.
        head += b"Content-length: %d\r\n" % len(body)
    return head + b"\r\n" + body


def _body(request: _Request, judgement: Judgement | None) -> bytes:
    if request.verb == "PROCESS":
        return mark(request.mail, judgement)
    if request.verb == "HEADERS":
        return mark(request.mail[: header_end(request.mail)], judgement)
    if judgement is None or (request.verb == "REPORT_IFSPAM" and not judgement.is_spam):
        return b""
    if request.verb == "SYMBOLS":
        return f"SPAMFILTER_{judgement.label.upper()}".encode()
    points = f"{shown_points(judgement):.1f} points, {SPAM_POINTS} required"
    return f"spamfilter: {judgement.label} ({points})\n".encode()


async def _read_request(reader: asyncio.StreamReader) -> _Request | None:
    try:
        line = await reader.readline()
        if not line:
            return None  # Only a check that the port is open.
        first = _FIRST_LINE.fullmatch(line)
        if not first:
            raise InputError("expected a line like CHECK SPAMC/1.5")
        request = _Request(first[1].decode(), float(first[2]), {})
        if request.verb not in ("PING", "SKIP"):
            request.headers = await _read_headers(reader)
            request.mail = await _read_mail(reader, request.headers.get("content-length"))
    except ValueError:
        raise LimitError("a line is too long") from None
    if "compress" in request.headers:
        request.mail = _inflate(request.mail)
    return request


async def _read_headers(reader: asyncio.StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(MAX_HEADERS + 1):
        line = (await reader.readline()).decode(errors="replace")
        if not line.strip():
            return headers
        name, _colon, value = line.partition(":")
        headers[name.strip().lower()] = value.strip()
    raise LimitError(f"more than {MAX_HEADERS} headers")


async def _read_mail(reader: asyncio.StreamReader, length: str | None) -> bytes:
    """Read `length` bytes or, as Haraka gives no length, to the end of the stream."""
    if length is not None and not length.isdecimal():
        raise InputError("Content-length is not a number")
    wanted = _within_limit(int(length)) if length else MAX_MESSAGE_BYTES + 1
    try:
        mail = await reader.readexactly(wanted)
    except asyncio.IncompleteReadError as ended:
        if length:
            raise InputError("the mail is shorter than its Content-length") from None
        mail = ended.partial
    _within_limit(len(mail))
    return mail


def _inflate(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        mail = inflater.decompress(packed, MAX_MESSAGE_BYTES + 1)
    except zlib.error:
        mail = b""
    _within_limit(len(mail))
    if not inflater.eof:
        raise InputError("the mail is not a whole zlib stream")
    return mail


def _within_limit(size: int) -> int:
    if size > MAX_MESSAGE_BYTES:
        raise LimitError(f"the mail is larger than {MAX_MESSAGE_BYTES} bytes")
    return size
