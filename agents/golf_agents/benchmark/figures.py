"""A comparison's plots."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from golf_agents.benchmark.by_label import ByLabel
from golf_agents.benchmark.curves import Curves, as_curves
from golf_agents.benchmark.policy_result import Ceiling, PolicyResult
from golf_agents.display import plots
from golf_env.course import HOLES

Results = ByLabel[PolicyResult]


def figures(
    comparison: Results, ladder: Results, ceilings: Sequence[Ceiling], curves: Curves | None
) -> dict[str, Figure]:
    """`ladder` is the comparison with any policies that are added for scale."""
    drawn = {
        "ladder": _ladder(ladder, ceilings),
        "regret": _regret(comparison),
        "strokes": _totals(comparison, 1, "strokes in a hand"),
        "nine_holes": _totals(comparison, HOLES, "strokes over nine holes"),
        "curves": _curves(comparison, ladder, curves),
    }
    return {name: figure for name, figure in drawn.items() if figure}


def _ladder(comparison: Results, ceilings: Sequence[Ceiling]) -> Figure:
    win = comparison.objective.is_share
    measure = "win_rate" if win else "mean_strokes"
    rungs = [
        plots.Rung(label, getattr(each, measure), each.is_solver)
        for label, each in comparison.items()
    ]
    for ceiling in ceilings:
        if estimate := getattr(ceiling, measure):
            rungs.append(plots.Rung(ceiling.name, estimate, True))
    axis = "share of hands holed out" if win else "mean strokes (fewer is better)"
    return plots.ladder_figure(rungs, f"{axis}, {comparison.rules} rules", lower_is_better=not win)


def _regret(comparison: Results) -> Figure | None:
    rungs = [
        plots.Rung(label, each.regret, each.is_solver)
        for label, each in comparison.items()
        if each.regret
    ]
    unit = comparison.objective.unit
    return plots.ladder_figure(rungs, f"regret, in {unit}") if rungs else None


def _totals(comparison: Results, holes: int, axis: str) -> Figure | None:
    """Each policy's totals over consecutive groups of deals."""
    if not (usable := len(next(iter(comparison.values())).deals) // holes * holes):
        return None
    samples = {
        result.title: result.by_run("strokes")[:, :usable].reshape(-1, holes).sum(axis=1)
        for result in comparison.values()
    }
    return plots.histograms_figure(samples, axis)


def _curves(comparison: Results, ladder: Results, own: Curves | None) -> Figure | None:
    curves: dict[str, Any] = {
        f"{label} ({run + 1})" if len(result.curves) > 1 else label: [
            (point.steps, point.strokes) for point in curve
        ]
        for label, result in comparison.items()
        for run, curve in enumerate(result.curves)
        if curve
    } | as_curves(own)
    levels = {label: each.mean_strokes.mean for label, each in ladder.items() if each.is_baseline}
    return plots.curves_figure(curves, levels) if curves else None
