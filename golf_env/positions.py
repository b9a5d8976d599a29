"""Arrays of positions, as `kernels` lays them out: making them, and the runs they offer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env import kernels
from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK, TABLEAU, Board, rank_of
from golf_env.kernels import HEIGHTS, NO_CARD, ROW, STOCK_LEFT, STROKES, UNSEEN, WASTE, Bytes, Ints
from golf_env.observation import SIZE


def from_boards(boards: Iterable[Board]) -> tuple[Bytes, Bytes]:
    """The positions (n, 64) and, apart from them, the stocks (n, 16) with the next card last."""
    rows = bytearray()
    for columns, waste, stock in boards:
        row = bytearray(ROW + STOCK)
        for index, column in enumerate(columns):
            ranks = [rank_of(card) for card in reversed(column)] + [NO_CARD] * DEPTH
            row[DEPTH * index : DEPTH * (index + 1)] = ranks[:DEPTH]
            row[HEIGHTS + index] = len(column)
            row[STROKES] += len(column)
        for index, card in enumerate(reversed(stock)):
            row[ROW + index] = rank_of(card)
            row[UNSEEN + rank_of(card)] += 1
        row[WASTE], row[STOCK_LEFT] = rank_of(waste), len(stock)
        rows += row
    table = np.frombuffer(rows, np.uint8).reshape(-1, ROW + STOCK)
    return table[:, :ROW].copy(), table[:, ROW:].copy()


def from_observations(observations: ArrayLike) -> Bytes:
    cells = np.asarray(observations)
    if cells.ndim != 2 or cells.shape[1] != SIZE:
        raise ValueError(f"observations must have shape (n, {SIZE}), not {cells.shape}")
    return kernels.decode(
        np.ascontiguousarray(cells, np.int8 if cells.dtype == np.int8 else np.float32)
    )


def tableau(positions: Bytes) -> Bytes:
    """(n, columns, depth): ranks from the exposed card down, then NO_CARD."""
    return positions[:, :TABLEAU].reshape(-1, COLUMNS, DEPTH)


def heights(positions: Bytes) -> Bytes:
    return positions[:, HEIGHTS : HEIGHTS + COLUMNS]


def unseen(positions: Bytes) -> Bytes:
    """(n, ranks): a multiset, so the stock's order cannot leak."""
    return positions[:, UNSEEN : UNSEEN + RANKS]


def mirrored(positions: Bytes) -> Bytes:
    """With Aces for Kings, 2s for Queens and so on. Only strict rules can tell the difference."""
    opposite = np.array([*reversed(range(RANKS)), NO_CARD], np.uint8)
    mirror = positions.copy()
    mirror[:, :TABLEAU] = opposite[positions[:, :TABLEAU]]
    mirror[:, WASTE] = opposite[positions[:, WASTE]]
    unseen(mirror)[:] = unseen(positions)[:, ::-1]
    return mirror


class Runs(NamedTuple):
    """Every distinct way to play on before the next draw, the empty run included."""

    ends: Bytes  # (runs, 64)
    first_actions: Bytes  # (runs,); DRAW for an empty run
    bounds: Ints  # (positions + 1,); each position's runs lie together, the empty one first

    @classmethod
    def of(cls, positions: Bytes, adjacency: NDArray[np.bool_]) -> "Runs":
        return cls(*kernels.list_runs(positions, adjacency))

    @property
    def owners(self) -> Ints:
        """For each run, the position that it starts from."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def cheapest(self, costs: ArrayLike) -> Ints:
        """Each position's run of lowest cost; the first listed on a tie."""
        return kernels.first_minima(np.asarray(costs, np.float64), self.bounds)
