"""Which parts of a message become tokens. A word in one field is not the same word in another."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from spamfilter.reading.message import Message

LETTERS = "letters"


class Field(NamedTuple):
    blocks: int
    """How many of the 64 blocks of token ids it has. Part of the store's format."""
    gain: float
    """How much its tokens count in a verdict."""


FIELDS = {
    "body": Field(36, 1.5),
    "subject": Field(3, 3.0),
    "sender": Field(2, 1.0),
    "recipients": Field(1, 1.5),
    "message id": Field(2, 1.0),
    "date": Field(1, 1.0),
    "mailer": Field(1, 1.5),
    "format": Field(1, 1.0),
    "list": Field(1, 1.0),
    "headers": Field(1, 1.0),
    "links": Field(3, 0.5),
    "attachments": Field(1, 1.0),
    "marks": Field(1, 1.0),
    "length": Field(1, 3.0),
    "shape": Field(1, 1.0),
    LETTERS: Field(8, 0.8),
}

# Only what the sender wrote is read. Whatever relays, filters and mailboxes add differs between
# the copy that is judged and the copy that is taught, and may give the answer away.
_HEADERS = {
    "subject": ["subject"],
    "sender": ["from", "reply-to", "sender", "organization"],
    "recipients": ["to", "cc"],
    "message id": ["message-id", "in-reply-to"],
    "date": ["date"],
    "mailer": [
        "x-mailer",
        "user-agent",
        "x-mimeole",
        "x-priority",
        "x-msmail-priority",
        "importance",
    ],
    "format": ["content-type", "mime-version", "content-transfer-encoding"],
    "list": ["list-id", "list-unsubscribe", "precedence", "auto-submitted"],
}
_FIELD_OF = {header: field for field, headers in _HEADERS.items() for header in headers}

_BODY_START, _BODY_END, _OPENING, _HEADER, _OTHER = 5000, 1000, 400, 200, 800
MAX_CHARACTERS = 40_000
"""More than all fields together can hold, even where lower case is longer."""

_ZEROS = str.maketrans("123456789", "0" * 9)
_SHAPES = str.maketrans(
    "123456789bcdefghijklmnopqrstuvwxyzBCDEFGHIJKLMNOPQRSTUVWXYZ", "0" * 9 + "a" * 25 + "A" * 25
)
_REPEATS = re.compile(r"(?<=aa)a+|(?<=AA)A+")


def field_texts(message: Message, stem: Callable[[str], str] | None) -> dict[str, str]:
    """The text of each field that the message has."""
    body = message.text
    if len(body) > _BODY_START + _BODY_END:
        body = f"{body[:_BODY_START]} {body[-_BODY_END:]}"
    texts = {
        "body": body.lower(),
        "length": str(round(2 ** (int(2 * math.log2(len(message.text) + 1)) / 2))),
    }
    if message.marks:
        texts["marks"] = " ".join(sorted(mark.replace(" ", "ˌ") for mark in message.marks))
    if message.is_mail:
        headers = {name: value for name, value in message.headers if name in _FIELD_OF}
        for name, value in headers.items():
            field = _FIELD_OF[name]
            value = value[:_HEADER].lower()
            if field == "date":
                value = value[:-5].translate(_ZEROS) + value[-5:]
            texts[field] = f"{texts[field]} {value}" if field in texts else value
        texts["headers"] = " ".join(headers).replace("-", "")
        if message.links:
            texts["links"] = " ".join(link[:100] for link in dict.fromkeys(message.links))[
                :_OTHER
            ].lower()
        if message.attachments:
            texts["attachments"] = " ".join(message.attachments)[:_OTHER].lower()
    else:
        opening = body[:_OPENING]
        texts["shape"] = _REPEATS.sub("", opening.translate(_SHAPES))
        texts[LETTERS] = f" {opening.lower().translate(_ZEROS)} "
    if stem:
        texts |= {field: stem(texts[field]) for field in ("body", "subject") if field in texts}
    return texts


def readable(field: str, token: str) -> str:
    """A token in words, or nothing if it is only a fragment."""
    if "\0" in token or field in (LETTERS, "shape") or (field == "marks" and " " in token):
        return ""
    return f"about {token} characters" if field == "length" else token.replace("ˌ", " ")
