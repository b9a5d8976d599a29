"""The states of one layout, each as a key of 64 bits.

    bits 0-3     the waste's rank plus 1, so that no key is 0
    bits 4-24    the seven columns' heights, three bits each
    bits 25-63   how many cards of each rank are unseen, three bits each

A move takes 1 from a height or a count, and sets the waste. So it also takes 1 from the state's
*level*, the cards in its tableau and its stock together.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from golf_env._native.compiled import compiled, inlined, move_bytes
from golf_env._native.positions import (
    HEIGHTS,
    ROW,
    STOCK_LEFT,
    STROKES,
    UNSEEN,
    WASTE,
    Bytes,
    Flags,
    Ints,
    heights,
    tableau,
    unseen,
)
from golf_env.cards import COLUMNS, DEPTH, NO_CARD, RANKS
from golf_env.rules import ACTIONS, DRAW, adjacency

Keys = NDArray[np.uint64]
Floats = NDArray[np.float64]

_u = np.uint64  # Numba makes a float of an unsigned and a signed integer
_WASTE_BITS, _FIELD_BITS = 4, 3
_WASTE_MASK, _FIELD_MASK = _u(2**_WASTE_BITS - 1), _u(2**_FIELD_BITS - 1)
_UNITS = _u(1) << np.arange(_WASTE_BITS, 64, _FIELD_BITS, dtype=_u)  # by field: heights, counts
_FIRST_COUNT = _UNITS[COLUMNS]
_LOW_BIT_OF_EACH_COUNT = _UNITS[COLUMNS:].sum()
_MASKS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little").view(bool)


def keys_of(positions: Bytes) -> Keys:
    fields = np.hstack([heights(positions), unseen(positions)]).astype(_u)
    return fields @ _UNITS + positions[:, WASTE] + _u(1)


def levels_of(positions: Bytes) -> Bytes:
    return positions[:, STROKES] + positions[:, STOCK_LEFT]


def masks_of(legal_bits: Bytes) -> Flags:
    return _MASKS.take(legal_bits, axis=0)


class Layout:
    """What keys leave out: the rules, and the cards of a `root` whose columns cover the states'."""

    def __init__(self, root: Bytes, rules: str) -> None:
        # [column, height]: its ranks from the exposed card down, as a position has them
        self._columns = np.full((COLUMNS, DEPTH + 1, DEPTH), NO_CARD, np.uint8)
        for column, top in enumerate(heights(root[None])[0].tolist()):
            for height in range(1, top + 1):
                self._columns[column, height, :height] = tableau(root[None])[0, column][
                    top - height : top
                ]
        # [column, height, waste]: the column's bit, if its exposed card goes on that waste
        playable = adjacency(rules).T[self._columns[..., 0]]
        self._playable = np.ascontiguousarray(
            playable << np.arange(COLUMNS)[:, None, None], np.uint8
        )

    def legal_bits_and_strokes(self, keys: Keys) -> tuple[Bytes, Bytes]:
        """Bit `a` is set where action `a` is legal, so zero means that the hand is over."""
        return _legal_bits_and_strokes(keys, self._playable)

    def positions(self, keys: Keys) -> Bytes:
        return _positions(keys, self._columns)

    def outcomes(self, keys: Keys, moves: Ints, weights: Floats) -> tuple[Ints, Keys, Floats]:
        """Where moves lead. Move `8 * i + a` is the legal action `a` in the state `keys[i]`.

        For each outcome it gives the index of its move, its state, and its share of the move's
        weight: all of it for a card, and for a draw the chance of that rank.
        """
        return _outcomes(keys, moves, weights, self._columns)


@inlined
def _field(key: np.uint64, index: int) -> np.uint64:
    return key >> _u(_WASTE_BITS + _FIELD_BITS * index) & _FIELD_MASK


@inlined
def _waste(key: np.uint64) -> np.uint64:
    return (key & _WASTE_MASK) - _u(1)


@inlined
def _stock_left(key: np.uint64) -> np.uint64:
    cards = _u(0)
    for rank in range(RANKS):
        cards += _field(key, COLUMNS + rank)
    return cards


@compiled
def _legal_bits_and_strokes(keys: Keys, playable: Bytes) -> tuple[Bytes, Bytes]:
    legal, strokes = np.empty(len(keys), np.uint8), np.empty(len(keys), np.uint8)
    for row in range(len(keys)):
        key, bits, cards = keys[row], _u(0), _u(0)
        for column in range(COLUMNS):
            bits |= playable[column, _field(key, column), _waste(key)]
            cards += _field(key, column)
        legal[row], strokes[row] = bits | _u((key >= _FIRST_COUNT) & (cards > 0)) << _u(DRAW), cards
    return legal, strokes


@compiled
def _positions(keys: Keys, columns: Bytes) -> Bytes:
    positions = np.zeros((len(keys), ROW), np.uint8)
    for row in range(len(keys)):
        key, cards = keys[row], _u(0)
        for column in range(COLUMNS):
            height = _field(key, column)
            source = DEPTH * ((DEPTH + 1) * column + np.int64(height))
            move_bytes(positions, ROW * row + DEPTH * column, columns, source, DEPTH)
            positions[row, HEIGHTS + column] = height
            cards += height
        for rank in range(RANKS):
            positions[row, UNSEEN + rank] = _field(key, COLUMNS + rank)
        positions[row, WASTE], positions[row, STROKES] = _waste(key), cards
        positions[row, STOCK_LEFT] = _stock_left(key)
    return positions


@compiled
def _outcomes(
    keys: Keys, moves: Ints, weights: Floats, columns: Bytes
) -> tuple[Ints, Keys, Floats]:
    most, count = RANKS * len(moves), _u(0)
    sources, targets, shares = np.empty(most, np.int64), np.empty(most, np.uint64), np.empty(most)
    for index in range(len(moves)):
        key, action = keys[_u(moves[index] // ACTIONS)] & ~_WASTE_MASK, moves[index] % ACTIONS
        if action != DRAW:
            card = columns[action, _field(key, action), 0]
            targets[count] = key - _UNITS[action] + _u(card) + _u(1)
            sources[count], shares[count] = index, weights[index]
            count += _u(1)
            continue
        for_each_card = weights[index] / _stock_left(key)
        ranks_left = (key | key >> _u(1) | key >> _u(2)) & _LOW_BIT_OF_EACH_COUNT
        while ranks_left:
            place = _u(trailing_zeros(ranks_left))
            rank = (place - _u(_WASTE_BITS)) // _u(_FIELD_BITS) - _u(COLUMNS)
            targets[count] = key - (_u(1) << place) + rank + _u(1)
            sources[count], shares[count] = index, for_each_card * (key >> place & _FIELD_MASK)
            ranks_left &= ranks_left - _u(1)
            count += _u(1)
    return sources[:count], targets[:count], shares[:count]
