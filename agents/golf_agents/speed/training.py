"""The demo config's training beside MaskablePPO with SB3's defaults, gradient steps included."""

import itertools
import time
from collections.abc import Callable
from typing import NamedTuple

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger

from golf_agents._support.executors import torch_threads
from golf_agents.benchmark.comparison import compare
from golf_agents.learners.config import load_config
from golf_agents.learners.loop import build_learner, learning_rate
from golf_agents.policies.protocol import Policy
from golf_agents.policies.sb3_agents import as_policy
from golf_agents.policies.trained import PPOAgent
from golf_agents.speed.environments import Speed, race
from golf_env.deals import Dealer

DEMO, DEFAULTS = "training, demo config", "MaskablePPO's defaults"

_HANDS = 1000


class _Trainer(NamedTuple):
    advance: Callable[[], int]  # one rollout and its update; gives the steps
    policy: Policy

    def timed(self) -> float:
        began = time.perf_counter()
        return self.advance() / (time.perf_counter() - began)


class Passing(NamedTuple):
    name: str
    passed: bool
    seconds: float  # of training, without the checks
    strokes: float  # at the last check
    deepest_strokes: float


def training_speed(seconds: float) -> Speed:
    return race({DEMO: _demo().timed}, DEFAULTS, _defaults().timed, seconds)[0]


def times_to_pass_deepest(limit: float) -> list[Passing]:
    """Train each until its paired interval against `deepest`, on shuffles, is below zero."""
    dealer, results = Dealer(key=1), []
    boards = [dealer.deal() for _ in range(_HANDS)]
    for name, build in ((DEMO, _demo), (DEFAULTS, _defaults)):
        trainer, seconds, passed = build(), 0.0, False
        while not passed and seconds < limit:
            next_check = min(limit, max(seconds + 2, 1.15 * seconds))
            while seconds < next_check:
                began = time.perf_counter()
                trainer.advance()
                seconds += time.perf_counter() - began
            found = compare({name: trainer.policy, "deepest": "deepest"}, deals=boards, workers=1)
            passed = (gain := found.difference(name, "deepest")) is not None and gain.high < 0
        strokes = (found[label].mean_strokes.mean for label in (name, "deepest"))
        results.append(Passing(name, passed, seconds, *strokes))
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
