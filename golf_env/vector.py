"""The batch as a Gymnasium `VectorEnv`, equal step for step to the synchronous one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from golf_env._native.positions import Flags, observe, to_boards
from golf_env.batch import Batch
from golf_env.cards import Board
from golf_env.deals import stream_key
from golf_env.observation import CELLS
from golf_env.settings import check_seed, chosen_starts, shared_attributes, vector_settings

Array = NDArray[Any]
Infos = dict[str, Any]

_SAME_STEP, _DISABLED = AutoresetMode.SAME_STEP, AutoresetMode.DISABLED  # slow to look up


class GolfVectorEnv(VectorEnv[Array, Any, Array]):
    """`num_envs` hands that step in compiled code. It takes `GolfEnv`'s keywords.

    Environment `i` gets `seed + i`, so seeds 0 and 1 share all but one of their streams.

    Args:
        autoreset_mode: as for Gymnasium's own vectors.
        copy: if false, every step overwrites the same observations, which are read-only.
        max_episode_steps: truncates each episode, as Gymnasium's `TimeLimit` does.
    """

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        **keywords: Any,
    ) -> None:
        settings, time_limit = vector_settings(keywords)
        self._batch = Batch(num_envs, settings, time_limit)
        self.num_envs = self._batch.size
        self.rules = settings.rules
        self.render_mode = settings.render_mode
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        shared = shared_attributes(settings)
        self.metadata = shared["metadata"] | {"autoreset_mode": self.autoreset_mode}
        self.single_action_space = shared["action_space"]
        self.single_observation_space = shared["observation_space"]
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._ended = self._batch.nobody  # hands whose episode is over and not yet reset
        self._kept = None if copy else np.zeros((self.num_envs, CELLS), settings.dtype)
        self._attributes: dict[str, list[Any]] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_kept": None, "_attributes": {}} | state)  # older pickles lack these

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
        starts = chosen_starts(options, batch.settings.size, self.num_envs)
        seeds = self._seeds(seed)
        if seeds[0] is not None and chosen[0]:
            super().reset(seed=seeds[0])
        batch.seed(seeds, chosen)
        batch.deal(chosen, starts)
        self._ended = self._ended & ~chosen
        if self.render_mode == "human":
            self.render()
        return self._observations(), self._infos_of(chosen, batch.nobody.copy())

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Flags, Flags, Infos]:
        batch, mode = self._batch, self.autoreset_mode
        if mode is _DISABLED and self._ended.any():
            raise ResetNeeded(
                f"environment {self._ended.argmax()} has ended: "
                "reset it with options={'reset_mask': ...}"
            )
        if mode is _SAME_STEP or batch.deals_in_python:
            return self._step_in_parts(actions)
        observations, rewards, terminated, truncated, self._ended, infos = batch.step_and_report(
            actions, self._ended, self._kept
        )
        if self._kept is not None:
            observations = _read_only(observations)
        return observations, rewards, terminated, truncated, infos

    def _step_in_parts(self, actions: ArrayLike) -> tuple[Array, Array, Flags, Flags, Infos]:
        batch, finals = self._batch, {}
        rewards, terminated, truncated, illegal, done = batch.step(actions, self._ended)
        if self.autoreset_mode is not _SAME_STEP:
            batch.deal(self._ended)
            self._ended = done
        elif done.any():
            finals = self._finals(done, illegal.copy())
            batch.deal(done)
            illegal &= ~done
        infos = batch.infos(illegal)
        infos |= {f"_{key}": batch.everyone.copy() for key in infos}
        if self.render_mode == "human":
            self.render()
        return self._observations(), rewards, terminated, truncated, infos | finals

    def _observations(self) -> Array:
        if self._kept is None:
            return self._batch.observations()
        observe(self._batch.positions, self._kept)
        return _read_only(self._kept)

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator seeds every environment from it, as from the next reset."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self.set_attr("np_random", value)
        self._np_random, self._np_random_seed = value, -1

    def call(self, name: str, *args: Any, **keywords: Any) -> tuple[Any, ...]:
        """A method's result or an attribute for each environment, as `SyncVectorEnv` gives them."""
        if name in ("action_masks", "render"):
            return tuple(getattr(self, name)(*args, **keywords))
        if name in self._attributes:
            values = self._attributes[name]
            return tuple(each(*args, **keywords) if callable(each) else each for each in values)
        if name in (shared := shared_attributes(self._batch.settings)):
            return (shared[name],) * self.num_envs
        raise AttributeError(
            f"a native Golf environment has no {name!r}: for real single environments, "
            'pass vectorization_mode="sync" to make_vec'
        )

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """One value for all the environments, or a list with one for each."""
        if name in shared_attributes(self._batch.settings):
            raise AttributeError(f"{name!r} is fixed when the vector is made")
        each = list(values) if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise ValueError(f"give one value, or {self.num_envs} of them, not {len(each)}")
        if name == "np_random":
            if not all(isinstance(generator, np.random.Generator) for generator in each):
                raise TypeError("np_random must be a numpy.random.Generator")
            self._batch.streams[:] = [stream_key(generator) for generator in each]
        self._attributes[name] = each

    def action_masks(self) -> Flags:
        """The legal actions, (num_envs, 8)."""
        return self._batch.masks()

    def boards(self, environments: Sequence[int]) -> list[Board]:
        """Where the cards lie in these environments, without suits. It tells the stocks' order."""
        self._batch.require_reset()
        rows = list(environments)
        return to_boards(self._batch.positions[rows], self._batch.stocks[rows])

    def render(self) -> tuple[Any, ...]:
        return tuple(self._batch.frames())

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


def _read_only(observations: Array) -> Array:
    """A step updates only the cells that changed, so a caller's own changes would stay in."""
    view = observations.view()
    view.setflags(write=False)
    return view
