"""Charts as Matplotlib figures. They use no pyplot, so need no display and no global state."""

import functools
import io
import textwrap
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from golf_agents.display.charts import Bars, Chart, Histograms, Lines
from golf_agents.display.tables import printable

INK, MUTED, GREEN, GOLD = "#1f2a26", "#7b8782", "#1b7a57", "#b9801a"
SERIES = (GREEN, "#2f6fb3", "#c2453d", GOLD, "#7a52a8", "#2a9aa6", "#555f5a")
_LINE_OF_A_LABEL, _LONGEST_LABEL = 32, 192
_CJK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei",
    "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Droid Sans Fallback", "Arial Unicode MS",
)  # fmt: skip


def draw(chart: Chart) -> Figure:
    if isinstance(chart, Bars):
        return _bars(chart)
    return _histograms(chart) if isinstance(chart, Histograms) else _lines(chart)


def curves_figure(curves: Mapping[str, Sequence[Sequence[float]]]) -> Figure:
    """A curve of (steps, strokes) for each label."""
    seeds = {label: [np.reshape(curve, (-1, 2)).astype(float)] for label, curve in curves.items()}
    return _lines(Lines(seeds, {}))


def _bars(chart: Bars) -> Figure:
    bars, (least, most) = chart.bars[::-1], chart.span
    figure, axes = _labelled_rows([bar.label for bar in bars], 0.33, 0.0)
    room = most - least
    for row, (_, (mean, low, high), is_solver) in enumerate(bars):
        colour, hatch = (GOLD, "///") if is_solver else (GREEN, None)
        axes.barh(row, mean, 0.66, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
        axes.plot([low, high], [row, row], "-|", color=INK, linewidth=1, markersize=4)
        end = np.nanmax([0, mean, high])
        axes.text(end + 0.015 * room, row, chart.text(mean), va="center")
    if least < 0:
        axes.axvline(0, color=MUTED, linewidth=0.8)
    limits = least - 0.02 * room * (least < 0), most + 0.14 * room
    axes.set(xlabel=chart.axis, xlim=limits, ylim=(-0.6, len(bars) - 0.4))
    if chart.is_percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _lines(chart: Lines) -> Figure:
    figure, axes = canvas(7.0, 4.0)
    keys = []
    for index, seeds in enumerate(chart.seeds.values()):
        dashes, colour = divmod(index, len(SERIES))
        for points in seeds:
            (line,) = axes.plot(
                *points.T, color=SERIES[colour], linestyle="--" if dashes else "-",
                marker="o" if len(points) < 5 else "",
            )  # fmt: skip
        keys += [line] if seeds else []
    for level in chart.levels.values():
        axes.axhline(level, color=MUTED, linestyle=":", linewidth=1)
    low, high = axes.get_ylim()
    for label, place in chart.level_labels(0.04 * (high - low)).items():
        axes.text(
            1.01, place, literal(label), transform=axes.get_yaxis_transform(), va="center",
            color=MUTED, fontsize=9, family=fonts(),
        )  # fmt: skip
    axes.set(xlabel="training steps", ylabel=chart.axis.replace(", ", "\n", 1), xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.legend(
        keys, [*map(literal, filter(None, chart.legend()))], frameon=False, prop={"family": fonts()}
    )
    return figure


def _histograms(chart: Histograms) -> Figure:
    figure, axes = _labelled_rows(reversed([*chart.counts]), 0.5, 0.3)
    edges = chart.edges
    for row, counts in enumerate(reversed([*chart.counts.values()])):
        axes.stairs(row + 0.85 * counts / counts.max(), edges, baseline=row, fill=True, color=GREEN)
        axes.axhline(row, color=MUTED, linewidth=0.5)
    axes.set(xlabel=chart.axis, xlim=(edges[0], edges[-1]), ylim=(0, len(chart.counts)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _labelled_rows(names: Iterable[str], inches: float, offset: float) -> tuple[Figure, Axes]:
    """Rows from the bottom up, each tall enough for the longest name."""
    labels = [*map(literal, names)]
    tallest = 0.2 * max(label.count("\n") + 1 for label in labels)
    figure, axes = canvas(7.0, 0.9 + max(inches, tallest) * len(labels))
    axes.set_yticks(np.arange(len(labels)) + offset, labels, family=fonts())
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure, axes


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    return buffer.getvalue()


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(color=MUTED, labelcolor=INK)
    return figure, axes


@functools.cache
def fonts() -> list[str]:
    """Matplotlib takes each character from the first of these that has it."""
    return ["sans-serif", *(name for name in _CJK_FONTS if name in get_font_names())]


def literal(label: str) -> str:
    """A user's name as plain text: Matplotlib would read what lies between dollars as maths."""
    text, half = printable(label), _LONGEST_LABEL // 2
    if len(text) > _LONGEST_LABEL:
        text = f"{text[:half]}…{text[-half:]}"
    return textwrap.fill(text, _LINE_OF_A_LABEL).replace("$", r"\$")
