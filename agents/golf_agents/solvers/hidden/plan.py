"""The sizes of a hidden-stock solve, which are known before any work."""

import math

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.machine import cores
from golf_agents.solvers.hidden.lattice import LANES, number_multisets
from golf_env._native.positions import Bytes, Ints, heights, unseen
from golf_env.cards import COLUMNS
from golf_env.checks import integer

_MOST_THREADS = 4  # memory's speed is the limit
_VALUES_A_SECOND, _OVERHEAD_SECONDS = 3.5e8, 0.002  # roughly, while the other cores solve too
BRIEF_SECONDS = 0.1


def seconds(roots: Bytes) -> NDArray[np.float64]:
    """About how long one core takes to solve each position."""
    values = (heights(roots) + 1.0).prod(axis=1) * (unseen(roots) + 1.0).prod(axis=1)
    return _OVERHEAD_SECONDS + values / _VALUES_A_SECOND


class Plan:
    """How the rows of values are laid out in memory, and how many there are."""

    def __init__(self, root: Bytes, threads: int | None) -> None:
        self.root = root
        self.lattice = number_multisets(unseen(root[None])[0].tolist())
        # The last column's window is the largest, and smallest if that column is the tallest.
        tallness = heights(root[None])[0].tolist()
        self.order = sorted(range(COLUMNS), key=tallness.__getitem__)
        self.heights: list[int] = sorted(tallness)
        self.windows = [math.prod(h + 1 for h in self.heights[:c]) for c in range(COLUMNS)]
        # A level fixes the last two heights. Those two windows are shared, the rest a thread's own.
        self.levels = (self.heights[-2] + 1) * (self.heights[-1] + 1)
        self.level_size = self.windows[-2]
        if threads is None:
            threads = min(cores(), _MOST_THREADS) if seconds(root[None])[0] > BRIEF_SECONDS else 1
        self.threads = min(integer("threads", threads, 1), self.levels)
        self.shared_rows = sum(self.windows[-2:])
        self.private_rows = sum(self.windows[:-2]) + COLUMNS + 1
        self.rows = self.shared_rows + self.threads * self.private_rows
        self.row_size = len(self.lattice.holds) + LANES // 2  # odd in cache lines, to spread rows

    @property
    def bytes(self) -> int:
        return 4 * self.rows * self.row_size

    def states(self, positions: Bytes) -> Ints:
        """The kernel's number for each position's heights."""
        return heights(positions)[:, self.order] @ np.array(self.windows)
