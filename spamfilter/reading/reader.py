"""Bare text or a raw mail becomes a message."""

from itertools import islice

from spamfilter.reading import identity, mime
from spamfilter.reading.body import body_text, visible
from spamfilter.reading.bounds import MAX_SOURCE, ends
from spamfilter.reading.headers import Headers
from spamfilter.reading.marks import Marks, mark
from spamfilter.reading.message import Message

MAX_ATTACHMENTS = 100


def read(content: str | bytes) -> Message:
    """Read bare text (`str`) or a raw mail (`bytes`). No input is refused."""
    return _read_text(content) if isinstance(content, str) else _read_mail(content)


def attached_mails(raw: bytes) -> list[bytes]:
    """The mails attached to a wrapper, each with the id that it had on its own."""
    raw = mime.normalise(raw)
    parts = mime.walk(raw, Headers(raw, 0, len(raw)), {}, enter_mails=False)
    mails = (
        part.content(raw, {})
        for part in parts
        if part.kind in (mime.MAIL, "message/global") or part.file_name().lower().endswith(".eml")
    )
    return [mail for mail in mails if mail.strip()]


def _read_text(content: str) -> Message:
    marks: Marks = {}
    data = content.strip().encode(errors="surrogatepass")
    text = visible(ends(content, MAX_SOURCE, " "), marks)
    return Message(identity.text_id(data), False, text, [], [], [], marks, data)


def _read_mail(content: bytes) -> Message:
    raw = mime.normalise(content)
    headers = Headers(raw, 0, len(raw))
    body = raw[headers.body_start :]
    marks: Marks = {}
    links: list[str] = []
    parts = mime.walk(raw, headers, marks)
    mark(marks, "image", sum([part.kind.startswith("image/") for part in parts]))
    text = body_text(raw, parts, links, marks)
    # A sender who writes 8-bit headers writes them in the charset of the body.
    charset = next(filter(None, map(mime.Part.charset, parts)), "")
    return Message(
        id=identity.mail_id(headers, body),
        is_mail=True,
        text=text,
        headers=headers.decoded(charset, marks),
        links=links,
        attachments=list(islice(filter(None, map(mime.Part.file_name, parts)), MAX_ATTACHMENTS)),
        marks=marks,
        body=body,
    )
