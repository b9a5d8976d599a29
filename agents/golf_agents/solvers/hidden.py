"""The value of best play when the stock's order is hidden: exact, by a full expectimax."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from golf_agents.machine import cores, reserve_memory
from golf_agents.solvers.lattice import LANES, number_multisets, orderings
from golf_agents.solvers.sweep import sweep
from golf_env import Game
from golf_env.cards import COLUMNS, DEPTH, RANKS, Board, rank_of
from golf_env.checks import integer, one_of
from golf_env.records import Start, board_of
from golf_env.rules import ACTIONS, DRAW, FOLLOWERS, OBJECTIVES

_VALUES_IN_A_STEP = 4_000_000  # between looks at progress and Ctrl-C: a few milliseconds
_MOST_THREADS = 4  # memory's speed is the limit


class Optimum(NamedTuple):
    value: float  # expected strokes, or the chance of holing out
    action_values: dict[int, float]  # the same after each legal action
    best_action: int | None  # None if the hand is over


class _Plan:
    """The sizes of a solve, which are known before any work."""

    def __init__(self, board: Board, threads: int | None) -> None:
        self.counts = [sum(rank_of(card) == rank for card in board.stock) for rank in range(RANKS)]
        self.lattice = number_multisets(self.counts)
        # The last column's window is the largest, and smallest if that column is the tallest.
        self.order = sorted(range(COLUMNS), key=lambda column: len(board.columns[column]))
        self.heights = [len(board.columns[column]) for column in self.order]
        self.windows = [math.prod(h + 1 for h in self.heights[:c]) for c in range(COLUMNS)]
        # A level fixes the last two heights. Those two windows are shared, the rest a thread's own.
        self.levels = (self.heights[-2] + 1) * (self.heights[-1] + 1)
        self.level_size = self.windows[-2]
        threads = min(cores(), _MOST_THREADS) if threads is None else integer("threads", threads, 1)
        self.threads = min(threads, self.levels)
        self.shared_rows = sum(self.windows[-2:])
        self.private_rows = sum(self.windows[:-2]) + COLUMNS + 1
        self.rows = self.shared_rows + self.threads * self.private_rows
        self.row_size = len(self.lattice.holds) + LANES // 2  # odd in cache lines, to spread rows

    @property
    def bytes(self) -> int:
        return 4 * self.rows * self.row_size


def memory_needed(start: Start, threads: int | None = None) -> int:
    """The bytes that `solve_hidden` will take."""
    return _Plan(board_of(start), threads).bytes


def solve_hidden(
    start: Start,
    rules: str = "strict",
    objective: str = "strokes",
    *,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Optimum:
    """The optimum for a deal number or a `Board`, whose stock counts only as a multiset.

    `objective` is `strokes` or `win`. `progress(done, total)` is called now and then.
    Raises `MemoryError`, before any work, if the machine cannot hold the solve.
    """
    board = board_of(start)
    game, to_win = Game(board, rules), one_of("objective", objective, OBJECTIVES) == "win"
    plan = _Plan(board, threads)
    if game.is_over:
        return Optimum(float(game.holed_out if to_win else game.strokes), {}, None)
    with reserve_memory(plan.bytes, "this hidden-stock solve"):
        totals = _Pipeline(board, rules, to_win, plan).run(progress)
    means = dict(zip([*plan.order, DRAW], totals / orderings(plan.counts), strict=True))
    legal = game.legal_actions()
    best = min(legal, key=means.__getitem__)
    # A win is scored as -1, so that both objectives are minima.
    values = {a: min(abs(float(means[a])), 1.0 if to_win else math.inf) for a in legal}
    return Optimum(values[best], values, best)


class _Pipeline:
    """Threads take turns at the levels, each just behind the one below it."""

    def __init__(self, board: Board, rules: str, to_win: bool, plan: _Plan) -> None:
        self._plan, self._to_win = plan, to_win
        self._cards = np.zeros((COLUMNS, DEPTH), np.uint8)
        for place, column in enumerate(plan.order):
            self._cards[place, : plan.heights[place]] = [*map(rank_of, board.columns[column])]
        self._followers = np.array([(*ranks, RANKS, RANKS)[:2] for ranks in FOLLOWERS[rules]])
        # A vector may start up to LANES before its row, and rows start on cache lines.
        self._arena = np.empty(plan.rows * plan.row_size + 2 * LANES, np.float32)
        origin = LANES + -self._arena.ctypes.data % 64 // 4
        self._rows = origin + plan.row_size * np.arange(plan.rows)
        self._root_values = np.zeros(ACTIONS)
        self._solved = [0] * plan.levels
        self._changed = threading.Condition()
        self._stopped = False

    def run(self, progress: Callable[[int, int], None] | None) -> np.ndarray:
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
        return self._root_values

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
                sweep(
                    level * size + first, level * size + stop, self._cards,
                    np.array(plan.heights), self._followers, self._to_win, lattice.ranks,
                    lattice.strides, lattice.holds, self._arena, self._rows, window_starts, spare,
                    lattice.full, self._root_values,
                )  # fmt: skip
                with self._changed:
                    self._solved[level] = stop
                    self._changed.notify_all()
