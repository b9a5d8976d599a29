"""The agent that plays by a learned value of afterstates."""

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.networks import afterstate_value
from golf_agents.networks.card_network import CardNetwork
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_agents.policies.protocol import Costs, Memo, Observations, PriorsAndValues, RunChooser
from golf_agents.solvers.hidden.choices import Choices
from golf_env._native.positions import STROKES, Bytes, from_observations
from golf_env._native.runs import Runs
from golf_env.cards import TABLEAU

_TEMPERATURES = {FEWEST_STROKES: 0.2, HOLING_OUT: 0.03}  # of priors: near a close call's error


class AfterstateAgent(RunChooser):
    """Plays towards the afterstate with the best learned value."""

    def __init__(self, network: CardNetwork, objective: Objective, rules: str) -> None:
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
        positions, is_win = from_observations(observations), self._objective.is_share

        def expected(afterstates: Bytes) -> Costs:
            chances = afterstate_value.predict(self._network, afterstates)
            return (chances[:, TABLEAU:] if is_win else chances[:, :TABLEAU]).sum(1, dtype=float)

        choices = Choices(positions, self.rules)
        costs = choices.costs(expected)
        values = (1 if is_win else positions[:, STROKES]) - np.fmin.reduce(costs, axis=1)
        return PriorsAndValues.of(-costs / _TEMPERATURES[self._objective], choices.legal, values)
