"""The batch as a Gymnasium `VectorEnv`, equal step for step to the synchronous one."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from golf_env.batch import Batch
from golf_env.positions import Flags
from golf_env.rules import ACTIONS
from golf_env.settings import RENDER_FPS, RENDER_MODES, Settings, check_seed, chosen_start

Array = NDArray[Any]
Infos = dict[str, Any]

_PARTNERS = (
    "_action_mask", "_strokes", "_stock_left", "_streak", "_longest_streak", "_illegal",
    "_is_success",
)  # fmt: skip


class GolfVectorEnv(VectorEnv[Array, Any, Array]):
    """`num_envs` hands that step in compiled code. It takes `GolfEnv`'s keywords.

    Environment `i` gets `seed + i`, so seeds 0 and 1 share all but one of their streams.
    """

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        settings = Settings(**keywords)
        self._batch = Batch(num_envs, settings)
        self.num_envs = self._batch.size
        self.rules = settings.rules
        self.render_mode = settings.render_mode
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.single_observation_space = settings.observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._ended = self._batch.nobody  # hands whose episode is over and not yet reset
        self._all_present = np.ones((len(_PARTNERS), self.num_envs), bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, Infos]:
        batch, chosen = self._batch, self._batch.everyone
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = self._check_reset_mask(options.pop("reset_mask"))
            if not chosen.all():
                batch.require_reset()
        start, seeds = chosen_start(options), self._seeds(seed)
        if seeds[0] is not None and chosen[0]:
            super().reset(seed=seeds[0])
        batch.seed(seeds, chosen)
        batch.deal(chosen, start)
        self._ended = self._ended & ~chosen
        if self.render_mode == "human":
            self.render()
        return batch.observations(), self._infos_of(chosen, batch.nobody.copy())

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Flags, Flags, Infos]:
        batch, mode = self._batch, self.autoreset_mode
        if mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(
                f"environment {self._ended.argmax()} has ended: "
                "reset it with options={'reset_mask': ...}"
            )
        rewards, terminated, truncated, illegal, done = batch.step(actions, self._ended)
        finals: Infos = {}
        if mode is AutoresetMode.SAME_STEP:
            if done.any():
                finals = self._finals(done, illegal.copy())
                batch.deal(done)
                illegal &= ~done
        else:
            if mode is AutoresetMode.NEXT_STEP:
                batch.deal(self._ended)
            self._ended = done
        infos = batch.infos(illegal)
        infos.update(zip(_PARTNERS, self._all_present.copy(), strict=False))
        infos.update(finals)
        if self.render_mode == "human":
            self.render()
        return batch.observations(), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """The legal actions, (num_envs, 8)."""
        return self._batch.masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(self._batch.frames()) if self.render_mode else (None,) * self.num_envs

    def _infos_of(self, chosen: Flags, illegal: Flags) -> Infos:
        """Gymnasium's form for values that only some environments have."""
        infos = self._batch.infos(illegal)
        for key, values in list(infos.items()):
            values[~chosen] = 0
            infos[f"_{key}"] = chosen.copy()
        return infos

    def _finals(self, done: Flags, illegal: Flags) -> Infos:
        final_obs = np.full(self.num_envs, None, object)
        for hand, seen in zip(np.flatnonzero(done), self._batch.observations(done), strict=True):
            final_obs[hand] = seen
        return {
            "final_obs": final_obs,
            "_final_obs": done.copy(),
            "final_info": self._infos_of(done, illegal),
            "_final_info": done.copy(),
        }

    def _seeds(self, seed: Any) -> list[int | None]:
        if isinstance(seed, list | tuple) or np.ndim(seed) == 1:
            if len(seed) != self.num_envs:
                raise ValueError(f"give {self.num_envs} seeds, one for each, not {len(seed)}")
            return [check_seed(each) for each in seed]
        first = check_seed(seed)
        return [None if first is None else first + hand for hand in range(self.num_envs)]

    def _check_reset_mask(self, mask: Any) -> Flags:
        if not isinstance(mask, np.ndarray) or mask.dtype != bool:
            raise TypeError("reset_mask must be a NumPy array of bool")
        if mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must have shape ({self.num_envs},), not {mask.shape}")
        if not mask.any():
            raise ValueError("reset_mask must choose at least one environment")
        return mask.copy()


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(each.value for each in AutoresetMode)
        raise ValueError(f"autoreset_mode must be one of {choices}, not {mode!r}") from None
