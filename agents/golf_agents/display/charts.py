"""What each chart shows. `plots` draws them with Matplotlib, and the report's page as HTML."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_MOST_BINS = 60


class Bar(NamedTuple):
    label: str
    estimate: tuple[float, float, float]  # a mean, and the ends of its interval
    is_solver: bool = False


class Bars(NamedTuple):
    """From the top down."""

    axis: str
    bars: Sequence[Bar]
    is_percent: bool

    @classmethod
    def ranked(cls, axis: str, bars: Sequence[Bar], is_percent: bool, sign: int) -> Self:
        """The worst first, where `sign * value` is a cost. Ties go by name, with solvers last."""
        order = sorted(bars, key=lambda bar: (-sign * bar.estimate[0], bar.is_solver, bar.label))
        return cls(axis, order, is_percent)

    def text(self, value: float) -> str:
        return format(value, "z.1%" if self.is_percent else "z.2f")

    @property
    def span(self) -> tuple[float, float]:
        """It holds zero, and every interval."""
        ends = [0.0, *(end for bar in self.bars for end in bar.estimate)]
        low, high = float(np.nanmin(ends)), float(np.nanmax(ends))
        return low, high if high > low else 1.0


class Histograms(NamedTuple):
    """A strip for each label, on a shared axis."""

    axis: str
    edges: NDArray[np.floating]
    counts: Mapping[str, NDArray[np.int64]]

    @classmethod
    def of(cls, axis: str, samples: Mapping[str, NDArray[np.int64]]) -> Self:
        highest = max(int(values.max()) for values in samples.values())
        width = 1 + highest // _MOST_BINS
        edges = np.arange(0, highest + width + 1, width) - 0.5
        counts = {label: np.histogram(values, edges)[0] for label, values in samples.items()}
        return cls(axis, edges, counts)


class Lines(NamedTuple):
    """Learning curves in one game. A label's seeds share a colour."""

    seeds: Mapping[str, Sequence[NDArray[np.float64]]]  # each is (points, 2): steps and figures
    levels: Mapping[str, float]  # other policies' figures
    game: str = ""  # in words, if it is not the one that the other charts are of
    figure: str = "mean strokes in training hands"

    @property
    def axis(self) -> str:
        return self.figure + f", {self.game}" * bool(self.game)

    def legend(self) -> list[str]:
        """Empty for a label with no curve, which only keeps its colour."""
        return [
            label * bool(seeds) + f" ({len(seeds)} seeds)" * (len(seeds) > 1)
            for label, seeds in self.seeds.items()
        ]

    def level_labels(self, gap: float) -> dict[str, float]:
        """Where each level's name goes, so that it is at least `gap` from the next."""
        places, place = {}, -np.inf
        for label, level in sorted(self.levels.items(), key=lambda item: item[::-1]):
            places[label] = place = max(level, place + gap)
        return places


Chart = Bars | Histograms | Lines
