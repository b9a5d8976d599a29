"""A comparison's charts."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark.ceilings import Ceiling
from golf_agents.benchmark.curves import CurvesByLabel
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.result import OnDeals
from golf_agents.display.charts import Bar, Bars, Chart, Histograms, Lines
from golf_agents.display.tables import marked, printable
from golf_agents.policies.registry import BASELINES
from golf_env.course import HOLES
from golf_env.starts import board_of

Results = OnDeals[PolicyResult]


def charts(
    comparison: Results, ladder: Results, ceilings: Sequence[Ceiling], curves: CurvesByLabel
) -> dict[str, Chart]:
    """`ladder` is the comparison with any policies that are added for scale."""
    strokes = comparison.objective.strokes_name
    made = {
        "ladder": _ladder(ladder, [each for each in ceilings if each.is_for(ladder.starts)]),
        "regret": comparison.bars("regret") if comparison.reference.regret else None,
        "strokes": _totals(comparison, 1, f"{strokes} in a hand"),
        "nine_holes": _totals(comparison, HOLES, f"{strokes} over nine holes"),
        **_curves(comparison, ladder, curves),
    }
    return {name: chart for name, chart in made.items() if chart}


def _ladder(ladder: Results, ceilings: Sequence[Ceiling]) -> Bars:
    objective = ladder.objective
    scores = {marked(each.name): each.score(objective) for each in ceilings}
    bars = [*ladder.bars().bars, *(Bar(name, each, True) for name, each in scores.items() if each)]
    measure = "share of hands holed out" if objective.is_share else "mean strokes"
    axis = f"{measure} ({objective.better}), {ladder.rules} rules"
    return Bars.ranked(axis, bars, objective.is_share, objective.sign)


def _totals(comparison: Results, holes: int, axis: str) -> Histograms | None:
    """Each policy's totals over consecutive groups of deals."""
    if not (usable := len(comparison.starts) // holes * holes):
        return None
    samples = {
        result.title: result.by_run("strokes")[:, :usable].reshape(-1, holes).sum(axis=1)
        for result in comparison.values()
    }
    return Histograms.of(axis, samples)


def _curves(comparison: Results, ladder: Results, own: CurvesByLabel) -> dict[str, Lines]:
    """A chart for each game, since strokes in one say nothing of another's baselines."""
    games: dict[str, dict[str, list[NDArray[np.float64]]]] = defaultdict(lambda: defaultdict(list))
    for label, result in comparison.items():
        for curve, game in result.trainings:
            if curve:
                points = np.array([(point.steps, point.strokes) for point in curve], float)
                games[printable(game)][printable(label)].append(points)
    for label, seeds in own.items():
        cards = fmean(sum(map(len, board_of(each).columns)) for each in comparison.starts.shapes)
        games[""][printable(label)] += [each.in_strokes(cards, label) for each in seeds]
    baselines = [each for each in ladder.values() if each.is_baseline]
    shown = [each for each in baselines if each.name in BASELINES] or baselines  # each once
    levels = {each.title: each.mean_strokes.mean for each in shown}
    figure = f"mean {comparison.objective.strokes_name} in training hands"
    return {
        "curves" + f" ({game})" * bool(game): Lines(
            games[game], {} if game else levels, game, figure
        )
        for game in sorted(games)
    }
