"""Other views of the observation. Each wraps a single environment or a vector of them."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from golf_env.cards import RANKS
from golf_env.checks import one_of
from golf_env.observation import CELLS, GRID
from golf_env.rules import ACTIONS

Array = NDArray[Any]
AnyEnv = gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any]


class _View(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """A subclass says what it shows, for one observation or for many. A vector gets `_Batched`."""

    def __new__(cls, env: Any = None, *args: Any, **keywords: Any) -> Any:
        if isinstance(env, VectorEnv):
            return _Batched(env, cls(_one_of(env), *args, **keywords))
        return super().__new__(cls)

    def __init__(self, env: AnyEnv, **settings: Any) -> None:
        RecordConstructorArgs.__init__(self, **settings)
        if not isinstance(env, gymnasium.Env):
            raise TypeError(
                f"{type(self).__name__} wraps a Gymnasium environment or vector, not {env!r:.60}"
            )
        super().__init__(env)

    def observation(self, observation: Any) -> Any:
        return self.show(observation, self.action_masks())

    def action_masks(self) -> NDArray[np.bool_]:
        return self.env.get_wrapper_attr("action_masks")()

    def show(self, observations: Array, masks: Array) -> Any:
        raise NotImplementedError

    def _box(self, *shapes: tuple[int, ...]) -> spaces.Box:
        inner = self.env.observation_space
        if not isinstance(inner, spaces.Box) or inner.shape not in shapes:
            raise TypeError(f"{type(self).__name__} needs the flat observation: apply it first")
        return inner


class ActionMaskObservation(_View):
    """Observations as a dict that also holds the mask.

    The defaults are RLlib's. TorchRL needs `mask_key="mask"` and `mask_dtype="bool"`, and Tianshou
    the keys `"obs"` and `"mask"`.

    Args:
        env: a single environment or a vector.
        observation_key: the dict's key for the observation.
        mask_key: its key for the mask.
        mask_dtype: `float32`, `int8` or `bool`.
    """

    def __init__(
        self,
        env: AnyEnv,
        observation_key: str = "observations",
        mask_key: str = "action_mask",
        mask_dtype: Any = "float32",
    ) -> None:
        name = mask_dtype if isinstance(mask_dtype, str) else np.dtype(mask_dtype).name
        self._dtype = one_of("mask_dtype", name, ("float32", "int8", "bool"))
        super().__init__(env, observation_key=observation_key, mask_key=mask_key, mask_dtype=name)
        self._keys = observation_key, mask_key
        if observation_key == mask_key or not all(isinstance(key, str) for key in self._keys):
            raise ValueError(f"the keys must be two different strings, not {self._keys}")
        mask_space = spaces.Box(0, 1, (ACTIONS,), np.dtype(name).type)
        self.observation_space = spaces.Dict(
            {observation_key: self.env.observation_space, mask_key: mask_space}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        later = {"_keys": ("observations", "action_mask"), "_dtype": "float32"}
        vars(self).update(later | state)  # older pickles lack those

    def show(self, observations: Array, masks: Array) -> dict[str, Array]:
        return {self._keys[0]: observations, self._keys[1]: masks.astype(self._dtype)}


class GridObservation(_View):
    """Observations as 37 rows of 13 ranks.

    Args:
        env: a single environment or a vector.
    """

    def __init__(self, env: AnyEnv) -> None:
        super().__init__(env)
        flat = self._box((CELLS,))
        self.observation_space = spaces.Box(
            flat.low.reshape(GRID), flat.high.reshape(GRID), dtype=flat.low.dtype.type
        )

    def show(self, observations: Array, masks: Array) -> Array:
        return observations.reshape(*observations.shape[:-1], *GRID)


class HideCounts(_View):
    """Row 36 is zero, so an agent must remember which cards it has seen.

    Where the whole deck is dealt, the counts follow from those cards, and the optimum is the same.

    Args:
        env: a single environment or a vector.
        show_stock: the row is all ones while the stock has a card, so that the mask still follows
            from the observation.
    """

    _show_stock = False  # for an older pickle

    def __init__(self, env: AnyEnv, show_stock: bool = False) -> None:
        super().__init__(env, show_stock=show_stock)
        self._show_stock, counts = show_stock, "ones" if show_stock else "zeros"
        self.observation_space = space = copy.copy(self._box((CELLS,), GRID))
        vars(space)["game"] = getattr(space, "game", {}) | {"counts": counts}

    def show(self, observations: Array, masks: Array) -> Array:
        return without_counts(observations, self._show_stock)


def without_counts(observations: Array, show_stock: bool = False) -> Array:
    hidden = observations.copy()
    counts = hidden.reshape(-1, CELLS)[:, -RANKS:]
    counts[:] = show_stock and counts.any(axis=1, keepdims=True)
    return hidden


class GolfVectorWrapper(VectorWrapper):
    """It hands on what libraries look for on a vector, and Gymnasium's wrapper does not."""

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return self.metadata["autoreset_mode"]

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, (num_envs, 8)."""
        base: Any = self.unwrapped
        return np.array(base.call("action_masks"))


class _Batched(GolfVectorWrapper):
    """A view, on a vector. Gymnasium's own observation wrappers refuse same-step autoreset."""

    def __init__(self, env: VectorEnv[Any, Any, Any], view: _View) -> None:
        super().__init__(env)
        self._view = view
        self.single_observation_space = view.observation_space
        self.observation_space = batch_space(view.observation_space, env.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._view.show(observations, self.action_masks()), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        for hand in np.flatnonzero(infos.get("_final_obs", ())):
            last, mask = infos["final_obs"][hand], infos["final_info"]["action_mask"][hand]
            infos["final_obs"][hand] = self._view.show(last, mask)
        shown = self._view.show(observations, infos["action_mask"])
        return shown, rewards, terminated, truncated, infos


def _one_of(vector: VectorEnv[Any, Any, Any]) -> gymnasium.Env[Any, Any]:
    """A stand-in that has the spaces of a vector's single environments."""
    single = gymnasium.Env[Any, Any]()
    single.observation_space = vector.single_observation_space
    single.action_space = vector.single_action_space
    return single
