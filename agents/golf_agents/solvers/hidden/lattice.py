"""A numbering of the multisets that a stock can shrink to, chosen so that vectors can pass over it.

In a mixed-radix numbering, drawing a rank always moves back by the same stride. But the first
few ranks have strides shorter than a vector, so a vector would depend on itself. Adding one whole
block to those strides skews the numbering: every draw then reaches back at least a block.
"""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_env.cards import STOCK

LANES = 32
_FACTORIALS = np.array([math.factorial(n) for n in range(STOCK + 1)])
_MOST_RANKS_IN_A_BLOCK = 6


class Lattice(NamedTuple):
    ranks: NDArray[np.int64]  # those in the stock, the longest stride first
    strides: NDArray[np.int64]  # how far back a draw of each moves
    holds: NDArray[np.int32]  # by index: a bit for each rank in that multiset; 0 in the gaps

    def indices(self, stocks: NDArray[np.uint8]) -> NDArray[np.int64]:
        """The index of each multiset, given as (n, ranks) counts. The empty one has index 0."""
        return stocks[:, self.ranks] @ self.strides


def number_multisets(counts: Sequence[int]) -> Lattice:
    """`counts` gives the stock's cards by rank."""
    ranks = sorted((rank for rank, count in enumerate(counts) if count), key=counts.__getitem__)
    strides = dict(
        zip(ranks, _tightest_strides(tuple(counts[rank] for rank in ranks)), strict=True)
    )
    indices, bits = np.zeros(1, np.int64), np.zeros(1, np.int64)
    for rank, stride in strides.items():
        copies = np.arange(counts[rank] + 1)[:, None]
        indices = (indices + copies * stride).ravel()
        bits = (bits | (copies > 0) << rank).ravel()
    full = int(indices[-1])
    holds = np.zeros((full // LANES + 1) * LANES, np.int32)
    holds[indices] = bits
    ranks.sort(key=strides.__getitem__, reverse=True)
    return Lattice(
        np.array(ranks, np.int64),
        np.array([strides[rank] for rank in ranks], np.int64),
        holds,
    )


@functools.cache
def _tightest_strides(counts: tuple[int, ...]) -> list[int]:
    """Try each choice of ranks for the block, and keep the one that leaves the fewest gaps."""
    choices = (
        _strides(counts, inner)
        for size in range(min(len(counts), _MOST_RANKS_IN_A_BLOCK) + 1)
        for inner in itertools.combinations(range(len(counts)), size)
    )
    return min(choices, key=lambda strides: sum(map(operator.mul, counts, strides)))


def _strides(counts: Sequence[int], inner: Sequence[int]) -> list[int]:
    block = -(-math.prod(counts[i] + 1 for i in inner) // LANES) * LANES
    outer = [i for i in range(len(counts)) if i not in inner]
    strides = [0] * len(counts)
    for part, stride, skew in ((inner, 1, block), (outer, block, 0)):
        for i in part:
            strides[i] = stride + skew
            stride *= counts[i] + 1
    return strides


def orderings(stocks: NDArray[np.uint8]) -> NDArray[np.int64]:
    """How many distinct orders of ranks each stock can have. They are all equally likely."""
    return _FACTORIALS[stocks.sum(axis=1)] // _FACTORIALS[stocks].prod(axis=1)
