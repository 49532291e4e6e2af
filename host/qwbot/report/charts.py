"""Where the marks go on the page's fixed charts, in percent of the plot."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    """Runs between round numbers, and always takes in zero."""

    ticks: list[float]

    @classmethod
    def spanning(cls, values: Iterable[float]) -> "Axis":
        ordered = sorted([0.0, *values])
        low, high = ordered[0], ordered[-1] if ordered[-1] > ordered[0] else 1.0
        rough = (high - low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
        return cls([step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)])

    def across(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 2)


def stacked(axis: Axis, values: Iterable[float], columns: int = 40) -> list[tuple[float, float]]:
    """A histogram, as each column's left edge and its height against the tallest."""
    counts = [0] * columns
    for value in values:
        counts[min(columns - 1, int(axis.across(value) * columns / 100))] += 1
    return [
        (100 * n / columns, 100 * count / max(counts)) for n, count in enumerate(counts) if count
    ]
