"""`evaluate` and `q_values`: what a policy is worth, over every order of the stock."""

import functools
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_agents._support.executors import Execution, Progress
from golf_agents._support.machine import require_memory
from golf_agents.benchmark.entrants import Source, game_of, one_entrant
from golf_agents.evaluation.passes import MOST_STATES, Explorer
from golf_agents.evaluation.probabilities import ExactPolicy
from golf_agents.evaluation.states import Floats, Keys, Layout
from golf_agents.objectives import Objective, paid_by
from golf_agents.policies.specs import Solver
from golf_agents.solvers.values import layouts_in_play, observed_positions, values_of
from golf_env._native.positions import STROKES, Bytes, position_of, to_observations
from golf_env.boards import BoardLike, as_board
from golf_env.cards import Board
from golf_env.checks import integer
from golf_env.game import observed_rules
from golf_env.observation import CELLS, decode
from golf_env.rules import ACTIONS
from golf_env.sizes import SizeLike
from golf_env.starts import Start, sized


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What a policy does from one position, exactly.

    It has a row for each state in which the policy may have to move. The position comes first,
    and every state comes after those that lead to it.
    """

    distribution: Floats  # 36 chances, by final strokes
    occupancy: Floats  # (states,): the chance of coming to each
    _keys: Keys
    _layout: Layout

    @property
    def strokes(self) -> float:
        """The mean."""
        return float(self.distribution @ np.arange(len(self.distribution)))

    @property
    def win_rate(self) -> float:
        """The chance of holing out."""
        return float(self.distribution[0])

    @functools.cached_property
    def observations(self) -> NDArray[np.int8]:
        """(states, 481), made when they are first asked for."""
        needed, what = CELLS * len(self._keys), f"{len(self._keys):,} observations"
        require_memory(needed, f"{what}, which observations_at(rows) gives in parts,")
        return self.observations_at(slice(None))

    def observations_at(self, rows: slice | ArrayLike) -> NDArray[np.int8]:
        """`observations[rows]` without making the others, which take 3 GB on a full layout.

        Args:
            rows: a slice, an index, or an array of indices or of booleans.

        Returns:
            An int8 observation for each.
        """
        if not isinstance(rows, slice):
            rows = np.asarray(rows, None if np.size(rows) else int)  # NumPy takes [] for floats
        keys = self._keys[rows]
        cells = to_observations(self._layout.positions(keys.flatten()), "int8")
        return cells.reshape(*keys.shape, CELLS)

    def __repr__(self) -> str:
        figures = f"strokes={self.strokes:.4f}, win_rate={self.win_rate:.4f}"
        return f"Evaluation({figures}, over {len(self._keys):,} states)"


def evaluate(
    policy: Source,
    position: BoardLike | NDArray[Any],
    rules: str | None = None,
    size: SizeLike | None = None,
    *,
    objective: str = "strokes",
    trust: bool = False,
    most_states: int = MOST_STATES,
    progress: Progress | None = None,
) -> Evaluation:
    """A policy's distribution of strokes and its occupancy, over all orders of a position's stock.

    Args:
        policy: a name or a callable, as `action_probabilities` takes it.
        position: a deal number, `Board`, `Game`, board text or observation.
        rules: by default those of a `Game` or a trained agent, or else `strict`. An observation
            needs them.
        size: of a numbered deal; by default a trained agent's, or else `full`.
        objective: what `optimal` plays for.
        trust: lets an SB3 zip run its own pickled code.
        most_states: it stops with a `ValueError` once the policy can reach more than this.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        The distribution of strokes, and each state that the policy can reach with its chance.
    """
    if isinstance(position, list) or (isinstance(position, np.ndarray) and position.ndim):
        rules, position = observed_rules(rules), _with_stock(position)
    rules, size = game_of(policy, rules, size, [position])
    start: Start = as_board(position, size)
    if isinstance(position, numbers.Integral):
        start = sized(int(position), size)
    most_states = integer("most_states", most_states, 1)
    entrant, root = one_entrant(policy, rules, objective, [start], trust=trust), position_of(start)
    report = progress and functools.partial(progress, entrant.label)
    explorer = Explorer(ExactPolicy(entrant), root, most_states, report)
    keys, occupancy = bytearray(), bytearray()  # they grow in place, so nothing is held twice
    for states in explorer.from_root():
        keys.extend(states.keys.data)
        occupancy.extend(states.occupancy.data)
    return Evaluation(
        explorer.distribution, np.frombuffer(occupancy), np.frombuffer(keys, np.uint64),
        explorer.layout,
    )  # fmt: skip


def _with_stock(observation: ArrayLike) -> Board:
    if not (board := decode(observation)).stock and any(board.columns):
        raise ValueError(
            "this observation shows no stock, and one from HideCounts looks the same: if the stock "
            "is empty, pass golf_env.Game.from_observation(observation, rules)"
        )
    return board


def q_values(
    observations: ArrayLike,
    policy: Source = "optimal",
    rules: str | None = None,
    reward: str = "cards",
    gamma: float = 1.0,
    *,
    masks: ArrayLike | None = None,
    trust: bool = False,
    most_states: int = MOST_STATES,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The exact expected return of each action and then following a policy: Q^π, or Q*.

    Args:
        observations: shape (n, 481), from any hands and in any order. Rows of one layout share
            their work.
        policy: a name or a callable, as `action_probabilities` takes it.
        rules: they must be given, since an observation does not tell them.
        reward: the environment's, `cards` or `win`. `optimal` plays for it.
        gamma: the discount for each step, a draw included. `optimal` needs 1.
        masks: the environment's, to catch the wrong `rules` or hidden counts, as `action_values`
            takes them. They must be given if no row shows a stock.
        trust: lets an SB3 zip run its own pickled code.
        most_states: it stops with a `ValueError` once the policy can reach more than this on one
            layout.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        Shape (n, 8), with NaN where an action is illegal or the hand is over.
    """
    objective, execution = paid_by(reward), Execution(workers, cluster, progress)
    most_states = integer("most_states", most_states, 1)
    if isinstance(gamma, bool) or not isinstance(gamma, numbers.Real):
        raise TypeError(f"gamma must be a number, not {gamma!r}")
    if not 0 <= gamma <= 1:
        raise ValueError(f"gamma must be from 0 to 1, not {gamma}")
    rules = observed_rules(rules)
    positions = observed_positions(observations, rules, masks)
    entrant = one_entrant(policy, rules, objective, trust=trust)
    if isinstance(entrant.spec, Solver):
        if gamma != 1:
            raise ValueError("optimal needs gamma=1: the solver does not discount")
        values = values_of(positions, rules, objective, execution)
        return objective.returns(values, positions[:, STROKES, None])

    groups, q = layouts_in_play(positions, rules), np.full((len(positions), ACTIONS), np.nan)
    with execution.pool() as pool:
        exact = ExactPolicy(entrant.packed() if pool.remote else entrant)
        solve = functools.partial(_returns_of, exact, objective, float(gamma), most_states)
        jobs = ((root, positions[rows]) for root, rows in groups)
        for done, (index, found) in enumerate(pool.as_completed(solve, jobs), start=1):
            q[groups[index][1]] = found
            execution.report(entrant.label, done, len(groups))
    return q


def _returns_of(
    policy: ExactPolicy, objective: Objective, gamma: float, most: int, job: tuple[Bytes, Bytes]
) -> Floats:
    root, positions = job
    return Explorer(policy, root, most).action_returns(positions, objective, gamma)
