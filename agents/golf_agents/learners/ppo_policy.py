"""The card network as an SB3 policy.

Stored `.zip` files name `CardPolicy` by import path, so it may not move.
"""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from golf_agents.networks.actor import build_network, logits_and_chances
from golf_env._native.positions import from_observations


class CardValues(Tensor):
    """A value for each card. At a truncation SB3 adds a hand's to a reward, meaning their sum."""

    def __radd__(self, other: Any) -> Any:
        if isinstance(other, np.floating) and self.ndim == 1:
            return other + self.sum().item()
        return super().__radd__(other)


class CardPolicy(MaskableActorCriticPolicy):
    """One network is both actor and critic. Its values are by card: see `ppo_buffer`."""

    def __init__(self, *args: Any, rules: str, width: int, layers: int, **keywords: Any) -> None:
        self._shape: dict[str, Any] = {"rules": rules, "width": width, "layers": layers}
        super().__init__(*args, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = build_network(**self._shape)
        keywords: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._shape

    def _read(self, obs: PyTorchObs, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        assert isinstance(obs, Tensor)
        logits, chances = logits_and_chances(self.network, from_observations(obs.cpu().numpy()))
        distribution = self.action_dist.proba_distribution(logits)
        if masks is not None:
            distribution.apply_masking(masks)
        return distribution, chances

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._read(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._read(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: PyTorchObs, action_masks: Any = None) -> MaskableDistribution:
        return self._read(obs, action_masks)[0]

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._read(obs, None)[1].as_subclass(CardValues)
