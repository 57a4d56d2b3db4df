"""Figures, their targets, and the Markdown tables that show them."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from math import inf, isnan, nan

NOT_RUN = nan


@dataclass(frozen=True)
class Row:
    """Our figure. A target bounds its ratio to `theirs`, or the figure itself if there is none."""

    measure: str
    ours: float
    theirs: float | None = None
    against: str = ""
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    def cells(self) -> dict[str, str]:
        compared = self.theirs is not None
        value, unit = (ratio(self.ours, self.theirs), "x") if compared else (self.ours, "")
        target = result = ""
        if self.at_least is not None:
            target, met = f"≥ {figure(self.at_least)}{unit}", value >= self.at_least
        elif self.at_most is not None:
            target, met = f"≤ {figure(self.at_most)}{unit}", value <= self.at_most
        if target:
            result = "not run" if isnan(value) else "met" if met else "**missed**"
        return {
            "Measure": self.measure,
            "Ours": figure(self.ours),
            "Against": self.against,
            "Theirs": figure(self.theirs) if compared else "",
            "Ratio": figure(value) if compared else "",
            "Target": target,
            "Result": result,
            "Note": self.note,
        }


def table(title: str, rows: Iterable[Row]) -> str:
    """Columns that are empty throughout are left out."""
    cells = [row.cells() for row in rows]
    names = [name for name in cells[0] if any(row[name] for row in cells)]
    lines = [names, ["---"] * len(names), *([row[name] for name in names] for row in cells)]
    return "\n".join([f"### {title}", "", *(f"| {' | '.join(line)} |" for line in lines)])


def ratio(ours: float, theirs: float) -> float:
    """No errors on either side is a draw."""
    return ours / theirs if theirs else inf if ours else 1.0


def figure(value: float) -> str:
    return "–" if isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
