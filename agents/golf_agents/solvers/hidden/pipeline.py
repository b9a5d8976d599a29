"""Running the hidden-stock kernel over a whole layout, on several threads."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from golf_agents.solvers.hidden.kernel import solve_states
from golf_agents.solvers.hidden.lattice import LANES
from golf_agents.solvers.hidden.plan import Plan
from golf_env._native.positions import Ints, tableau
from golf_env.cards import COLUMNS, DEPTH, RANKS
from golf_env.rules import FOLLOWERS

SolveProgress = Callable[[int, int], None]  # states done, and states in all

_VALUES_IN_A_STEP = 4_000_000  # between looks at progress and Ctrl-C: a few milliseconds


class Pipeline:
    """Threads take turns at the levels, each just behind the one below it."""

    def __init__(self, plan: Plan, rules: str, to_win: bool, probes: Ints, kept: Ints) -> None:
        """`probes` and `kept` say which totals to keep, as `solve_states` takes them."""
        self._plan, self._to_win = plan, to_win
        self._probes, self._kept_indices = probes, kept
        self.probed = np.empty(probes.shape[1], np.float32)
        self.kept = np.empty((plan.levels * plan.level_size, len(kept)), np.float32)
        self._cards = np.zeros((COLUMNS, DEPTH), np.uint8)
        for place, column in enumerate(tableau(plan.root[None])[0, plan.order]):
            self._cards[place, : plan.heights[place]] = column[: plan.heights[place]][::-1]
        self._followers = np.array([(*ranks, RANKS, RANKS)[:2] for ranks in FOLLOWERS[rules]])
        # A vector may start up to LANES before its row, and rows start on cache lines.
        self._arena = np.empty(plan.rows * plan.row_size + 2 * LANES, np.float32)
        origin = LANES + -self._arena.ctypes.data % 64 // 4
        self._rows = origin + plan.row_size * np.arange(plan.rows)
        self._solved = [0] * plan.levels
        self._changed = threading.Condition()
        self._stopped = False

    def solve(self, progress: SolveProgress | None) -> None:
        plan = self._plan
        with ThreadPoolExecutor(plan.threads) as pool:
            try:
                running = {pool.submit(self._work, thread) for thread in range(plan.threads)}
                while running:
                    finished, running = wait(running, timeout=0.1)
                    for future in finished:
                        future.result()
                    if progress:
                        progress(sum(self._solved), plan.levels * plan.level_size)
            finally:
                with self._changed:
                    self._stopped = True
                    self._changed.notify_all()

    def _work(self, thread: int) -> None:
        plan, lattice = self._plan, self._plan.lattice
        size, own = plan.level_size, plan.shared_rows + thread * plan.private_rows
        window_starts = np.append(own + np.cumsum([0, *plan.windows[:-3]]), [0, size])
        spare = self._rows[own + plan.private_rows - COLUMNS - 1 : own + plan.private_rows]
        step = max(1, _VALUES_IN_A_STEP // plan.row_size)
        for level in range(thread, plan.levels, plan.threads):
            for first in range(0, size, step):
                stop = min(first + step, size)
                with self._changed:
                    while level and self._solved[level - 1] < stop and not self._stopped:
                        self._changed.wait()
                if self._stopped:
                    return
                solve_states(
                    level * size + first, level * size + stop, self._cards,
                    np.array(plan.heights), self._followers, self._to_win, lattice.ranks,
                    lattice.strides, lattice.holds, self._arena, self._rows, window_starts, spare,
                    self._probes, self.probed, self._kept_indices, self.kept,
                )  # fmt: skip
                with self._changed:
                    self._solved[level] = stop
                    self._changed.notify_all()
