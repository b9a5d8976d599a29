"""The value of best play when the stock's order is hidden: exact, by a full expectimax."""

import math
from collections.abc import Callable
from typing import NamedTuple

from golf_agents._support.machine import reserve_memory
from golf_agents.solvers.hidden.lattice import orderings
from golf_agents.solvers.hidden.pipeline import Pipeline
from golf_agents.solvers.hidden.plan import Plan
from golf_env import Game
from golf_env.checks import one_of
from golf_env.records import Start, board_of
from golf_env.rules import DRAW, OBJECTIVES


class Optimum(NamedTuple):
    value: float  # expected strokes, or the chance of holing out
    action_values: dict[int, float]  # the same after each legal action
    best_action: int | None  # None if the hand is over


def memory_needed(start: Start, threads: int | None = None) -> int:
    """The bytes that `solve_hidden` will take."""
    return Plan(board_of(start), threads).bytes


def solve_hidden(
    start: Start,
    rules: str = "strict",
    objective: str = "strokes",
    *,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Optimum:
    """The optimum for a deal number or a `Board`, whose stock counts only as a multiset.

    `objective` is `strokes` or `win`. `progress(done, total)` is called now and then.
    Raises `MemoryError`, before any work, if the machine cannot hold the solve.
    """
    board = board_of(start)
    game, to_win = Game(board, rules), one_of("objective", objective, OBJECTIVES) == "win"
    plan = Plan(board, threads)
    if game.is_over:
        return Optimum(float(game.holed_out if to_win else game.strokes), {}, None)
    with reserve_memory(plan.bytes, "this hidden-stock solve"):
        totals = Pipeline(board, rules, to_win, plan).solve(progress)
    means = dict(zip([*plan.order, DRAW], totals / orderings(plan.counts), strict=True))
    legal = game.legal_actions()
    best = min(legal, key=means.__getitem__)
    # A win is scored as -1, so that both objectives are minima.
    values = {a: min(abs(float(means[a])), 1.0 if to_win else math.inf) for a in legal}
    return Optimum(values[best], values, best)
