"""One run: a learner trains on one task with one seed, and is measured as it goes."""

import contextlib
import os
import random
import sys
import time
import warnings
import zlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from golf_agents._support.extras import require
from golf_agents._support.versions import library_versions
from golf_agents.benchmark.hands import PolicyError
from golf_agents.policies.specs import PolicySpec
from golf_agents.policies.user_code import USER_FAULTS
from golf_agents.suite.environments import Referee, TaskEnv, TaskVectorEnv
from golf_agents.suite.measuring import regrets, spec_of
from golf_agents.suite.stored import Measured
from golf_agents.suite.tasks import CHECKPOINTS, EARLY_STOCKS, Task
from golf_env.checks import integer

if TYPE_CHECKING:
    from golf_agents.suite.sb3_environment import TaskVecEnv

_ENDINGS_WORTH_A_WORD = 1000


class RunError(ValueError):
    """What a learner did wrong, in words that follow its task and seed."""


class _Ended(BaseException):
    """It passes a learner's `except Exception`. `SystemExit` would kill a Dask worker."""


class Run:
    """What a learner is given.

    Attributes:
        rules: the task's rule set.
        size: the name of its game's size.
        steps: its budget, which all the run's environments share.
        seed: this run's seed.
    """

    def __init__(self, task: Task, seed: int, layout_sets: Sequence[str]) -> None:
        self.rules, self.size, self.steps, self.seed = task.rules, str(task.size), task.steps, seed
        self._task, self._seed, self._process = task, seed, os.getpid()
        self._settings = task.settings(layout_sets[0], seed)
        self._checkpoints = [int(share * task.steps) for share in CHECKPOINTS]
        self._curves: dict[str, list[tuple[int, float]]] = {name: [] for name in layout_sets}
        self._environments = self._spent = self._endings = 0
        self._watched: PolicySpec | None = None
        self._outcome: list[Measured] | Exception | None = None
        self._began, self._measuring = time.process_time(), 0.0

    def __deepcopy__(self, memo: object) -> Self:
        """`gymnasium.register` copies its entry point, and a copy must not have its own budget."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None, "_watched": None}  # it can be read, and not stepped

    def make(self, *, dtype: Any = "float32") -> TaskEnv:
        """One of the task's environments, for Gymnasium."""
        return TaskEnv(self._referee(1), dtype=dtype, **self._settings)

    def make_vec(
        self, n: int, *, dtype: Any = "float32", autoreset_mode: Any = "NextStep"
    ) -> TaskVectorEnv:
        """`n` of them, as a Gymnasium vector."""
        return TaskVectorEnv(
            self._referee(n), n, dtype=dtype, autoreset_mode=autoreset_mode, **self._settings
        )

    def sb3_vec_env(self, n: int, *, dtype: Any = "float32") -> "TaskVecEnv":
        """`n` of them, as a `VecEnv` of Stable-Baselines3."""
        require("train", "sb3_vec_env")
        from golf_agents.suite.sb3_environment import TaskVecEnv

        return TaskVecEnv(self._referee(n), n, dtype=dtype, **self._settings)

    def watch(self, policy: Any) -> None:
        """Name what to measure: whatever `regret` takes. It is measured as it then stands."""
        self._watched = spec_of(policy, self._task)

    def _referee(self, count: int) -> Referee:
        first = self._environments
        self._environments += integer("the number of environments", count, 1, self._task.steps)
        stream = zlib.crc32(self._task.name.encode()) << 64 | self._seed << 32
        return Referee(self._task, [stream | n for n in range(first, first + count)], self._spend)

    def _spend(self, steps: int) -> None:
        """Measuring waits for the next step, so that it sees what was learnt from the last ones."""
        if os.getpid() != self._process:
            raise RunError("its environments stay in its process, where their steps are counted")
        if self._outcome is None and self._spent + steps > self._task.steps:
            self._finish()
        elif self._outcome is None and steps and self._checkpoints:
            self._pass_checkpoints()
        if self._outcome is not None:
            self._endings += 1
            if self._endings == _ENDINGS_WORTH_A_WORD:
                warnings.warn("the run is over: let it out of your bare except", stacklevel=4)
            raise _Ended
        self._spent += steps

    def _pass_checkpoints(self) -> None:
        while self._checkpoints and self._checkpoints[0] <= self._spent:
            checkpoint = self._checkpoints.pop(0)
            with self._measurement():
                for layouts, curve in self._curves.items() if self._watched else ():
                    deals = self._task.measured(layouts, self._seed)
                    curve.append((checkpoint, self._regrets(deals, EARLY_STOCKS).mean()))

    def _finish(self) -> None:
        seconds, task = time.process_time() - self._began - self._measuring, self._task
        with self._measurement():
            if not self._spent:
                raise RunError("it took no step in the run's environments")
            if not self._watched:
                raise RunError("it ended without calling run.watch(policy)")
            seen = self._regrets(task.seen).tolist() if task.seen else None
            self._outcome = [
                Measured(
                    task=task.name, seed=self._seed, layouts=layouts, steps=self._spent,
                    versions=library_versions(), seconds=seconds, curve=curve, seen=seen,
                    regrets=self._regrets(task.measured(layouts, self._seed)).tolist(),
                )
                for layouts, curve in self._curves.items()
            ]  # fmt: skip

    def _regrets(self, deals: Sequence[int], *stocks: int) -> Any:
        assert self._watched
        return regrets(self._watched, self._task, deals, self._seed, *stocks)

    @contextlib.contextmanager
    def _measurement(self) -> Any:
        """A fault ends the run, where raising it in `step` would let the learner catch it."""
        began = time.process_time()
        try:
            yield
        except (PolicyError, ValueError) as error:
            self._outcome = RunError(str(error))
        self._measuring += time.process_time() - began


def seed_globally(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def train(
    learn: Callable[[Run], object], task: Task, seed: int, layout_sets: Sequence[str]
) -> list[Measured]:
    """What one run scores on each set of layouts. A learner's own exception passes through."""
    seed_globally(seed)
    run = Run(task, seed, layout_sets)
    try:
        learn(run)
    except (_Ended, *USER_FAULTS):
        if run._outcome is None:  # or else it was measured, whatever it did on its way out
            raise
    if run._outcome is None:
        run._finish()
    if not isinstance(run._outcome, list):
        raise run._outcome or AssertionError
    return run._outcome
