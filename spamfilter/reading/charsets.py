"""Bytes become text, by the charset labels that mail clients accept."""

import codecs
from functools import lru_cache

import webencodings

# Labels in mail that the WHATWG list lacks or refuses, and its names whose Python codec is
# narrower than what clients decode.
_CODECS = {
    "big5-hkscs": "big5hkscs",
    "cp850": "cp850",
    "cp874": "cp874",
    "cp932": "cp932",
    "cp936": "gb18030",
    "cp949": "cp949",
    "cp950": "cp950",
    "csiso2022kr": "iso2022_kr",
    "gbk": "gb18030",
    "hz-gb-2312": "hz",
    "ibm850": "cp850",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-2022-jp-2": "iso2022_jp_2",
    "iso-2022-kr": "iso2022_kr",
    "replacement": "cp1252",
    "unicode-1-1-utf-7": "utf-7",
    "utf-32": "utf-32-le",
    "utf-32be": "utf-32-be",
    "utf-32le": "utf-32-le",
    "utf-7": "utf-7",
    "x-user-defined": "cp1252",
}
_SEVEN_BIT = ("iso2022", "hz", "utf-7")
_WIDE = ("utf-16", "utf-32")


def decode(data: bytes, label: str = "") -> str:
    """The text in `data`. A byte order mark or valid UTF-8 outweighs the label."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        codec = "utf-32" if data.startswith(codecs.BOM_UTF32_LE) else "utf-16"
        return data.decode(codec, "replace")
    codec = _codec(label[:40])
    if codec.startswith(_WIDE) and (b"\0" in data or b" " not in data):
        return data.decode(_byte_order(data, codec), "replace")
    if data.isascii():
        if b"\x1b" in data and b"\x1b$B" in data and not codec.startswith("iso2022"):
            codec = "iso2022_jp_ext"
        return data.decode(codec if codec.startswith(_SEVEN_BIT) else "ascii", "replace")
    text = data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")
    if "\ufffd" not in text:
        return text
    damaged = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
    # Text in another charset seldom holds more sound UTF-8 sequences than damaged ones.
    if sound >= damaged * (1 if codec == "utf-8" else 4):
        return text
    return data.decode("cp1252" if codec.startswith(("utf", *_SEVEN_BIT)) else codec, "replace")


@lru_cache(256)
def _codec(label: str) -> str:
    label = label.strip().lower()
    if label in _CODECS:
        return _CODECS[label]
    known = label.isascii() and (
        webencodings.lookup(label) or webencodings.lookup(label.replace("_", "-"))
    )
    return str(_CODECS.get(known.name, known.codec_info.name)) if known else "utf-8"


def _byte_order(data: bytes, codec: str) -> str:
    """Plain "utf-16" is big-endian in mail but little-endian on the web, so the zeros decide."""
    if codec == "utf-16-le" and data[:200:2].count(0) > data[1:200:2].count(0):
        return "utf-16-be"
    return codec
