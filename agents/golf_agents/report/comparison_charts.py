"""Where each part of a chart goes on the page, in percent of its plot.

The page draws its charts itself, and not from pictures. So their text is the reader's own: it has
every script, wraps on a phone, and follows dark mode.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import NDArray

from golf_agents.display.charts import Bars, Chart, Histograms, Lines

_MOST_POINTS = 1000  # of a curve
_FEW_POINTS = 5  # fewer are marked with dots
_COLOURS = 7  # in `comparison.css`
_LABEL_GAP = 0.055  # of the plot's height


class _Scale(NamedTuple):
    low: float
    high: float

    def __call__(self, value: Any) -> Any:
        return np.round(100 * (np.asarray(value) - self.low) / (self.high - self.low), 2)

    def ticks(self, text: Callable[[float], str], *, whole: bool = False) -> list[tuple[Any, str]]:
        values = MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole).tick_values(*self)
        return [(self(v), text(round(v, 12))) for v in values if 0 <= self(v) <= 100]


def laid_out(chart: Chart) -> dict[str, Any]:
    if isinstance(chart, Bars):
        return _bars(chart)
    return _histograms(chart) if isinstance(chart, Histograms) else _lines(chart)


def _bars(chart: Bars) -> dict[str, Any]:
    x, rows = _Scale(*chart.span), []
    for label, (mean, low, high), is_solver in chart.bars:
        rows.append(
            {
                "label": label,
                "is_solver": is_solver,
                "value": chart.text(mean),
                "bar": sorted(x([0, mean])),
                "interval": None if np.isnan(low) else x([low, high]).tolist(),
            }
        )
    ticks = x.ticks(lambda value: f"{100 * value:zg}%" if chart.is_percent else _plain(value))
    return {"axis": chart.axis, "rows": rows, "zero": x(0), "ticks": ticks}


def _histograms(chart: Histograms) -> dict[str, Any]:
    x, rows = _Scale(chart.edges[0], chart.edges[-1]), []
    for label, counts in chart.counts.items():
        tops = _Scale(counts.max(), 0)(counts)
        steps = "".join(f"V{top}H{end}" for top, end in zip(tops, x(chart.edges[1:]), strict=True))
        rows.append({"label": label, "path": f"M0,100{steps}V100z"})
    return {"axis": chart.axis, "rows": rows, "ticks": x.ticks(_plain, whole=True)}


def _lines(chart: Lines) -> dict[str, Any]:
    curves = [[*map(_thinned, seeds)] for seeds in chart.seeds.values()]
    steps, strokes = np.concatenate([points for seeds in curves for points in seeds]).T
    heights = np.append(strokes, [*chart.levels.values()])
    room = np.ptp(heights) or 1.0
    labels = chart.level_labels(_LABEL_GAP * 1.1 * room)
    x = _Scale(0, steps.max() or 1.0)
    y = _Scale(max([heights.max(), *labels.values()]) + 0.05 * room, heights.min() - 0.05 * room)
    lines = [
        {
            "label": label,
            "colour": index % _COLOURS,
            "is_dashed": index >= _COLOURS,
            "seeds": [np.column_stack([x(each[:, 0]), y(each[:, 1])]).tolist() for each in seeds],
        }
        for index, (label, seeds) in enumerate(zip(chart.legend(), curves, strict=True))
    ]
    return {
        "axis": chart.axis,
        "game": chart.game,
        "lines": lines,
        "few": _FEW_POINTS,
        "levels": [(name, y(level), y(labels[name])) for name, level in chart.levels.items()],
        "ticks": x.ticks(EngFormatter(sep=""), whole=True),
        "y_ticks": y.ticks(_plain),
    }


def _thinned(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """A long log as the means of its stretches, so that the page stays small."""
    stretches = np.array_split(points, min(len(points), _MOST_POINTS))
    return np.array([stretch.mean(axis=0) for stretch in stretches])


def _plain(value: float) -> str:
    return f"{value:zg}"
