"""A numbering of the multisets that a stock can shrink to, sixteen to a vector.

A rank that nothing in the tableau goes on is dead: drawing it only leads to the next draw, so a
stock is worth the same without it, and it is left out. Four of the other cards are the inner ones,
and each is a bit of a lane's number. The rest, counted in mixed radix by rank, number the vectors.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from golf_env._native.positions import Bytes, Ints
from golf_env.cards import RANKS, STOCK

INNER = 4
LANES = 1 << INNER
_FACTORIALS = np.array([math.factorial(n) for n in range(STOCK + 1)])


class Lattice:
    """A draw takes one kind of card. Each inner card is a kind, and so is each outer rank."""

    def __init__(self, counts: Sequence[int], uses: Sequence[int]) -> None:
        """By rank: the cards in the stock, and the tableau's cards that go on one."""
        # Single cards fill the lanes best; failing those, a rank's copies are told apart. The
        # less use the inner cards are, the more alike a vector's lanes are in what they can reach.
        ranks = sorted(filter(uses.__getitem__, range(RANKS)), key=lambda r: (counts[r], uses[r]))
        cards = [rank for rank in ranks for _ in range(counts[rank])]
        inner, outer = (cards + [RANKS] * INNER)[:INNER], Counter(cards[INNER:])
        self.ranks = np.array([*inner, *outer])  # by kind; RANKS where there are too few cards
        self.copies = (*[1] * INNER, *outer.values())
        *self.strides, self.size = np.cumprod([1, *np.add(self.copies, 1)]).tolist()
        self.vectors: int = self.size // LANES
        self._earlier = [sum(rank == r for r in inner[:k]) for k, rank in enumerate(self.ranks)]

        copies, first_lanes = np.array(self.copies)[:, None], LANES * np.arange(self.vectors)
        held = first_lanes // np.array(self.strides)[:, None] % (copies + 1)
        self.has_room = held < copies  # [kind, vector]: whether its first lane can take one more
        self.by_size = held.sum(axis=0).argsort(kind="stable")  # the vectors, fewest cards first
        self.sizes = held.sum(axis=0)[self.by_size]
        self._places = LANES * self.by_size.argsort()

    def indices(self, stocks: Bytes) -> Ints:
        """The index of each multiset, given as (n, ranks) counts. The empty one has index 0."""
        return self._by_kind(stocks) @ np.array(self.strides)

    def orderings(self, stocks: Bytes) -> Ints:
        """How many distinct orders of kinds each stock can have. They are all equally likely."""
        kinds = self._by_kind(stocks)
        return _FACTORIALS[kinds.sum(axis=1)] // _FACTORIALS[kinds].prod(axis=1)

    def _by_kind(self, stocks: Bytes) -> Ints:
        counts = stocks[:, self.ranks % RANKS] * (self.ranks < RANKS) - np.array(self._earlier)
        return np.clip(counts, 0, self.copies)

    def places(self, indices: Ints) -> Ints:
        """Where those multisets are in the kernel's rows, whose vectors are in order of size."""
        return self._places[indices // LANES] + indices % LANES

    @property
    def larger(self) -> NDArray[np.uint32]:
        """[vector by size, outer kind]: its place with one more of those; `size` if it has all."""
        strides = np.array(self.strides[INNER:], int) // LANES
        has_room = self.has_room[INNER:].T[self.by_size]
        places = self._places[(self.by_size[:, None] + strides) * has_room]
        return np.where(has_room, places, self.size).astype(np.uint32, order="C")
