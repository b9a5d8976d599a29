"""The sizes of a hidden-stock solve, which are known before any work."""

import functools

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.machine import cores
from golf_agents.solvers.hidden.lattice import Lattice
from golf_env._native.positions import Bytes, Ints, heights, tableau, unseen
from golf_env.cards import COLUMNS, DEPTH, RANKS
from golf_env.checks import integer
from golf_env.rules import adjacency

_MOST_THREADS = 4  # memory's speed is the limit
# Roughly, while the other cores solve too. The more that the rules allow, the more can be reached.
_SECONDS_A_SOLVE, _SECONDS_A_STATE = 0.002, 1e-7
_SECONDS_A_VALUE = {"strict": 0.8e-9, "queens": 1.1e-9}
_MOST_SECONDS_A_VALUE = 1.8e-9
BRIEF_SECONDS = 0.05

SHARED = 2  # the last columns, whose heights make a level


def seconds(roots: Bytes, rules: str = "wrap") -> NDArray[np.float64]:
    """About how long one core takes to solve each position. `wrap` is the slowest."""
    states, multisets = extents(roots, rules)
    row = multisets * _SECONDS_A_VALUE.get(rules, _MOST_SECONDS_A_VALUE)
    return _SECONDS_A_SOLVE + states * (_SECONDS_A_STATE + row)


def extents(roots: Bytes, rules: str) -> NDArray[np.float64]:
    """(2, n): the sets of heights that can follow each position, and the stocks that differ."""
    live = unseen(roots) * adjacency(rules)[:RANKS].any(axis=1)
    return np.stack([(heights(roots) + 1.0).prod(axis=1), (live + 1.0).prod(axis=1)])


@functools.cache
def _neighbours(rules: str) -> tuple[Ints, Ints]:
    """For each rank: two that go on it, and two that it goes on. RANKS stands for none."""
    both = np.stack([adjacency(rules), adjacency(rules).T])
    followers, wastes = np.sort(np.where(both, np.arange(RANKS + 1), RANKS))[..., :2].copy()
    return followers, wastes


class Plan:
    """How the states and the multisets are numbered, and how threads share them.

    A state is a set of heights, numbered in mixed radix. So a card's move in a column is always
    the same number of states away: that column's window. It needs a slot for each state in it.
    """

    def __init__(self, root: Bytes, rules: str, threads: int | None) -> None:
        self.root, self.follows = root, adjacency(rules)
        self.followers, self.wastes = _neighbours(rules)
        uses = self.follows[:RANKS, tableau(root[None]).ravel()].sum(axis=1)
        self.lattice = Lattice(unseen(root[None])[0].tolist(), uses.tolist())
        # The last column's window is the largest, and smallest if that column is the tallest.
        self.order = heights(root[None])[0].argsort(kind="stable")
        self.heights = heights(root[None])[0, self.order].astype(np.int64)
        self.cards = np.full((COLUMNS, DEPTH + 2), RANKS)  # [column, height]: the exposed card
        for column, cards in enumerate(tableau(root[None])[0, self.order]):
            self.cards[column, 1 : self.heights[column] + 1] = cards[: self.heights[column]][::-1]
        *windows, self.size = np.cumprod([1, *self.heights + 1]).tolist()
        self.windows = np.array(windows)
        self.level_size: int = windows[-SHARED]
        if threads is None:
            is_brief = seconds(root[None], rules)[0] < BRIEF_SECONDS
            threads = 1 if is_brief else min(cores(), _MOST_THREADS)
        self.threads = min(integer("threads", threads, 1), self.size // self.level_size)
        self.first_slots = np.cumsum(windows) - windows

    def states(self, positions: Bytes) -> Ints:
        """The number of each position's heights."""
        return heights(positions)[:, self.order] @ self.windows

    def lay_out(self, sizes: Ints) -> tuple[Ints, int]:
        """[thread, slot]: where slots of these sizes start, and their total size.

        Threads share the slots of the last columns, and have their own for the rest.
        """
        starts, private = np.cumsum(sizes) - sizes, self.first_slots[-SHARED]
        own, threads = starts[private], np.arange(self.threads)[:, None]
        copy = np.where(np.arange(len(sizes)) < private, threads, self.threads - 1)
        return starts + own * copy, int(sizes.sum() + own * (self.threads - 1))
