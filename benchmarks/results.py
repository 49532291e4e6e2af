"""A measured figure beside its target, and the table of them."""

from collections.abc import Iterable
from dataclasses import dataclass

HEADINGS = ("What", "Case", "Measured", "Target", "Verdict", "Detail")


@dataclass(frozen=True)
class Row:
    what: str
    case: str
    figure: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None
    doubt: str | None = None  # Why the two sides may not have done the same work

    @property
    def verdict(self) -> str:
        if self.doubt:
            return f"INVALID: {self.doubt}"
        if self.at_least is not None:
            return "met" if self.figure >= self.at_least else "not met"
        if self.at_most is not None:
            return "met" if self.figure <= self.at_most else "not met"
        return ""

    def cells(self) -> tuple[str, ...]:
        unit = self.unit if self.unit == "x" else f" {self.unit}"
        figure = f"{self.figure:,.0f}" if self.figure >= 100 else f"{self.figure:.3g}"
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        target = "".join(f"{word} {bound:g}{unit}" for word, bound in bounds if bound is not None)
        return self.what, self.case, figure + unit, target, self.verdict, self.detail


def unless(holds: object, doubt: str) -> str | None:
    return None if holds else doubt


def per_second(ours: float, peer: float) -> str:
    return f"{ours:,.0f} against {peer:,.0f} steps/s"


def markdown(rows: Iterable[Row]) -> str:
    lines = [HEADINGS, ("---",) * len(HEADINGS), *(row.cells() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
