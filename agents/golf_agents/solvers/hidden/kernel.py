"""The hidden-stock solver's inner loop: expectimax over heights, for many multisets at once.

A row holds a value for each multiset of unseen ranks. Values are totals over the distinct orders
of that multiset, not means, so a draw is a plain sum. At each set of heights there is

    a `draw` row: the value of drawing now, and
    a `play` row for each column: the value of playing its exposed card.

A waste's value is the least of `draw` and the `play` rows of the two ranks that go on it. Each
set of heights hands that on as the `play` row of the heights one card taller. It overwrites the
row that it has just read, so only a sliding window of rows is alive.

Take one column with a 5 on top of a 9, and a stock of a 4 and an 8. Each row has four entries,
and the last is a total over two orders:

    unseen                     {}  {4}  {8}  {4, 8}
    height 0   draw             0   0    0    0
    height 1   play the 9       0   0    0    0        the row of height 0
               draw             1   1    0    0 + 0    the 9 goes on the 8
    height 2   play the 5       1   1    0    0        height 1 with a 5 on the waste: it must draw
               draw             2   1    2    0 + 1    the 4 first, or the 8 first

So with both cards unseen, drawing is worth 1 / 2 strokes.

Those four entries are lanes of one vector, and `_settle` finds them from left to right. A larger
stock has many vectors. Only those that play can reach are solved, and the rest may hold anything.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from golf_agents.solvers.hidden.lattice import INNER, LANES
from golf_agents.solvers.hidden.odometer import count_on, digits_and_slots
from golf_agents.solvers.lanes import (
    Vector,
    count_bits,
    gather,
    lift,
    load,
    minimum,
    prefetch,
    scatter,
    store,
)
from golf_env._native.compiled import compiled, compiled_in_place, inlined
from golf_env._native.positions import Ints
from golf_env.cards import COLUMNS, RANKS

Floats = NDArray[np.float32]
Words = NDArray[np.uint32]
Places = tuple[int, int, int, int]

BATCH = 4  # vectors that are solved side by side
WIDE, HALF = BATCH * LANES, LANES // 2
ENTRY = COLUMNS + 1  # of the agenda: where a vector is in each column's row, and in `draw`
AHEAD = 12
NEVER = COLUMNS * WIDE
u = np.uint64  # unsigned indices skip the test for negative ones


@compiled
def solve_states(
    first: int,
    stop: int,  # the states to solve
    cards: Ints,
    heights: Ints,
    windows: Ints,
    followers: Ints,  # [waste]: two ranks; RANKS where there is none
    to_win: bool,
    ranks: Ints,  # [kind]
    sizes: Ints,  # [vector]
    larger: Words,  # [vector, outer kind]: its place in `draw` with one more of those
    live: Words,  # [state, word]
    stored: Words,  # [slot, word]
    rows: Ints,  # [slot]
    arena: Floats,
    draw: Floats,
    plays: Floats,
    probes: Ints,  # (2, probes): states in rising order, and an index into the `draw` row of each
    probed: Floats,  # (probes,): receives those entries
    kept_indices: Ints,  # entries of the `draw` row that are wanted at every state
    kept: Floats,  # [state, kept index]: receives those
) -> None:
    probe = int(np.searchsorted(probes[0], first))
    now, slots = digits_and_slots(first, heights)
    agenda = np.zeros((len(sizes) + 17 * BATCH + AHEAD) * ENTRY, np.uint32)
    words = np.full((live.shape[1] + 1, ENTRY), 0xFFFFFFFF, np.uint32)
    by_rank, by_waste = np.empty(RANKS + 1, np.int64), np.empty(RANKS + 1, np.int64)
    inputs, terms = np.empty(COLUMNS, np.int64), np.empty(len(ranks), np.int64)
    outputs, merges = np.empty(2 * COLUMNS, np.int64), np.empty(2 * (COLUMNS + RANKS), np.int64)
    for state in range(first, stop):
        if live[state, 0]:
            for column in range(COLUMNS):
                words[0, column] = rows[u(slots[column])]
                for word in range(live.shape[1]):
                    words[u(word + 1), column] = stored[u(slots[column]), u(word)]
            words[0, COLUMNS] = 0
            length = _list_vectors(agenda, live, state, words, sizes, draw)

            by_rank[:], by_waste[:] = NEVER, -1
            n = m = merged = 0
            for column in range(COLUMNS):
                if now[column] and live[state - windows[column], 0]:
                    rank, inputs[n], n = u(cards[column, u(now[column])]), column, n + 1
                    by_rank[rank], merged = _either(by_rank[rank], column * WIDE, merges, merged)
            for k, rank in enumerate(ranks):
                terms[k], merged = _on(u(rank), followers, by_rank, by_waste, merges, merged)
            for column in range(COLUMNS):
                if now[column] < heights[column] and live[state + windows[column], 0]:
                    card, outputs[m] = u(cards[column, u(now[column] + 1)]), column
                    outputs[m + 1], merged = _on(card, followers, by_rank, by_waste, merges, merged)
                    m += 2
            draw[0] = -(state == 0) if to_win else now.sum()
            _fill_rows(
                arena, draw, plays, larger, agenda, length, inputs, n, merges, merged, terms,
                outputs, m,
            )  # fmt: skip
            while probe < len(probed) and probes[0, probe] == state:
                probed[probe] = draw[probes[1, probe]]
                probe += 1
            for k, index in enumerate(kept_indices):
                kept[state, k] += draw[index]
        count_on(now, slots, heights, windows)


@inlined
def _either(one: int, other: int, merges: Ints, merged: int) -> tuple[int, int]:
    merges[u(2 * merged)], merges[u(2 * merged + 1)] = one, other
    both = (one != NEVER) & (other != NEVER)
    return NEVER + (merged + 1) * WIDE if both else one + other - NEVER, merged + both


@inlined
def _on(
    waste: np.uint64, followers: Ints, by_rank: Ints, by_waste: Ints, merges: Ints, merged: int
) -> tuple[int, int]:
    if by_waste[waste] < 0:
        one, other = by_rank[u(followers[waste, 0])], by_rank[u(followers[waste, 1])]
        by_waste[waste], merged = _either(one, other, merges, merged)
    return by_waste[waste], merged


@compiled_in_place
def _list_vectors(
    agenda: Words, live: Words, state: int, words: Words, sizes: Ints, draw: Floats
) -> int:
    starts, at, size = load(words, 0, ENTRY), 0, 0
    zeros = load(draw, len(draw) - LANES, LANES)
    entry = starts
    for word in range(live.shape[1]):
        bits, stored = np.int64(live[state, word]), load(words, (word + 1) * ENTRY, ENTRY)
        while bits:
            vector = word * 32 + trailing_zeros(bits)
            if sizes[u(vector)] != size:
                size += 1
                for k in range(BATCH - 1):
                    store(agenda, at + k * ENTRY, entry)
                at = (at + (BATCH - 1) * ENTRY) & -(BATCH * ENTRY)
            entry = starts + (count_bits(stored & (~bits & (bits - 1))) << INNER)
            store(agenda, at, entry)
            store(draw, vector * LANES, zeros)
            at, bits = at + ENTRY, bits & (bits - 1)
        starts = starts + (count_bits(stored) << INNER)
    for k in range(BATCH - 1):
        store(agenda, at + k * ENTRY, entry)
    return at


@compiled_in_place
def _fill_rows(
    arena: Floats,
    draw: Floats,
    plays: Floats,
    larger: Words,
    agenda: Words,
    length: int,
    inputs: Ints,
    n: int,
    merges: Ints,
    merged: int,
    terms: Ints,
    outputs: Ints,
    m: int,
) -> None:
    outer = larger.shape[1]
    for at in range(0, length, BATCH * ENTRY):
        for k in range(BATCH):
            for column in range(3, COLUMNS):
                prefetch(arena, agenda[u(at + (AHEAD + k) * ENTRY + column)])
        for i in range(n):
            column = inputs[u(i)]
            store(plays, column * WIDE, gather(arena, _places(agenda, at + column), LANES))
        for i in range(merged):
            one, other = (
                load(plays, merges[u(2 * i)], WIDE),
                load(plays, merges[u(2 * i + 1)], WIDE),
            )
            store(plays, NEVER + (i + 1) * WIDE, minimum(one, other))
        own = _places(agenda, at + COLUMNS)
        high = _on_by(own, HALF)
        low = _settle_cube(gather(draw, own, HALF), plays, terms, 0)
        scatter(draw, own, low)
        outer_high = gather(draw, high, HALF) + minimum(low, _half(plays, terms[3]))
        scatter(draw, high, _settle_cube(outer_high, plays, terms, HALF))
        total = gather(draw, own, LANES)
        a, b, c, d = u(own[0]) >> u(4), u(own[1]) >> u(4), u(own[2]) >> u(4), u(own[3]) >> u(4)
        for k in range(outer):
            best = minimum(total, load(plays, terms[u(INNER + k)], WIDE))
            places = larger[a, u(k)], larger[b, u(k)], larger[c, u(k)], larger[d, u(k)]
            scatter(draw, places, best + gather(draw, places, LANES))
        for i in range(0, m, 2):
            best = minimum(total, load(plays, outputs[u(i + 1)], WIDE))
            scatter(arena, _places(agenda, at + outputs[u(i)]), best)


@inlined
def _on_by(places: Places, n: int) -> Places:
    return places[0] + n, places[1] + n, places[2] + n, places[3] + n


@inlined
def _half(plays: Floats, at: int) -> Vector:
    return gather(plays, (at, at + LANES, at + 2 * LANES, at + 3 * LANES), HALF)


@inlined
def _settle_cube(outer: Vector, plays: Floats, terms: Ints, half: int) -> Vector:
    a, b, c = (
        _half(plays, terms[0] + half),
        _half(plays, terms[1] + half),
        _half(plays, terms[2] + half),
    )
    return _settle_square(outer + lift(minimum(_settle_square(outer, a, b), c), 4), a, b)


@inlined
def _settle_square(outer: Vector, a: Vector, b: Vector) -> Vector:
    return _settle_pair(outer + lift(minimum(_settle_pair(outer, a), b), 2), a)


@inlined
def _settle_pair(outer: Vector, a: Vector) -> Vector:
    return outer + lift(minimum(outer, a), 1)


@inlined
def _places(agenda: Words, at: int) -> Places:
    return (
        agenda[u(at)],
        agenda[u(at + ENTRY)],
        agenda[u(at + 2 * ENTRY)],
        agenda[u(at + 3 * ENTRY)],
    )
