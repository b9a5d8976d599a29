"""The project's charts. They use no pyplot, so they need no display and touch no global state."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from golf_agents.display.tables import marked

INK, MUTED, GREEN, GOLD = "#1f2a26", "#7b8782", "#1b7a57", "#b9801a"
_SERIES = (GREEN, "#2f6fb3", "#c2453d", GOLD, "#7a52a8", "#2a9aa6", "#555f5a")
_LONGEST_LABEL = 36


class Rung(NamedTuple):
    label: str
    estimate: tuple[float, float, float]  # a mean, and the ends of its interval
    is_solver: bool = False


def ladder_figure(rungs: Sequence[Rung], axis: str, *, lower_is_better: bool = True) -> Figure:
    """Bars with intervals, the worst at the top."""
    ordered = sorted(rungs, key=lambda rung: rung.estimate[0], reverse=not lower_is_better)
    figure, axes = canvas(7.0, 0.9 + 0.33 * len(ordered))
    longest = max(np.nanmax(rung.estimate) for rung in ordered) or 1.0
    for row, (_, (mean, low, high), is_solver) in enumerate(ordered):
        colour, hatch = (GOLD, "///") if is_solver else (GREEN, None)
        axes.barh(row, mean, 0.66, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
        axes.plot([low, high], [row, row], "-|", color=INK, linewidth=1, markersize=4)
        value = f"{mean:.2f}" if lower_is_better else f"{mean:.1%}"
        axes.text(np.nanmax([mean, high]) + 0.015 * longest, row, value, va="center")
    axes.set_yticks(range(len(ordered)), [_literal(marked(r.label, r.is_solver)) for r in ordered])
    axes.set(xlabel=axis, xlim=(0, 1.12 * longest), ylim=(-0.6, len(ordered) - 0.4))
    if not lower_is_better:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure


def curves_figure(
    curves: Mapping[str, Sequence[Sequence[float]]], levels: Mapping[str, float] | None = None
) -> Figure:
    """Curves of (steps, strokes), with other policies' mean strokes as level lines."""
    figure, axes = canvas(7.0, 4.0)
    lines = []
    for index, curve in enumerate(curves.values()):
        steps, strokes = [point[0] for point in curve], [point[1] for point in curve]
        marker = "o" if len(curve) < 5 else ""
        lines += axes.plot(steps, strokes, color=_SERIES[index % len(_SERIES)], marker=marker)
    for strokes_level in (levels or {}).values():
        axes.axhline(strokes_level, color=MUTED, linestyle=":", linewidth=1)
    low, high = axes.get_ylim()
    place = -np.inf
    for label, level in sorted((levels or {}).items(), key=lambda item: item[1]):
        place = max(level, place + 0.04 * (high - low))  # so that close labels do not collide
        axes.text(
            1.01, place, _literal(label), transform=axes.get_yaxis_transform(), va="center",
            color=MUTED, fontsize=9,
        )  # fmt: skip
    axes.set(xlabel="training steps", ylabel="mean strokes in training hands", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.legend(lines, [_literal(label) for label in curves], frameon=False)
    return figure


def histograms_figure(samples: Mapping[str, NDArray[np.int64]], axis: str) -> Figure:
    """One strip for each policy, on a shared axis."""
    figure, axes = canvas(7.0, 0.8 + 0.5 * len(samples))
    highest = max(int(values.max()) for values in samples.values())
    width = 1 + highest // 60
    edges = np.arange(0, highest + width + 1, width) - 0.5
    for row, values in enumerate(reversed(list(samples.values()))):
        counts = np.histogram(values, edges)[0]
        axes.stairs(row + 0.85 * counts / counts.max(), edges, baseline=row, fill=True, color=GREEN)
        axes.axhline(row, color=MUTED, linewidth=0.5)
    labels = [_literal(label) for label in reversed(list(samples))]
    axes.set_yticks(np.arange(len(samples)) + 0.3, labels)
    axes.set(xlabel=axis, xlim=(edges[0], edges[-1]), ylim=(0, len(samples)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    return buffer.getvalue()


def svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "golf-env"}):  # the same bytes each time
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(color=MUTED, labelcolor=INK)
    return figure, axes


def _literal(label: str) -> str:
    """A user's name as plain text: Matplotlib would read what lies between dollars as maths."""
    short = label if len(label) <= _LONGEST_LABEL else "…" + label[1 - _LONGEST_LABEL :]
    return short.encode(errors="replace").decode().replace("$", r"\$")
