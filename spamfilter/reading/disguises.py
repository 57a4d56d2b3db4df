"""Text as the eye takes it."""

import re
import unicodedata

from spamfilter.reading.marks import Marks

_UNWANTED = re.compile("[\0\ud800-\udfff\u200b\ufeff]")


def undisguise(text: str, marks: Marks) -> str:
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", _UNWANTED.sub("", text))
    return " ".join(text.split())
