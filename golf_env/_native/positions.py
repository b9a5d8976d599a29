"""Positions for compiled code: each is one row of 64 bytes.

A row holds what a player sees, and never the stock's order:

    0-34   the tableau's ranks, at 5 * column + from_top; NO_CARD where there is none
    35     the waste's rank
    36-48  how many cards of each rank are unseen
    49-55  the columns' heights
    56, 57 the cards in the stock, and in the tableau

`from_top` is 0 for a column's exposed card, so a card's slot changes as the column shrinks.
The row is a stored format: PPO checkpoints, pickled vector environments and the labelled positions
hold it, and its hash names a kept solve.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env._native.compiled import (
    compiled,
    compiled_in_place,
    expand,
    flags_at,
    inlined,
    prefetch,
    shift_and_add,
)
from golf_env.cards import (
    COLUMNS,
    DEPTH,
    NO_CARD,
    RANKS,
    STOCK,
    SUITS,
    TABLEAU,
    Board,
    make_card,
    rank_of,
)
from golf_env.observation import CELLS, UNSEEN_ROW, WASTE_ROW, why_not_an_observation
from golf_env.rules import ACTIONS, DRAW
from golf_env.starts import Start, board_of

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]
Cells = NDArray[np.int8 | np.float32]  # of observations

WASTE = TABLEAU
UNSEEN = WASTE + 1
HEIGHTS = UNSEEN + RANKS
STOCK_LEFT = HEIGHTS + COLUMNS
STROKES = STOCK_LEFT + 1
ROW = 64

ONE_HOT_ROWS = WASTE + 1  # the bytes that an observation spreads into one-hot rows
_COLUMN_CELLS, _WASTE_AND_COUNT_CELLS = DEPTH * RANKS, 2 * RANKS
_WASTE_CELL, _UNSEEN_CELL = WASTE_ROW * RANKS, UNSEEN_ROW * RANKS
_LANES = 16  # the cells of a partial write
_COUNTS_TO_FILL_LANES = _LANES - RANKS
_AHEAD = 8  # rows: cells are fetched this long before they are written, since memory is the limit


def aligned_rows(count: int) -> Bytes:
    """Zeroed positions, each of which is one cache line. NumPy aligns to 16 bytes at most."""
    spare = np.zeros((count + 1) * ROW, np.uint8)
    return spare[-spare.ctypes.data % ROW :][: count * ROW].reshape(count, ROW)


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
    both = np.frombuffer(rows, np.uint8).reshape(-1, ROW + STOCK)
    return both[:, :ROW].copy(), both[:, ROW:].copy()


def position_of(start: Start) -> Bytes:
    return from_boards([board_of(start)])[0][0]


def to_boards(positions: Bytes, stocks: Bytes) -> list[Board]:
    """The reverse of `from_boards`, as cards without suits."""
    boards, suitless = [], make_card(0)
    cards = (np.hstack([positions, stocks]) + suitless).tolist()
    for row, counts in zip(cards, positions.tolist(), strict=True):
        columns = (row[DEPTH * c : DEPTH * c + counts[HEIGHTS + c]][::-1] for c in range(COLUMNS))
        stock = row[ROW : ROW + counts[STOCK_LEFT]][::-1]
        boards.append(Board(tuple(map(tuple, columns)), row[WASTE], tuple(stock)))
    return boards


def from_observations(observations: ArrayLike) -> Bytes:
    """A row that is no position of Golf is a `ValueError` that gives the cause."""
    cells = np.asarray(observations)
    if cells.ndim != 2 or cells.shape[1] != CELLS:
        raise ValueError(f"observations must have shape (n, {CELLS}), not {cells.shape}")
    cells = np.ascontiguousarray(cells, np.int8 if cells.dtype == np.int8 else np.float32)
    positions = np.zeros((len(cells), ROW), np.uint8)
    if (row := _decode(cells, positions)) < len(cells):
        raise ValueError(f"row {row}: {why_not_an_observation(cells[row])}")
    return positions


def tableau(positions: Bytes) -> Bytes:
    """(n, columns, from_top): ranks from the exposed card down, then NO_CARD."""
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


def _move_tables() -> tuple[Bytes, Bytes, Bytes]:
    """Which bytes each action keeps and shifts up, and what it then adds for each new waste."""
    kept, shifted = np.full((ACTIONS, ROW), 0xFF, np.uint8), np.zeros((ACTIONS, ROW), np.uint8)
    added = np.zeros((ACTIONS, RANKS, ROW), np.int8)
    kept[:, WASTE], added[:, :, WASTE] = 0, np.arange(RANKS)
    for column in range(COLUMNS):
        top, bottom = DEPTH * column, DEPTH * (column + 1) - 1
        kept[column, top : bottom + 1], shifted[column, top:bottom] = 0, 0xFF
        added[column][:, [bottom, HEIGHTS + column, STROKES]] = NO_CARD, -1, -1
    added[DRAW, :, STOCK_LEFT] = -1
    unseen(added[DRAW])[:] = -np.eye(RANKS)
    return kept, shifted, added.view(np.uint8)


_KEPT, _SHIFTED, _ADDED = _move_tables()


@inlined
def move(position: Bytes, action: np.uint8, next_rank: np.uint8) -> None:
    """Play a column or draw `next_rank`: in one write, with no branch to mispredict."""
    exposed = position[np.uint64(DEPTH * action)]  # unsigned, to skip the test for a negative index
    waste = next_rank if action == DRAW else exposed
    shift_and_add(position, _KEPT[action], _SHIFTED[action], _ADDED[action, waste], ROW)


@inlined
def legal_bits(position: Bytes, adjacency: Flags) -> int:
    """Bit `a` is set where action `a` is legal, so zero means that the hand is over."""
    can_draw = (position[STOCK_LEFT] > 0) & (position[STROKES] > 0)
    wastes_row = position[WASTE] * (RANKS + 1)
    return flags_at(adjacency, wastes_row, position, DEPTH, COLUMNS) | int(can_draw) << DRAW


@compiled
def _decode(observations: Cells, positions: Bytes) -> int:
    """Fill `positions`, which start as zeros. It gives the rows done before one that is unsound."""
    small, copies = np.empty(CELLS, np.uint8), np.empty(RANKS + 1, np.int64)
    for hand in range(len(observations)):
        position, cells, sound = positions[hand], observations[hand], True
        for cell in range(CELLS):
            value = cells[cell]
            whole = (value == 1) + 2 * (value == 2) + 3 * (value == 3) + 4 * (value == 4)
            small[cell] = whole
            sound &= (whole != 0) | (value == 0)
        copies[:] = 0
        for row in range(ONE_HOT_ROWS):
            cards = found = 0
            for rank in range(RANKS):
                cards += small[np.uint64(RANKS * row + rank)]
                found += small[np.uint64(RANKS * row + rank)] * rank
            sound &= cards <= 1
            position[row] = found if cards == 1 else NO_CARD
            copies[position[row]] += 1
        for column in range(COLUMNS):
            height = 0
            for from_top in range(DEPTH):
                has_card = position[DEPTH * column + from_top] != NO_CARD
                sound &= (height == from_top) | (not has_card)
                height += has_card
            position[HEIGHTS + column] = height
            position[STROKES] += height
        for rank in range(RANKS):
            position[UNSEEN + rank] = count = small[ONE_HOT_ROWS * RANKS + rank]
            position[STOCK_LEFT] += count
            sound &= copies[rank] + count <= SUITS
        if not sound or position[WASTE] == NO_CARD or position[STOCK_LEFT] > STOCK:
            return hand
    return len(observations)


def after_moving(positions: Bytes, actions: ArrayLike, ranks: ArrayLike = 0) -> Bytes:
    """Each position after a legal action. Where that is a draw, it turns up the given rank."""
    return _moved(
        positions, *(np.full(len(positions), each, np.uint8) for each in (actions, ranks))
    )


@compiled
def _moved(positions: Bytes, actions: Bytes, ranks: Bytes) -> Bytes:
    moved = positions.copy()
    for hand in range(len(positions)):
        move(moved[hand], actions[hand], ranks[hand])
    return moved


@compiled
def legal_actions(positions: Bytes, adjacency: Flags) -> Flags:
    """(n, 8). Unlike a mask, it is all false where the hand is over."""
    legal = np.empty((len(positions), ACTIONS), np.bool_)
    for hand in range(len(positions)):
        bits = legal_bits(positions[hand], adjacency)
        for action in range(ACTIONS):
            legal[hand, action] = (bits >> action) & 1
    return legal


def to_observations(positions: Bytes, dtype: str = "float32") -> NDArray[Any]:
    observations = np.empty((len(positions), CELLS), dtype)
    observe(np.ascontiguousarray(positions), observations)
    return observations


@compiled_in_place
def observe(positions: Bytes, observations: Cells) -> None:
    for hand in range(len(positions)):
        prefetch(observations, (hand + _AHEAD) * CELLS, CELLS)
        write_observation(positions[hand], observations[hand])


@inlined
def write_observation(position: Bytes, observation: Cells) -> None:
    expand(observation, 0, position, 0, ONE_HOT_ROWS, RANKS, RANKS, ROW)


@inlined
def observe_changes(
    positions: Bytes, observations: Cells, actions: Ints, dealt: Flags, scratch: Ints
) -> None:
    """Bring observations from before a step up to date, where it can have changed them."""
    u, hands, plays = np.uint64, len(positions), 0
    for hand in range(hands):
        scratch[u(plays)] = hand  # listing the plays saves a branch that is hard to predict
        plays += actions[hand] != DRAW
        prefetch(observations, (hand + _AHEAD) * CELLS + _WASTE_CELL, _WASTE_AND_COUNT_CELLS)
        if dealt[u(min(hand + _AHEAD, hands - 1))]:
            prefetch(observations, (hand + _AHEAD) * CELLS, CELLS)
        if dealt[hand]:
            write_observation(positions[hand], observations[hand])
        else:
            _write_waste(positions[hand], observations[hand])
    for index in range(plays):
        player, later = u(scratch[index]), u(scratch[u(min(index + _AHEAD, plays - 1))])
        prefetch(observations[later], _COLUMN_CELLS * actions[later], _COLUMN_CELLS)
        cell, slot = _COLUMN_CELLS * actions[player], DEPTH * actions[player]
        expand(observations[player], cell, positions[player], slot, DEPTH, RANKS, 0, _LANES)


@inlined
def _write_waste(position: Bytes, observation: Cells) -> None:
    """And the count of its rank, which is the only one that a draw can have changed."""
    expand(observation, _WASTE_CELL, position, WASTE, 1, RANKS, _COUNTS_TO_FILL_LANES, _LANES)
    rank = position[WASTE]
    observation[np.uint64(_UNSEEN_CELL + rank)] = position[np.uint64(UNSEEN + rank)]
