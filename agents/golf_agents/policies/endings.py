"""`POLICY+exact12`: another policy, and then perfect play once the stock is that small."""

import numpy as np

from golf_agents.policies.answers import Answer, BadAnswer, as_probabilities, checked
from golf_agents.policies.optimal import Optimal
from golf_agents.policies.protocol import Masks, Observations, Policy, check_masks
from golf_agents.policies.stateful import Stateful, finished
from golf_env._native.positions import STOCK_LEFT, Bytes, Flags, from_observations


class ExactEnding:
    """The other policy is asked only about the rows whose stock has more than `cards`."""

    def __init__(self, policy: Policy, cards: int, solver: Optimal) -> None:
        self.policy, self.cards, self.solver = policy, cards, solver

    def takes_over(self, positions: Bytes) -> Flags:
        return positions[:, STOCK_LEFT] <= self.cards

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
        return self.amend(answer, positions, legal)

    def amend(self, answer: Answer, positions: Bytes, masks: Masks) -> Answer:
        """The other policy's answer, with the solver's in the rows that it takes over."""
        late = self.takes_over(positions)
        actions = self.solver.actions(positions[late], masks[late])
        answer[late] = actions if answer.ndim == 1 else as_probabilities(actions)
        return answer


def with_exact_ending(policy: Policy, cards: int, solver: Optimal) -> Policy:
    """An agent that keeps state is still shown every row, and its late answers are ignored."""
    ending = ExactEnding(policy, cards, solver)
    if not isinstance(policy, Stateful):
        return ending

    def begin(count: int) -> Policy:
        own = policy.for_hands(count)

        def act(observations: Observations, masks: Masks) -> Answer:
            positions = from_observations(observations)
            ignored = ending.takes_over(positions) | finished(positions, solver.rules)
            answer = checked(own(observations, masks.copy()), masks, ignored)
            return ending.amend(answer, positions, masks)

        return act

    return Stateful(begin)
