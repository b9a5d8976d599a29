"""Where hands come from: PySolFC's numbered deals, and seeded shuffles."""

import random
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_env.cards import COLUMNS, DECK, RANKS, Board, Card, make_card
from golf_env.checks import integer
from golf_env.sizes import FULL, Size, SizeLike, as_size

LAST_DEAL = 10**20  # PySolFC's limit
_LAST_MICROSOFT_DEAL = 32_000
_MICROSOFT_DECK = [make_card(rank, suit) for rank in range(RANKS) for suit in (0, 3, 2, 1)]


def check_deal(number: Any) -> int:
    return integer("a deal number", number, 1, LAST_DEAL)


def check_deals(deals: Any) -> Sequence[int]:
    """A private copy of a sequence of deal numbers. A range stays a range."""
    if isinstance(deals, str | bytes) or not isinstance(deals, Sequence | np.ndarray):
        raise TypeError(f"deals must be a sequence of deal numbers, not {deals!r}")
    if isinstance(deals, range) and deals:
        check_deal(deals[0])
        check_deal(deals[-1])
        if deals[sys.maxsize :]:
            raise ValueError(f"too many deals: a range holds at most {sys.maxsize}")
        return deals
    if len(deals) == 0:
        raise ValueError("deals is empty: give at least one deal number")
    return tuple(check_deal(number) for number in deals)


def lay_out(deck: Sequence[Card], size: Size = FULL) -> Board:
    """Deal the tableau row by row, turn one card, and deal the stock. Any others stay out."""
    cards, (columns, depth, _, stock) = tuple(deck), size
    waste = columns * depth
    tableau = [cards[column:waste:columns] for column in range(columns)]
    return Board(
        (*tableau, *[()] * (COLUMNS - columns)), cards[waste], cards[waste + 1 : waste + 1 + stock]
    )


def numbered_deal(number: int, size: SizeLike = "full") -> Board:
    """One of PySolFC's Golf deals.

    Args:
        number: from 1.
        size: `full`, `medium`, `small` or a `Size`. A smaller one leaves out the suits that it
            lacks.

    Returns:
        The board before the first move.
    """
    size = as_size(size)
    number = check_deal(number)
    if number <= _LAST_MICROSOFT_DEAL:
        deck, state = _MICROSOFT_DECK.copy(), number
        picks = []
        for left in range(DECK, 1, -1):
            state = (state * 214013 + 2531011) & 0x7FFFFFFF
            picks.append((state >> 16) % left)
    else:
        deck, twister = list(range(DECK)), random.Random(number)
        picks = [int(twister.random() * left) for left in range(DECK, 1, -1)]
    for last, pick in zip(range(DECK - 1, 0, -1), picks, strict=True):
        deck[last], deck[pick] = deck[pick], deck[last]
    return lay_out([card for card in reversed(deck) if card < size.deck], size)


# A stream is SplitMix64: word i is a mix of key + i * GAMMA, so NumPy can make many at once.
# Each hand takes 52 words. `_native.dealer` is the compiled twin, and tests hold the two equal.
GAMMA = 0x9E3779B97F4A7C15
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_HAND_STRIDE = DECK * GAMMA
_WORD = 2**64
_HANDS_AHEAD = 16
_OFFSETS = np.arange(1, _HANDS_AHEAD * DECK + 1, dtype=np.uint64) * np.uint64(GAMMA)


def _mix(z: Any) -> Any:
    """SplitMix64's output function, for an `int` or an array of uint64."""
    z = ((z ^ (z >> 30)) * MIXERS[0]) & (_WORD - 1)
    z = ((z ^ (z >> 27)) * MIXERS[1]) & (_WORD - 1)
    return z ^ (z >> 31)


def stream_key(generator: np.random.Generator) -> int:
    """Raw bits, because NumPy keeps those stable and not `Generator`'s methods."""
    return int(generator.bit_generator.random_raw())


def after_one_hand(state: int) -> int:
    return (state + _HAND_STRIDE) % _WORD


def pick_index(state: int, count: int) -> int:
    """Which of `count` listed starts a stream's next hand is. That takes the hand's first word."""
    return _mix((state + GAMMA) % _WORD) * count // _WORD


class Dealer:
    """One seed's endless stream of hands: uniform shuffles, or picks from a list of starts."""

    def __init__(
        self,
        key: int,
        starts: Sequence[int | Board] | None = None,
        size: Size = FULL,
        reshuffle: bool = False,
    ) -> None:
        self._state, self._deals, self._size, self._reshuffle = key, starts, size, reshuffle
        self._picks: list[bytes] = []  # for the coming hands, the next one last
        self.start_index = -1  # in the list, of the last hand that was dealt

    def __setstate__(self, state: dict[str, Any]) -> None:
        later = {"_size": FULL, "_reshuffle": False, "start_index": -1}  # older pickles lack these
        vars(self).update(later | state)

    def deal(self) -> Board:
        if self._deals is None:
            if not self._picks:
                self._picks = _picks(self._words(_HANDS_AHEAD), self._size.deck)[::-1]
            return lay_out(_shuffled(list(range(self._size.deck)), self._picks.pop()), self._size)
        self.start_index = pick_index(self._state, len(self._deals))
        start = self._deals[self.start_index]
        board = start if isinstance(start, Board) else numbered_deal(start, self._size)
        if not self._reshuffle:
            self._state = after_one_hand(self._state)
            return board
        (picks,) = _picks(self._words(1)[:, 1:], len(board.stock))
        # Reversed, because the compiled twin keeps the next card last.
        return board._replace(stock=tuple(_shuffled([*board.stock[::-1]], picks)[::-1]))

    def _words(self, hands: int) -> NDArray[np.uint64]:
        words = _mix(_OFFSETS[: hands * DECK] + np.uint64(self._state)).reshape(hands, DECK)
        self._state = (self._state + hands * _HAND_STRIDE) % _WORD
        return words


def _picks(words: NDArray[np.uint64], cards: int) -> list[bytes]:
    """For each hand's words: a shuffle's choices, from 56 random bits scaled to the cards left."""
    picks = ((words[:, :cards] >> 8) * np.arange(cards, 0, -1, dtype=np.uint64)) >> 56
    return [hand.tobytes() for hand in picks.astype(np.uint8)]


def _shuffled(cards: list[Card], picks: bytes) -> list[Card]:
    """Fisher-Yates, in place."""
    last = len(cards)
    for pick in picks:
        last -= 1
        cards[last], cards[pick] = cards[pick], cards[last]
    return cards
