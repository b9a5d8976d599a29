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

Those four entries are a square of lanes, which `_settle` finds from left to right. A vector is four
squares, and a larger stock has many vectors. Only those that play can reach are solved.
"""

from typing import Any

import numpy as np

from golf_agents.solvers.hidden.agenda import (
    BATCH,
    ENTRY,
    NO_PLAY,
    SCRATCH,
    SOURCES,
    WIDE,
    Floats,
    Words,
    list_plays,
    list_vectors,
    u,
)
from golf_agents.solvers.hidden.lattice import INNER, LANES
from golf_agents.solvers.hidden.odometer import count_on, digits_and_slots
from golf_agents.solvers.lanes import (
    Vector,
    gather,
    interleave,
    lift,
    minimum,
    prefetch,
    scatter,
    store,
)
from golf_env._native.compiled import compiled, compiled_in_place, inlined
from golf_env._native.positions import Flags, Ints
from golf_env.cards import COLUMNS, RANKS, STOCK

Places = tuple[Any, Any, Any, Any]  # of a batch's vectors, as integers of any width

_SQUARE, _TWO_SQUARES = 4, 8  # lanes
_NEITHER, _C, _D, _BOTH = range(0, LANES, _SQUARE)  # each square's first lane
_AHEAD = 8  # entries: a vector is fetched this long before it is read
_CACHED = 2  # the first columns, whose rows were written moments ago


@compiled
def solve_states(
    first: int,
    stop: int,  # the states to solve
    cards: Ints,  # [column, height]: the exposed card
    heights: Ints,
    windows: Ints,
    followers: Ints,  # [waste]: the two ranks that go on it
    to_win: bool,
    ranks: Ints,  # [kind]
    sizes: Ints,  # [vector]
    larger: Words,  # [vector, outer kind]: its place in `draw` with one more card of that kind
    is_live: Flags,  # [state]
    live: Words,  # [state, word]: a bit for each vector to solve
    stored: Words,  # [slot, word]: a bit for each vector that its row has
    starts: Ints,  # [slot]: its row's place in `arena`
    arena: Floats,
    scratch: int,  # the place of this thread's own part of `arena`
    draw: Floats,
    probes: Ints,  # (2, probes): states in rising order, and a place in the `draw` row of each
    probed: Floats,  # (probes,): receives those entries
    kept_places: Ints,  # entries of the `draw` row that are wanted at every state
    kept: Floats,  # [state, kept place]: has those added to it
) -> None:
    """For each live state: list its work, do it, and copy out the values that were asked for."""
    probe, words = int(np.searchsorted(probes[0], first)), live.shape[1]
    now, slots = digits_and_slots(first, heights)
    agenda = np.zeros((len(sizes) + STOCK * BATCH + _AHEAD) * ENTRY, np.uint32)
    rows = np.full((1 + words, ENTRY), 2**32 - 1, np.uint32)  # as `list_vectors` takes them
    rows[0, COLUMNS] = 0  # `draw` starts at 0, and has every vector
    lists = np.empty((6, 2 * SOURCES), np.int64)
    exposed, covering, known, drawn = lists[0], lists[1], lists[2], lists[3]
    handed, merges = lists[4], lists[5]
    for state in range(first, stop):
        if is_live[state]:
            for column in range(COLUMNS):
                height, window, slot = now[column], windows[column], u(slots[column])
                is_played = height > 0 and is_live[u(state - window)]
                is_needed = height < heights[column] and is_live[u(state + window)]
                exposed[column] = cards[column, u(height)] if is_played else RANKS
                covering[column] = cards[column, u(height + 1)] if is_needed else RANKS
                rows[0, column] = starts[slot]
                for word in range(words):
                    rows[u(1 + word), column] = stored[slot, u(word)]
                for vector in range(_AHEAD if column >= _CACHED else 0):
                    prefetch(arena, starts[slot] + vector * LANES)
            length = list_vectors(agenda, live[state], rows, sizes, scratch + SCRATCH - LANES, draw)
            count = list_plays(exposed, covering, ranks, followers, known, drawn, handed, merges)

            draw[0] = -(state == 0) if to_win else now.sum()  # the cost with an empty stock
            is_read = len(kept_places) > 0 or (probe < len(probed) and probes[0, probe] == state)
            _fill_rows(
                arena, scratch, draw, larger, agenda, length, merges, drawn, handed, count, is_read
            )
            while probe < len(probed) and probes[0, probe] == state:
                probed[probe] = draw[probes[1, probe]]
                probe += 1
            for k in range(len(kept_places)):
                kept[state, k] += draw[u(kept_places[k])]
        count_on(now, slots, heights, windows)


@compiled_in_place
def _fill_rows(
    arena: Floats,
    scratch: int,
    draw: Floats,
    larger: Words,
    agenda: Words,
    length: int,
    merges: Ints,  # these three are from `list_plays`
    drawn: Ints,
    handed: Ints,
    handed_rows: int,
    is_read: bool,  # whether anyone wants the finished `draw` row
) -> None:
    """One state's `draw` row, and the `play` rows that it hands on. Nearly all the time is here."""
    merged = merges[0]
    for at in range(0, length, BATCH * ENTRY):
        for later in range(_AHEAD, _AHEAD + BATCH):
            for column in range(_CACHED, COLUMNS):
                prefetch(arena, agenda[u(at + later * ENTRY + column)])

        # Where two columns can be played on one waste, only the better matters.
        for merge in range(1, merged + 1):
            one = gather(arena, _places(agenda, at, scratch, merges[u(2 * merge)]), LANES)
            other = gather(arena, _places(agenda, at, scratch, merges[u(2 * merge + 1)]), LANES)
            store(arena, scratch + merge * WIDE, minimum(one, other))

        # The draws of outer kinds have been added already, by the smaller vectors that they leave.
        own = _listed(agenda, at + COLUMNS)
        on_a, on_b = _places(agenda, at, scratch, drawn[0]), _places(agenda, at, scratch, drawn[1])
        on_c, on_d = _places(agenda, at, scratch, drawn[2]), _places(agenda, at, scratch, drawn[3])
        total = _settle(draw, own, arena, on_a, on_b, on_c, on_d)
        if is_read:
            scatter(draw, own, total)

        # Drawing an outer kind from a larger multiset leaves this one, with that on the waste.
        for kind in range(larger.shape[1]):
            best = _or_play(total, arena, agenda, at, scratch, drawn[u(INNER + kind)])
            places = _with_one_more(larger, own, kind)
            scatter(draw, places, best + gather(draw, places, LANES))

        # Playing a card from taller heights leads here, with that card on the waste.
        for row in range(handed_rows):
            column, source = handed[u(2 * row)], handed[u(2 * row + 1)]
            best = _or_play(total, arena, agenda, at, scratch, source)
            scatter(arena, _listed(agenda, at + column), best)


@inlined
def _settle(
    draw: Floats, own: Places, arena: Floats, on_a: Places, on_b: Places, on_c: Places, on_d: Places
) -> Vector:
    """Add the draws of the inner cards a, b, c and d, given the `play` rows for each on the waste.

    Within a square the lanes differ by a and b. The squares differ by c and d.
    """
    neither = _settle_square(_square(draw, own, _NEITHER), arena, on_a, on_b, _NEITHER)

    draws = _square(draw, own, _C) + minimum(neither, _square(arena, on_c, _NEITHER))
    with_c = _settle_square(draws, arena, on_a, on_b, _C)

    draws = _square(draw, own, _D) + minimum(neither, _square(arena, on_d, _NEITHER))
    with_d = _settle_square(draws, arena, on_a, on_b, _D)

    draws = _square(draw, own, _BOTH) + minimum(with_d, _square(arena, on_c, _D))
    draws = draws + minimum(with_c, _square(arena, on_d, _C))
    both = _settle_square(draws, arena, on_a, on_b, _BOTH)

    low, high = interleave(neither, with_c, _SQUARE), interleave(with_d, both, _SQUARE)
    return interleave(low, high, _TWO_SQUARES)


@inlined
def _settle_square(draws: Vector, arena: Floats, on_a: Places, on_b: Places, lane: int) -> Vector:
    """The lanes are {}, {a}, {b} and {a, b}. `draws` has their draws of all the other cards."""
    play_on_a, play_on_b = _square(arena, on_a, lane), _square(arena, on_b, lane)
    and_a = draws + lift(minimum(draws, play_on_a), 1)  # complete for {} and {a}
    and_b = draws + lift(minimum(and_a, play_on_b), 2)  # lacks only the draws of a
    return and_b + lift(minimum(and_b, play_on_a), 1)


@inlined
def _square(array: Floats, places: Places, lane: int) -> Vector:
    """The square that starts at this lane, from each of a batch's vectors."""
    firsts = places[0] + lane, places[1] + lane, places[2] + lane, places[3] + lane
    return gather(array, firsts, _SQUARE)


@inlined
def _or_play(
    total: Vector, arena: Floats, agenda: Words, at: int, scratch: int, source: int
) -> Vector:
    """A waste's value: the better of drawing, and of playing on it."""
    if source == NO_PLAY:
        return total
    return minimum(total, gather(arena, _places(agenda, at, scratch, source), LANES))


@inlined
def _places(agenda: Words, at: int, scratch: int, source: int) -> Places:
    """Where a source has the batch at `at`: in a column's row, or in the scratch."""
    if source < NO_PLAY:
        return _listed(agenda, at + source)
    place = scratch + (source - NO_PLAY) * WIDE
    return place, place + LANES, place + 2 * LANES, place + 3 * LANES


@inlined
def _listed(agenda: Words, at: int) -> Places:
    return (
        np.int64(agenda[u(at)]),
        np.int64(agenda[u(at + ENTRY)]),
        np.int64(agenda[u(at + 2 * ENTRY)]),
        np.int64(agenda[u(at + 3 * ENTRY)]),
    )


@inlined
def _with_one_more(larger: Words, own: Places, kind: int) -> Places:
    return (
        larger[u(own[0] >> INNER), u(kind)],
        larger[u(own[1] >> INNER), u(kind)],
        larger[u(own[2] >> INNER), u(kind)],
        larger[u(own[3] >> INNER), u(kind)],
    )
