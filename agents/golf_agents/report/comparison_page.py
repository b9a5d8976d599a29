"""The report's content. `comparison.html` has its words and layout."""

import base64
import io
import warnings
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from golf_agents._support.versions import library_versions
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display import plots
from golf_agents.display.tables import NOTHING, marked
from golf_agents.display.words import watch_command
from golf_agents.report.exports import listing
from golf_agents.report.templates import render
from golf_env import Game
from golf_env.course import HOLES
from golf_env.picture import picture
from golf_env.records import Record
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK

_WORST_DEALS = 3


def page(comparison: Comparison, ladder: Comparison, command: str | None) -> str:
    """`ladder` is the comparison with every baseline and both ceilings added."""
    best, win = comparison.best(), comparison.objective == "win"
    return render(
        "comparison.html",
        comparison=comparison,
        summary=comparison.table(),
        best=best.title,
        win=win,
        ladder=_chart(ladder_figure(ladder)),
        ceilings=ladder.ceilings,
        added=[label for label in ladder if label not in comparison],
        differences=[
            [each.title, *_differences(comparison, label)] for label, each in comparison.items()
        ],
        regret=_regret_chart(comparison),
        strokes=_chart(plots.histograms_figure(_samples(comparison, 1), "strokes in a hand")),
        courses=len(comparison.deals) // HOLES,
        nine_holes=_nine_hole_chart(comparison),
        habits=[_habits(result) for result in comparison.values()],
        curves=_curves_chart(comparison, ladder),
        worst={
            each.title: _worst(each, best, comparison.starts)
            for each in comparison.values()
            if each is not best
        },
        command=command,
        deals=listing(comparison.deals),
        versions=library_versions(),
    )


def ladder_figure(comparison: Comparison) -> Figure:
    win = comparison.objective == "win"
    measure = "win_rate" if win else "mean_strokes"
    rungs = [
        _rung(label, getattr(each, measure), each.is_solver) for label, each in comparison.items()
    ]
    for ceiling in comparison.ceilings:
        if estimate := getattr(ceiling, measure):
            rungs.append(_rung(ceiling.name, estimate, True))
    axis = "share of hands holed out" if win else "mean strokes (fewer is better)"
    return plots.ladder_figure(rungs, f"{axis}, {comparison.rules} rules", lower_is_better=not win)


def _rung(name: str, estimate: Estimate, is_solver: bool) -> plots.Rung:
    return plots.Rung(
        marked(name, is_solver), estimate.mean, estimate.low, estimate.high, is_solver
    )


def _differences(comparison: Comparison, label: str) -> list[str]:
    return [
        NOTHING
        if other == label
        else comparison.difference(label, other).in_units(comparison.objective, signed=True)
        for other in comparison
    ]


def _regret_chart(comparison: Comparison) -> str | None:
    rungs = [
        _rung(label, each.regret, each.is_solver)
        for label, each in comparison.items()
        if each.regret
    ]
    unit = "chance of holing out" if comparison.objective == "win" else "strokes a hand"
    return _chart(plots.ladder_figure(rungs, f"regret, in {unit}")) if rungs else None


def _samples(comparison: Comparison, holes: int) -> dict[str, Any]:
    """Each policy's totals over consecutive groups of deals."""
    usable = len(comparison.deals) // holes * holes
    return {
        result.title: result.by_run("strokes")[:, :usable].reshape(-1, holes).sum(axis=1)
        for result in comparison.values()
    }


def _nine_hole_chart(comparison: Comparison) -> str | None:
    if len(comparison.deals) < HOLES:
        return None
    return _chart(plots.histograms_figure(_samples(comparison, HOLES), "strokes over nine holes"))


def _habits(result: PolicyResult) -> list[str]:
    streaks = (result.streak_rate(length) for length in (STRONG_STREAK, EXCEPTIONAL_STREAK))
    rates = [streak.text(1, percent=True) for streak in streaks]
    return [result.title, *rates, f"{result.voluntary_draw_rate:.1%}"]


def _curves_chart(comparison: Comparison, ladder: Comparison) -> str | None:
    curves = {
        f"{label} ({run + 1})" if len(result.curves) > 1 else label: curve
        for label, result in comparison.items()
        for run, curve in enumerate(result.curves)
        if curve
    }
    levels = {label: each.mean_strokes.mean for label, each in ladder.items() if each.is_baseline}
    return _chart(plots.curves_figure(curves, levels)) if curves else None


def _worst(result: PolicyResult, best: PolicyResult, deals: Deals) -> list[dict[str, Any]]:
    own, theirs = result.by_run("strokes")[0], best.by_run("strokes")[0]
    return [
        {
            "name": deals.name(index).capitalize(),
            "strokes": own[index],
            "best_strokes": theirs[index],
            "picture": _picture(Game(deals.start(index), result.rules), deals.name(index)),
            "watch": watch_command(Record.parse(result.record(index))),
            "watch_best": watch_command(Record.parse(best.record(index))),
        }
        for index in np.argsort(theirs - own, kind="stable")[:_WORST_DEALS].tolist()
        if own[index] > theirs[index]
    ]


def _picture(game: Game, caption: str) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture(game, caption)).save(buffer, "JPEG", quality=80)
    return _data_url("image/jpeg", buffer.getvalue())


def _chart(figure: Figure) -> str:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # glyphs a font lacks
        return _data_url("image/svg+xml", plots.svg(figure))


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
