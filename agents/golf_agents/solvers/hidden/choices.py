"""From the costs of afterstates to the values of actions."""

import numpy as np
from numpy.typing import NDArray

from golf_agents.objectives import Objective
from golf_agents.solvers.hidden.afterstates import Lookup
from golf_env._native.positions import Bytes, Ints, after_moving, legal_actions
from golf_env._native.runs import Runs
from golf_env.rules import DRAW, adjacency

Values = NDArray[np.float64]  # expected strokes, or chances of holing out

OPTIMAL_LOSS = 1e-4  # a move that loses less is optimal
_ROUNDING = 2e-5  # solves of one position from different roots differ by less than this


class Choices:
    """The legal actions of some positions, and the afterstates that each can lead to.

    Drawing costs what the position itself does as an afterstate. Playing a card costs what the
    best afterstate of any run that starts with it does.
    """

    def __init__(self, positions: Bytes, rules: str) -> None:
        follows = adjacency(rules)
        self.legal = legal_actions(positions, follows)
        self._rows, self._columns = np.nonzero(self.legal[:, :DRAW])
        played = after_moving(positions[self._rows], self._columns)
        runs = Runs.of(played, follows)
        self._bounds = runs.bounds
        self.afterstates = np.concatenate([runs.afterstates, positions[self.legal[:, DRAW]]])

    def costs(self, lookup: Lookup) -> Values:
        """(n, 8), with NaN where an action is illegal or `lookup` lacks one of its afterstates."""
        after_plays, at_draws = np.split(lookup(self.afterstates), self._bounds[-1:])
        costs = np.full(self.legal.shape, np.nan)
        costs[self._rows, self._columns] = np.minimum.reduceat(after_plays, self._bounds[:-1])
        costs[self.legal[:, DRAW], DRAW] = at_draws
        return costs

    def values(self, lookup: Lookup, objective: Objective) -> Values:
        """The same from a solve's costs: expected strokes, or chances of holing out."""
        return np.minimum(np.abs(self.costs(lookup)), objective.most)


def best_values(values: Values, objective: Objective) -> Values:
    """The value of each position: that of its best action. NaN where it has none."""
    return objective.sign * np.fmin.reduce(objective.sign * values, axis=-1)


def action_losses(values: Values, objective: Objective) -> Values:
    """How much worse each action is than the best."""
    return np.abs(values - best_values(values, objective)[..., None])


def best_actions(values: Values, objective: Objective) -> Ints:
    """The first of the actions that tie for best, so that rounding never makes the choice."""
    return (action_losses(values, objective) < _ROUNDING).argmax(axis=-1)
