"""Settings that learn Golf, for each of SB3's algorithms with discrete actions."""

from typing import Any, TypeVar

import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule

from golf_agents.networks.optimizer import Muon
from golf_agents.sb3 import policies
from golf_agents.sb3.game import as_golf_vector
from golf_env.checks import one_of

Model = TypeVar("Model", bound=BaseAlgorithm)

_POLICIES = {
    PPO: policies.GolfActorCriticPolicy,
    A2C: policies.GolfActorCriticPolicy,
    TRPO: policies.GolfActorCriticPolicy,
    MaskablePPO: policies.GolfMaskablePolicy,
    RecurrentPPO: policies.GolfRecurrentPolicy,
    DQN: policies.GolfDQNPolicy,
    QRDQN: policies.GolfQRDQNPolicy,
}


def build_model(algorithm: type[Model], env: Any, network: str, settings: dict[str, Any]) -> Model:
    family = next((each for each in getattr(algorithm, "__mro__", ()) if each in _POLICIES), None)
    if family is None:
        names = ", ".join(each.__name__ for each in _POLICIES)
        raise TypeError(f"algorithm must be {names} or a subclass, not {algorithm!r:.60}")
    one_of("network", network, ("card", "mlp"))
    env = as_golf_vector(env)
    if vars(env.observation_space)["game"]["counts"] == "zeros" and family is not MaskablePPO:
        raise ValueError(
            f"{algorithm.__name__} cannot tell a legal draw under HideCounts, which also hides "
            "whether the stock is empty: use HideCounts(env, show_stock=True), or MaskablePPO"
        )
    n = env.num_envs
    chosen: dict[str, Any] = {"gamma": 1.0, "device": "cpu"}
    chosen["learning_rate"] = LinearSchedule(0.01 if network == "card" else 0.004, 2e-4, 1.0)
    shape: dict[str, Any] = {"optimizer_class": Muon}
    if network == "mlp":
        shape |= {"net_arch": [128, 64], "activation_fn": torch.nn.ReLU}
    if family in (DQN, QRDQN):
        chosen |= {
            "train_freq": max(1, 256 // n),
            "gradient_steps": max(1, n // 256),
            "batch_size": 256,
            "buffer_size": 32768,
            "learning_starts": 512,
            "target_update_interval": 2048,
            "n_steps": 3,
            "exploration_initial_eps": 0.3,
            "exploration_final_eps": 0.05,
            "exploration_fraction": 0.5,
        }
    else:
        chosen |= {"n_steps": max(8, 2048 // n), "gae_lambda": 0.5}
    if family in (PPO, MaskablePPO, RecurrentPPO):
        chosen |= {"batch_size": 256, "n_epochs": 1, "ent_coef": 0.03, "vf_coef": 0.25}
    if family is QRDQN:
        shape["n_quantiles"] = 3
    if family is TRPO:
        shape["share_features_extractor"] = False
    shape |= (settings.get("policy_kwargs") or {}) | {"network": network}
    model = algorithm(_POLICIES[family], env, **chosen | settings | {"policy_kwargs": shape})
    if model.seed is not None:
        env.seed(model.seed * n)  # SB3's seed + i would give seeds 0 and 1 mostly the same hands
    return model
