"""The model-free learner: sb3-contrib's MaskablePPO on the native batch environment."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed

from golf_agents._support.files import write_atomically
from golf_agents.learners.config import PPOConfig
from golf_agents.learners.hands import training_batch
from golf_agents.learners.learner import Learner, Round, device_of, precision_of, round_seed
from golf_agents.learners.ppo_buffer import CardRolloutBuffer
from golf_agents.learners.ppo_policy import CardPolicy
from golf_agents.networks.optimizer import Muon
from golf_agents.sb3.vec_env import GolfVecEnv
from golf_env.cards import TABLEAU
from golf_env.settings import Settings


class PPOLearner(Learner):
    def __init__(self, config: PPOConfig) -> None:
        self.config = config
        self._steps_per_round = config.envs * config.rollout_steps
        self.rounds = -(-config.steps // self._steps_per_round)
        self._env = GolfVecEnv(config.envs, dtype="int8", **config.environment())
        self._env.batch = training_batch(config, config.envs)
        torch.manual_seed(config.seed)
        self.model = MaskablePPO(
            CardPolicy,
            self._env,
            learning_rate=config.learning_rate,
            n_steps=config.rollout_steps,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=1.0,  # a card is worth a stroke whenever it is played
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=config.entropy_weight,
            vf_coef=config.value_weight * TABLEAU,  # SB3 takes the mean over the cards
            device=device_of(config),
            rollout_buffer_class=CardRolloutBuffer,
            policy_kwargs={
                "rules": config.rules,
                "width": config.width,
                "layers": config.layers,
                "optimizer_class": Muon,
                "optimizer_kwargs": {"weight_decay": config.weight_decay},
            },
        )
        self.model.set_logger(Logger(None, []))
        assert isinstance(self.model.policy, CardPolicy)
        self.network, self.optimizer = self.model.policy.network, self.model.policy.optimizer
        self.network.precision = precision_of(config, self.model.device)

        batch = self._env.batch
        batch.streams[:] = round_seed(config.seed, 0).spawn(1)[0].generate_state(batch.size, "u8")
        batch.deal(batch.everyone)
        self._episode_starts = np.ones(batch.size, bool)

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        model, strokes = self.model, list[int]()

        def score(step: dict[str, Any], _: object) -> bool:
            strokes.extend(step["infos"][hand]["strokes"] for hand in np.flatnonzero(step["dones"]))
            return True

        set_random_seed(int(round_seed(self.config.seed, index).generate_state(1)[0]))
        model.lr_schedule = ConstantSchedule(learning_rate)
        # SB3 has no public way to go on from hands in mid-play, as a resumed training must.
        model.num_timesteps = index * self._steps_per_round
        model._last_obs = self._env.batch.observations()
        model._last_episode_starts = self._episode_starts
        model.learn(self._steps_per_round, score, reset_num_timesteps=False)
        self._episode_starts = model._last_episode_starts
        return Round(self._steps_per_round, np.array(strokes, np.int64))

    def hands_in_play(self) -> dict[str, NDArray[Any]]:
        batch = self._env.batch
        return {
            "positions": batch.positions,
            "stocks": batch.stocks,
            "tallies": batch.tallies,
            "streams": batch.streams.view(np.int64),
            "episode_starts": self._episode_starts,
        }

    def export(self, folder: Path) -> None:
        archive = io.BytesIO()
        # Training uses int8 for speed. The zip is for the default dtype, and names its game.
        game = Settings(rules=self.config.rules, size=self.config.largest_size)
        self.model.observation_space = game.observation_space()
        self.model.save(archive, exclude=["_last_obs", "_last_episode_starts"])
        write_atomically(folder / "model.zip", archive.getvalue())
