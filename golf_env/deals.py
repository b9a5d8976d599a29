"""Where hands come from: PySolFC's numbered deals, and seeded shuffles."""

import random
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from golf_env.cards import COLUMNS, DECK, RANKS, TABLEAU, Board, Card, make_card
from golf_env.checks import integer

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


def lay_out(deck: Sequence[Card]) -> Board:
    """Deal five rows of seven, turn one card, and keep the rest as the stock."""
    cards = tuple(deck)
    columns = tuple([cards[column:TABLEAU:COLUMNS] for column in range(COLUMNS)])
    return Board(columns, cards[TABLEAU], cards[TABLEAU + 1 :])


def numbered_deal(number: int) -> Board:
    """PySolFC's Golf deal with this number."""
    number = check_deal(number)
    if number <= _LAST_MICROSOFT_DEAL:
        deck, state = _MICROSOFT_DECK.copy(), number
        picks = []
        for size in range(DECK, 1, -1):
            state = (state * 214013 + 2531011) & 0x7FFFFFFF
            picks.append((state >> 16) % size)
    else:
        deck, twister = list(range(DECK)), random.Random(number)
        picks = [int(twister.random() * size) for size in range(DECK, 1, -1)]
    for last, pick in zip(range(DECK - 1, 0, -1), picks, strict=True):
        deck[last], deck[pick] = deck[pick], deck[last]
    return lay_out(deck[::-1])


# A stream is SplitMix64: word i is a mix of key + i * GAMMA, so NumPy can make many at once.
# Each hand takes 52 words. `kernels` has the compiled twin, and tests hold the two equal.
GAMMA = 0x9E3779B97F4A7C15
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_HAND_STRIDE = DECK * GAMMA
_WORD = 2**64
_HANDS_AHEAD = 16
_OFFSETS = np.arange(1, _HANDS_AHEAD * DECK + 1, dtype=np.uint64) * np.uint64(GAMMA)
_SIZES = np.arange(DECK, 0, -1, dtype=np.uint64)


def _mix(z: Any) -> Any:
    """SplitMix64's output function, for an `int` or an array of uint64."""
    z = ((z ^ (z >> 30)) * MIXERS[0]) & (_WORD - 1)
    z = ((z ^ (z >> 27)) * MIXERS[1]) & (_WORD - 1)
    return z ^ (z >> 31)


def stream_key(generator: np.random.Generator) -> int:
    """Raw bits, because NumPy keeps those stable and not `Generator`'s methods."""
    return int(generator.bit_generator.random_raw())


def pick_deal(state: int, deals: Sequence[int]) -> tuple[int, int]:
    """The stream's next choice from `deals`, and the stream's next state."""
    word = _mix((state + GAMMA) % _WORD)
    return deals[word * len(deals) // _WORD], (state + _HAND_STRIDE) % _WORD


class Dealer:
    """One seed's endless stream of hands: uniform shuffles, or picks from `deals`."""

    def __init__(self, key: int, deals: Sequence[int] | None = None) -> None:
        self._state = key
        self._deals = deals
        self._picks: list[bytes] = []  # for the coming hands, the next one last

    def deal(self) -> Board:
        if self._deals is not None:
            number, self._state = pick_deal(self._state, self._deals)
            return numbered_deal(number)
        if not self._picks:
            words = _mix(_OFFSETS + np.uint64(self._state)).reshape(_HANDS_AHEAD, DECK)
            picks = ((words >> 8) * _SIZES) >> 56  # 56 random bits, scaled to the cards left
            self._picks = [hand.tobytes() for hand in picks.astype(np.uint8)[::-1]]
            self._state = (self._state + _HANDS_AHEAD * _HAND_STRIDE) % _WORD
        deck, last = list(range(DECK)), DECK
        for pick in self._picks.pop():  # Fisher-Yates
            last -= 1
            deck[last], deck[pick] = deck[pick], deck[last]
        return lay_out(deck)
