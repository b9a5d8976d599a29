"""The report's figures as PDF files, for a paper."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from golf_agents._support.outputs import Kind, check_output, write_output
from golf_agents.display import plots
from golf_agents.suite.results import SuiteScores
from golf_agents.suite.tasks import TASKS


class _Pdf(Kind):
    def matches(self, path: Path) -> bool:
        return self.opening in path.read_bytes()  # a PDF names its creator at its end


_FIGURE = _Pdf("a figure", b"/Creator (golf-env)")


def save_figures(scores: SuiteScores, folder: Path) -> None:
    figures = {"score": plots.draw(scores.bars()), "profile": _profile(scores)}
    figures |= {f"curve-{task}": plots.draw(scores.curves(task)) for task in TASKS}
    folder.mkdir(parents=True, exist_ok=True)
    for name in figures:
        check_output(folder / f"{name}.pdf", _FIGURE)
    for name, figure in figures.items():
        figure.supxlabel(scores.caption(), fontsize=7, color=plots.MUTED)
        pdf = io.BytesIO()
        figure.savefig(pdf, format="pdf", metadata={"Creator": "golf-env", "CreationDate": None})
        write_output(folder / f"{name}.pdf", _FIGURE, pdf.getvalue())


def _profile(scores: SuiteScores) -> Figure:
    """For each task, a dot for each learner's score, with its interval."""
    figure, axes = plots.canvas(7.0, 3.6)
    keys: list[Any] = []
    for index, learner in enumerate(scores.values()):
        shift = 0.7 * ((index + 0.5) / len(scores) - 0.5)
        places = [[*TASKS].index(task) + shift for task in learner.by_task]
        mean, low, high = np.reshape([*map(learner.estimate, learner.by_task)], (-1, 3)).T
        colour, errors = plots.SERIES[index % len(plots.SERIES)], [mean - low, high - mean]
        keys.append(axes.errorbar(places, mean, errors, fmt="o", ms=4, color=colour, clip_on=False))
    for between in np.arange(1, len(TASKS)) - 0.5:
        axes.axvline(between, color=plots.MUTED, linewidth=0.3)
    axes.set_xticks(range(len(TASKS)), [*TASKS], fontsize=9)
    axes.set(ylabel="score", ylim=(0, 1), xlim=(-0.5, len(TASKS) - 0.5))
    names, font = [plots.literal(each.title) for each in scores.values()], {"family": plots.fonts()}
    figure.legend(keys, names, loc="outside upper center", ncols=3, frameon=False, prop=font)
    return figure
