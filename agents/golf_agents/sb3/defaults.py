"""Settings that learn Golf in 262,144 steps of the small game, chosen on validation deals.

`rollout` and `train_every` count the steps of all environments together, so that any number of
them learns alike. The learning rate falls linearly over each call of `learn`.
"""

from typing import Any

import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO

from golf_agents.networks.optimizer import Muon

Settings = dict[str, Any]


def _with(settings: Settings, **policy_kwargs: Any) -> Settings:
    return settings | {"policy_kwargs": settings.get("policy_kwargs", {}) | policy_kwargs}


NETWORKS: dict[str, Settings] = {
    "card": {"width": 32, "layers": 3, "optimizer_class": Muon},
    "mlp": {
        "net_arch": [256],
        "activation_fn": torch.nn.ReLU,
        "optimizer_class": torch.optim.AdamW,
        "optimizer_kwargs": {"weight_decay": 0.0, "fused": True},
    },
}

# An MLP learns too slowly to see far ahead, and does better with a short horizon.
_CARD: Settings = {"gamma": 1.0}
_MLP: Settings = {"gamma": 0.8}

_CARD_PPO = _CARD | {
    "learning_rate": 0.01, "rollout": 2048, "batch_size": 256, "n_epochs": 1, "clip_range": 0.3,
    "gae_lambda": 0.6, "ent_coef": 0.04, "vf_coef": 0.5,
    "policy_kwargs": {"layers": 4, "optimizer_kwargs": {"weight_decay": 0.03}},
}  # fmt: skip
_MLP_PPO = _MLP | {
    "learning_rate": 0.003, "rollout": 1024, "batch_size": 256, "n_epochs": 1, "clip_range": 0.3,
    "gae_lambda": 0.3, "ent_coef": 0.15, "vf_coef": 0.3,
}  # fmt: skip

_A2C: Settings = {"rollout": 512, "gae_lambda": 0.5, "normalize_advantage": True}
_CARD_A2C = _CARD | _A2C | {"learning_rate": 0.014, "ent_coef": 0.03, "vf_coef": 0.25}
_MLP_A2C = _MLP | _A2C | {"learning_rate": 0.003, "ent_coef": 0.15, "vf_coef": 0.3}

# TRPO takes few steps, so its advantages lean wholly on the critic, which has less noise.
_TRPO: Settings = {
    "learning_rate": 0.01, "rollout": 2048, "batch_size": 256, "n_critic_updates": 1,
    "gae_lambda": 0.0, "cg_max_steps": 4, "cg_damping": 0.01, "target_kl": 0.003,
    "policy_kwargs": {"share_features_extractor": False},
}  # fmt: skip
_CARD_TRPO = _TRPO | {"gamma": 0.9}

# Exploration takes any of the eight actions, and most are illegal, so it stays rare.
_DQN: Settings = {
    "buffer_size": 65536, "learning_starts": 512, "exploration_fraction": 0.5,
    "exploration_initial_eps": 0.2, "exploration_final_eps": 0.1,
}  # fmt: skip
_CARD_DQN = _CARD | _DQN | {
    "learning_rate": 0.009, "train_every": 256, "batch_size": 256, "target_update_interval": 512,
}  # fmt: skip
_MLP_DQN = _MLP | _DQN | {
    "learning_rate": 0.002, "train_every": 256, "batch_size": 512, "target_update_interval": 2048,
    "policy_kwargs": {"net_arch": [128], "optimizer_kwargs": {"weight_decay": 0.1, "fused": True}},
}  # fmt: skip

ALGORITHMS: dict[type, dict[str, Settings]] = {
    PPO: {"card": _CARD_PPO, "mlp": _MLP_PPO},
    A2C: {"card": _CARD_A2C, "mlp": _MLP_A2C},
    DQN: {"card": _CARD_DQN, "mlp": _MLP_DQN},
    MaskablePPO: {"card": _CARD_PPO, "mlp": _MLP_PPO},
    QRDQN: {"card": _with(_CARD_DQN, n_quantiles=8), "mlp": _with(_MLP_DQN, n_quantiles=8)},
    TRPO: {"card": _CARD_TRPO, "mlp": _MLP | _TRPO},
    RecurrentPPO: {
        "card": _with(_CARD_PPO, lstm_hidden_size=4),
        "mlp": _with(_MLP_PPO, lstm_hidden_size=4),
    },
}
