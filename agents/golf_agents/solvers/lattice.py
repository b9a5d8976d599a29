"""A numbering of the multisets that a stock can shrink to, chosen so that vectors can sweep it.

In a mixed-radix numbering, drawing a rank always moves back by the same stride. But the first
few ranks have strides shorter than a vector, so a vector would depend on itself. Adding one whole
block to those strides skews the numbering: every draw then reaches back at least a block.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LANES = 32


class Lattice(NamedTuple):
    ranks: NDArray[np.int64]  # those in the stock, the longest stride first
    strides: NDArray[np.int64]  # how far back a draw of each moves
    holds: NDArray[np.int32]  # by index: a bit for each rank in that multiset; 0 in the gaps
    full: int  # the index of the whole stock; the empty one is 0


def number_multisets(counts: Sequence[int]) -> Lattice:
    """`counts` gives the stock's cards by rank."""
    ranks = sorted((rank for rank, count in enumerate(counts) if count), key=counts.__getitem__)
    choices = (
        _strides(counts, inner, [rank for rank in ranks if rank not in inner])
        for size in range(min(len(ranks), 6) + 1)
        for inner in itertools.combinations(ranks, size)
    )
    strides = min(choices, key=lambda each: sum(counts[rank] * each[rank] for rank in each))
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
        full,
    )


def _strides(counts: Sequence[int], inner: Sequence[int], outer: Sequence[int]) -> dict[int, int]:
    block = -(-math.prod(counts[rank] + 1 for rank in inner) // LANES) * LANES
    strides = {}
    for ranks, stride, skew in ((inner, 1, block), (outer, block, 0)):
        for rank in ranks:
            strides[rank] = stride + skew
            stride *= counts[rank] + 1
    return strides


def orderings(counts: Sequence[int]) -> int:
    """How many distinct orders of ranks the stock can have. They are all equally likely."""
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
