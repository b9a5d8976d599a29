"""The demo config's training beside MaskablePPO with SB3's defaults, gradient steps included."""

import itertools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger

from golf_agents._support.executors import torch_threads
from golf_agents.benchmark import statistics
from golf_agents.benchmark.hands import score
from golf_agents.benchmark.playing import play
from golf_agents.learners.config import load_config
from golf_agents.learners.loop import build_learner, learning_rate
from golf_agents.policies.protocol import Policy
from golf_agents.policies.registry import load_policy
from golf_agents.policies.sb3_agents import as_policy
from golf_agents.policies.trained import PPOAgent
from golf_agents.speed.environments import Speed
from golf_env.deals import Dealer

DEMO, DEFAULTS = "training, demo config", "MaskablePPO's defaults"

_HANDS = 1000


class _Trainer(NamedTuple):
    advance: Callable[[], int]  # one rollout and its update; gives the steps
    policy: Policy


class Passing(NamedTuple):
    name: str
    passed: bool
    seconds: float  # of training, without the checks
    strokes: float  # at the last check
    deepest_strokes: float


def training_speed(seconds: float) -> Speed:
    rates = []
    for trainer in (_demo(), _defaults()):
        trainer.advance()  # compiles kernels
        began, steps = time.perf_counter(), trainer.advance()
        while time.perf_counter() - began < seconds:
            steps += trainer.advance()
        rates.append(steps / (time.perf_counter() - began))
    return Speed(DEMO, rates[0], DEFAULTS, rates[1])


def times_to_pass_deepest(limit: float) -> list[Passing]:
    """Train each until its paired interval against `deepest`, on shuffles, is below zero."""
    dealer = Dealer(key=1)
    boards = [dealer.deal() for _ in range(_HANDS)]

    def strokes_of(policy: Policy) -> np.ndarray:
        return score(play(policy, boards, "strict", "", str), boards, "strict", "", str).strokes

    deepest, results = strokes_of(load_policy("deepest")), []
    for name, build in ((DEMO, _demo), (DEFAULTS, _defaults)):
        trainer, seconds, passed = build(), 0.0, False
        while not passed and seconds < limit:
            next_check = min(limit, max(seconds + 2, 1.15 * seconds))
            while seconds < next_check:
                began = time.perf_counter()
                trainer.advance()
                seconds += time.perf_counter() - began
            strokes = strokes_of(trainer.policy)
            passed = statistics.paired_difference(strokes, deepest).high < 0
        results.append(Passing(name, passed, seconds, float(strokes.mean()), float(deepest.mean())))
    return results


def _demo() -> _Trainer:
    config = load_config("demo", cores=1)  # as its peer has
    learner = build_learner(config)
    rounds = itertools.cycle(range(learner.rounds))

    def advance() -> int:
        index = next(rounds)
        with torch_threads(config.threads):
            return learner.play_and_learn(index, learning_rate(config, index, learner.rounds)).steps

    return _Trainer(advance, PPOAgent(learner.network))


def _defaults() -> _Trainer:
    model = MaskablePPO("MlpPolicy", make_vec_env("Golf-v0", seed=0), seed=0, device="cpu")
    model.set_logger(Logger(None, []))

    def advance() -> int:
        model.learn(model.n_steps, reset_num_timesteps=False)
        return model.n_steps

    return _Trainer(advance, as_policy(model))
