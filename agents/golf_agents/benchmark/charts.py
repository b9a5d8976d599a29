"""A comparison's charts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark.by_label import ByLabel
from golf_agents.benchmark.curves import CurvesByLabel
from golf_agents.benchmark.policy_result import Ceiling, PolicyResult
from golf_agents.display.charts import Bar, Bars, Chart, Histograms, Lines
from golf_agents.display.tables import marked, printable
from golf_agents.policies.registry import BASELINES
from golf_env.course import HOLES
from golf_env.starts import board_of, sized

Results = ByLabel[PolicyResult]


def charts(
    comparison: Results, ladder: Results, ceilings: Sequence[Ceiling], curves: CurvesByLabel
) -> dict[str, Chart]:
    """`ladder` is the comparison with any policies that are added for scale."""
    made = {
        "ladder": _ladder(ladder, ceilings),
        "regret": _regret(comparison),
        "strokes": _totals(comparison, 1, "strokes in a hand"),
        "nine_holes": _totals(comparison, HOLES, "strokes over nine holes"),
        **_curves(comparison, ladder, curves),
    }
    return {name: chart for name, chart in made.items() if chart}


def _ladder(comparison: Results, ceilings: Sequence[Ceiling]) -> Bars:
    objective = comparison.objective
    bars = [Bar(each.title, each.score(objective), each.is_solver) for each in comparison.values()]
    for ceiling in ceilings:
        if estimate := ceiling.score(objective):
            bars.append(Bar(marked(ceiling.name), estimate, True))
    measure = "share of hands holed out" if objective.is_share else "mean strokes"
    axis = f"{measure} ({objective.better}), {comparison.rules} rules"
    return Bars.ranked(axis, bars, objective.is_share, objective.sign)


def _regret(comparison: Results) -> Bars | None:
    bars = [Bar(e.title, e.regret, e.is_solver) for e in comparison.values() if e.regret]
    objective = comparison.objective
    return (
        Bars.ranked(f"regret, in {objective.unit}", bars, objective.is_share, 1) if bars else None
    )


def _totals(comparison: Results, holes: int, axis: str) -> Histograms | None:
    """Each policy's totals over consecutive groups of deals."""
    if not (usable := len(next(iter(comparison.values())).deals) // holes * holes):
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
        for index, curve in enumerate(result.curves):
            if curve:
                game = result.curve_games[index] if result.curve_games else ""
                points = np.array([(point.steps, point.strokes) for point in curve], float)
                games[printable(game)][printable(label)].append(points)
    for label, seeds in own.items():
        cards = _cards_to_play(next(iter(comparison.values())))
        games[""][printable(label)] += [each.in_strokes(cards, label) for each in seeds]
    baselines = [each for each in ladder.values() if each.is_baseline]
    shown = [each for each in baselines if each.name in BASELINES] or baselines  # each once
    levels = {each.title: each.mean_strokes.mean for each in shown}
    return {
        "curves" + f" ({game})" * bool(game): Lines(games[game], {} if game else levels, game)
        for game in sorted(games)
    }


def _cards_to_play(result: PolicyResult) -> float:
    """In a hand, on average."""
    starts = {1 if isinstance(deal, int) else deal for deal in result.deals}  # deals are alike
    boards = (board_of(sized(start, result.size)) for start in starts)
    return float(np.mean([sum(map(len, board.columns)) for board in boards]))
