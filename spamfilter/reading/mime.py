"""A lenient walk over the parts of a mail.

It makes one pass over the lines that start with two dashes and looks each up among the open
boundaries, so nesting costs nothing and a part is only a pair of offsets.
"""

import re
from dataclasses import dataclass

from spamfilter.reading.headers import MAX_RAW_VALUE, Headers, parameters
from spamfilter.reading.marks import LIMIT_REACHED, Marks, mark
from spamfilter.reading.transfer import decode_body

MAX_PARTS = 5000
MAX_DASHED_LINES = 100_000

_QUOTED_FROM = re.compile(rb"\n>++From ")
_PREFIX = re.compile(rb"(?:\xef\xbb\xbf)?\n*+(?:>?From (?![ \t]*+:).*\n)?")
_DASHED_LINE = re.compile(rb"\n--(.{1,300})")
_TYPE = re.compile(rb"[\w.+-]+/[\w.+-]+")


@dataclass(slots=True)
class Part:
    kind: bytes
    parameters: dict[bytes, bytes]
    headers: Headers
    start: int
    end: int
    alternative: int
    """Parts of one multipart/alternative share a number above zero."""

    def content(self, raw: bytes, marks: Marks) -> bytes:
        encoding = self.headers.raw(b"content-transfer-encoding").lower()
        return decode_body(raw[self.start : self.end], encoding, marks)

    def file_name(self) -> bytes:
        disposition = self.headers.raw(b"content-disposition")[:MAX_RAW_VALUE]
        named = disposition and parameters(disposition).get(b"filename")
        return named or self.parameters.get(b"name", b"")

    def charset(self) -> str:
        return self.parameters.get(b"charset", b"").decode("latin-1").strip("'")


def normalise(raw: bytes) -> bytes:
    """Undo what mailboxes do: CRLF (even applied twice), a `From ` line, `>From ` quoting."""
    if b"\r" in raw:
        raw = raw.replace(b"\r\n", b"\n") if b"\n" in raw else raw.replace(b"\r", b"\n")
        if b"\r" in raw:
            raw = raw.replace(b"\r\n", b"\n")
    if b">From " in raw:
        raw = _QUOTED_FROM.sub(b"\nFrom ", raw)
    prefix = _PREFIX.match(raw)
    return raw[prefix.end() :] if prefix else raw


def walk(raw: bytes, headers: Headers, marks: Marks) -> list[Part]:
    """The parts of a normalised mail that hold content, in order."""
    part = _part(headers, len(raw), 0)
    if not part.kind.startswith(b"multipart/"):
        return [part]
    walker = _Walker(raw, marks)
    walker.open(part)
    return walker.run(part.start)


class _Walker:
    def __init__(self, raw: bytes, marks: Marks) -> None:
        self.raw = raw
        self.marks = marks
        self.parts: list[Part] = []
        self.containers: dict[bytes, Part] = {}
        self.unused: Part | None = None
        """The latest multipart, until its boundary appears."""

    def run(self, position: int) -> list[Part]:
        lines = _DASHED_LINE.finditer(self.raw, max(position - 1, 0))
        opened = 0
        for count, line in enumerate(lines):
            if opened > MAX_PARTS or count > MAX_DASHED_LINES:
                mark(self.marks, LIMIT_REACHED)
                self.open_rest(line.start())
                break
            name = line[1].rstrip()
            if container := self.containers.get(name) or self.adopt(name, line.end()):
                self.close(line.start(), container)
                self.open(self.part_at(line.end() + 1, container.alternative))
                opened += 1
            elif name.endswith(b"--") and (container := self.containers.get(name[:-2])):
                self.close(line.start(), container)
        self.close(len(self.raw), None)
        return self.parts

    def part_at(self, start: int, alternative: int) -> Part:
        # The headers stop at the next dashed line even if it has a colon, as boundaries may.
        start = min(start, len(self.raw))
        end = self.raw.find(b"\n--", start - 1) + 1 or len(self.raw)
        return _part(Headers(self.raw, start, end), len(self.raw), alternative)

    def open(self, part: Part) -> None:
        if not part.kind.startswith(b"multipart/"):
            self.parts.append(part)
            return
        if part.kind == b"multipart/alternative":
            part.alternative = part.alternative or part.start
        self.containers[part.parameters.get(b"boundary", b"").rstrip()] = self.unused = part

    def open_rest(self, start: int) -> None:
        """Past the limits, whatever is left counts as text."""
        self.close(start, self.unused)
        self.parts.append(Part(b"text/plain", {}, Headers(b"", 0, 0), start, len(self.raw), 0))

    def adopt(self, name: bytes, line_end: int) -> Part | None:
        """Take a dashed line above MIME headers for the boundary that was declared wrongly."""
        if self.unused and self.raw[line_end : line_end + 9].lower() == b"\ncontent-":
            mark(self.marks, "missing boundary")
            self.containers[name] = self.unused
            return self.unused
        return None

    def close(self, end: int, container: Part | None) -> None:
        """End the current part. A multipart whose boundary never came is text."""
        if self.unused and self.unused is not container:
            mark(self.marks, "missing boundary")
            self.parts.append(self.unused)
        self.unused = None
        if self.parts:
            self.parts[-1].end = min(self.parts[-1].end, end)


def _part(headers: Headers, end: int, alternative: int) -> Part:
    value = headers.raw(b"content-type")[:MAX_RAW_VALUE]
    kind = _TYPE.search(value[:200].partition(b";")[0].lower())
    return Part(
        kind[0] if kind else b"text/plain",
        parameters(value),
        headers,
        headers.body_start,
        end,
        alternative,
    )
