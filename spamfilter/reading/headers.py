"""Header blocks: where they end, their raw values, and those values as text."""

import binascii
import re
from itertools import groupby
from urllib.parse import unquote_to_bytes

from spamfilter.reading import charsets
from spamfilter.reading.disguises import undisguise
from spamfilter.reading.marks import LIMIT_REACHED, Marks, mark
from spamfilter.reading.transfer import decode_base64

MAX_HEADERS = 200
MAX_BLOCK = 200_000
MAX_VALUE = 1000
MAX_RAW_VALUE = 16_000

# Looked up by name, so that no number of other headers crowds them out.
_ESSENTIAL = ("from", "to", "cc", "reply-to", "subject", "date", "message-id", "content-type")
_SHOWN = frozenset({"from", "subject"})
_TELLING = (b"\nfrom:", b"\nsubject:", b"\nmessage-id:", b"\ncontent-type:", b"\ncontent-transfer-")
_PLAIN = bytes(range(0x20, 0x7F)) + b"\t\n"

_LINE = rb"[ \t]|[!-9;-~]{1,200}+[ \t]{0,9}:(?!//)|>?From \S{1,200}+ .{0,30}\d:\d\d"
_HEADER_LINE = re.compile(rb"(?![ \t])(?:%s)" % _LINE)
_OTHER_LINE = re.compile(rb"\n(?!%s)" % _LINE)
_VALUE_END = re.compile(rb"\n(?![ \t])")
_FOLD = re.compile(rb"\n[ \t]+")
_FIELD = re.compile(r"\n([!-9;-~]{1,200}+) *+: *+(.*)")
_ENCODED_WORD = re.compile(r"=\?([^?\s]{0,60})\?([bq])\?([^?]*+)\?=?", re.IGNORECASE)
_PARAMETER = re.compile(rb'[;\s]([\w-]{1,20}+)(\*\d{0,3}\*?)?\s*+=\s*+(?:"([^"]*+)"?|([^;\s]*))')


class Headers:
    """The header block that starts at `start` in a mail with LF line ends."""

    __slots__ = ("_block", "_lower", "body_start")

    def __init__(self, raw: bytes, start: int, end: int) -> None:
        stop = _block_end(raw, start, end)
        self._block = b"\n" + raw[start:stop]
        self._lower = self._block.lower()
        self.body_start = min(stop + raw.startswith(b"\n", stop), end)

    def raw(self, name: bytes) -> bytes:
        """The first value under a lower-case name, still folded and encoded."""
        found = self._lower.find(b"\n%s:" % name)
        if found < 0 and (found := self._lower.find(b"\n%s :" % name)) < 0:
            return b""
        start = self._lower.index(b":", found) + 1
        end = _VALUE_END.search(self._block, start)
        return self._block[start : end.start() if end else None].strip()

    def decoded(self, charset: str, marks: Marks) -> list[tuple[str, str]]:
        """Names and values as text. Raw 8-bit values are taken to be in `charset`."""
        block = _FOLD.sub(b" ", self._block[:MAX_BLOCK]).replace(b"\t", b" ")
        found = _FIELD.findall(block.decode("latin-1"))
        plain = not block.translate(None, _PLAIN) and b"=?" not in block
        if len(found) > MAX_HEADERS or len(self._block) > MAX_BLOCK:
            mark(marks, LIMIT_REACHED)
            found, plain = self._with_essentials(found[:MAX_HEADERS]), False
        return [
            (name, value[:MAX_VALUE].rstrip())
            if (name := cased.lower()) not in _SHOWN and plain
            else (name, _as_text(name, value, charset, marks))
            for cased, value in found
        ]

    def _with_essentials(self, found: list[tuple[str, str]]) -> list[tuple[str, str]]:
        essential = ((name, self.raw(name.encode()).decode("latin-1")) for name in _ESSENTIAL)
        others = [(name, value) for name, value in found if name.lower() not in _ESSENTIAL]
        return others + [(name, value) for name, value in essential if value]


def _as_text(name: str, value: str, charset: str, marks: Marks) -> str:
    if name in _SHOWN:
        return decode_value(value, charset, marks)
    if value.isascii() and value.isprintable() and "=?" not in value:
        return value[:MAX_VALUE].rstrip()
    # Whatever relays add must leave no mark.
    return decode_value(value[: 4 * MAX_VALUE], charset, {})


def _block_end(raw: bytes, start: int, end: int) -> int:
    """The start of the first line after the headers, which need not be a blank one."""
    stop = start
    if _HEADER_LINE.match(raw, start, end):
        other = _OTHER_LINE.search(raw, start, end)
        stop = other.end() if other else end
    if stop == end or raw.startswith((b"\n", b"--"), stop):
        return stop
    # A stray line is a broken header, not the body, if a header that matters is still to come.
    blank = raw.find(b"\n\n", stop, end) + 1 or end
    before, after = b"\n" + raw[start:stop].lower(), raw[stop:blank].lower()
    return blank if any(name in after and name not in before for name in _TELLING) else stop


def decode_value(value: str, charset: str, marks: Marks) -> str:
    """A raw value, one character a byte, as its reader sees it."""
    value = value[:MAX_RAW_VALUE]
    if "=?" in value:
        value = _decode_words(value, charset)
    elif not value.isascii() or "\x1b" in value:
        value = charsets.decode(value.encode("latin-1"), charset)
    return undisguise(value, marks)[:MAX_VALUE]


def _decode_words(value: str, charset: str) -> str:
    """RFC 2047. Neighbours in one charset are joined first: senders split characters."""
    pieces = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        between = value[position : word.start()]
        if between.strip(" \t\n"):
            pieces.append((charset, between.encode("latin-1")))
        label, encoding, text = word.groups()
        data = text.encode("latin-1")
        data = decode_base64(data) if encoding in "bB" else binascii.a2b_qp(data, header=True)
        pieces.append((label.partition("*")[0].lower(), data))
        position = word.end()
    pieces.append((charset, value[position:].encode("latin-1")))
    return "".join(
        charsets.decode(b"".join(data for _, data in group), label)
        for label, group in groupby(pieces, key=lambda piece: piece[0])
    )


def parameters(value: bytes) -> dict[bytes, bytes]:
    """The parameters of a MIME header. Those in RFC 2231 form come back as UTF-8."""
    found: dict[bytes, bytes] = {}
    extended: dict[bytes, bytes] = {}
    for name, star, quoted, bare in _PARAMETER.findall(value):
        if star:
            extended[name.lower()] = extended.get(name.lower(), b"") + (quoted or bare)
        else:
            found.setdefault(name.lower(), quoted or bare)
    for name, joined in extended.items():
        if joined.count(b"'") >= 2:
            label, _, text = joined.split(b"'", 2)
            decoded = charsets.decode(unquote_to_bytes(text), label.decode("latin-1"))
            joined = decoded.encode(errors="replace")
        found[name] = joined
    return found
