"""Bare text or a raw mail becomes a message."""

from spamfilter.reading import charsets, identity, mime
from spamfilter.reading.disguises import undisguise
from spamfilter.reading.headers import Headers, decode_value
from spamfilter.reading.marks import Marks
from spamfilter.reading.markup import read_html
from spamfilter.reading.message import Message

MAX_TEXT = 12_000


def read(content: str | bytes) -> Message:
    """Read bare text (`str`) or a raw mail (`bytes`). No input is refused."""
    marks: Marks = {}
    if isinstance(content, str):
        data = content.encode(errors="surrogatepass")
        text = undisguise(content, marks)[:MAX_TEXT]
        return Message(identity.text_id(data), False, text, [], [], [], marks, identity.size(data))
    raw = mime.normalise(content)
    headers = Headers(raw, 0, len(raw))
    body = raw[headers.body_start :]
    message = Message(identity.mail_id(headers, body), True, "", marks=marks)
    message.size = identity.size(body)
    parts = mime.walk(raw, headers, marks)
    twins = {part.alternative for part in parts if part.kind == b"text/html"} - {0}
    texts = []
    for part in parts:
        if name := part.file_name():
            message.attachments.append(decode_value(name.decode("latin-1"), "", marks))
        if part.kind.startswith((b"text/", b"multipart/", b"message/")):
            text = charsets.decode(part.content(raw, marks), part.charset())
            if part.kind == b"text/html":
                text, message.links = read_html(text, marks)
            elif part.alternative in twins:
                continue
            texts.append(text)
    message.text = undisguise(" ".join(texts), marks)[:MAX_TEXT]
    message.headers = headers.decoded(parts[0].charset() if parts else "", marks)
    return message


def attached_mails(raw: bytes) -> list[bytes]:
    """The mails attached to a wrapper."""
    raw = mime.normalise(raw)
    parts = mime.walk(raw, Headers(raw, 0, len(raw)), {})
    return [part.content(raw, {}) for part in parts if part.kind == b"message/rfc822"]
