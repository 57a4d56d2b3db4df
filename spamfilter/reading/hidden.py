"""Finding the text in HTML that its reader cannot see. In doubt, text is visible."""

import math
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamfilter.reading import css
from spamfilter.reading.bounds import ends, is_renamed
from spamfilter.reading.css import Colour, Style

_STYLED = "[style],[color],[bgcolor],[background],[text],[hidden]"
_SELF_STYLED = frozenset({"a", "x-a", "font", "x-font"})
_TEXT_TAGS = ("body", "div", "font", "p", "span", "td")
_ATTRIBUTES = ("style", "class", "id", "color", "text", "bgcolor", "background", "size")
_UNSET = dict.fromkeys(_ATTRIBUTES)
_values = itemgetter(*_ATTRIBUTES)
_NO_CHANGE = ("", "inherit", "none", "currentcolor")
_LEAST_FONT_PIXELS = 2.5
_LEAST_CONTRAST = 24
_OFF_PAGE = ("left", "top", "margin-left", "margin-top", "text-indent")
_GONE_BELOW = {"opacity": 0.05} | dict.fromkeys(_OFF_PAGE, -900.0)
_CLIPPED_BELOW = _GONE_BELOW | dict.fromkeys(("height", "max-height", "width", "max-width"), 1.5)
_MAX_BACKGROUNDS = 20
_MAX_CLASSES = 300
_MAX_PATHS = 16

_Key = tuple[str | None, bool, tuple[str | None, ...], tuple[int, ...]]


class _Look(NamedTuple):
    """What an element hands down to its children."""

    gone: bool = False
    invisible: bool = False
    font_size: float = 16
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (255, 255, 255)
    clear: bool = False
    doubtful: bool = False
    """Set by a renamed formatting element, whose end tag is ignored inside a block."""

    def hides(self) -> bool:
        return (
            self.gone
            or self.invisible
            or self.clear
            or self.font_size < _LEAST_FONT_PIXELS
            or _alike(self.colour, self.background)
        )


_PLAIN = _Look()


def hidden_text(tree: LexborHTMLParser, share: float) -> list[LexborNode]:
    """The text nodes that are hidden.

    Styles are inherited, but working that out for every element is slow. So it is done only below
    the suspects: elements that hide by themselves, or whose colour is a background somewhere.
    """
    sheet = "".join(node.text(deep=False) for node in tree.tags("style"))
    rules, paths = (
        css.rules(ends(sheet, int(css.MAX_STYLE * share) + 6, "}")) if sheet else ({}, {})
    )
    page = _Page(rules, list(paths.values()))
    matched: dict[int, tuple[int, ...]] = {}
    for number, path in enumerate(islice(paths, _MAX_PATHS)):
        matched |= {id: (*matched.get(id, ()), number) for id in _matching(tree, path)}
    styled = tree.css("*" if matched else page.selector())
    keys = page.keys = {node.mem_id: _key(node, matched.get(node.mem_id, ())) for node in styled}
    alone = {key: page.apply(key, _PLAIN) for key in set(keys.values())}
    risky = _risky(set(alone.values()))
    hidden = []
    seen: set[int] = set()
    for suspect in styled if risky else ():
        if suspect.mem_id not in seen and alone[keys[suspect.mem_id]] in risky:
            for node in suspect.traverse(include_text=True):
                if not node.is_text_node:
                    seen.add(node.mem_id)
                elif page.hides(node):
                    hidden.append(node)
    return hidden


def _matching(tree: LexborHTMLParser, path: str) -> list[int]:
    """The elements at the end of a path. Whole, it would take quadratic time in deep markup."""
    (_, first), *rest = css.steps(path)
    found = tree.css(first)
    for to_child, step in rest:
        above: set[int] = set()
        for node in found:
            if node.mem_id not in above:
                above.update(each.mem_id for each in ([node] if to_child else node.traverse()))
        found = [node for node in tree.css(step) if node.parent and node.parent.mem_id in above]
    return [node.mem_id for node in found]


def _risky(looks: set[_Look]) -> set[_Look]:
    backgrounds = {look.background for look in looks}
    if len(backgrounds) > _MAX_BACKGROUNDS:
        return looks
    colours = {look.colour for look in looks} - {_PLAIN.colour}
    blending = {colour for colour in colours if any(_alike(colour, b) for b in backgrounds)}
    return {look for look in looks if look.colour in blending or look.hides()}


def _key(node: LexborNode, paths: tuple[int, ...] = ()) -> _Key:
    """All that an element's own style depends on."""
    attributes = node.attributes
    return node.tag, "hidden" in attributes, _values(_UNSET | attributes), paths


class _Page:
    """Works out how elements look. Those with equal keys share the work."""

    def __init__(self, rules: dict[str, Style], path_styles: list[Style]) -> None:
        self.rules, self.path_styles = rules, path_styles
        self.styled_tags = _SELF_STYLED.union(rules)
        self.keys: dict[int, _Key] = {}
        self.looks: dict[int, _Look] = {}
        self.applied: dict[tuple[_Key, _Look], _Look] = {}
        self.declarations = cache(css.declarations)

    def selector(self) -> str:
        """Selects at least the elements that have a style."""
        tags = [tag for tag in _TEXT_TAGS if tag in self.rules]
        # A plain list would select an element once for each attribute that it has.
        return f":is({','.join([_STYLED, '[class],[id]', *tags]) if self.rules else _STYLED})"

    def hides(self, text: LexborNode) -> bool:
        look, unknown = _PLAIN, []
        node = text.parent
        while node is not None and node.is_element_node:
            if known := self.looks.get(node.mem_id):
                look = known
                break
            unknown.append(node)
            node = node.parent
        for node in reversed(unknown):
            if look.doubtful and node.tag != "span" and not is_renamed(node.tag):
                look = _Look(colour=None, background=look.background)
            if key := self.keys.get(node.mem_id):
                look = self.apply(key, look)
            elif node.tag in self.styled_tags:
                look = self.apply(_key(node), look)
            self.looks[node.mem_id] = look
        return look.hides()

    def apply(self, key: _Key, parent: _Look) -> _Look:
        if (look := self.applied.get((key, parent))) is None:
            style = self.style(key)
            look = _inherit(style, parent) if style else parent
            if look != parent and is_renamed(key[0]) and not parent.hides():
                look = _Look(*look[:-1], doubtful=True)
            self.applied[key, parent] = look
        return look

    def style(self, key: _Key) -> Style:
        """The cascade: attributes, rules from general to specific, inline, then `!important`."""
        tag, hidden, (inline, classes, id, colour, text, background, image, size), paths = key
        tag = (tag or "").removeprefix("x-")
        style = {"display": "none"} if hidden else {}
        if tag != "font":
            colour = "blue" if tag == "a" else text
        if colour:
            style["color"] = colour.strip()[:100].lower()
        if background:
            style["background"] = background.strip()[:100].lower()
        if image:
            style["background-image"] = image.strip().lower()
        if size:
            style["font-size"] = "medium"
        for number in paths:  # First, so that any rule that may show the text prevails.
            style |= self.path_styles[number]
        if self.rules:
            names = [f".{name}" for name in (classes or "")[:_MAX_CLASSES].lower().split()]
            for selector in tag, *names, *[tag + name for name in names], f"#{id}".lower():
                if selector in self.rules:
                    style |= self.rules[selector]
        if inline:
            style |= self.declarations(inline)
        return style | {name[1:]: style[name] for name in style if name[0] == css.IMPORTANT}


def _inherit(style: Style, parent: _Look) -> _Look:
    gone, invisible, font_size, colour, background, clear, doubtful = parent
    if "visibility" in style:
        invisible = style["visibility"] in ("hidden", "collapse")
    if (size := style.get("font-size", "")) not in _NO_CHANGE:
        known = css.pixels(size, font_size)
        font_size = _PLAIN.font_size if known is None or known < 0 else known
    if (value := style.get("color", "")) not in _NO_CHANGE:
        colour, clear = css.rgb(value), css.is_clear(value)
    if (value := style.get("background", "")) not in _NO_CHANGE and not css.is_clear(value):
        background = css.rgb(value)
    if style.get("background-image", "") not in _NO_CHANGE:
        background = None
    gone = gone or _is_gone(style)
    return _Look(gone, invisible, font_size, colour, background, clear, doubtful)


def _is_gone(style: Style) -> bool:
    """Whether an element is out of sight with all its children, whatever their styles."""
    limits = _CLIPPED_BELOW if style.get("overflow") == "hidden" else _GONE_BELOW
    for name in limits.keys() & style.keys():
        if (length := css.pixels(style[name], 16)) is not None and length < limits[name]:
            return True
    return style.get("display") == "none"


def _alike(one: Colour | None, other: Colour | None) -> bool:
    return one is not None and other is not None and math.dist(one, other) < _LEAST_CONTRAST
