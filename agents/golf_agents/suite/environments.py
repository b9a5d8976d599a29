"""A task's environments. They count their steps, deal their own hands, and show only the task.

Each is a subclass and no wrapper, so that `unwrapped` leads to nothing more.
"""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import numpy as np
from gymnasium.utils import seeding
from numpy.typing import NDArray

from golf_agents.policies.views import shown
from golf_agents.suite.tasks import Task
from golf_env import GolfEnv
from golf_env.vector import GolfVectorEnv

Array = NDArray[Any]

_NOISE_STREAM, _ACTIONS_STREAM = 1 << 96, 2 << 96  # beyond every seed of an environment


class Referee:
    """What a task changes in the steps of some environments, whichever library they are for."""

    def __init__(self, task: Task, seeds: list[int], spend: Callable[[int], None]) -> None:
        self._task, self.seeds, self._spend = task, seeds, spend
        self._noise = np.random.default_rng(seeds[0] + _NOISE_STREAM)
        self._owed = np.zeros(len(seeds))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a run's environments cannot be copied, since their steps count together")

    def prepare(self, observation_space: Any, *action_spaces: Any) -> None:
        observation_space.game |= {"counts": self._task.counts}
        for space in action_spaces:
            space.seed(self.seeds[0] + _ACTIONS_STREAM)

    def before_reset(self, options: Mapping[str, Any] | None) -> None:
        if refused := set(options or ()) - {"reset_mask"}:
            raise ValueError(f"the task deals the hands, so reset takes no {min(refused)!r}")
        self._spend(0)
        self._owed[(options or {}).get("reset_mask", ...)] = 0

    def before_step(self) -> None:
        self._spend(len(self.seeds))

    def rewards(self, cards: Any, done: Any, moved: Any = True) -> Any:
        if self._task.delayed:
            self._owed += cards
            cards = self._owed * done
            self._owed -= cards
        if self._task.noise:
            cards = cards + self._noise.normal(0, self._task.noise, len(self.seeds)) * moved
        return cards

    def observations(self, observations: Array) -> Array:
        return shown(observations, self._task.counts)

    def info(self, info: dict[str, Any]) -> dict[str, Any]:
        for key in self._task.hidden_info:
            info.pop(key, None)
            info.pop(f"_{key}", None)
        return info


class TaskEnv(GolfEnv):
    def __init__(self, referee: Referee, **settings: Any) -> None:
        super().__init__(**settings)
        self._referee = referee
        self.np_random = seeding.np_random(referee.seeds[0])[0]
        referee.prepare(self.observation_space, self.action_space)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        referee = self._referee
        referee.before_reset(options)
        observation, info = super().reset(options=options)
        return referee.observations(observation), referee.info(info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        referee = self._referee
        referee.before_step()
        observation, cards, terminated, truncated, info = super().step(action)
        reward = np.asarray(referee.rewards(cards, terminated or truncated)).item()
        return referee.observations(observation), reward, terminated, truncated, referee.info(info)


class TaskVectorEnv(GolfVectorEnv):
    def __init__(self, referee: Referee, num_envs: int, **settings: Any) -> None:
        super().__init__(num_envs, **settings)
        self._referee = referee
        self._batch.seed(referee.seeds, self._batch.everyone)
        referee.prepare(self.single_observation_space, self.action_space, self.single_action_space)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        referee = self._referee
        referee.before_reset(options)
        observations, infos = super().reset(options=options)
        return referee.observations(observations), referee.info(infos)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        referee, moved = self._referee, ~self._ended  # the others only reset
        referee.before_step()
        observations, cards, terminated, truncated, infos = super().step(actions)
        for hand in np.flatnonzero(infos.get("_final_obs", ())):
            infos["final_obs"][hand] = referee.observations(infos["final_obs"][hand])
        referee.info(infos.get("final_info", {}))
        seen = referee.observations(observations)
        rewards = referee.rewards(cards, terminated | truncated, moved)
        return seen, rewards, terminated, truncated, referee.info(infos)
