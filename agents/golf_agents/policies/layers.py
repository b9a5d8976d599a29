"""`+10%random` and `+exact12`: layers around another policy, which amend its answers."""

from collections.abc import Callable

import numpy as np

from golf_agents.policies.answers import (
    Answer,
    BadAnswer,
    Sampler,
    as_probabilities,
    checked,
    uniform_over,
)
from golf_agents.policies.optimal import Optimal
from golf_agents.policies.protocol import Masks, Observations, Policy, Probabilities, check_masks
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.stochastic import Stochastic
from golf_env._native.positions import STOCK_LEFT, Bytes, Ints, from_observations, legal_actions
from golf_env.cards import STOCK
from golf_env.rules import adjacency


class Noisy:
    """Another policy, but with a chance of any legal action, uniformly."""

    cards = -1  # it takes over at no size of the stock

    def __init__(self, policy: Policy, sampler: Sampler, share: float) -> None:
        self.policy, self._sampler, self.share = policy, sampler, share

    def __call__(self, observations: Observations, masks: Masks) -> Answer:
        legal = check_masks(observations, masks)
        answer = checked(self.policy(observations, legal.copy()), legal)
        return self._sampler(self.amend(answer, legal))

    def amend(self, answer: Answer, masks: Masks, positions: Bytes | None = None) -> Answer:
        return (1 - self.share) * as_probabilities(answer) + self.share * uniform_over(masks)


class ExactEnding:
    """Perfect play once the stock has `cards` or fewer. The other policy is asked only before."""

    def __init__(self, policy: Policy, _: Sampler, cards: int, rules: str, objective: str) -> None:
        self.policy, self.cards, self.solver = policy, cards, Optimal(rules, objective=objective)

    def __call__(self, observations: Observations, masks: Masks) -> Answer:
        legal, positions = check_masks(observations, masks), from_observations(observations)
        early = np.flatnonzero(positions[:, STOCK_LEFT] > self.cards)
        answer: np.ndarray = np.zeros(len(legal), np.int64)
        if len(early):
            try:
                own = self.policy(np.asarray(observations)[early], legal[early])
                own = checked(own, legal[early])
            except BadAnswer as fault:
                raise fault.among(early) from None
            answer = np.zeros((len(legal), *own.shape[1:]), own.dtype)
            answer[early] = own
        return self.amend(answer, legal, positions)

    def amend(self, answer: Answer, masks: Masks, positions: Bytes) -> Answer:
        late = positions[:, STOCK_LEFT] <= self.cards
        actions = self.solver.actions(positions[late], masks[late])
        answer[late] = actions if answer.ndim == 1 else as_probabilities(actions)
        return answer


def keeping_state(layer: Policy, rules: str) -> Policy:
    """A layer around an agent that keeps state is such an agent too. Any other stays as it is.

    That agent is shown every row. Its answers are ignored where a hand is over or taken over.
    """
    if not (isinstance(layer, Noisy | ExactEnding) and isinstance(agent := layer.policy, Stateful)):
        return layer

    def begin(count: int) -> Policy:
        own = agent.for_hands(count)

        def act(observations: Observations, masks: Masks) -> Answer:
            positions = from_observations(observations)
            is_over = ~legal_actions(positions, adjacency(rules)).any(axis=1)
            ignored = is_over | (positions[:, STOCK_LEFT] <= layer.cards)
            answer = checked(own(observations, masks.copy()), masks, ignored)
            return layer.amend(answer, masks, positions)

        return act

    return Stateful(begin)


class Layers:
    """A policy taken apart, to work out its probabilities."""

    def __init__(self, policy: Policy) -> None:
        self._layers: list[Noisy | ExactEnding] = []  # from the inside out
        while isinstance(policy, Noisy | ExactEnding):
            self._layers.insert(0, policy)
            policy = policy.policy
        self.inner = policy

    @property
    def is_stochastic(self) -> bool:
        """Whether one of our own parts leaves something to chance."""
        is_noisy = any(isinstance(each, Noisy) and each.share for each in self._layers)
        return is_noisy or isinstance(self.inner, Stochastic)

    @property
    def solved_stock(self) -> int:
        """The most cards in the stock at which it solves, or -1 if it never does."""
        cards = max((layer.cards for layer in self._layers), default=-1)
        return STOCK if isinstance(self.inner, Optimal) else cards

    def prepare(self, root: Bytes) -> None:
        """Before it is asked about all that can follow `root`."""
        if isinstance(self.inner, Optimal):
            self.inner.prepare(root)
        for layer in self._layers:
            if isinstance(layer, ExactEnding) and root[STOCK_LEFT] <= layer.cards:
                layer.solver.prepare(root)

    def probabilities(
        self, inner: Callable[[Ints], Probabilities], positions: Bytes, masks: Masks
    ) -> Probabilities:
        """`inner(rows)` gives the inner policy's, for the rows that are left to it."""
        cards = max((layer.cards for layer in self._layers), default=-1)
        found = np.zeros(masks.shape)
        if len(rows := np.flatnonzero(positions[:, STOCK_LEFT] > cards)):
            found[rows] = inner(rows)
        for layer in self._layers:
            found = as_probabilities(layer.amend(found, masks, positions))
        return found
