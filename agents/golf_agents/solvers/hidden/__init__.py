"""The value of best play when the stock's order is hidden: exact, by a full expectimax."""

from typing import NamedTuple

import numpy as np

from golf_agents.objectives import as_objective
from golf_agents.solvers.hidden.afterstates import solve_afterstates
from golf_agents.solvers.hidden.choices import Choices, best_actions, best_values
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_agents.solvers.hidden.plan import Plan
from golf_agents.solvers.hidden.totals import bytes_needed
from golf_env._native.positions import STROKES, position_of
from golf_env.boards import BoardLike, as_board
from golf_env.game import rules_for


class Optimum(NamedTuple):
    """The exact values of a position and its actions, with the stock's order hidden."""

    value: float  # expected strokes, or the chance of holing out
    action_values: dict[int, float]  # the same after each legal action
    best_action: int | None  # None if the hand is over


def memory_needed(start: BoardLike, threads: int | None = None, rules: str | None = None) -> int:
    """The bytes that `solve_hidden` will take. Finding out takes a part of its time."""
    return bytes_needed(Plan(position_of(as_board(start)), rules_for([start], rules), threads))


def solve_hidden(
    start: BoardLike,
    rules: str | None = None,
    objective: str = "strokes",
    *,
    threads: int | None = None,
    progress: SolveProgress | None = None,
) -> Optimum:
    """The optimum for a position, whatever its stock's order.

    Raises `MemoryError`, before it works out any value, if the machine cannot hold the solve.

    Args:
        start: a deal number, `Board`, `Game` or board text.
        rules: by default a `Game`'s own, or else `strict`.
        objective: `strokes` for the expected final strokes, or `win` for the chance of holing out.
        threads: by default this machine's cores, up to four, unless the solve is brief.
        progress: called now and then with how much is done, and how much there is in all.

    Returns:
        The position's value, each legal action's, and the best action.
    """
    rules, objective = rules_for([start], rules), as_objective(objective)
    root = position_of(as_board(start))
    choices = Choices(root[None], rules)
    if not choices.legal.any():
        return Optimum(float(objective.outcomes(root[STROKES])), {}, None)
    costs, _ = solve_afterstates(
        root, rules, objective, afterstates=choices.afterstates, threads=threads, progress=progress
    )
    (values,) = choices.values(costs, objective)
    by_action = {action: float(values[action]) for action in np.flatnonzero(choices.legal).tolist()}
    return Optimum(
        float(best_values(values, objective)), by_action, int(best_actions(values, objective))
    )
