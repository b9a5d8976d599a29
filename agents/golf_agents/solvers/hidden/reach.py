"""The forward pass: which multisets play can have left at each set of heights.

Only those need solving, since a state that can be reached leads only to others that can. A row has
a bit for each multiset, and a vector's sixteen make one cell. From the tallest state down:

    a waste is possible with the multisets that arrive by playing that rank, and with those that
        drawing it leaves;
    a column hands on the multisets of the wastes that its card goes on;
    a state can be reached with whatever is handed to it.

Whoever can have a multiset can draw on to any part of it. Every row is closed in that way if the
first ones are, so only those need closing.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from golf_agents.solvers.hidden.lattice import INNER, LANES
from golf_agents.solvers.hidden.odometer import count_on, digits_and_slots
from golf_agents.solvers.hidden.pipeline import Pipeline
from golf_agents.solvers.hidden.plan import Plan
from golf_agents.solvers.lanes import Vector, load, nonzero, store
from golf_env._native.compiled import compiled, inlined
from golf_env._native.positions import Ints
from golf_env.cards import COLUMNS, RANKS

Cells = NDArray[np.uint16]

WORD = 64  # vectors: as many cells are taken at a time, and as many bits make a word of the result
_CELLS_IN_A_STEP = 2_000_000  # between looks at progress and Ctrl-C: a few milliseconds


def find_reachable(
    plan: Plan, starts: Ints, kept: Ints, totals: NDArray[np.float32], report: Callable[[int], None]
) -> Ints:
    """[state, word]: a bit for each vector that has a reachable lane, in the order `by_size`.

    `starts` is (2, n): states in rising order, and the index of a multiset at each.
    `totals[state, k]` becomes 0 if the multiset `kept[k]` can be reached there, and NaN if not.
    """
    lattice, words = plan.lattice, _words(plan)
    width = words * WORD
    drawable = np.zeros((len(lattice.ranks), width), np.uint16)
    drawable[:, : lattice.vectors] = 0xFFFF * lattice.has_room
    drawable[:INNER] &= np.array([0x5555, 0x3333, 0x0F0F, 0x00FF], np.uint16)[:, None]
    draws = np.column_stack([lattice.ranks, *np.divmod(lattice.strides, LANES), lattice.copies])
    by_size = lattice.by_size.astype(np.uint32)
    rows, size = plan.lay_out(np.full(plan.windows.sum(), width))
    window, live = np.zeros(size + WORD, np.uint16), np.empty((plan.size, words), np.int64)
    rows += -window.ctypes.data % 64 // 2

    def step(thread: int, first: int, stop: int) -> None:
        _reach_states(
            first, stop, plan.cards, plan.heights, plan.windows, plan.wastes, draws, drawable,
            by_size, window, rows[thread], starts, kept, totals, live,
        )  # fmt: skip

    Pipeline(plan, step, _CELLS_IN_A_STEP // width).run(report)
    return live


def bytes_to_find(plan: Plan) -> int:
    """What `find_reachable` takes."""
    cells = plan.lay_out(np.full(plan.windows.sum(), _words(plan) * WORD))[1]
    return 2 * cells + 8 * int(plan.size) * _words(plan)


def _words(plan: Plan) -> int:
    return -(-plan.lattice.vectors // WORD)


@compiled
def _reach_states(
    first: int,
    stop: int,  # the states to pass, counted from the tallest
    cards: Ints,
    heights: Ints,
    windows: Ints,
    wastes: Ints,  # [rank]: two wastes that it goes on
    draws: Ints,  # [kind]: its rank, how many cells and bits a draw moves back, and its copies
    drawable: Cells,  # [kind, vector]: the multisets that a draw of it can leave
    by_size: NDArray[np.uint32],
    window: Cells,
    rows: Ints,  # [slot]: its row in `window`, which has what that column hands on
    starts: Ints,
    kept: Ints,
    totals: NDArray[np.float32],
    live: Ints,
) -> None:
    played, slots = digits_and_slots(first, heights)
    start = int(np.searchsorted(starts[0], len(live) - first)) - 1
    width = drawable.shape[1]
    reached, by_waste = np.zeros(2 * width, np.uint16), np.zeros((RANKS + 1, WORD), np.uint16)
    flags = np.zeros(width, np.uint32)
    none = load(reached, 0, WORD)
    for state in range(len(live) - 1 - first, len(live) - 1 - stop, -1):
        for i in range(0, width, WORD):
            arrived = none
            for column in range(COLUMNS):
                arrived = arrived | load(window, rows[slots[column]] + i, WORD)
            store(reached, i, arrived)

        is_closed = True
        while start >= 0 and starts[0, start] == state:
            cell, bit = starts[1, start] // LANES, 1 << starts[1, start] % LANES
            is_closed &= reached[cell] & bit != 0
            reached[cell] |= bit
            start -= 1
        for kind in range(0 if is_closed else len(draws)):
            for _ in range(draws[kind, 3]):
                for i in range(0, width, WORD):
                    left = _after_a_draw(reached, i, kind, draws, drawable)
                    store(reached, i, load(reached, i, WORD) | left)

        is_live = reached[0] != 0  # whoever comes here can draw on to the empty stock
        for i in range(0, width if is_live else 0, WORD):
            if not nonzero(load(reached, i, WORD)):
                continue
            for rank in range(RANKS):
                store(by_waste, rank * WORD, none)
            for kind in range(len(draws)):
                left = _after_a_draw(reached, i, kind, draws, drawable)
                _add(by_waste, draws[kind, 0], left)
            for column in range(COLUMNS):
                arrived = load(window, rows[slots[column]] + i, WORD)
                _add(by_waste, cards[column, heights[column] - played[column] + 1], arrived)
            store(by_waste, RANKS * WORD, none)
            for column in range(COLUMNS):
                card = cards[column, heights[column] - played[column]]
                one = load(by_waste, wastes[card, 0] * WORD, WORD)
                other = load(by_waste, wastes[card, 1] * WORD, WORD)
                store(window, rows[slots[column]] + i, one | other)

        for i in range(len(by_size) if is_live else 0):
            flags[i] = reached[by_size[i]]
        for i in range(0, width, WORD):
            live[state, i // WORD] = nonzero(load(flags, i, WORD)) if is_live else 0
        for k, index in enumerate(kept):
            totals[state, k] = 0 if reached[index >> INNER] >> (index & LANES - 1) & 1 else np.nan
        count_on(played, slots, heights, windows)


@inlined
def _after_a_draw(row: Cells, i: int, kind: int, draws: Ints, drawable: Cells) -> Vector:
    before = load(row, i + draws[kind, 1], WORD) >> draws[kind, 2]
    return before & load(drawable, kind * drawable.shape[1] + i, WORD)


@inlined
def _add(by_waste: Cells, rank: int, multisets: Vector) -> None:
    store(by_waste, rank * WORD, load(by_waste, rank * WORD, WORD) | multisets)
