"""One state's work, as lists that the kernel runs through with few decisions left to make.

The agenda has an entry for each live vector: its place in each column's `play` row, and in `draw`.
Four entries in a row are a batch. They have equally many cards, so none is a draw from another.

A source is where the kernel finds a batch's value of playing on some waste. It is a column, or
NO_PLAY, or a later number: the better of two other sources, which the kernel works out first.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from golf_agents.solvers.hidden.lattice import INNER, LANES
from golf_agents.solvers.lanes import count_bits, load, store, where
from golf_env._native.compiled import inlined
from golf_env._native.positions import Ints
from golf_env.cards import COLUMNS, RANKS

Floats = NDArray[np.float32]
Words = NDArray[np.uint32]

BATCH = 4
WIDE = BATCH * LANES
ENTRY = COLUMNS + 1
NO_PLAY = COLUMNS
SOURCES = 1 + RANKS + 2 * COLUMNS  # from NO_PLAY on, at most: one a waste, and two a column
SCRATCH = SOURCES * WIDE + LANES  # a batch for each of those, and a vector that nobody reads
_BITS = 32
u = np.uint64  # unsigned indices skip the test for negative ones


@inlined
def list_vectors(
    agenda: Words,
    live: Words,  # [word]: a bit for each vector
    stored: Words,  # [1 + word, entry]: the same for each row, after the places where they start
    sizes: Ints,  # [vector]: its cards
    nowhere: int,  # the place of a vector that a row does not store
    draw: Floats,  # is cleared at the live vectors
) -> int:
    """It gives the agenda's length. A batch is filled up with repeats of its last entry."""
    zeros = load(draw, len(draw) - LANES, LANES)
    entry = starts = load(stored, 0, ENTRY)
    length = size = 0
    for word in range(len(live)):
        left, held = np.int64(live[word]), load(stored, (word + 1) * ENTRY, ENTRY)
        while left:
            vector, bit = word * _BITS + trailing_zeros(left), left & -left
            if sizes[u(vector)] != size:
                for k in range(BATCH - 1):
                    store(agenda, length + k * ENTRY, entry)
                size, length = size + 1, (length + (BATCH - 1) * ENTRY) & -(BATCH * ENTRY)
            entry = where(held & bit, starts + (count_bits(held & (bit - 1)) << INNER), nowhere)
            store(agenda, length, entry)
            store(draw, vector * LANES, zeros)
            length, left = length + ENTRY, left & (left - 1)
        starts = starts + (count_bits(held) << INNER)
    for k in range(BATCH - 1):
        store(agenda, length + k * ENTRY, entry)
    return length


@inlined
def list_plays(
    exposed: Ints,  # [column]: its card; RANKS if it has none, or nobody plays it
    covering: Ints,  # [column]: the card that lay on that one; RANKS likewise
    ranks: Ints,  # [kind]
    followers: Ints,  # [waste]: two ranks; RANKS where there is none
    known: Ints,  # room for the source of each rank, and then of each waste
    drawn: Ints,  # [kind]: receives the source for that waste
    handed: Ints,  # receives a column and a source for each row that is handed on
    merges: Ints,  # receives how many sources there are past NO_PLAY, and then each one's two
) -> int:
    """It gives how many rows are handed on."""
    merges[0], rows = 0, 0
    for rank in range(RANKS + 1):
        known[rank], known[RANKS + 1 + rank] = NO_PLAY, -1
    for column in range(COLUMNS):
        if exposed[column] != RANKS:
            known[u(exposed[column])] = _better(known[u(exposed[column])], column, merges)
    for kind in range(len(ranks)):
        drawn[kind] = _source(ranks[kind], followers, known, merges)
    for column in range(COLUMNS):
        if covering[column] != RANKS:
            source = _source(covering[column], followers, known, merges)
            if source < column:  # by now that column's row will have been overwritten
                source = _better(source, source, merges)
            handed[u(2 * rows)], handed[u(2 * rows + 1)] = column, source
            rows += 1
    return rows


@inlined
def _source(waste: int, followers: Ints, known: Ints, merges: Ints) -> int:
    own = u(RANKS + 1 + waste)
    if known[own] < 0:
        one, other = known[u(followers[u(waste), 0])], known[u(followers[u(waste), 1])]
        known[own] = _better(one, other, merges)
    return int(known[own])


@inlined
def _better(one: int, other: int, merges: Ints) -> int:
    if one == NO_PLAY or other == NO_PLAY:
        return one + other - NO_PLAY
    merges[0] = count = merges[0] + 1
    merges[u(2 * count)], merges[u(2 * count + 1)] = one, other
    return int(NO_PLAY + count)
