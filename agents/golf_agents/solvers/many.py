"""Many solves at once, on threads, local processes or a cluster."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from golf_agents._support.executors import Execution, Pool, Progress, in_order
from golf_agents._support.machine import cores
from golf_agents.objectives import Objective, as_objective
from golf_agents.solvers.hidden import Optimum, solve_hidden
from golf_agents.solvers.hidden.jobs import solve_all
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_agents.solvers.known import Solution, solve
from golf_env._native.positions import Bytes, position_of
from golf_env.boards import BoardLike, as_board
from golf_env.cards import Board
from golf_env.game import rules_for
from golf_env.starts import Start, board_of

_CHUNK = 50


def solve_many(
    starts: Sequence[BoardLike],
    rules: str | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> Iterator[Solution]:
    """`solve` for each position. By default it uses every core.

    Args:
        starts: deal numbers, `Board`s, `Game`s or board texts.
        rules: by default those of the `Game`s, which must agree, or else `strict`.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.

    Yields:
        Each `Solution`, in order.
    """
    starts = _listed(starts)
    with Execution(workers, cluster).pool(default_threads=cores()) as pool:
        yield from solve_on(pool, starts, rules_for(starts, rules))


def _listed(starts: Iterable[BoardLike]) -> Sequence[BoardLike]:
    if isinstance(starts, Board | str | bytes) or not isinstance(starts, Iterable):
        raise TypeError("give a list of positions; solve and solve_hidden take a single one")
    return starts if isinstance(starts, Sequence) else list(starts)


def solve_on(pool: Pool, starts: Sequence[BoardLike], rules: str) -> Iterator[Solution]:
    chunks = (starts[first : first + _CHUNK] for first in range(0, len(starts), _CHUNK))
    for solutions in pool.map(functools.partial(_solve_chunk, rules=rules), chunks):
        yield from solutions


def _solve_chunk(starts: Sequence[BoardLike], rules: str) -> list[Solution]:
    return [solve(start, rules) for start in starts]


def solve_hidden_many(
    starts: Sequence[BoardLike],
    rules: str | None = None,
    objective: str = "strokes",
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Optimum]:
    """`solve_hidden` for each position: one at a time by default, or `workers` at once.

    Args:
        starts: deal numbers, `Board`s, `Game`s or board texts.
        rules: by default those of the `Game`s, which must agree, or else `strict`.
        objective: `strokes` or `win`.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        An iterator over each `Optimum`, in order.
    """
    starts = _listed(starts)
    rules, objective = rules_for(starts, rules), as_objective(objective)
    jobs = (OptimumJob(as_board(start), rules, objective) for start in starts)
    return in_order(solve_all(jobs, len(starts), Execution(workers, cluster, progress)))


class OptimumJob(NamedTuple):
    start: Start
    rules: str
    objective: Objective

    @property
    def root(self) -> Bytes:
        return position_of(self.start)

    def solve(self, threads: int | None, progress: SolveProgress | None) -> Optimum:
        return solve_hidden(
            board_of(self.start), self.rules, self.objective, threads=threads, progress=progress
        )
