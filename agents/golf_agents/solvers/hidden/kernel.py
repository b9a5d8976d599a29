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

import numpy as np

from golf_agents.solvers.hidden.agenda import (
    BATCH,
    ENTRY,
    NO_PLAY,
    SCRATCH,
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
from golf_env._native.positions import Ints
from golf_env.cards import COLUMNS, RANKS, STOCK

Places = tuple[int, int, int, int]  # of a batch's vectors

_SQUARE, _TWO_SQUARES = 4, 8  # lanes
_AHEAD = 8  # entries: a vector is fetched this long before it is read
_CACHED = 2  # the first columns, whose rows were written moments ago


@compiled
def solve_states(
    first: int,
    stop: int,  # the states to solve
    cards: Ints,  # [column, height]: the exposed card
    heights: Ints,
    windows: Ints,
    followers: Ints,
    to_win: bool,
    ranks: Ints,  # [kind]
    sizes: Ints,  # [vector]
    larger: Words,  # [vector, outer kind]: its place in `draw` with one more card of that kind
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
    probe, words = int(np.searchsorted(probes[0], first)), live.shape[1]
    now, slots = digits_and_slots(first, heights)
    agenda = np.zeros((len(sizes) + STOCK * BATCH + _AHEAD) * ENTRY, np.uint32)
    rows = np.full((1 + words, ENTRY), 2**32 - 1, np.uint32)
    rows[0, COLUMNS] = 0  # `draw` has every vector
    lists = np.empty((6, WIDE), np.int64)
    exposed, covering, known, drawn = lists[0], lists[1], lists[2], lists[3]
    handed, merges = lists[4], lists[5]
    for state in range(first, stop):
        if live[state, 0]:  # whoever comes here at all can draw on to the empty stock
            for column in range(COLUMNS):
                height, window, slot = now[column], windows[column], u(slots[column])
                is_played = height > 0 and live[state - window, 0] != 0
                is_needed = height < heights[column] and live[state + window, 0] != 0
                exposed[column] = cards[column, u(height)] if is_played else RANKS
                covering[column] = cards[column, u(height + 1)] if is_needed else RANKS
                rows[0, column] = starts[slot]
                for word in range(words):
                    rows[u(1 + word), column] = stored[slot, u(word)]
            length = list_vectors(agenda, live[state], rows, sizes, scratch + SCRATCH - LANES, draw)
            count = list_plays(exposed, covering, ranks, followers, known, drawn, handed, merges)

            draw[0] = -(state == 0) if to_win else now.sum()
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
    merges: Ints,
    drawn: Ints,
    handed: Ints,
    count: int,
    is_read: bool,
) -> None:
    """One state's `draw` row, and the `play` rows that it hands on. Nearly all the time is here."""
    merged = merges[0]
    for at in range(0, length, BATCH * ENTRY):
        for k in range(BATCH):
            for column in range(_CACHED, COLUMNS):
                prefetch(arena, agenda[u(at + (_AHEAD + k) * ENTRY + column)])
        for i in range(1, merged + 1):
            one = gather(arena, _places(agenda, at, scratch, merges[u(2 * i)]), LANES)
            other = gather(arena, _places(agenda, at, scratch, merges[u(2 * i + 1)]), LANES)
            store(arena, scratch + i * WIDE, minimum(one, other))

        # The draws of outer kinds have been added already, by the smaller vectors that they leave.
        own = _listed(agenda, at + COLUMNS)
        a, b = _places(agenda, at, scratch, drawn[0]), _places(agenda, at, scratch, drawn[1])
        c, d = _places(agenda, at, scratch, drawn[2]), _places(agenda, at, scratch, drawn[3])
        total = _settle(draw, own, arena, a, b, c, d)
        if is_read:
            scatter(draw, own, total)

        w, x, y, z = own[0] >> INNER, own[1] >> INNER, own[2] >> INNER, own[3] >> INNER
        for k in range(larger.shape[1]):
            best = _or_play(total, arena, agenda, at, scratch, drawn[u(INNER + k)])
            places = larger[w, u(k)], larger[x, u(k)], larger[y, u(k)], larger[z, u(k)]
            scatter(draw, places, best + gather(draw, places, LANES))
        for i in range(count):
            best = _or_play(total, arena, agenda, at, scratch, handed[u(2 * i + 1)])
            scatter(arena, _listed(agenda, at + handed[u(2 * i)]), best)


@inlined
def _settle(
    draw: Floats, own: Places, arena: Floats, a: Places, b: Places, c: Places, d: Places
) -> Vector:
    """Add the draws of the four inner cards, whose `play` rows are at `a`, `b`, `c` and `d`.

    The first two number the lanes of a square. The squares have neither of the others, `c`, `d`,
    and both.
    """
    neither = _settle_square(_square(draw, own, 0), arena, a, b, 0)
    draw_c, draw_d = minimum(neither, _square(arena, c, 0)), minimum(neither, _square(arena, d, 0))
    with_c = _settle_square(_square(draw, own, 1) + draw_c, arena, a, b, 1)
    with_d = _settle_square(_square(draw, own, 2) + draw_d, arena, a, b, 2)
    draw_c, draw_d = minimum(with_d, _square(arena, c, 2)), minimum(with_c, _square(arena, d, 1))
    both = _settle_square(_square(draw, own, 3) + draw_c + draw_d, arena, a, b, 3)
    low, high = interleave(neither, with_c, _SQUARE), interleave(with_d, both, _SQUARE)
    return interleave(low, high, _TWO_SQUARES)


@inlined
def _settle_square(others: Vector, arena: Floats, a: Places, b: Places, square: int) -> Vector:
    """The lanes are {}, {a}, {b} and {a, b}, and `others` has their other draws."""
    play_a, play_b = _square(arena, a, square), _square(arena, b, square)
    without_b = others + lift(minimum(others, play_a), 1)  # right in {} and {a}
    without_a = others + lift(minimum(without_b, play_b), 2)  # right in {} and {b}
    return without_a + lift(minimum(without_a, play_a), 1)


@inlined
def _square(array: Floats, places: Places, square: int) -> Vector:
    w, x, y, z = places
    on = square * _SQUARE
    return gather(array, (w + on, x + on, y + on, z + on), _SQUARE)


@inlined
def _or_play(
    total: Vector, arena: Floats, agenda: Words, at: int, scratch: int, source: int
) -> Vector:
    if source == NO_PLAY:
        return total
    return minimum(total, gather(arena, _places(agenda, at, scratch, source), LANES))


@inlined
def _places(agenda: Words, at: int, scratch: int, source: int) -> Places:
    if source < NO_PLAY:
        return _listed(agenda, at + source)
    place = scratch + (source - NO_PLAY) * WIDE
    return place, place + LANES, place + 2 * LANES, place + 3 * LANES


@inlined
def _listed(agenda: Words, at: int) -> Places:
    w, x = np.int64(agenda[u(at)]), np.int64(agenda[u(at + ENTRY)])
    y, z = np.int64(agenda[u(at + 2 * ENTRY)]), np.int64(agenda[u(at + 3 * ENTRY)])
    return int(w), int(x), int(y), int(z)
