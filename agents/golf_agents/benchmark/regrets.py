"""Regret from scores: which reshuffled stocks are played, and how far they fall short."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from golf_agents._support.deal_lists import NAMED_DEALS, REGRET_LAYOUTS
from golf_agents.benchmark import statistics
from golf_agents.benchmark.entrants import Entrant, game_of
from golf_agents.benchmark.hands import Hands
from golf_agents.benchmark.samples import Metric, Sample
from golf_agents.benchmark.starts import (
    REGRET_STOCKS,
    Deals,
    Reshuffles,
    StartList,
    as_layouts,
    hand_key,
    reshuffled,
)
from golf_agents.objectives import Objective
from golf_env.cards import Board
from golf_env.sizes import SizeLike
from golf_env.starts import Start


def regret_boards(
    shuffles: int | None = None, *, layouts: StartList = "test", size: SizeLike | None = None
) -> list[Board]:
    """The boards on which regret is measured, for agents that are benchmarked through records.

    Args:
        shuffles: the stocks of each layout; by default as many as `compare` plays.
        layouts: numbers or boards. `test` and `validation` stand for their first 500 deals.
        size: of the numbered layouts; by default full.

    Returns:
        Every layout with its first stock, then every one with its second, and so on.
    """
    chosen = Deals.of(as_layouts(layouts), game_of((), "strict", size, layouts)[1])
    starts = Reshuffles.of(chosen, shuffles)
    return [starts.start(index) for index in range(len(starts))]


def regret_starts(
    dealt: Deals, layouts: StartList | None, shuffles: int | None, files: Sequence[Entrant]
) -> Reshuffles:
    """What the user left open comes from the first file of records, or else from the deals."""
    if layouts is None:
        chosen = dealt.part(0, REGRET_LAYOUTS)
    else:
        chosen = Deals.of(as_layouts(layouts), dealt.size)
    recorded = [record.start for file in files[:1] for record in file.records]
    boards = Counter(hand_key(start) for start in recorded if isinstance(start, Board))
    if boards and dealt.numbers is None:
        boards -= Counter(map(hand_key, dealt.starts))
    if boards and layouts is None:
        named_sets = (Deals(each[:REGRET_LAYOUTS], dealt.size) for each in NAMED_DEALS.values())
        found, own = [_layouts_in(boards, each) for each in (chosen, *named_sets)], {*chosen.deals}
        # A file may hold both sets, and tuning on the one must not fall back on the other.
        related = [each for each in found if own.intersection(each.deals)]
        chosen = max(related or found, key=len) or chosen
    if boards and shuffles is None:
        shuffles = _stocks_in(boards, chosen) or None
    return Reshuffles.of(chosen, shuffles)


def _layouts_in(boards: Counter[Board], layouts: Deals) -> Deals:
    pairs = zip(layouts.deals, layouts.starts, strict=True)
    return Deals([deal for deal, start in pairs if boards[_key(start, 0)]], layouts.size)


def _stocks_in(boards: Counter[Board], layouts: Deals) -> int:
    """How many every layout has. If no board is there twice, each may stand for its repeats."""
    left, has_repeats, starts = boards.copy(), max(boards.values()) > 1, layouts.starts
    most = max(REGRET_STOCKS, boards.total() // len(layouts))
    for stock in range(most):
        keys = [_key(start, stock) for start in starts]
        if not all(left[key] > 0 for key in keys):
            return stock
        left.subtract(keys * has_repeats)
    return most


def _key(start: Start, stock: int) -> Board:
    return hand_key(reshuffled(start, stock))


def regret_metric(layouts: Deals, objective: Objective) -> Metric:
    return Metric.regret(f"regret, {layouts.span}", objective, can_be_lucky=True)


def regret_sample(
    by_seed: Sequence[Hands], layouts: Deals, optima: Sequence[float], objective: Objective
) -> Sample:
    """A value for each layout. If there is only one, the interval is over its stocks.

    Each layout has its own shuffles, so the spread between layouts holds the shuffles' noise too.
    """
    strokes = np.reshape([hands.strokes for hands in by_seed], (len(by_seed), -1, len(layouts)))
    regrets = objective.sign * (objective.outcomes(strokes) - np.array(optima))
    over_stocks = statistics.mean(regrets[..., 0]) if len(layouts) == 1 else None
    return Sample(regret_metric(layouts, objective), regrets.mean(axis=1), None, over_stocks)
