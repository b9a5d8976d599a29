"""A task's environments for Stable-Baselines3. They lie apart because they need torch."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from golf_agents.sb3.vec_env import GolfVecEnv
from golf_agents.suite.environments import Array, Referee


class TaskVecEnv(GolfVecEnv):
    def __init__(self, referee: Referee, num_envs: int, **settings: Any) -> None:
        super().__init__(num_envs, **settings)
        self._referee = referee
        self.batch.seed(referee.seeds, self.batch.everyone)
        referee.prepare(self.observation_space, self.action_space)

    def reset(self) -> Array:
        referee, options = self._referee, next(filter(None, self._options), None)
        self._reset_options()
        self._reset_seeds()
        referee.before_reset(options)
        return referee.observations(super().reset())

    def step_wait(self) -> VecEnvStepReturn:
        referee = self._referee
        referee.before_step()
        observations, cards, done, infos = super().step_wait()
        for hand in np.flatnonzero(done):
            last = infos[hand]["terminal_observation"]
            infos[hand]["terminal_observation"] = referee.observations(last)
        rewards = referee.rewards(cards, done).astype(np.float32)
        return referee.observations(np.asarray(observations)), rewards, done, infos

    def _infos(self, *arguments: Any) -> list[dict[str, Any]]:
        return [*map(self._referee.info, super()._infos(*arguments))]
