"""The card network as an SB3 features extractor.

Stored `.zip` files name `CardExtractor` by import path, so it may not move.
"""

from collections.abc import Callable
from typing import Any, Self

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from golf_agents.networks.actor_critic import CardActorCritic
from golf_env import action_masks
from golf_env.observation import CELLS
from golf_env.rules import ACTIONS, DRAW

# SB3's action head starts near zero, so it needs large features to learn from. The value must be
# small beside them, or every step of the head shakes all the logits.
_SCALE = 10


class CardExtractor(BaseFeaturesExtractor):
    """`CardActorCritic`'s outputs as nine features: one for each action, and the value.

    Give the last three arguments as `features_extractor_kwargs`.

    Args:
        observation_space: Golf's raw observations.
        rules: by default the environment's.
        width: of each card's and rank's vector.
        layers: rounds of messages between the cards and the ranks.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        rules: str | None = None,
        width: int = 32,
        layers: int = 2,
    ) -> None:
        if observation_space.shape != (CELLS,):
            raise ValueError(
                f"CardExtractor takes Golf's raw observations of shape ({CELLS},), "
                f"not {observation_space!s:.80}"
            )
        super().__init__(observation_space, ACTIONS + 1)
        rules = rules or getattr(observation_space, "game", {}).get("rules", "strict")
        self.cards = CardActorCritic(rules, width, layers)

    def forward(self, observations: Tensor) -> Tensor:
        logits, values = self.cards(observations)
        # A column that no rules could play is zero, which spares the head its noise.
        legal = torch.from_numpy(action_masks(observations.detach().cpu().numpy(), "wrap"))
        legal[:, DRAW] = True
        return torch.column_stack([_SCALE * logits * legal.to(logits.device), values / _SCALE - 1])

    def apply(self, fn: Callable[[torch.nn.Module], None]) -> Self:
        """SB3's orthogonal initialisation is skipped: it would blow up the sums of messages."""
        return self if getattr(fn, "func", None) is BasePolicy.init_weights else super().apply(fn)
