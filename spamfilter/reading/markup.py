"""The visible text and the links of HTML."""

import re

from selectolax.lexbor import LexborHTMLParser

from spamfilter.reading.marks import Marks

_BLOCK = re.compile(r"<(?=/?(?:p|br|div|t[dhr]|table|li|h[1-6r])\b)", re.IGNORECASE)


def read_html(source: str, marks: Marks) -> tuple[str, list[str]]:
    tree = LexborHTMLParser(_BLOCK.sub(" <", source[:200_000]))
    tree.strip_tags(["style", "script", "title"])
    links = [n.attrs.sget("href") or n.attrs.sget("src") for n in tree.css("a[href],img[src]")]
    return tree.body.text() if tree.body else "", links[:200]
