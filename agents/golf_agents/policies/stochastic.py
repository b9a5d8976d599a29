"""The built-in policies that leave something to chance, such as those that `+sampled` makes.

Each returns actions, so that any loop can step with it, and also tells its probabilities.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from golf_agents.policies.answers import Sampler, checked
from golf_agents.policies.protocol import (
    Actions,
    Costs,
    Masks,
    Observations,
    Probabilities,
    check_masks,
)


class Stochastic:
    """A built-in policy that samples its actions, and can tell by what probabilities."""

    def probabilities(self, observations: Observations, masks: Masks) -> Probabilities:
        raise NotImplementedError


class Sampled(Stochastic):
    """`+sampled`: a softmax of a network's logits over the legal actions."""

    def __init__(self, logits: Callable[[Observations, Masks], Costs], sampler: Sampler) -> None:
        self._logits, self._sampler = logits, sampler

    def probabilities(self, observations: Observations, masks: Masks) -> Probabilities:
        legal = check_masks(observations, masks)
        logits = np.where(legal, self._logits(observations, legal), -np.inf)
        return softmax(logits.astype(np.float64), axis=1)

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal = check_masks(observations, masks)
        return self._sampler(checked(self.probabilities(observations, legal), legal))
