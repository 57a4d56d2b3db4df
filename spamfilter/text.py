"""Names and numbers as text for people."""

from collections.abc import Sequence
from unicodedata import category, east_asian_width

_UNPRINTABLE = {"Cc", "Cs", "Cn", "Zl", "Zp"}


def printable(text: str) -> str:
    """`text` on one line, with whatever could steer a terminal or break XML written as escapes."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if category(char) in _UNPRINTABLE else char for char in text)


def width(text: str) -> int:
    """How many columns of a fixed-width font `text` takes."""
    spacing = (char for char in text if category(char) not in ("Mn", "Cf"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in spacing)


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Rows as a table. The first `left` columns are flush left and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - width(cell))
        return cell + gap if column < left else gap + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in cells)


def as_text(cell: object) -> str:
    """A cell as a person would type it: 3.0 is "3"."""
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def amount(rows: float) -> str:
    """A number of rows, which weights and missing values can make a fraction."""
    return as_text(round(float(rows), 2))


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
