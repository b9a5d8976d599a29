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
from golf_agents.solvers.hidden.plan import extents
from golf_env._native.positions import (
    STOCK_LEFT,
    Bytes,
    Flags,
    Ints,
    from_observations,
    legal_actions,
)
from golf_env.cards import STOCK
from golf_env.rules import adjacency


class Noisy:
    """Another policy, but with a chance of any legal action, uniformly."""

    def __init__(self, policy: Policy, sampler: Sampler, share: float) -> None:
        self.policy, self._sampler, self.share = policy, sampler, share

    def __call__(self, observations: Observations, masks: Masks) -> Answer:
        legal = check_masks(observations, masks)
        answer = checked(self.policy(observations, legal.copy()), legal)
        return self._sampler(self.amend(answer, legal))

    def takes_over(self, positions: Bytes) -> Flags:
        return np.zeros(len(positions), bool)

    def amend(self, answer: Answer, masks: Masks, positions: Bytes | None = None) -> Answer:
        return (1 - self.share) * as_probabilities(answer) + self.share * uniform_over(masks)


class ExactEnding:
    """Perfect play once the stock has `cards` or fewer, or a solve has at most `values` to find.

    Both only fall during a hand. The other policy is asked only before.
    """

    def __init__(
        self, policy: Policy, _: Sampler, rules: str, objective: str, cards: int, values: int = 0
    ) -> None:
        self.policy, self.solver = policy, Optimal(rules, objective=objective)
        self.cards, self._values = cards, values

    def takes_over(self, positions: Bytes) -> Flags:
        is_quick = extents(positions, self.solver.rules).prod(axis=0) <= self._values
        return np.logical_or(positions[:, STOCK_LEFT] <= self.cards, is_quick)

    def __call__(self, observations: Observations, masks: Masks) -> Answer:
        legal, positions = check_masks(observations, masks), from_observations(observations)
        early = np.flatnonzero(~self.takes_over(positions))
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
        late = self.takes_over(positions)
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
            ignored = is_over | layer.takes_over(positions)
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
        """The most cards in the stock at which it is sure to solve, or -1 if it never does."""
        cards = (each.cards for each in self._layers if isinstance(each, ExactEnding))
        return STOCK if isinstance(self.inner, Optimal) else max(cards, default=-1)

    def prepare(self, root: Bytes) -> None:
        """Before it is asked about all that can follow `root`."""
        if isinstance(self.inner, Optimal):
            self.inner.prepare(root)
        for layer in self._layers:
            if isinstance(layer, ExactEnding) and layer.takes_over(root[None])[0]:
                layer.solver.prepare(root)

    def probabilities(
        self, inner: Callable[[Ints], Probabilities], positions: Bytes, masks: Masks
    ) -> Probabilities:
        """`inner(rows)` gives the inner policy's, for the rows that are left to it."""
        found, is_left = np.zeros(masks.shape), np.ones(len(positions), bool)
        for layer in self._layers:
            is_left &= ~layer.takes_over(positions)
        if len(rows := np.flatnonzero(is_left)):
            found[rows] = inner(rows)
        for layer in self._layers:
            found = as_probabilities(layer.amend(found, masks, positions))
        return found
