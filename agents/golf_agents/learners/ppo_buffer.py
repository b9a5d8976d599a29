"""A rollout buffer for a critic that values each card apart.

A hand's return is the sum of 35 small ones: 1 for each card that gets played. Fitting those
teaches the critic far more than their sum does. Advantages come from the sum, as usual, and
MaskablePPO's own loss does the rest. Stored `.zip` files name this class, so it may not move.
"""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from torch import Tensor

from golf_env._native.positions import from_observations, heights
from golf_env.cards import DEPTH, TABLEAU
from golf_env.rules import ACTIONS, DRAW


class CardRolloutBuffer(MaskableRolloutBuffer):
    def reset(self) -> None:
        super().reset()
        self._card_values = np.zeros((self.buffer_size, self.n_envs, TABLEAU), np.float32)
        self._card_rewards = np.zeros_like(self._card_values)

    def add(self, *step: Any, action_masks: np.ndarray | None = None, **keywords: Any) -> None:
        observations, actions, rewards, starts, values, log_probs = step
        self._card_values[self.pos] = values.cpu().numpy()
        self._card_rewards[self.pos] = self._by_card(
            observations, actions[:, 0], rewards, action_masks
        )
        step = observations, actions, rewards, starts, values.sum(1), log_probs
        super().add(*step, action_masks=action_masks, **keywords)

    def _by_card(
        self, observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, masks: Any
    ) -> np.ndarray:
        """A played card gets its reward. A truncation's bootstrap is shared out by value."""
        shares = np.zeros((len(rewards), TABLEAU), np.float32)
        hands = np.flatnonzero(rewards)
        tallness = heights(from_observations(observations[hands]))
        plays = actions[hands] != DRAW
        if masks is not None:
            plays &= np.reshape(masks, (-1, ACTIONS))[hands, actions[hands]].astype(bool)
        columns = actions[hands[plays]]
        shares[hands[plays], DEPTH * columns + tallness[plays, columns] - 1] = 1
        weights = self._card_values[self.pos] * (1 - shares) + 1e-12
        rest = rewards - shares.sum(axis=1)
        return shares + rest[:, None] * weights / weights.sum(axis=1, keepdims=True)

    def compute_returns_and_advantage(self, last_values: Tensor, dones: np.ndarray) -> None:
        super().compute_returns_and_advantage(last_values.sum(1), dones)
        returns = np.empty_like(self._card_values)
        future, ended = last_values.cpu().numpy(), dones
        for step in reversed(range(self.buffer_size)):
            returns[step] = self._card_rewards[step] + self.gamma * (1 - ended[:, None]) * future
            future = (
                self.gae_lambda * returns[step] + (1 - self.gae_lambda) * self._card_values[step]
            )
            ended = self.episode_starts[step]
        self._card_returns = self.swap_and_flatten(returns)

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> MaskableRolloutBufferSamples:  # type: ignore[override]
        samples = super()._get_samples(batch_inds, env)
        return samples._replace(returns=self.to_torch(self._card_returns[batch_inds].ravel()))
