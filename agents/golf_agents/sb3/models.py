"""An SB3 model for an environment: its policy, and the defaults fitted to its size."""

import copy
from typing import Any, TypeVar

from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule

from golf_agents.sb3 import policies
from golf_agents.sb3.defaults import ALGORITHMS, NETWORKS, Settings
from golf_agents.sb3.game import as_golf_vector
from golf_env.checks import one_of

Model = TypeVar("Model", bound=BaseAlgorithm)

_POLICIES: dict[type, type[policies.GolfPolicy]] = {
    DQN: policies.GolfDQNPolicy,
    QRDQN: policies.GolfQRDQNPolicy,
    MaskablePPO: policies.GolfMaskablePolicy,
    RecurrentPPO: policies.GolfRecurrentPolicy,
}
_NOT_FOR = {"card": ("net_arch", "activation_fn"), "mlp": ("width", "layers")}
_LAST_LEARNING_RATE = 0.02  # of the first
_WIN_SCALE = 0.1  # returns of 0 or 1 would drown in the steps that suit a count of cards
_FEWEST_STEPS = 8  # of each environment in a rollout


def build_model(algorithm: type[Model], env: Any, network: str, settings: Settings) -> Model:
    family = next((each for each in getattr(algorithm, "__mro__", ()) if each in ALGORITHMS), None)
    if family is None:
        names = ", ".join(each.__name__ for each in ALGORITHMS)
        raise TypeError(f"algorithm must be {names} or a subclass, not {algorithm!r:.60}")
    defaults = dict(ALGORITHMS[family][one_of("network", network, tuple(NETWORKS))])
    shape = _policy_kwargs(network, defaults, settings.get("policy_kwargs") or {})
    env = as_golf_vector(env)
    if vars(env.observation_space)["game"]["counts"] == "zeros" and family is not MaskablePPO:
        raise ValueError(
            f"{algorithm.__name__} cannot tell a legal draw under HideCounts, which also hides "
            "whether the stock is empty: use HideCounts(env, show_stock=True), or MaskablePPO"
        )

    if all(each.reward == "win" for each in env.get_attr("settings")):
        shape.setdefault("value_scale", _WIN_SCALE)
        if "vf_coef" in defaults:
            defaults["vf_coef"] /= shape["value_scale"] ** 2
    rate = defaults["learning_rate"]
    defaults["learning_rate"] = LinearSchedule(rate, _LAST_LEARNING_RATE * rate, end_fraction=1.0)
    _fit_to_environments(defaults, env.num_envs, settings)
    chosen: Settings = {"device": "cpu"} | defaults | settings | {"policy_kwargs": shape}
    model = algorithm(_POLICIES.get(family, policies.GolfActorCriticPolicy), env, **chosen)
    if model.seed is not None:
        env.seed(model.seed * env.num_envs)  # with SB3's seed + i, seeds would share their hands
    return model


def _policy_kwargs(network: str, defaults: Settings, given: Settings) -> Settings:
    for key in ("features_extractor_class", "features_extractor_kwargs", *_NOT_FOR[network]):
        if key in given:
            raise ValueError(f"policy_kwargs has {key}, which the {network} network does not use")
    if isinstance(given.get("net_arch"), dict):
        raise ValueError("the actor and the critic have one shape, so net_arch is a list of widths")
    shape: Settings = copy.deepcopy(NETWORKS[network] | defaults.get("policy_kwargs", {}))
    if "optimizer_class" in given:
        shape.pop("optimizer_kwargs", None)
    return shape | given | {"network": network}


def _fit_to_environments(defaults: Settings, envs: int, given: Settings) -> None:
    """SB3 counts the steps of one environment, and the defaults count them all."""
    if every := defaults.pop("train_every", None):
        defaults["train_freq"] = max(1, round(every / envs))
        defaults["gradient_steps"] = max(1, round(envs / every))
        defaults["target_update_interval"] = max(defaults["target_update_interval"], envs)
        return
    eighths = max(1, round(defaults.pop("rollout") / envs / _FEWEST_STEPS))
    defaults["n_steps"] = given.get("n_steps", _FEWEST_STEPS * eighths)
    if wanted := defaults.get("batch_size"):
        rollout = envs * defaults["n_steps"]
        even_sizes = (size for size in range(1, 2 * wanted) if rollout % size == 0)
        defaults["batch_size"] = min(even_sizes, key=lambda size: abs(size - wanted))
