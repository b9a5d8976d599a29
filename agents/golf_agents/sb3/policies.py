"""SB3's policies with networks that mask themselves, so that its algorithms run unchanged.

Stored `.zip` files name these classes by import path, so they may not move.
"""

import dataclasses
from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from sb3_contrib.qrdqn.policies import QRDQNPolicy, QuantileNetwork
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from golf_agents.sb3.memory import RankMemory, State
from golf_agents.sb3.networks import ActionValues, ActorCritic, Design
from golf_env.cards import RANKS


class GolfPolicy(BasePolicy):
    """A policy for the game that its observation space names.

    `width` and `layers` shape the card network, and SB3's `net_arch` and `activation_fn` the MLP.
    `value_scale` multiplies the network's values, to suit the size of the returns.
    """

    net_arch: Any
    activation_fn: type[nn.Module]

    def __init__(
        self,
        *args: Any,
        network: str,
        width: int = 32,
        layers: int = 3,
        value_scale: float = 1.0,
        **keywords: Any,
    ) -> None:
        self._shape: dict[str, Any] = {"network": network, "width": width, "layers": layers}
        self._shape["value_scale"] = value_scale
        super().__init__(*args, **keywords)
        self.counts = self._design().counts  # it hides them itself, so it takes true observations

    def set_training_mode(self, mode: bool) -> None:
        if mode != self.training:  # DQN asks at every step, and a change visits every module
            super().set_training_mode(mode)

    def _design(self) -> Design:
        game = vars(self.observation_space)["game"]
        perceptron = {"net_arch": self.net_arch, "activation_fn": self.activation_fn}
        return Design(game["rules"], game["counts"], **self._shape, **perceptron)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._shape


class _ActorCriticPolicy(GolfPolicy):
    share_features_extractor: bool

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor: Any = ActorCritic(self._design(), shared=self.share_features_extractor)
        self.action_net: Any = nn.Identity()
        self.value_net: Any = nn.Identity()
        self._make_optimizer(lr_schedule(1))

    def _make_optimizer(self, learning_rate: float) -> None:
        keywords: dict[str, Any] = {"lr": learning_rate, **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        shared = {"share_features_extractor": self.share_features_extractor}
        return super()._get_constructor_parameters() | shared


class GolfActorCriticPolicy(_ActorCriticPolicy, ActorCriticPolicy):
    """For PPO, A2C and TRPO."""


class GolfMaskablePolicy(_ActorCriticPolicy, MaskableActorCriticPolicy):
    """For MaskablePPO. It needs no masks, since RL Zoo evaluates without them."""

    def get_distribution(self, obs: PyTorchObs, action_masks: Any = None) -> MaskableDistribution:
        masks = self.mlp_extractor.legal(obs) if action_masks is None else action_masks
        return super().get_distribution(obs, masks)


class GolfRecurrentPolicy(_ActorCriticPolicy, RecurrentActorCriticPolicy):
    """For RecurrentPPO. Actor and critic share one LSTM, of `lstm_hidden_size` for each rank."""

    def __init__(self, *args: Any, lstm_hidden_size: int = 4, **keywords: Any) -> None:
        self._memory = lstm_hidden_size
        one_lstm: dict[str, Any] = {"shared_lstm": True, "enable_critic_lstm": False}
        super().__init__(*args, lstm_hidden_size=RANKS * lstm_hidden_size, **keywords, **one_lstm)
        self.lstm_actor: Any = RankMemory(lstm_hidden_size, self.lstm_actor.num_layers)
        self._make_optimizer(self.optimizer.defaults["lr"])

    def _design(self) -> Design:
        return dataclasses.replace(super()._design(), memory=self._memory)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        lstm = {"lstm_hidden_size": self._memory, "n_lstm_layers": self.lstm_actor.num_layers}
        return super()._get_constructor_parameters() | lstm

    @staticmethod
    def _process_sequence(  # type: ignore[override]
        features: Tensor, lstm_states: State, episode_starts: Tensor, lstm: nn.Module
    ) -> tuple[Tensor, State]:
        memory, state = lstm(features, lstm_states, episode_starts)
        return torch.column_stack([features, memory]), state

    # SB3's own two would run the shared network once for the actor, and again for the critic.

    def forward(  # type: ignore[override]
        self,
        obs: Tensor,
        lstm_states: RNNStates,
        episode_starts: Tensor,
        deterministic: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor, RNNStates]:
        distribution, values, state = self._read(obs, lstm_states, episode_starts)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions), RNNStates(state, state)

    def evaluate_actions(  # type: ignore[override]
        self, obs: Tensor, actions: Tensor, lstm_states: RNNStates, episode_starts: Tensor
    ) -> tuple[Tensor, Tensor, Any]:
        distribution, values, _ = self._read(obs, lstm_states, episode_starts)
        return values, distribution.log_prob(actions), distribution.entropy()

    def _read(self, obs: Tensor, states: Any, starts: Tensor) -> tuple[Distribution, Tensor, State]:
        rows, state = self._process_sequence(obs.float(), states.pi, starts, self.lstm_actor)
        logits, values = self.mlp_extractor(rows)
        return self._get_action_dist_from_latent(logits), values, state


class GolfDQNPolicy(GolfPolicy, DQNPolicy):
    def make_q_net(self) -> QNetwork:
        q_net = QNetwork(**self._update_features_extractor(self.net_args | {"net_arch": []}))
        q_net.q_net = nn.Sequential(ActionValues(self._design()))
        return q_net


class GolfQRDQNPolicy(GolfPolicy, QRDQNPolicy):
    def make_quantile_net(self) -> QuantileNetwork:
        net = QuantileNetwork(**self._update_features_extractor(self.net_args | {"net_arch": []}))
        net.quantile_net = nn.Sequential(ActionValues(self._design(), self.n_quantiles))
        return net
