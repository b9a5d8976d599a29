"""Golf for Stable-Baselines3. Importing this package loads no torch."""

from typing import TYPE_CHECKING, Any

import lazy_loader

from golf_agents._support.extras import require

if TYPE_CHECKING:
    from golf_agents.sb3.models import Model
    from golf_agents.sb3.vec_env import GolfVecEnv

# Pickled environments name the class as `golf_agents.sb3.GolfVecEnv`.
__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"vec_env": ["GolfVecEnv"]})


def sb3_vec_env(n: int, **keywords: Any) -> "GolfVecEnv":
    """Native environments as an SB3 `VecEnv`.

    Args:
        n: how many hands are played at once.
        **keywords: the single environment's, such as `rules` and `size`.

    Returns:
        The equal of a `DummyVecEnv` of single environments, but much quicker.
    """
    require("train", "sb3_vec_env")
    from golf_agents.sb3.vec_env import GolfVecEnv

    return GolfVecEnv(n, **keywords)


def sb3_model(
    algorithm: "type[Model]", env: Any, network: str = "card", **settings: Any
) -> "Model":
    """An untrained SB3 model whose policy masks itself, with settings that learn Golf.

    Args:
        algorithm: SB3's `PPO`, `A2C` or `DQN`, sb3-contrib's `MaskablePPO`, `QRDQN`, `TRPO` or
            `RecurrentPPO`, or a subclass of one.
        env: a Gymnasium environment or an SB3 `VecEnv`, with raw observations. It is reset.
        network: `"card"` or `"mlp"`.
        **settings: the algorithm's own, in place of the defaults. `policy_kwargs` is merged with
            them, and takes `width` and `layers` for the card network, or `net_arch` for the MLP.

    Returns:
        An ordinary model of that class.
    """
    require("train", "sb3_model")
    from golf_agents.sb3.models import build_model

    return build_model(algorithm, env, network, settings)
