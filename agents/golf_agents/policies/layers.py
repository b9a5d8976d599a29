"""A policy taken apart from its `+10%random` and `+exact12`, to work out its probabilities."""

from collections.abc import Callable

import numpy as np

from golf_agents.policies.answers import as_probabilities
from golf_agents.policies.endings import ExactEnding
from golf_agents.policies.optimal import Optimal
from golf_agents.policies.protocol import Masks, Policy, Probabilities
from golf_agents.policies.stochastic import Noisy, Stochastic, mixed
from golf_env._native.positions import Bytes, Ints


class Layers:
    def __init__(self, policy: Policy) -> None:
        self._layers: list[Noisy | ExactEnding] = []  # from the inside out
        while isinstance(policy, Noisy | ExactEnding):
            self._layers.insert(0, policy)
            policy = policy.policy
        self.inner = policy
        self._endings = [each for each in self._layers if isinstance(each, ExactEnding)]

    @property
    def is_stochastic(self) -> bool:
        """Whether one of our own parts leaves something to chance."""
        is_noisy = any(isinstance(each, Noisy) and each.share for each in self._layers)
        return is_noisy or isinstance(self.inner, Stochastic)

    def prepare(self, root: Bytes) -> None:
        """Before it is asked about all that can follow `root`."""
        if isinstance(self.inner, Optimal):
            self.inner.prepare(root)
        for ending in self._endings:
            if ending.takes_over(root[None]).all():
                ending.solver.prepare(root)

    def probabilities(
        self, inner: Callable[[Ints], Probabilities], positions: Bytes, masks: Masks
    ) -> Probabilities:
        """`inner(rows)` gives the inner policy's, for the rows that are left to it."""
        rows = np.arange(len(positions))
        for ending in self._endings:
            rows = rows[~ending.takes_over(positions[rows])]
        found = np.zeros(masks.shape)
        if len(rows):
            found[rows] = inner(rows)
        for layer in self._layers:
            if isinstance(layer, Noisy):
                found = mixed(found, layer.share, masks)
            else:
                found = as_probabilities(layer.amend(found, positions, masks))
        return found
