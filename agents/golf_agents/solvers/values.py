"""`action_values`: the exact value of every action, from bare observations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golf_agents._support.executors import Execution, Progress
from golf_agents.objectives import Objective, as_objective
from golf_agents.solvers.hidden.afterstates import solve_afterstates
from golf_agents.solvers.hidden.choices import Choices, Values
from golf_agents.solvers.hidden.jobs import solve_all
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_agents.solvers.hidden.roots import group_by_root
from golf_env._native.positions import Bytes, from_observations, legal_actions
from golf_env.rules import ACTIONS, adjacency


def action_values(
    observations: ArrayLike,
    rules: str = "strict",
    objective: str = "strokes",
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Values:
    """What each action is worth under best play with the stock hidden.

    Args:
        observations: shape (n, 481), from any hands and in any order. Rows of one layout share a
            solve, which takes seconds and gigabytes for a full one.
        objective: `strokes` for the expected final strokes, or `win` for the chance of holing out.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        Shape (n, 8), with NaN where an action is illegal or the hand is over.
    """
    objective, execution = as_objective(objective), Execution(workers, cluster, progress)
    positions = from_observations(observations)
    in_play = np.flatnonzero(legal_actions(positions, adjacency(rules)).any(axis=1))
    groups = [(root, in_play[rows]) for root, rows in group_by_root(positions[in_play])]
    jobs = (_ValuesJob(root, positions[rows], rules, objective) for root, rows in groups)
    values = np.full((len(positions), ACTIONS), np.nan)
    for index, found in solve_all(jobs, len(groups), execution):
        values[groups[index][1]] = found
    return values


class _ValuesJob(NamedTuple):
    root: Bytes
    positions: Bytes
    rules: str
    objective: Objective

    def solve(self, threads: int | None, progress: SolveProgress | None) -> Values:
        choices = Choices(self.positions, self.rules)
        costs, _ = solve_afterstates(
            self.root, self.rules, self.objective, afterstates=choices.afterstates,
            threads=threads, progress=progress,
        )  # fmt: skip
        return choices.values(costs, self.objective)
