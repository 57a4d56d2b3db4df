"""The little of CSS that decides whether text can be seen."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spamfilter.reading.bounds import ends

Style = dict[str, str]
Colour = tuple[int, int, int]

MAX_STYLE = 100_000
IMPORTANT = "!"
"""Put before the name of a property that was declared `!important`."""

_DECLARATION = re.compile(
    r";\s*+(display|visibility|opacity|color|background(?:-color|-image)?|font(?:-size)?|overflow"
    r"|(?:max-)?(?:height|width)|text-indent|(?:margin-)?(?:left|top))\s*+:\s*+([^;!]*+)(!?)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BLOCK_EDGE = re.compile(r"([{}])")
_CONDITIONAL = re.compile(r"max-|print|prefers|speech|keyframes|font-face")
_SIMPLE_SELECTOR = re.compile(r"[\w-]*+(?:[.#][\w-]++)?")
_STEP = re.compile(r"[.#]?[\w-]+")
_COMPOUND = r"(?=[a-z.#])(?:[a-z][a-z0-9]*+)?(?:[.#][a-z0-9_-]++){0,3}+"
_PATH = re.compile(rf"{_COMPOUND}(?:(?:\s*+>|\s)\s*+{_COMPOUND}){{0,3}}")
_HIDING = re.compile(r"!?(?:display:none|visibility:hidden|opacity:0|font-size:(?:0[a-z%]*|1px))")
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,9})([a-z%]*)")
_FONT_SIZE = re.compile(r"(?:^|\s)([\d.]{1,9}(?:[a-z%]+|(?=/))|0\b)")
_EMS = {"em": 1.0, "ex": 0.5, "%": 0.01}
_PIXELS = {"pt": 1.33, "pc": 16.0, "rem": 16.0, "in": 96.0, "cm": 38.0, "mm": 3.8, "vw": 8.0}
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB = re.compile(r"rgba?\(\s*(\d{1,3})[\s,]+(\d{1,3})[\s,]+(\d{1,3})\s*(?:\)|[,/]\s*1\s*\))")
_CLEAR = re.compile(r"transparent|rgba\([^)]{0,30},\s*0(?:\.0\d*)?\s*\)")
_NAMED = {
    "aqua": "00ffff",
    "black": "000000",
    "blue": "0000ff",
    "ghostwhite": "f8f8ff",
    "gray": "808080",
    "green": "008000",
    "ivory": "fffff0",
    "navy": "000080",
    "red": "ff0000",
    "silver": "c0c0c0",
    "snow": "fffafa",
    "white": "ffffff",
    "whitesmoke": "f5f5f5",
    "yellow": "ffff00",
}


def declarations(source: str) -> Style:
    """The properties that matter here, with shorthands under their long names."""
    style = {}
    source = ";" + ends(source, MAX_STYLE, ";").lower()
    for name, value, flag in _DECLARATION.findall(
        _COMMENT.sub("", source) if "/*" in source else source
    ):
        value = value.strip()[:100]
        if name == "font":
            size = _FONT_SIZE.search(value)
            name, value = "font-size", size[1] if size else "medium"
        elif name == "background-color":
            name = "background"
        style[flag + name] = value
    return style


def rules(sheet: str) -> tuple[dict[str, Style], dict[str, Style]]:
    """Styles by `tag`, `.class`, `#id` or `tag.class`, as a wide screen applies them.

    A more complex selector is filed under its last step, where it can show text but not hide it.
    What paths such as `div > p .a` hide is returned apart, to be matched against the page.
    """
    simple: dict[str, Style] = {}
    doubtful: dict[str, Style] = {}
    paths: dict[str, Style] = {}
    for selectors, style, nested in _blocks(_COMMENT.sub("", sheet.lower())):
        hiding = {name: style[name] for name in style if _HIDING.fullmatch(f"{name}:{style[name]}")}
        doubts = {
            name: "unknown"
            for name in style.keys() - hiding
            if style[name] not in ("none", "hidden")
        }
        for selector in map(str.strip, selectors.split(",")):
            if _SIMPLE_SELECTOR.fullmatch(selector):
                simple.setdefault(selector, {}).update(style)
            elif ":" not in selector and (steps := _STEP.findall(selector)):
                doubtful.setdefault(steps[-1], {}).update(doubts)
                if hiding and not nested and _PATH.fullmatch(selector):
                    paths.setdefault(selector, {}).update(hiding)
    return simple | {key: simple.get(key, {}) | doubts for key, doubts in doubtful.items()}, paths


def _blocks(sheet: str) -> Iterator[tuple[str, Style, bool]]:
    """Each rule's selectors, style and whether it is nested. An empty prelude skips a block."""
    pieces = _BLOCK_EDGE.split(sheet)
    preludes: list[str] = []
    for text, edge in zip(pieces[::2], pieces[1::2], strict=False):
        if edge == "{":
            skipped = preludes[-1:] == [""] or ("@" in text and _CONDITIONAL.search(text))
            preludes.append("" if skipped else text.rpartition(";")[2])
        elif preludes and (selectors := preludes.pop()) and (style := declarations(text)):
            yield selectors, style, bool(preludes)


def steps(path: str) -> Iterator[tuple[bool, str]]:
    """Whether each step is to a child, and its selector for any letter case and renamed tags."""
    for arrow, step in re.findall(r"(>?)\s*+([^\s>]+)", path):
        yield bool(arrow), _STEP.sub(lambda name: _loosely(name[0]), step)


def _loosely(name: str) -> str:
    attribute = {".": "class~", "#": "id"}.get(name[0])
    return f'[{attribute}="{name[1:]}" i]' if attribute else f":is({name},x-{name})"


@lru_cache(1024)
def pixels(length: str, em: float) -> float | None:
    """A length in pixels, or None if it is not a number."""
    if not (match := _LENGTH.match(length)):
        return None
    unit = match[2]
    return float(match[1]) * (em * _EMS[unit] if unit in _EMS else _PIXELS.get(unit, 1))


def is_clear(colour: str) -> bool:
    return bool(_CLEAR.match(colour))


@lru_cache(1024)
def rgb(colour: str) -> Colour | None:
    """None stands for a colour that is not known, which hides nothing."""
    if "url(" in colour:
        return None
    if match := _HEX.match(_NAMED.get(colour, colour)):
        digits = match[1] if len(match[1]) == 6 else "".join(digit * 2 for digit in match[1])
        red, green, blue = bytes.fromhex(digits)
        return red, green, blue
    match = _RGB.match(colour)
    return (int(match[1]), int(match[2]), int(match[3])) if match else None
