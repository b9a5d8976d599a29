"""The hidden-stock solver's inner loop: expectimax over heights, for every multiset at once.

A row holds a value for each multiset of unseen ranks. Values are totals over the distinct orders
of that multiset, not means, so a draw is a plain sum. At each set of heights there is

    a `draw` row: the value of drawing now, and
    a `play` row for each column: the value of playing its exposed card.

A waste's value is the least of `draw` and the `play` rows of the two ranks that go on it. Each
set of heights hands that on as the `play` row of the heights one card taller, so only a sliding
window of rows is alive. Rows are named by their offset in one arena, and handed on by name.

Take one column with a 5 on top of a 9, and a stock of a 4 and an 8. Each row has four entries,
and the last is a total over two orders:

    unseen                     {}  {4}  {8}  {4, 8}
    height 0   draw             0   0    0    0
    height 1   play the 9       0   0    0    0        the row of height 0
               draw             1   1    0    0 + 0    the 9 goes on the 8
    height 2   play the 5       1   1    0    0        height 1 with a 5 on the waste: it must draw
               draw             2   1    2    0 + 1    the 4 first, or the 8 first

So with both cards unseen, drawing is worth 1 / 2 strokes.
"""

import numpy as np
from numpy.typing import NDArray

from golf_agents.solvers.hidden.lattice import LANES
from golf_agents.solvers.lanes import Vector, add_where, load, minimum, prefetch, store
from golf_env._native.compiled import compiled, compiled_in_place, inlined
from golf_env._native.positions import Bytes, Ints
from golf_env.cards import COLUMNS, RANKS

Floats = NDArray[np.float32]

NO_ROW = -1
TERM, OUTPUT, COLD = 4, 3, 4  # sizes, for the tables of `_fill_rows`


@compiled
def solve_states(
    first: int,
    stop: int,  # the states to solve, numbered in mixed radix by their heights
    cards: Bytes,  # [column, height - 1]
    heights: Ints,
    followers: Ints,  # [waste]: two ranks; RANKS where there is none
    to_win: bool,
    ranks: Ints,
    strides: Ints,
    holds: NDArray[np.int32],
    arena: Floats,
    waiting: Ints,  # the `play` rows that taller states will need, column by column
    window_starts: Ints,  # [column]: where its part of `waiting` starts
    spare: Ints,  # this thread's free rows: one for each column, and its `draw` row
    probes: Ints,  # (2, probes): states in rising order, and an index into the `draw` row of each
    probed: Floats,  # (probes,): receives those entries
    kept_indices: Ints,  # entries of the `draw` row that are wanted at every state
    kept: Floats,  # [state, kept index]: receives those
) -> None:
    probe = int(np.searchsorted(probes[0], first))
    size, draw = len(holds), spare[COLUMNS]
    now, slots = np.empty(COLUMNS, np.int64), np.empty(COLUMNS, np.int64)
    play, cold = np.empty(RANKS + 1, np.int64), np.empty(COLD, np.int64)
    terms, outputs = np.empty(TERM * len(ranks), np.int64), np.empty(OUTPUT * COLUMNS, np.int64)
    empty_stock = np.zeros(2 * LANES, np.float32)
    for state in range(first, stop):
        window = 1
        for column in range(COLUMNS):
            now[column] = state // window % (heights[column] + 1)
            slots[column] = window_starts[column] + state % window
            window *= heights[column] + 1

        play[:] = NO_ROW
        for column in range(COLUMNS):
            if now[column]:
                rank, row = cards[column, now[column] - 1], waiting[slots[column]]
                if play[rank] != NO_ROW:  # two columns show this rank: keep the better
                    for i in range(0, size, LANES):
                        own = load(arena, row + i, LANES)
                        store(arena, row + i, _or_play(own, arena, play[rank], NO_ROW, i))
                play[rank] = row

        for k, rank in enumerate(ranks):
            at = TERM * k
            terms[at], terms[at + 1] = _plays_on(rank, followers, play)
            terms[at + 2], terms[at + 3] = strides[k], 1 << rank
        at = 0
        for column in range(COLUMNS):
            if now[column] < heights[column]:
                outputs[at], outputs[at + 1] = _plays_on(
                    cards[column, now[column]], followers, play
                )
                outputs[at + 2] = spare[column]
                at += OUTPUT
                waiting[slots[column]], spare[column] = spare[column], waiting[slots[column]]
        for k in range(COLD):
            cold[k] = waiting[slots[COLUMNS - 1 - k] + 1]

        empty_stock[0] = -(state == 0) if to_win else now.sum()
        _fill_rows(arena, draw, empty_stock, holds, terms, outputs[:at], cold)
        while probe < len(probed) and probes[0, probe] == state:
            probed[probe] = arena[draw + probes[1, probe]]
            probe += 1
        for k, index in enumerate(kept_indices):
            kept[state, k] = arena[draw + index]


@compiled_in_place
def _fill_rows(
    arena: Floats,
    draw: int,
    empty_stock: Floats,  # its value, and then zeros
    holds: NDArray[np.int32],
    terms: Ints,  # for each rank in the stock: two `play` rows, its stride, and its bit
    outputs: Ints,  # for each taller state: two `play` rows, and the row to write
    cold: Ints,  # rows that the next state needs, and that have long left the cache
) -> None:
    """One state's `draw` row, and the `play` rows that it hands on. Nearly all the time is here."""
    u = np.uint64  # unsigned indices skip the test for negative ones
    for i in range(0, len(holds), LANES):
        for k in range(COLD):
            prefetch(arena, cold[k] + i)
            prefetch(arena, cold[k] + i + LANES // 2)
        total, present = load(empty_stock, min(i, LANES), LANES), load(holds, i, LANES)
        for at in range(0, len(terms), TERM):
            before = i - terms[u(at + 2)]
            if before > -LANES:
                drawn = load(arena, draw + before, LANES)
                best = _or_play(drawn, arena, terms[u(at)], terms[u(at + 1)], before)
                total = add_where(total, best, present, terms[u(at + 3)])
        store(arena, draw + i, total)
        for at in range(0, len(outputs), OUTPUT):
            best = _or_play(total, arena, outputs[u(at)], outputs[u(at + 1)], i)
            store(arena, outputs[u(at + 2)] + i, best)


@inlined
def _plays_on(waste: int, followers: Ints, play: Ints) -> tuple[int, int]:
    """The `play` rows of the ranks that go on a waste, any NO_ROW last."""
    one, other = play[followers[waste, 0]], play[followers[waste, 1]]
    return max(one, other), min(one, other)


@inlined
def _or_play(value: Vector, arena: Floats, one: int, other: int, i: int) -> Vector:
    if one != NO_ROW:
        value = minimum(value, load(arena, one + i, LANES))
        if other != NO_ROW:
            value = minimum(value, load(arena, other + i, LANES))
    return value
