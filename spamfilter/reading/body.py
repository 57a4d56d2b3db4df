"""Which parts of a mail its reader sees, and their text."""

import re

from spamfilter.reading import charsets
from spamfilter.reading.bounds import MAX_SOURCE, ends
from spamfilter.reading.disguises import collapse, is_dense, squeeze, undisguise
from spamfilter.reading.marks import LIMIT_REACHED, Marks, mark
from spamfilter.reading.markup import read_html
from spamfilter.reading.mime import HTML, Part

MAX_TEXT = 12_000
"""The most visible characters that a message keeps: of more, the start and the last sixth."""

_COMPARED = 2000
_META_CHARSET = re.compile(rb"""charset\s{0,9}=[\s"']{0,9}([\w-]+)""", re.IGNORECASE)
_LOOKS_LIKE_HTML = re.compile(r"<(?:html|body|a href|br|p|div|table|font)[\s>=]", re.IGNORECASE)


def visible(text: str, marks: Marks) -> str:
    """Undisguised text of at most `MAX_TEXT` characters."""
    if len(text) > 2 * MAX_TEXT:
        text = _enough(text)
    text = undisguise(text, marks)
    return text if len(text) <= MAX_TEXT else collapse(ends(text, MAX_TEXT, " "))


def _enough(text: str) -> str:
    """Enough of the start and the end of a long text to fill `MAX_TEXT` once it is undisguised."""
    start, end = text[: MAX_TEXT * 5 // 3], text[-MAX_TEXT // 3 :]
    if is_dense(start) and is_dense(end):
        return f"{start} {end}"
    # Squeezed text has at most three blanks to a visible character.
    return ends(squeeze(text), 4 * MAX_TEXT, " ")


def body_text(raw: bytes, parts: list[Part], links: list[str], marks: Marks) -> str:
    """The text of the parts on show. Only if they have none do the others speak for the mail."""
    parts = [part for part in parts if part.is_text() and part.start < part.end]
    reader = _PartReader(raw, parts, links)
    with_html = {part.alternative for part in parts if part.kind == HTML}
    shown, twins, attached = [], [], []
    for part in parts:
        if part.disposition[:10].lower() == "attachment":
            attached.append(part)
        elif part.alternative and part.alternative in with_html and part.kind != HTML:
            twins.append(part)
        else:
            shown.append(part)
    text = reader.text(shown, marks)
    if with_html:
        mark(marks, "html")
        mark(marks, "html only", all(part.kind == HTML for part in parts))
        mark(marks, "html without text", not text)
    if not text:
        return reader.text(twins, marks) or reader.text(attached, marks)
    if twins and _differ(text, reader.start_of(twins[0])):
        mark(marks, "plain part differs from html")
    return text


class _PartReader:
    def __init__(self, raw: bytes, parts: list[Part], links: list[str]) -> None:
        self.raw = raw
        self.links = links
        self.count = len(parts)
        self.size = sum([part.end - part.start for part in parts])

    def text(self, parts: list[Part], marks: Marks) -> str:
        return visible("\n".join([self.part_text(part, marks) for part in parts]), marks)

    def part_text(self, part: Part, marks: Marks) -> str:
        # Neither one huge part nor thousands of small ones can starve another.
        share = max((part.end - part.start) / self.size, 1 / self.count)
        data = part.content(self.raw, marks)
        if len(data) > MAX_SOURCE * share:
            mark(marks, LIMIT_REACHED)
            data = ends(data, int(MAX_SOURCE * share), b"")
        label = part.charset()
        if not label and part.kind == HTML and (meta := _META_CHARSET.search(data, 0, 2000)):
            label = meta[1].decode()
        text = charsets.decode(data, label)
        untyped = part.kind.startswith("multipart/")
        if part.kind == HTML or (untyped and _LOOKS_LIKE_HTML.search(text, 0, 2000)):
            return read_html(text, share, self.links, marks)
        return text

    def start_of(self, part: Part) -> str:
        return charsets.decode(part.content(self.raw, {})[: 4 * _COMPARED], part.charset())


def _differ(html: str, plain: str) -> bool:
    """Whether the HTML lacks most of the first words of its plain twin."""
    words = [word for word in plain[:_COMPARED].lower().split()[:60] if word.isalpha()][:20]
    html = html[:_COMPARED].lower()
    return 2 * sum(word in html for word in words) < len(words)
