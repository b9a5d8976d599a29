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
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.networks.afterstate_value import is_open
from golf_agents.networks.card_network import CardNetwork
from golf_agents.objectives import Objective
from golf_agents.policies.afterstate import AfterstateAgent
from golf_agents.policies.protocol import Costs, Memo
from golf_env._native.positions import STOCK_LEFT, Bytes, after_drawing, mirrored, unseen
from golf_env._native.runs import Runs
from golf_env.cards import RANKS, STOCK


class _Pass(NamedTuple):
    """One depth of the search. Its figures are fitted to exact values, outside the benchmark."""

    # How far behind the best an afterstate may be, with one card in the stock and with a full one.
    margins: tuple[float, float]
    # How much to add of what each further draw changed, the first draw first. Nothing is added
    # where the search reaches the hand's end, and all of this with six more cards in the stock.
    stretches: Sequence[float]


class _Search(NamedTuple):
    passes: Sequence[_Pass]
    shortlist: int = 4  # it takes at most this many afterstates
    # Outside these costs a hand is as good as won or lost, and looking ahead is not worth its time.
    in_doubt: tuple[float, float] = (-np.inf, np.inf)


_SEARCHES = {  # by depth and objective
    (1, "strokes"): _Search([_Pass((0.5, 0.5), [0.7])]),
    (1, "win"): _Search([_Pass((0.12, 0.04), [0.3])], in_doubt=(0.02, 1.0)),
    (3, "strokes"): _Search(
        [
            _Pass((0.9, 0.9), [0.7]),
            _Pass((0.45, 0.3), [-0.5, 1.4]),
            _Pass((0.25, 0.12), [0.0, -0.9, 2.0]),
        ],
        shortlist=6,
    ),
    (3, "win"): _Search(
        [
            _Pass((0.2, 0.08), [0.3]),
            _Pass((0.08, 0.04), [-0.2, 0.8]),
            _Pass((0.045, 0.012), [0.0, 0.0, 0.7]),
        ],
        shortlist=6,
        in_doubt=(0.02, 1.1),
    ),
}


class LookaheadAgent(AfterstateAgent):
    """Settles close calls by averaging, over the next draws, the best afterstates to follow."""

    def __init__(
        self, network: CardNetwork, objective: Objective, rules: str, depth: int = 1
    ) -> None:
        super().__init__(network, objective, rules)
        self._search = _SEARCHES[depth, objective]
        self._after_draws = [self._learned]  # an afterstate's cost, by the draws looked ahead
        self._after_draws += [
            Memo(functools.partial(self._expectimax, d + 1)) for d in range(depth)
        ]
        follows = self._adjacency[:RANKS, :RANKS]
        self._is_symmetric = np.array_equal(follows, follows[::-1, ::-1])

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
        which, ranks = np.nonzero(unseen(afterstates) * in_play[:, None])
        chances = unseen(afterstates)[which, ranks] / afterstates[which, STOCK_LEFT]
        runs = Runs.of(after_drawing(afterstates[which], ranks.astype(np.uint8)), self._adjacency)
        best = runs.afterstates[runs.cheapest(self._learned(runs.afterstates))]
        values = self._after_draws[depth - 1](best)
        if depth == 1 and self._is_symmetric:  # a second opinion, not flattered by the choice
            values = (values + self._learned(mirrored(best))) / 2
        return np.where(in_play, np.bincount(which, chances * values, len(afterstates)), costs)
