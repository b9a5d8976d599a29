"""The built-in policies that leave something to chance, and those that a suffix makes.

Each returns actions, so that any loop can step with it, and also tells its probabilities.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from golf_agents.policies.answers import Sampler, as_probabilities, checked, uniform_over
from golf_agents.policies.protocol import (
    Actions,
    Costs,
    Masks,
    Observations,
    Policy,
    Probabilities,
    check_masks,
)
from golf_agents.policies.stateful import Stateful, finished
from golf_env._native.positions import from_observations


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


class Noisy:
    """`+10%random`: another policy, but with a chance of any legal action, uniformly."""

    def __init__(self, policy: Policy, share: float, sampler: Sampler) -> None:
        self.policy, self.share, self._sampler = policy, share, sampler

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal = check_masks(observations, masks)
        answer = checked(self.policy(observations, legal.copy()), legal)
        return self._sampler(mixed(as_probabilities(answer), self.share, legal))


def mixed(probabilities: Probabilities, share: float, masks: Masks) -> Probabilities:
    return (1 - share) * probabilities + share * uniform_over(masks)


def noisy_agent(agent: Stateful, share: float, rules: str) -> Stateful:
    """`Noisy` for an agent that keeps state, whose answers for finished hands may be anything."""

    def begin(count: int) -> Policy:
        own = agent.for_hands(count)

        def act(observations: Observations, masks: Masks) -> Probabilities:
            over = finished(from_observations(observations), rules)
            answer = checked(own(observations, masks.copy()), masks, over)
            return mixed(as_probabilities(answer), share, masks)

        return act

    return Stateful(begin)
