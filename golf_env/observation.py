"""The observation, both ways: 37 rows of 13 ranks, flattened.

Row `5 * c + d` is the card `d` beneath column `c`'s exposed one, row 35 is the waste's top,
and row 36 counts the stock's cards by rank.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env.cards import (
    COLUMNS,
    DEPTH,
    NO_SUIT,
    RANKS,
    STOCK,
    SUITS,
    TABLEAU,
    Board,
    Card,
    make_card,
)
from golf_env.rules import ACTIONS

WASTE_ROW, UNSEEN_ROW = TABLEAU, TABLEAU + 1
GRID = (TABLEAU + 2, RANKS)
CELLS = GRID[0] * GRID[1]  # 481

# The mask for each set of legal actions, given as bits. With none legal it is all ones.
MASK_OF_BITS = ((np.arange(2**ACTIONS)[:, None] >> np.arange(ACTIONS)) & 1).astype(np.int8)
MASK_OF_BITS[0] = 1
MASK_OF_BITS.flags.writeable = False


def make_info(
    mask: Any, strokes: Any, stock_left: Any, streak: Any, longest: Any, illegal: Any, won: Any
) -> dict[str, Any]:
    """What comes with an observation: one hand's values, or an array of each for a batch."""
    return {
        "action_mask": mask, "strokes": strokes, "stock_left": stock_left, "streak": streak,
        "longest_streak": longest, "illegal": illegal, "is_success": won,
    }  # fmt: skip


def upper_bounds(dtype: str) -> NDArray[Any]:
    high = np.ones(GRID, dtype)
    high[UNSEEN_ROW] = SUITS
    return high.reshape(CELLS)


_ONE_HOT = {  # by dtype, then by card: its row, as bytes
    dtype: [row.tobytes() for row in np.eye(RANKS, dtype=dtype)] * (NO_SUIT + 1)
    for dtype in ("float32", "int8")
}
_WHOLE = slice(None)  # `[:]` would build one each time


class Encoder:
    """Keeps one hand's observation up to date, by changing only the rows that a move touches."""

    __slots__ = ("_bytes", "_columns", "_counts", "_empty", "_rows", "_waste", "cells")

    def __init__(self, dtype: str, cells: ArrayLike = 0) -> None:
        self.cells = np.full(CELLS, cells, dtype)
        self._bytes = self.cells.data.cast("B")
        self._counts = self.cells.data[UNSEEN_ROW * RANKS :]
        self._rows, row = _ONE_HOT[dtype], RANKS * self.cells.itemsize
        self._empty = bytes(row)
        self._waste = self._bytes[WASTE_ROW * row : UNSEEN_ROW * row]
        # A view costs more to make than to fill. For each column: all its rows but the last,
        # all but the first, and the last.
        columns = [self._bytes[DEPTH * row * c : DEPTH * row * (c + 1)] for c in range(COLUMNS)]
        self._columns = [(view[:-row], view[row:], view[-row:]) for view in columns]

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.cells.dtype.name, self.cells)  # memory views cannot be copied

    def load(self, columns: Sequence[Sequence[Card]], waste: Card, stock: Sequence[Card]) -> None:
        rows, empty, counts = self._rows, self._empty, self._counts
        parts = []
        for column in columns:
            for card in column[::-1]:
                parts.append(rows[card])
            if len(column) < DEPTH:
                parts.append(empty * (DEPTH - len(column)))
        parts += rows[waste], empty
        self._bytes[_WHOLE] = b"".join(parts)
        for card in stock:
            counts[card % RANKS] += 1

    def play(self, column: int, card: Card) -> None:
        upper, lower, last = self._columns[column]
        upper[_WHOLE] = lower
        last[_WHOLE] = self._empty
        self._waste[_WHOLE] = self._rows[card]

    def draw(self, card: Card) -> None:
        self._waste[_WHOLE] = self._rows[card]
        self._counts[card % RANKS] -= 1


def why_not_an_observation(cells: NDArray[Any]) -> str | None:
    grid = cells.reshape(GRID)
    if not np.isin(grid, range(SUITS + 1)).all():
        return "an observation holds whole numbers from 0 to 4; was this one normalised?"
    filled = grid.sum(axis=1)
    by_column = filled[:TABLEAU].reshape(COLUMNS, DEPTH)
    if (by_column > 1).any() or (by_column[:, 1:] > by_column[:, :-1]).any():
        return "not an observation: a column has a gap, or two ranks in one place"
    if filled[WASTE_ROW] != 1:
        return "not an observation: the waste must show exactly one rank"
    if filled[UNSEEN_ROW] > STOCK or (grid.sum(axis=0) > SUITS).any():
        return "not an observation: it shows more cards than a deal has"
    return None


def decode(observation: ArrayLike) -> Board:
    """What an observation shows, as cards without suits and with the stock sorted by rank."""
    cells = np.asarray(observation)
    if cells.shape not in ((CELLS,), GRID):
        raise ValueError(f"an observation has shape ({CELLS},) or {GRID}, not {cells.shape}")
    grid = cells.reshape(GRID)
    if cause := why_not_an_observation(grid):
        raise ValueError(cause)
    by_column = grid[:TABLEAU].sum(axis=1).reshape(COLUMNS, DEPTH)
    cards = [make_card(rank) for rank in grid.argmax(axis=1).tolist()]
    columns = tuple(
        tuple(reversed(cards[DEPTH * column : DEPTH * column + int(height)]))
        for column, height in enumerate(by_column.sum(axis=1))
    )
    stock = np.repeat(np.arange(RANKS), grid[UNSEEN_ROW].astype(int)).tolist()
    return Board(columns, cards[WASTE_ROW], tuple(make_card(rank) for rank in stock))
