"""Afterstate agents that search: expectimax over the next draws, where the choice is close.

The look-ahead settles close calls. Say that two runs start with different cards, and the network
expects 4.0 strokes after the first and 4.2 after the second. The stock holds two 5s and a 9.

    afterstate   learned   best after a 5   best after a 9   average   stretched by 1.2
    first        4.0       4.1              4.7              4.3       4.0 + 1.2 × 0.3 = 4.36
    second       4.2       4.0              4.3              4.1       4.2 − 1.2 × 0.1 = 4.08

So the agent takes the second run. One draw later the network still makes part of the same error,
so the correction falls short, and that is why it is stretched. A deeper search takes the runs that
are still close, and does the same over two draws and then three.
"""

import functools

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.networks.afterstate_value import is_open, is_symmetric, possible_draws
from golf_agents.networks.card_network import CardNetwork
from golf_agents.objectives import Objective
from golf_agents.policies.afterstate import AfterstateAgent
from golf_agents.policies.protocol import Costs, Memo
from golf_agents.pretrained.searches import Search
from golf_env._native.positions import STOCK_LEFT, Bytes, after_moving, mirrored
from golf_env._native.runs import Runs
from golf_env.cards import STOCK
from golf_env.rules import DRAW


class LookaheadAgent(AfterstateAgent):
    """Settles close calls by averaging, over the next draws, the best afterstates to follow."""

    def __init__(
        self, network: CardNetwork, objective: Objective, rules: str, search: Search
    ) -> None:
        super().__init__(network, objective, rules)
        self._search = search
        self._after_draws = [self._learned]  # an afterstate's cost, by the draws looked ahead
        self._after_draws += [
            Memo(functools.partial(self._expectimax, d + 1)) for d in range(len(search.passes))
        ]

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        learned, owners = self._learned(runs.afterstates), runs.owners
        places = np.empty(len(learned), np.int64)
        places[np.lexsort((learned, owners))] = np.arange(len(learned)) - runs.bounds[owners]
        costs = np.where(places < self._search.shortlist, learned, np.inf)
        stock_left, (won, lost) = runs.afterstates[:, STOCK_LEFT], self._search.in_doubt
        in_doubt = is_open(runs.afterstates) & (won < learned) & (learned < lost)
        for depth, (margins, stretches) in enumerate(self._search.passes, start=1):
            best = runs.cheapest(costs)[owners]
            listed = costs <= costs[best] + np.interp(stock_left, (1, STOCK), margins)
            # There is nothing to settle where the whole shortlist starts with the same card.
            rivals = listed & (runs.first_actions != runs.first_actions[best])
            searched = listed & np.isin(owners, owners[rivals]) & in_doubt[best]
            values = [each(runs.afterstates[searched]) for each in self._after_draws[: depth + 1]]
            share = np.interp(stock_left[searched], (depth, depth + 6), (0, 1))
            costs[~listed] = np.inf
            costs[searched] = values[-1] + share * np.dot(stretches, np.diff(values, axis=0))
        return costs

    def _expectimax(self, depth: int, afterstates: Bytes) -> Costs:
        """After each draw it follows only the run that the network likes best."""
        costs, in_play = self._learned(afterstates), is_open(afterstates)
        which, ranks, chances = possible_draws(afterstates)
        runs = Runs.of(after_moving(afterstates[which], DRAW, ranks), self._adjacency)
        best = runs.afterstates[runs.cheapest(self._learned(runs.afterstates))]
        values = self._after_draws[depth - 1](best)
        if depth == 1 and is_symmetric(self.rules):  # a second opinion, which no choice flatters
            values = (values + self._learned(mirrored(best))) / 2
        return np.where(in_play, np.bincount(which, chances * values, len(afterstates)), costs)
