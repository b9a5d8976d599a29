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
from golf_env._native.positions import (
    STROKES,
    Bytes,
    Flags,
    Ints,
    from_observations,
    legal_actions,
    unseen,
)
from golf_env.game import observed_rules
from golf_env.rules import ACTIONS, DRAW, RULES, adjacency


def action_values(
    observations: ArrayLike,
    rules: str | None = None,
    objective: str = "strokes",
    *,
    masks: ArrayLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Values:
    """What each action is worth under best play with the stock hidden.

    Args:
        observations: shape (n, 481), from any hands and in any order. Rows of one layout share a
            solve, which takes a second or so for a full one. They must show the stock's counts.
        rules: they must be given, since an observation does not tell them.
        objective: `strokes` for the expected final strokes, or `win` for the chance of holing out.
        masks: shape (n, 8), as the environment gave them. If they are not the observations' legal
            actions, as with other rules or under `HideCounts`, that is a `ValueError`. They must
            be given if no row shows a stock, since `HideCounts` looks the same.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        Shape (n, 8), with NaN where an action is illegal or the hand is over.
    """
    objective, execution = as_objective(objective), Execution(workers, cluster, progress)
    rules = observed_rules(rules)
    return values_of(observed_positions(observations, rules, masks), rules, objective, execution)


def values_of(positions: Bytes, rules: str, objective: Objective, execution: Execution) -> Values:
    groups = layouts_in_play(positions, rules)
    jobs = (ValuesJob(root, positions[rows], rules, objective) for root, rows in groups)
    values = np.full((len(positions), ACTIONS), np.nan)
    for index, found in solve_all(jobs, len(groups), execution):
        values[groups[index][1]] = found
    return values


def layouts_in_play(positions: Bytes, rules: str) -> list[tuple[Bytes, Ints]]:
    """Roots, each with the rows that lie under it. A finished hand lies under none."""
    in_play = np.flatnonzero(legal_actions(positions, adjacency(rules)).any(axis=1))
    return [(root, in_play[rows]) for root, rows in group_by_root(positions[in_play])]


def observed_positions(observations: ArrayLike, rules: str, masks: ArrayLike | None) -> Bytes:
    """A user's observations, unless they may be of other rules or have their counts hidden."""
    positions = from_observations(observations)
    if masks is not None:
        _check_masks_fit(positions, np.asarray(masks), rules)
    elif positions[:, STROKES].any() and not unseen(positions).any():
        raise ValueError(
            "no observation shows a stock, and those from HideCounts look the same: pass masks=, "
            "as the environment gave them"
        )
    return positions


def _check_masks_fit(positions: Bytes, masks: np.ndarray, rules: str) -> None:
    """Masks that are not the legal actions are a `ValueError` that gives the likely cause."""
    if masks.shape != (len(positions), ACTIONS):
        raise ValueError(f"masks must have shape ({len(positions)}, {ACTIONS}), not {masks.shape}")
    if not np.isin(masks, (0, 1)).all():
        raise ValueError("masks must hold only 0 and 1, or booleans")

    def wrong_rows(rules: str) -> Flags:
        legal = legal_actions(positions, adjacency(rules))
        is_over = ~legal.any(axis=1) & masks.all(axis=1)  # the environment's mask is then all ones
        return np.asarray((legal != masks).any(axis=1) & ~is_over)

    if not (wrong := wrong_rows(rules)).any():
        return
    if fitting := [other for other in RULES if not wrong_rows(other).any()]:
        cause = "the masks fit " + " or ".join(f'rules="{other}"' for other in fitting)
    elif masks[:, DRAW].any() and not unseen(positions).any():
        cause = "no observation shows a stock, so pass those from before HideCounts"
    else:
        cause = "each mask must be the one that came with its observation"
    raise ValueError(
        f"row {wrong.argmax()}: the mask is not the observation's legal actions under {rules} "
        f"rules; {cause}"
    )


class ValuesJob(NamedTuple):
    """The values of the actions in some positions under one root."""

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
