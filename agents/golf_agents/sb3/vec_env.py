"""The batch environment as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from golf_env._native.positions import Flags
from golf_env.batch import Batch
from golf_env.settings import check_seed, chosen_start, shared_attributes, vector_settings


class GolfVecEnv(VecEnv):
    """Equal step for step to a `DummyVecEnv` of single environments with the same keywords."""

    def __init__(self, num_envs: int, **keywords: Any) -> None:
        settings, time_limit = vector_settings(keywords)
        self.batch = Batch(num_envs, settings, time_limit)
        self.rules = settings.rules
        self._attributes: list[dict[str, Any]] = [{} for _ in range(self.batch.size)]
        self._common = shared_attributes(settings)
        super().__init__(
            self.batch.size, self._common["observation_space"], self._common["action_space"]
        )
        self.metadata = self._common["metadata"]

    def reset(self) -> NDArray[Any]:
        batch, everyone = self.batch, ~self.batch.nobody
        try:
            starts = [
                chosen_start(options or None, batch.settings.size) for options in self._options
            ]
            batch.seed([check_seed(seed) for seed in self._seeds], everyone)
        finally:  # they hold for one reset, even a refused one
            self._reset_seeds()
            self._reset_options()
        batch.deal(everyone, starts)
        self._show()
        self.reset_infos = self._infos(batch.nobody, everyone)
        return batch.observations()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch = self.batch
        rewards, terminated, truncated, illegal, done = batch.step(self._actions, batch.nobody)
        self._show()
        infos = self._infos(illegal, batch.everyone)
        for info, cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_short
        if done.any():
            last_seen = batch.observations(done)
            batch.deal(done)
            self._show(done)
            first_infos = self._infos(batch.nobody, done)
            for hand, last, first in zip(np.flatnonzero(done), last_seen, first_infos, strict=True):
                infos[hand]["terminal_observation"] = last
                self.reset_infos[hand] = first
        return batch.observations(), rewards.astype(np.float32), done, infos

    def _show(self, chosen: Flags | None = None) -> None:
        if self.render_mode == "human":
            self.batch.frames(chosen)

    def _infos(self, illegal: Flags, chosen: Flags) -> list[dict[str, Any]]:
        columns = self.batch.infos(illegal)
        values = (v[chosen] if v.ndim > 1 else v[chosen].tolist() for v in columns.values())
        return [dict(zip(columns, row, strict=False)) for row in zip(*values, strict=True)]

    def action_masks(self) -> Flags:
        return self.batch.masks()

    def has_attr(self, attr_name: str) -> bool:
        own = all(attr_name in attributes for attributes in self._attributes)
        return own or attr_name == "action_masks" or attr_name in self._common

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        def of(hand: int) -> Any:
            if attr_name == "action_masks":
                return lambda: self.action_masks()[hand]
            for attributes in (self._attributes[hand], self._common):
                if attr_name in attributes:
                    return attributes[attr_name]
            raise AttributeError(f"a native Golf environment has no attribute {attr_name!r}")

        return [of(hand) for hand in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in self._common:
            raise AttributeError(f"{attr_name!r} is fixed when the batch is made")
        for hand in self._get_indices(indices):
            self._attributes[hand][attr_name] = value

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"a native Golf environment has no method {method_name!r}")
        results = self.action_masks() if method_name == "action_masks" else self.get_images()
        return [results[hand] for hand in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self.batch.frames()

    def render(self, mode: str | None = None) -> Any:
        if (mode or self.render_mode) == self.render_mode == "human":
            return self._show()
        if (mode or self.render_mode) == self.render_mode == "ansi":
            return "\n".join(self.get_images())
        return super().render(mode)

    def close(self) -> None:
        """There is nothing to release."""
