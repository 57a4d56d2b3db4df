"""A lenient walk over the parts of a mail.

It makes one pass over the lines that start with two dashes and looks each up among the open
boundaries, so nesting costs nothing and a part is only a pair of offsets.
"""

import re
from dataclasses import dataclass

from spamfilter.reading.headers import Headers, decode_value, parameters
from spamfilter.reading.marks import LIMIT_REACHED, Marks, mark
from spamfilter.reading.transfer import decode_body

HTML = "text/html"
MAIL = "message/rfc822"

MAX_PARTS = 5000
MAX_DASHED_LINES = 100_000
MAX_HEADER_BYTES = 2_000_000
"""Over all parts."""

_MAX_QUOTED_FROMS = 200_000
_QUOTED_FROM = re.compile(rb"\n>++From ")
_STRAY_RETURN = re.compile(rb"\r[^\n]")
_PREFIX = re.compile(rb"(?:\xef\xbb\xbf)?\n*+(?:>?From (?![ \t]*+:).*\n)?")
_MAX_BOUNDARY = 1000
_MAX_FIELD = 2000
_DASHES = re.compile(rb"\n--")  # Faster than `bytes.find` on so short a needle.
_DASHED_LINE = re.compile(rb"\n--(.{1,%d}).*" % _MAX_BOUNDARY)
_TYPE = re.compile(r"""(?:\([^)]*\)|[\s"'])*+([\w.+-]+/[\w.+-]+)""", re.ASCII)


@dataclass(slots=True)
class Part:
    kind: str
    parameters: dict[str, str]
    disposition: str
    encoding: str
    start: int
    end: int
    alternative: int
    """Parts of one multipart/alternative share a number above zero."""

    def content(self, raw: bytes, marks: Marks) -> bytes:
        return decode_body(raw[self.start : self.end], self.encoding, marks)

    def file_name(self) -> str:
        name = self.disposition and parameters(self.disposition).get("filename")
        name = name or self.parameters.get("name")
        return decode_value(name, "", {}) if name else ""

    def is_text(self) -> bool:
        return self.kind.startswith(("text/", "multipart/", "message/"))

    def is_inline_mail(self) -> bool:
        return self.kind == MAIL and self.encoding not in ("base64", "quoted-printable")

    def charset(self) -> str:
        return self.parameters.get("charset", "").strip("'")


def normalise(raw: bytes) -> bytes:
    """Undo what mailboxes do: CRLF (even applied twice), a `From ` line, `>From ` quoting."""
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    elif b"\r" in raw and _STRAY_RETURN.search(raw):
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n")
    else:
        raw = raw.replace(b"\r", b"")  # Many times faster than replacing two bytes.
    raw = _QUOTED_FROM.sub(b"\nFrom ", raw, _MAX_QUOTED_FROMS)
    prefix = _PREFIX.match(raw)
    return raw[prefix.end() :] if prefix else raw


def walk(raw: bytes, headers: Headers, marks: Marks, enter_mails: bool = True) -> list[Part]:
    """The parts of a normalised mail that hold content, in order."""
    top = _part(headers, len(raw))
    if not top.kind.startswith(("multipart/", "message/")):
        return [top]
    return _Walker(raw, marks, enter_mails).run(top)


class _Walker:
    def __init__(self, raw: bytes, marks: Marks, enter_mails: bool) -> None:
        self.raw = raw
        self.marks = marks
        self.enter_mails = enter_mails
        self.parts: list[Part] = []
        self.opened = 0
        self.header_bytes = 0
        self.containers: dict[bytes, Part] = {}
        self.unused: Part | None = None  # The latest multipart, until its boundary appears.

    def run(self, top: Part) -> list[Part]:
        self.open(top, self.next_dashes(top.start))
        for count, line in enumerate(_DASHED_LINE.finditer(self.raw, max(top.start - 1, 0))):
            if self.is_full() or count > MAX_DASHED_LINES:
                self.open_rest(line.start())
                break
            name = line[1].rstrip()
            if container := self.containers.get(name) or self.adopt(name, line.end()):
                if self.unused is container:
                    self.unused = None
                self.close(line.start())
                start = min(line.end() + 1, len(self.raw))
                limit = self.next_dashes(start)
                self.open(self.part_at(start, limit, container), limit)
            elif name.endswith(b"--") and name[:-2] in self.containers:
                self.close(line.start())
        self.close(len(self.raw))
        return self.parts

    def is_full(self) -> bool:
        return self.opened > MAX_PARTS or self.header_bytes > MAX_HEADER_BYTES

    def part_at(self, start: int, limit: int, parent: Part) -> Part:
        headers = Headers(self.raw, start, limit)
        self.header_bytes += headers.body_start - start
        return _part(headers, len(self.raw), parent)

    def next_dashes(self, start: int) -> int:
        """Where headers end at the latest: a boundary with a colon would pass for one."""
        line = _DASHES.search(self.raw, max(start - 1, 0))
        return line.start() + 1 if line else len(self.raw)

    def open(self, part: Part, limit: int) -> None:
        self.opened += 1
        while self.enter_mails and part.is_inline_mail() and not self.is_full():
            mark(self.marks, "attached mail")
            self.opened += 1
            part = self.part_at(part.start, limit, part)
        if not part.kind.startswith("multipart/"):
            self.parts.append(part)
            return
        if part.kind == "multipart/alternative":
            part.alternative = part.alternative or self.opened
        if boundary := part.parameters.get("boundary", "").encode("latin-1").rstrip():
            self.containers[boundary[:_MAX_BOUNDARY]] = part
        self.unused = part

    def open_rest(self, start: int) -> None:
        """Past the limits, whatever is left counts as text."""
        mark(self.marks, LIMIT_REACHED)
        self.unused = None
        self.close(start)
        self.parts.append(Part("text/plain", {}, "", "", start, len(self.raw), 0))

    def adopt(self, name: bytes, line_end: int) -> Part | None:
        """Take a dashed line above MIME headers for the boundary that was declared wrongly."""
        if self.unused and self.raw[line_end : line_end + 9].lower() == b"\ncontent-":
            mark(self.marks, "missing boundary")
            self.containers[name] = self.unused
            return self.unused
        return None

    def close(self, end: int) -> None:
        """End the current part. A multipart whose boundary never came is text."""
        if self.unused:
            mark(self.marks, "missing boundary")
            self.parts.append(self.unused)
            self.unused = None
        if self.parts:
            self.parts[-1].end = min(self.parts[-1].end, end)


def _part(headers: Headers, end: int, parent: Part | None = None) -> Part:
    value = headers.raw.get("content-type", "")[:_MAX_FIELD]
    if declared := _TYPE.match(value):
        kind = declared[1].lower()
    else:
        kind = MAIL if parent and parent.kind == "multipart/digest" else "text/plain"
    alternative = parent.alternative if parent else 0
    disposition = headers.raw.get("content-disposition", "")[:_MAX_FIELD]
    encoding = headers.raw.get("content-transfer-encoding", "")[:_MAX_FIELD].lower()
    part = Part(
        kind, parameters(value), disposition, encoding, headers.body_start, end, alternative
    )
    if kind == "application/octet-stream" and part.file_name().lower().endswith((".htm", ".html")):
        part.kind = HTML
    return part
