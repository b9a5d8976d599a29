"""Agents that play by a learned value of afterstates, with or without looking ahead.

The look-ahead settles close calls. Say that two runs start with different cards, and the network
expects 4.0 strokes after the first and 4.2 after the second. The stock holds two 5s and a 9.

    afterstate   learned   best after a 5   best after a 9   average   stretched by 1.2
    first        4.0       4.1              4.7              4.3       4.0 + 1.2 × 0.3 = 4.36
    second       4.2       4.0              4.3              4.1       4.2 − 1.2 × 0.1 = 4.08

So the agent takes the second run. `_Tuning` says why the correction is stretched.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.networks import afterstate_value
from golf_agents.networks.card_network import CardNetwork
from golf_agents.policies.protocol import (
    Costs,
    Memo,
    Observations,
    PriorsAndValues,
    RunChooser,
)
from golf_agents.solvers.hidden.choices import Choices
from golf_env.cards import RANKS, STOCK, TABLEAU
from golf_env.positions import (
    STOCK_LEFT,
    STROKES,
    Bytes,
    after_drawing,
    from_observations,
    mirrored,
    unseen,
)
from golf_env.runs import Runs

_TEMPERATURES = {"strokes": 0.2, "win": 0.03}  # of the priors: near the error in a close call
_SHORTLIST = 4  # the look-ahead takes at most this many afterstates


class _Tuning(NamedTuple):
    """The look-ahead's settings for one objective, fitted on shuffles."""

    # How far behind the best an afterstate may be, with one card in the stock and with a full one.
    margins: tuple[float, float]
    # One draw later the network still makes part of the same error, so the correction falls short.
    # It is exact before the last draw, and stretched by this much with seven or more to come.
    stretch: float
    # Outside these costs a hand is as good as won or lost, and looking ahead is not worth its time.
    in_doubt: tuple[float, float] = (-np.inf, np.inf)


_TUNINGS = {
    "strokes": _Tuning(margins=(0.5, 0.5), stretch=1.7),
    "win": _Tuning(margins=(0.12, 0.04), stretch=1.3, in_doubt=(0.02, 1.0)),
}


class AfterstateAgent(RunChooser):
    """Plays towards the afterstate with the best learned value."""

    def __init__(self, network: CardNetwork, objective: str, rules: str) -> None:
        super().__init__(rules)
        self._network, self._objective = network, objective
        self._learned = Memo(self._predict)

    def _predict(self, afterstates: Bytes) -> Costs:
        return afterstate_value.cost(
            afterstate_value.predict(self._network, afterstates), self._objective
        )

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        return self._learned(runs.afterstates)

    def priors_and_values(self, observations: Observations) -> PriorsAndValues:
        """For a search: a softmax of what the network expects after each action, and the best.

        The value is the cards still to be played or, for the objective `win`, the chance of that.
        """
        positions, is_win = from_observations(observations), self._objective == "win"

        def expected(afterstates: Bytes) -> Costs:
            chances = afterstate_value.predict(self._network, afterstates)
            return (chances[:, TABLEAU:] if is_win else chances[:, :TABLEAU]).sum(1, dtype=float)

        choices = Choices(positions, self.rules)
        costs = choices.costs(expected)
        values = (1 if is_win else positions[:, STROKES]) - np.fmin.reduce(costs, axis=1)
        return PriorsAndValues.of(-costs / _TEMPERATURES[self._objective], choices.legal, values)


class LookaheadAgent(AfterstateAgent):
    """Settles close calls by averaging, over the next draw, the best afterstate to follow."""

    def __init__(self, network: CardNetwork, objective: str, rules: str) -> None:
        super().__init__(network, objective, rules)
        self._tuning = _TUNINGS[objective]
        self._after_a_draw = Memo(self._expectimax)
        follows = self._adjacency[:RANKS, :RANKS]
        self._is_symmetric = np.array_equal(follows, follows[::-1, ::-1])

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        learned, owners = self._learned(runs.afterstates), runs.owners
        places = np.empty(len(learned), np.int64)
        places[np.lexsort((learned, owners))] = np.arange(len(learned)) - runs.bounds[owners]
        best = runs.cheapest(learned)[owners]
        margins = np.interp(runs.afterstates[:, STOCK_LEFT], (1, STOCK), self._tuning.margins)
        listed = (places < _SHORTLIST) & (learned <= learned[best] + margins)
        # There is nothing to settle where the whole shortlist starts with the same card.
        rivals = listed & (runs.first_actions != runs.first_actions[best])
        won, lost = self._tuning.in_doubt
        in_doubt = afterstate_value.is_open(runs.afterstates) & (won < learned) & (learned < lost)
        searched = listed & np.isin(owners, owners[rivals]) & in_doubt[best]
        afterstates, costs = runs.afterstates[searched], np.where(listed, learned, np.inf)
        stretch = np.interp(afterstates[:, STOCK_LEFT], (1, 7), (1.0, self._tuning.stretch))
        costs[searched] += stretch * (self._after_a_draw(afterstates) - learned[searched])
        return costs

    def _expectimax(self, afterstates: Bytes) -> Costs:
        which, ranks = np.nonzero(unseen(afterstates))
        chances = unseen(afterstates)[which, ranks] / afterstates[which, STOCK_LEFT]
        runs = Runs.of(after_drawing(afterstates[which], ranks.astype(np.uint8)), self._adjacency)
        learned = self._learned(runs.afterstates)
        best = runs.cheapest(learned)
        values = learned[best]
        if self._is_symmetric:  # a second opinion, which the choice of the best has not flattered
            values = (values + self._learned(mirrored(runs.afterstates[best]))) / 2
        return np.bincount(which, chances * values, len(afterstates)).astype(float)
