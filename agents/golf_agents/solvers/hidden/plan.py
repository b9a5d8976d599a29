"""The sizes of a hidden-stock solve, which are known before any work."""

import math

from golf_agents._support.machine import cores
from golf_agents.solvers.hidden.lattice import LANES, number_multisets
from golf_env.cards import COLUMNS, RANKS, Board, rank_of
from golf_env.checks import integer

_MOST_THREADS = 4  # memory's speed is the limit


class Plan:
    """How the rows of values are laid out in memory, and how many there are."""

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
