"""The observation in the shapes that other libraries want."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from numpy.typing import NDArray

from golf_env.observation import GRID
from golf_env.rules import ACTIONS


class ActionMaskObservation(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """Observations as `{"observations": ..., "action_mask": ...}`, the dict that RLlib reads."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        mask_space = spaces.Box(0, 1, (ACTIONS,), np.float32)
        self.observation_space = spaces.Dict(
            {"observations": env.observation_space, "action_mask": mask_space}
        )

    def observation(self, observation: Any) -> dict[str, Any]:
        mask = self.env.get_wrapper_attr("action_masks")()
        return {"observations": observation, "action_mask": mask.astype(np.float32)}


class GridObservation(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """Observations as 37 rows of 13 ranks."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        flat = env.observation_space
        if not isinstance(flat, spaces.Box):
            raise TypeError("GridObservation needs the flat observation: apply it first")
        self.observation_space = spaces.Box(
            flat.low.reshape(GRID), flat.high.reshape(GRID), dtype=flat.low.dtype.type
        )

    def observation(self, observation: NDArray[Any]) -> NDArray[Any]:
        return observation.reshape(GRID)
