"""The reference learners. Each has the default settings of `sb3_model` on every task."""

from typing import Any

from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO

from golf_agents.sb3 import sb3_model
from golf_agents.suite.run import Run


def _learn(run: Run, algorithm: type, network: str) -> None:
    model: Any = sb3_model(algorithm, run.sb3_vec_env(128, dtype="int8"), network, seed=run.seed)
    run.watch(model)
    model.learn(run.steps)


def ppo(run: Run) -> None:
    _learn(run, PPO, "card")


def dqn(run: Run) -> None:
    _learn(run, DQN, "card")


def ppo_mlp(run: Run) -> None:
    _learn(run, PPO, "mlp")


def dqn_mlp(run: Run) -> None:
    _learn(run, DQN, "mlp")


def recurrent_ppo(run: Run) -> None:
    _learn(run, RecurrentPPO, "card")
