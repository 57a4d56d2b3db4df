"""Message ids. Stores keep lessons under them, so what goes into one must never change."""

import hashlib

from spamfilter.reading.headers import Headers

_BLANK = b" \t\n\r\v\f"


def mail_id(headers: Headers, body: bytes) -> bytes:
    """Digest the four headers that a sender sets, and the body. No decoding is involved."""
    digest = hashlib.sha256(b"mail\n")
    for name in "from", "subject", "message-id", "date":
        digest.update(headers.raw.get(name, "").encode("latin-1").translate(None, _BLANK) + b"\n")
    digest.update(body.replace(b"\r", b"").strip())
    return digest.digest()[:16]


def text_id(text: bytes) -> bytes:
    """Digest bare text, given as UTF-8."""
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(b"text\n" + text.strip()).digest()[:16]
