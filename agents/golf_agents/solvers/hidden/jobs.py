"""Many hidden-stock solves: one at a time on this machine's cores, or on workers or a cluster."""

import functools
import heapq
import itertools
import logging
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Protocol, TypeVar

from golf_agents._support.executors import Execution
from golf_agents._support.machine import available_memory, require_memory
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_agents.solvers.hidden.plan import Plan, seconds
from golf_agents.solvers.hidden.totals import bytes_needed, most_bytes
from golf_env._native.positions import Bytes

Result = TypeVar("Result", covariant=True)

_JOBS_TO_SIZE_UP = 100  # a longer list begins at once, and each later solve checks for itself
_SECONDS_WORTH_A_WORD = 20


class Job(Protocol[Result]):
    @property
    def root(self) -> Bytes:
        """The position that it solves."""

    @property
    def rules(self) -> str: ...

    def solve(self, threads: int | None, progress: SolveProgress | None) -> Result: ...


def solve_all(
    jobs: Iterable[Job[Result]], count: int, execution: Execution
) -> Iterator[tuple[int, Result]]:
    """Each job's index and result, as it ends. Too little memory is refused before any work."""
    workers, cluster = execution.workers, execution.cluster
    jobs = iter(jobs)
    if not (first := list(itertools.islice(jobs, _JOBS_TO_SIZE_UP))):
        return
    at_once = min(workers or 1, count)
    threads = 1 if cluster is not None or workers else None  # a worker is one core
    if cluster is None:  # a cluster's workers check their own memory
        _require_room([Plan(job.root, job.rules, threads) for job in first], at_once, execution)
    say_how_long(count, count * fmean(seconds(job.root[None], job.rules)[0] for job in first))

    def report(finished: int, done: int = 0, total: int = 1) -> None:
        execution.report("solving", 100 * finished + 100 * done // total, 100 * count)

    with Execution(at_once if workers else None, cluster).pool() as pool:
        report(0)
        if pool.executor is None:
            for index, job in enumerate(itertools.chain(first, jobs)):
                yield index, job.solve(threads, functools.partial(report, index))
            return
        results = pool.as_completed(_solve_on_one_core, itertools.chain(first, jobs))
        for finished, result in enumerate(results, start=1):
            yield result
            report(finished)


def _require_room(plans: list[Plan], at_once: int, execution: Execution) -> None:
    """A solve's true need takes a while to find, so a bound stands for it wherever that fits."""
    plans, free = sorted(plans, key=most_bytes, reverse=True), available_memory()
    bounds = [most_bytes(plan) for plan in plans]
    needs: list[int] = []
    for index, plan in enumerate(plans):
        if sum(heapq.nlargest(at_once, needs + bounds[index:])) <= free:
            return
        execution.report("checking memory", index, len(plans))
        needs.append(bytes_needed(plan))
        if (largest := sum(heapq.nlargest(at_once, needs))) > free and len(needs) >= at_once:
            require_memory(largest, "a solve" if at_once == 1 else f"{at_once} solves at once")


def say_how_long(solves: int, core_seconds: float) -> None:
    """A log record, which Python shows on standard error unless it is told otherwise."""
    if core_seconds >= _SECONDS_WORTH_A_WORD:
        units = (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1))
        name, length = next(unit for unit in units if core_seconds >= 2 * unit[1])
        duration = f"about {core_seconds / length:,.0f} {name} of one core"
        logging.getLogger("golf_agents").warning(f"{solves:,} solves will take {duration}")


def _solve_on_one_core(job: Job[Result]) -> Result:
    return job.solve(1, None)
