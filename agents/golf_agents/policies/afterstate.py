"""The agent that plays by a learned value of afterstates, and may look a few draws ahead.

The look-ahead settles close calls. Say that two runs start with different cards, and the network
expects 4.0 strokes after the first and 4.2 after the second. The stock holds two 5s and a 9.

    afterstate   learned   best after a 5   best after a 9   average   stretched by 1.2
    first        4.0       4.1              4.7              4.3       4.0 + 1.2 × 0.3 = 4.36
    second       4.2       4.0              4.3              4.1       4.2 − 1.2 × 0.1 = 4.08

So the agent takes the second run. One draw later the network still makes part of the same error,
so the correction falls short, and that is why it is stretched. A deeper search takes the runs that
are still close, and does the same over two draws and then three.

A much smaller network may go first, so that the large one values only a few runs of each choice.
"""

import functools

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.networks import afterstate_value
from golf_agents.networks.afterstate_value import (
    costs_at_choices,
    is_open,
    is_symmetric,
    possible_draws,
    predict,
    shortlist,
)
from golf_agents.networks.card_network import CardNetwork, Reader
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_agents.policies.protocol import Costs, Memo, Observations, PriorsAndValues, RunChooser
from golf_agents.pretrained.searches import NO_SEARCH, Search
from golf_agents.solvers.hidden.choices import Choices
from golf_env._native.positions import (
    STOCK_LEFT,
    STROKES,
    Bytes,
    Flags,
    Ints,
    after_moving,
    from_observations,
    mirrored,
)
from golf_env._native.runs import Runs
from golf_env.cards import STOCK, TABLEAU
from golf_env.rules import DRAW

_TEMPERATURES = {FEWEST_STROKES: 0.2, HOLING_OUT: 0.03}  # of priors: near a close call's error


class AfterstateAgent(RunChooser):
    """Plays towards the afterstate with the best value."""

    def __init__(
        self,
        network: CardNetwork,
        objective: Objective,
        rules: str,
        search: Search = NO_SEARCH,
        pruner: CardNetwork | None = None,
    ) -> None:
        super().__init__(rules)
        self._network, self._objective, self._search = network, objective, search
        self._guessed = pruner and Memo(functools.partial(self._predict, pruner.frozen()))
        self._learned = Memo(functools.partial(self._blended, network.frozen()))
        self._after_draws = [self._learned]  # an afterstate's cost, by the draws looked ahead
        self._after_draws += [
            Memo(functools.partial(self._expectimax, d + 1)) for d in range(len(search.passes))
        ]

    def _predict(self, network: Reader, afterstates: Bytes) -> Costs:
        return afterstate_value.cost(predict(network, afterstates), self._objective)

    def _blended(self, network: Reader, afterstates: Bytes) -> Costs:
        costs = self._predict(network, afterstates)
        if self._guessed and (pruning := self._search.pruning):
            costs += pruning.share * (self._guessed(afterstates) - costs)
        return costs

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        learned = self._pruned(runs, is_ahead=False)
        return self._searched(runs, learned) if self._search.passes else learned

    def _pruned(self, runs: Runs, *, is_ahead: bool) -> Costs:
        """The learned costs. Any that a small network rules out are infinite."""
        if not (self._guessed and (pruning := self._search.pruning)):
            return self._learned(runs.afterstates)
        cut, owners = pruning.ahead if is_ahead else pruning.now, runs.owners
        guesses = costs_at_choices(runs, self._guessed)
        best, kept = runs.cheapest(guesses)[owners], np.zeros(len(owners), bool)
        kept[shortlist(runs.afterstates, owners, guesses, cut.most)] = True
        kept &= guesses < guesses[best] + cut.margin
        costs = np.where(kept, guesses, np.inf)
        if not is_ahead:  # only the first card is played now, so the guesses may settle it
            kept &= _is_contested(runs, kept, best)
        costs[kept] = self._learned(runs.afterstates[kept])
        return costs

    def _searched(self, runs: Runs, learned: Costs) -> Costs:
        """Settles close calls by averaging, over the next draws, the best afterstates to follow."""
        places, owners = np.empty(len(learned), np.int64), runs.owners
        places[np.lexsort((learned, owners))] = np.arange(len(learned)) - runs.bounds[owners]
        costs = np.where(places < self._search.shortlist, learned, np.inf)
        stock_left, (won, lost) = runs.afterstates[:, STOCK_LEFT], self._search.in_doubt
        in_doubt = is_open(runs.afterstates) & (won < learned) & (learned < lost)
        for depth, (margins, stretches) in enumerate(self._search.passes, start=1):
            best = runs.cheapest(costs)[owners]
            listed = costs <= costs[best] + np.interp(stock_left, (1, STOCK), margins)
            searched = listed & _is_contested(runs, listed, best) & in_doubt[best]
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
        best = runs.afterstates[runs.cheapest(self._pruned(runs, is_ahead=True))]
        values = self._after_draws[depth - 1](best)
        if depth == 1 and is_symmetric(self.rules):  # a second opinion, which no choice flatters
            values = (values + self._learned(mirrored(best))) / 2
        return np.where(in_play, np.bincount(which, chances * values, len(afterstates)), costs)

    def priors_and_values(self, observations: Observations) -> PriorsAndValues:
        """For a search: a softmax of what the network expects after each action, and the best.

        The value is the cards still to be played or, for the objective `win`, the chance of that.
        """
        positions, is_win = from_observations(observations), self._objective.is_share

        def chance_of_losing(afterstates: Bytes) -> Costs:
            return predict(self._network, afterstates)[:, TABLEAU].astype(float)

        choices = Choices(positions, self.rules)
        costs = choices.costs(chance_of_losing if is_win else self._learned)
        values = (1 if is_win else positions[:, STROKES]) - np.fmin.reduce(costs, axis=1)
        return PriorsAndValues.of(-costs / _TEMPERATURES[self._objective], choices.legal, values)


def _is_contested(runs: Runs, listed: Flags, best: Ints) -> Flags:
    """For each run: whether its position has one listed that starts otherwise than its best."""
    owners = runs.owners
    return np.isin(owners, owners[listed & (runs.first_actions != runs.first_actions[best])])
