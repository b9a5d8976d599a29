"""Golf for Stable-Baselines3. Importing this package loads no torch."""

from typing import TYPE_CHECKING, Any

import lazy_loader

from golf_agents._support.extras import require

if TYPE_CHECKING:
    from golf_agents.sb3.vec_env import GolfVecEnv

# Pickled environments name the class as `golf_agents.sb3.GolfVecEnv`.
__getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"vec_env": ["GolfVecEnv"]})


def sb3_vec_env(n: int, **keywords: Any) -> "GolfVecEnv":
    """`n` native environments as an SB3 `VecEnv`. It takes the single environment's keywords."""
    require("train", "sb3_vec_env")
    from golf_agents.sb3.vec_env import GolfVecEnv

    return GolfVecEnv(n, **keywords)
