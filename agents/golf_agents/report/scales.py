"""Where a value goes on one of the page's charts, in percent of its plot.

The page draws its charts itself, and not from pictures. So their text is the reader's own: it has
every script, wraps on a phone, and follows dark mode.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_agents.display.charts import Lines

_MOST_POINTS = 1000  # of a curve
_LABEL_GAP = 0.06  # of the plot's height


class Scale(NamedTuple):
    low: float
    high: float

    def __call__(self, value: Any) -> Any:
        return np.round(100 * (np.asarray(value) - self.low) / (self.high - self.low), 2).tolist()

    def ticks(self, kind: str = "plain") -> list[tuple[float, str]]:
        """Each one's place and text. `kind` is `plain`, `percent`, `whole` or `steps`."""
        from matplotlib.ticker import EngFormatter, MaxNLocator  # it takes a second to import

        locator = MaxNLocator(7, steps=[1, 2, 5, 10], integer=kind in ("whole", "steps"))
        texts = {"percent": lambda value: f"{100 * value:zg}%", "steps": EngFormatter(sep="")}
        text: Any = texts.get(kind, "{:zg}".format)
        values = locator.tick_values(*self)
        return [(self(v), text(round(v, 12))) for v in values if 0 <= self(v) <= 100]


def of_lines(chart: Lines) -> tuple[Scale, Scale, dict[str, float]]:
    """The scales across and down, and the height of each level's name."""
    curves = [thinned(points) for seeds in chart.seeds.values() for points in seeds]
    steps, figures = np.concatenate(curves).T
    heights = np.append(figures, [*chart.levels.values()])
    room = np.ptp(heights) or 1.0
    names = chart.level_labels(_LABEL_GAP * room)
    top, bottom = max([heights.max(), *names.values()]), heights.min()
    return Scale(0, steps.max() or 1.0), Scale(top + 0.05 * room, bottom - 0.05 * room), names


def thinned(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """A long log as the means of its stretches, so that the page stays small."""
    stretches = np.array_split(points, min(len(points), _MOST_POINTS))
    return np.array([stretch.mean(axis=0) for stretch in stretches])
