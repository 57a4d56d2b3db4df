"""The visible text and the links of HTML."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from spamfilter.reading.bounds import html_pieces
from spamfilter.reading.hidden import hidden_text
from spamfilter.reading.marks import HIDDEN_TEXT, SPLIT, Marks, mark

MAX_LINKS = 200
MAX_LINK = 500

_BLOCK_EDGE = re.compile(
    r"<(?=/?(?:t[dhr]|br|table|li|h[1-6r]|[ou]l|d[dlt]|center|blockquote|pre|form|option|button"
    r"|section|article|header|footer|address|caption|(?:p|div)(?![^<>]*display: ?none))[\s/>])",
    re.IGNORECASE | re.ASCII,
)
_UNSHOWN = ["style", "script", "title", "noembed", "noframes", "iframe", "datalist"]
_UNSHOWN_SELECTOR = ",".join(_UNSHOWN)
_LINKING = "a[href],x-a[href],area[href],img,form,frame,iframe"
_EMBEDDED: dict[str | None, tuple[str, str]] = {
    "img": ("image", "src"),
    "frame": ("frame", "src"),
    "iframe": ("frame", "src"),
    "form": ("form", "action"),
}
_SEAM_IN_WORD = re.compile("\0(?<=[A-Za-zА-я]\0)\0*+[a-zа-я]|\0(?<=[A-ZА-Я]\0)\0*+[A-ZА-Я]")
_WORDY = re.compile(r"\w")
_HOST = re.compile(r"(?:https?:)?//(?:[^/?#@]*@)?([\w.-]+)", re.IGNORECASE)
_NAMED_HOST = re.compile(r"\s*(?:https?://|(?=www\.)|(?=[\w.-]+\.(?:com|net|org)\b))([\w.-]+)")


def read_html(source: str, share: float, links: list[str], marks: Marks) -> str:
    """The visible text, read within a `share` of the limits. Links are added to `links`."""
    return " ".join(
        _read(piece, share, links, marks) for piece in html_pieces(source, share, marks)
    )


def _read(source: str, share: float, links: list[str], marks: Marks) -> str:
    # A gap at the edge of each block lets the parser's own text extraction do the rest. It is
    # wider than the one between s p a c e d letters.
    spaced = _BLOCK_EDGE.sub("  <", source).encode(errors="replace")
    tree = LexborHTMLParser(spaced, options=LexborDocumentOptions.WO_EVENTS)
    hidden = hidden_text(tree, share)
    mark(marks, HIDDEN_TEXT, sum(_is_filler(node) for node in hidden))
    for node in hidden:
        node.decompose()
    _collect_links(tree, links, marks)
    for node in reversed(tree.css(_UNSHOWN_SELECTOR)):
        node.decompose()
    # The parser drops NULs from text, so one can stand for the seam between two nodes.
    text = tree.body.text(separator="\0") if tree.body else ""
    mark(marks, SPLIT, len(_SEAM_IN_WORD.findall(text)))
    return text.replace("\0", "")


def _is_filler(node: LexborNode) -> bool:
    shown = node.parent is not None and node.parent.tag not in _UNSHOWN
    return shown and bool(_WORDY.search(node.text_content or ""))


def _collect_links(tree: LexborHTMLParser, links: list[str], marks: Marks) -> None:
    for node in tree.css(_LINKING):
        if embedded := _EMBEDDED.get(node.tag):
            name, attribute = embedded
            mark(marks, name)
            target = node.attrs.get(attribute)
        else:
            target = node.attrs.get("href")
            if target and "." in (label := _label(node)) and _names_another_site(label, target):
                mark(marks, "link text names another site")
        if target and len(links) < MAX_LINKS and not target.startswith(("data:", "#")):
            links.append("".join(target[:MAX_LINK].split()))


def _names_another_site(text: str, target: str) -> bool:
    named = _NAMED_HOST.match(text[:MAX_LINK].lower())
    real = named and _HOST.match(target[:MAX_LINK].strip().lower())
    return bool(named and real and _site(named[1]) != _site(real[1]))


def _site(host: str) -> list[str]:
    """The last two labels, or three under the likes of co.uk."""
    labels = host.rstrip(".").split(".")
    return labels[-3:] if len(labels) > 2 and len(labels[-1] + labels[-2]) <= 5 else labels[-2:]


def _label(link: LexborNode) -> str:
    """A link's first text. Taking all of it would be quadratic in nested links."""
    node = link.first_child
    for _ in range(4):
        if node is None or node.is_text_node:
            break
        node = node.first_child
    return (node and node.text_content) or ""
