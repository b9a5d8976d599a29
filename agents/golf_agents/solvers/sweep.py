"""The hidden-stock solver's inner loop: expectimax over heights, for every multiset at once.

A row holds a value for each multiset of unseen ranks. Values are totals over the distinct orders
of that multiset, not means, so a draw is a plain sum. At each set of heights there is

    a `draw` row: the value of drawing now, and
    a `play` row for each column: the value of playing its exposed card.

A waste's value is the least of `draw` and the `play` rows of the two ranks that go on it. Each
set of heights hands that on as the `play` row of the heights one card taller, so only a sliding
window of rows is alive. Rows are named by their offset in one arena, and handed on by name.
"""

import numpy as np
from numpy.typing import NDArray

from golf_agents.solvers.lanes import Vector, add_where, load, minimum, prefetch, store
from golf_env.compiled import compiled, inlined
from golf_env.kernels import Bytes, Ints

COLUMNS, RANKS, NO_ROW = 7, 13, -1
LANES = 32  # as in `lattice`; a test holds the two equal


@compiled
def sweep(
    first: int,
    stop: int,  # the states to solve, numbered in mixed radix by their heights
    cards: Bytes,  # [column, height - 1]
    heights: Ints,
    followers: Ints,  # [waste]: two ranks; RANKS where there is none
    to_win: bool,
    ranks: Ints,
    strides: Ints,
    holds: NDArray[np.int32],
    arena: NDArray[np.float32],
    waiting: Ints,  # the `play` rows that taller states will need, column by column
    window_starts: Ints,  # [column]: where its part of `waiting` starts
    spare: Ints,  # this thread's free rows: one for each column, and its `draw` row
    root_values: NDArray[np.float32],  # [action, multiset], written at the tallest state
) -> None:
    size, draw = len(holds), spare[COLUMNS]
    now, slots = np.empty(COLUMNS, np.int64), np.empty(COLUMNS, np.int64)
    play = np.empty(RANKS + 1, np.int64)
    terms, outputs = np.empty((RANKS, 2), np.int64), np.empty((COLUMNS, 3), np.int64)
    start = np.zeros(2 * LANES, np.float32)
    for state in range(first, stop):
        window = 1
        for column in range(COLUMNS):
            now[column] = state // window % (heights[column] + 1)
            slots[column] = window_starts[column] + state % window
            window *= heights[column] + 1
        is_root = state == window - 1

        play[:] = NO_ROW
        for column in range(COLUMNS):
            if now[column]:
                rank, row = cards[column, now[column] - 1], waiting[slots[column]]
                if is_root:
                    root_values[column] = arena[row : row + size]
                if play[rank] != NO_ROW:  # two columns show this rank: keep the better
                    for i in range(0, size, LANES):
                        best = minimum(
                            load(arena, row + i, LANES), load(arena, play[rank] + i, LANES)
                        )
                        store(arena, row + i, best)
                play[rank] = row

        for k, rank in enumerate(ranks):
            terms[k, 0], terms[k, 1] = _plays_on(rank, followers, play)
        taller = 0
        for column in range(COLUMNS):
            if now[column] < heights[column]:
                waste = cards[column, now[column]]
                outputs[taller, 0], outputs[taller, 1] = _plays_on(waste, followers, play)
                outputs[taller, 2] = spare[column]
                taller += 1
                waiting[slots[column]], spare[column] = spare[column], waiting[slots[column]]
        # The next state's rows for the last columns were written long ago, and have left the cache.
        cold = (
            waiting[slots[3] + 1],
            waiting[slots[4] + 1],
            waiting[slots[5] + 1],
            waiting[slots[6] + 1],
        )

        start[0] = -(state == 0) if to_win else now.sum()  # with the stock empty
        for i in range(0, size, LANES):
            for row in cold:
                prefetch(arena, row + i)
                prefetch(arena, row + i + LANES // 2)
            total, present = load(start, min(i, LANES), LANES), load(holds, i, LANES)
            for k in range(len(ranks)):
                before = i - strides[k]
                if before > -LANES:
                    drawn = load(arena, draw + before, LANES)
                    best = _or_play(drawn, arena, terms[k, 0], terms[k, 1], before)
                    total = add_where(total, best, present, 1 << ranks[k])
            store(arena, draw + i, total)
            for k in range(taller):
                store(
                    arena,
                    outputs[k, 2] + i,
                    _or_play(total, arena, outputs[k, 0], outputs[k, 1], i),
                )
        if is_root:
            root_values[COLUMNS] = arena[draw : draw + size]


@inlined
def _plays_on(waste: int, followers: Ints, play: Ints) -> tuple[int, int]:
    """The `play` rows of the ranks that go on a waste, any NO_ROW last."""
    one, other = play[followers[waste, 0]], play[followers[waste, 1]]
    return max(one, other), min(one, other)


@inlined
def _or_play(value: Vector, arena: NDArray[np.float32], one: int, other: int, i: int) -> Vector:
    if one != NO_ROW:
        value = minimum(value, load(arena, one + i, LANES))
        if other != NO_ROW:
            value = minimum(value, load(arena, other + i, LANES))
    return value
