"""A policy's regret on a task's layouts."""

import contextlib
import os
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark.playing import play
from golf_agents.benchmark.starts import reshuffled
from golf_agents.policies.protocol import Policy
from golf_agents.policies.registry import parse_policy
from golf_agents.policies.specs import InMemory, PolicySpec
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.views import shown
from golf_agents.solvers.many import OptimumJob
from golf_agents.solvers.optima import read_tables
from golf_agents.suite.tasks import STOCKS, Task
from golf_env.rules import DRAW
from golf_env.starts import sized

_HANDS_AT_ONCE = 512
_LABEL = "that is watched"


def spec_of(policy: Any, task: Task) -> PolicySpec:
    if isinstance(policy, str | os.PathLike):
        return parse_policy(policy, task.rules, task.objective)[1]
    return InMemory(_LABEL, task.rules, policy)


def regrets(
    spec: PolicySpec, task: Task, deals: Sequence[int], seed: int, stocks: int = STOCKS
) -> NDArray[np.float64]:
    """For each deal, the mean shortfall from its optimum on that many stocks.

    Each seed and each repeat of a deal has its own stocks, which are the same for every learner.
    """
    starts, objective, optima = [sized(d, task.size) for d in deals], task.objective, read_tables()
    boards = [
        reshuffled(start, (seed * STOCKS + stock) * len(starts) + place)
        for place, start in enumerate(starts)
        for stock in range(stocks)
    ]
    with _random_states_kept():
        policy = _seeing(spec.load(seed), task.counts)
        actions = [
            play(
                policy, boards[first : first + _HANDS_AT_ONCE], task.rules, _LABEL,
                lambda hand, first=first: f"deal {deals[(first + hand) // stocks]}",  # type: ignore[misc]
                seed=seed * len(boards) + first,
            )
            for first in range(0, len(boards), _HANDS_AT_ONCE)
        ]  # fmt: skip
    strokes = task.size.tableau - (np.concatenate(actions) < DRAW).sum(axis=1)
    outcomes = objective.outcomes(strokes).reshape(len(deals), stocks).mean(axis=1)
    best = [optima[OptimumJob(start, task.rules, objective)] for start in starts]
    return objective.sign * (outcomes - best)


def _seeing(policy: Policy, counts: str) -> Policy:
    if isinstance(policy, Stateful):
        return replace(policy, begin=lambda hands: _seeing(policy.begin(hands), counts))
    return lambda observations, masks: policy(shown(observations, counts), masks)


@contextlib.contextmanager
def _random_states_kept() -> Iterator[None]:
    """A policy that samples from a global generator must not shift the training's numbers."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
            stack.enter_context(torch.random.fork_rng(gpus))
        yield
