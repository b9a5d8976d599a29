"""Dealing in compiled code: the twin of `deals.Dealer`. Tests hold the two equal.

A start is a row of 80 bytes: a position, and then its stock's ranks with the next card last.
"""

from collections.abc import Iterable

import numpy as np

from golf_env._native.compiled import inlined, move_bytes
from golf_env._native.positions import ROW, STOCK_LEFT, UNSEEN, WASTE, Bytes, from_boards, unseen
from golf_env.cards import DECK, DEPTH, RANKS, STOCK, Board
from golf_env.deals import GAMMA, MIXERS, lay_out
from golf_env.sizes import Size

START = ROW + STOCK
# A shuffler's rows: a start without its ranks, where in that each card of the deck goes, the
# deck's ranks in order, and room to work.
BLANK, SLOTS, SORTED, DEALT, SHUFFLED, PICKS = range(6)
_OUT_OF_PLAY = START


def starts_of(boards: Iterable[Board]) -> Bytes:
    return np.hstack(from_boards(boards))


def shuffler_for(size: Size) -> Bytes:
    """A size as data, so that one kernel deals them all."""
    shuffler = np.zeros((PICKS + 1, 2 * ROW), np.uint8)
    places = lay_out(range(size.deck), size)
    shuffler[BLANK, :START] = starts_of([places])[0]
    unseen(shuffler[BLANK, None])[:] = 0
    slots = shuffler[SLOTS]
    slots[:], slots[places.waste] = _OUT_OF_PLAY, WASTE
    for column, cards in enumerate(places.columns):
        slots[list(cards[::-1])] = DEPTH * column + np.arange(len(cards))
    slots[list(places.stock[::-1])] = ROW + np.arange(size.stock)
    shuffler[SORTED, :DECK] = np.arange(DECK) % RANKS
    return shuffler


@inlined
def next_hand(state: np.uint64) -> np.uint64:
    return state + np.uint64(DECK) * np.uint64(GAMMA)


@inlined
def _word(state: np.uint64, index: int) -> np.uint64:
    u = np.uint64
    z = state + u(index + 1) * u(GAMMA)
    z = (z ^ (z >> u(30))) * u(MIXERS[0])
    z = (z ^ (z >> u(27))) * u(MIXERS[1])
    return z ^ (z >> u(31))


@inlined
def _pick(word: np.uint64, cards_left: int) -> np.uint64:
    return ((word >> np.uint64(8)) * np.uint64(cards_left)) >> np.uint64(56)


@inlined
def deal_shuffle(
    position: Bytes, stock: Bytes, state: np.uint64, shuffler: Bytes, cards: int
) -> None:
    """Fisher-Yates, with each card going straight to its slot as its place becomes final."""
    dealt, deck, picks, slots = (
        shuffler[DEALT],
        shuffler[SHUFFLED],
        shuffler[PICKS],
        shuffler[SLOTS],
    )
    for index in range(ROW):  # past the deck's end, so that the loop fills whole vectors
        picks[index] = _pick(_word(state, index), cards - index)
    move_bytes(dealt, 0, shuffler[BLANK], 0, START)
    move_bytes(deck, 0, shuffler[SORTED], 0, ROW)
    for index in range(cards):
        last, pick = np.uint64(cards - 1 - index), picks[np.uint64(index)]
        dealt[slots[last]] = deck[pick]
        deck[pick] = deck[last]
    for index in range(dealt[STOCK_LEFT]):
        dealt[np.uint64(UNSEEN + dealt[np.uint64(ROW + index)])] += 1
    deal_start(position, stock, dealt)


@inlined
def deal_start(position: Bytes, stock: Bytes, start: Bytes) -> None:
    move_bytes(position, 0, start, 0, ROW)
    move_bytes(stock, 0, start, ROW, STOCK)


@inlined
def pick_start(state: np.uint64, count: int) -> np.int64:
    """The high word of `word * count`, for a count below 2**32."""
    u = np.uint64
    word, half = _word(state, 0), u(32)
    return np.int64(
        ((word >> half) * u(count) + (((word & u(2**32 - 1)) * u(count)) >> half)) >> half
    )


@inlined
def reshuffle_stock(stock: Bytes, cards: int, state: np.uint64) -> None:
    for index in range(cards):
        last, pick = cards - 1 - index, _pick(_word(state, index + 1), cards - index)
        stock[last], stock[pick] = stock[pick], stock[last]
