"""Many solves at once, on threads, local processes or a cluster."""

import functools
from collections.abc import Iterator, Sequence

from golf_agents._support.executors import Pool, Progress, check_placement, open_pool
from golf_agents._support.machine import cores, require_memory
from golf_agents.solvers.hidden import Optimum, memory_needed, solve_hidden
from golf_agents.solvers.known import Solution, solve
from golf_env.checks import one_of
from golf_env.records import Start
from golf_env.rules import OBJECTIVES, check_rules

_CHUNK = 50

HiddenTask = tuple[Start, str, str]  # with rules and objective


def solve_many(
    starts: Sequence[Start],
    rules: str = "strict",
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> Iterator[Solution]:
    """`solve` for each deal number or `Board`, in order. By default it uses every core."""
    with open_pool(workers, cluster, default_threads=cores()) as pool:
        yield from solve_on(pool, starts, check_rules(rules))


def solve_on(pool: Pool, starts: Sequence[Start], rules: str) -> Iterator[Solution]:
    chunks = (starts[first : first + _CHUNK] for first in range(0, len(starts), _CHUNK))
    for solutions in pool.map(functools.partial(_solve_chunk, rules=rules), chunks):
        yield from solutions


def _solve_chunk(starts: Sequence[Start], rules: str) -> list[Solution]:
    return [solve(start, rules) for start in starts]


def solve_hidden_many(
    starts: Sequence[Start],
    rules: str = "strict",
    objective: str = "strokes",
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Optimum]:
    """`solve_hidden` for each start, in order: one at a time by default, or `workers` at once."""
    check_rules(rules)
    one_of("objective", objective, OBJECTIVES)
    tasks = [(start, rules, objective) for start in starts]
    return solve_hidden_tasks(tasks, workers, cluster, progress)


def solve_hidden_tasks(
    tasks: Sequence[HiddenTask], workers: int | None, cluster: str | None, progress: Progress | None
) -> Iterator[Optimum]:
    check_placement(workers, cluster)
    at_once = min(workers or 1, len(tasks))
    threads = 1 if cluster is not None or workers else None  # a worker is one core
    if cluster is None and tasks:  # a cluster's workers check their own memory
        largest = sorted(memory_needed(task[0], threads) for task in tasks)[-at_once:]
        solves = "the largest solve" if at_once == 1 else f"{at_once} solves at once"
        require_memory(sum(largest), solves)

    def report(finished: int, done: int = 0, total: int = 1) -> None:
        if progress:
            progress("solving", 100 * finished + 100 * done // total, 100 * len(tasks))

    with open_pool(at_once if workers and tasks else None, cluster) as pool:
        if pool.executor is None:
            for index, task in enumerate(tasks):
                yield solve_hidden(
                    *task, threads=threads, progress=functools.partial(report, index)
                )
            return
        report(0)
        for index, optimum in enumerate(pool.map(_solve_hidden_task, tasks), start=1):
            report(index)
            yield optimum


def _solve_hidden_task(task: HiddenTask) -> Optimum:
    return solve_hidden(*task, threads=1)
