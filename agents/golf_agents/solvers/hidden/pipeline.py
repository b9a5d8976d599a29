"""A pass over all the states of a layout, on several threads."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from golf_agents.solvers.hidden.plan import Plan

SolveProgress = Callable[[int, int], None]  # work done, and work in all
Step = Callable[[int, int, int], None]  # takes a thread's number, its first state and its stop

_SECONDS_BETWEEN_REPORTS = 0.1


class Pipeline:
    """Threads take turns at the levels, each just behind the one before it.

    The caller's thread is one of them, and hears Ctrl-C between two steps.
    """

    def __init__(self, plan: Plan, step: Step, states_in_a_step: int) -> None:
        self._step, self._stride, self._threads = step, max(1, states_in_a_step), plan.threads
        self._level_size = plan.level_size if plan.threads > 1 else plan.size
        self._done = [0] * (plan.size // self._level_size)  # by level
        self._changed = threading.Condition()
        self._stopped = False

    def run(self, report: Callable[[int], None]) -> None:
        """`report` hears how many states are done, now and then and at the end."""
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                others = [pool.submit(self._work, thread) for thread in range(1, self._threads)]
                self._work(0, report)
                for other in others:
                    other.result()
            finally:
                self._stop()
        report(sum(self._done))

    def _work(self, thread: int, report: Callable[[int], None] | None = None) -> None:
        size, reported = self._level_size, time.monotonic()
        for level in range(thread, len(self._done), self._threads):
            for first in range(0, size, self._stride):
                stop = min(first + self._stride, size)
                with self._changed:
                    while level and self._done[level - 1] < stop and not self._stopped:
                        self._changed.wait()
                if self._stopped:
                    return
                try:
                    self._step(thread, level * size + first, level * size + stop)
                except BaseException:
                    self._stop()  # the others would wait for ever
                    raise
                with self._changed:
                    self._done[level] = stop
                    self._changed.notify_all()
                if report and time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    report(sum(self._done))
                    reported = time.monotonic()

    def _stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
