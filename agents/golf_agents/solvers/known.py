"""The fewest strokes when the stock's order is known.

Having drawn fewer cards is never worse, since the player can always draw on. So all that matters
about a set of column heights is, for each rank, the fewest draws after which a card of that rank
could be played there. Those 13 numbers are one vector, and a move is one vector minimum.

A state counts the cards taken from each column, in base 6. One pass fills the states in order,
in blocks of 36 that differ in the first two columns, and skips the blocks that play cannot reach.
"""

import threading
from typing import NamedTuple

import numpy as np

from golf_agents.solvers.lanes import Vector, load, minimum, store
from golf_env._native.compiled import compiled, inlined
from golf_env._native.positions import (
    STOCK_LEFT,
    STROKES,
    WASTE,
    Bytes,
    Flags,
    Ints,
    from_boards,
    tableau,
)
from golf_env.boards import BoardLike, as_board
from golf_env.cards import COLUMNS, DEPTH, NO_CARD, STOCK
from golf_env.game import rules_for
from golf_env.rules import DRAW, adjacency

BASE = DEPTH + 1
LANES, ARRIVAL = 16, 15  # a byte for each rank; the last holds the draws made on arrival
NEVER = STOCK + 1  # more draws than any stock has
BLOCK, BLOCKS = BASE**2, BASE ** (COLUMNS - 2)


class Solution(NamedTuple):
    """The fewest strokes with the stock's order known, and actions that reach them."""

    strokes: int
    actions: list[int]  # to the end of the hand


class _Scratch(threading.local):
    """Each thread reuses its table, because fresh pages cost more than a solve."""

    def __init__(self) -> None:
        self.ready = np.empty(BLOCKS * BLOCK * LANES, np.uint8)


_scratch = _Scratch()


def solve(start: BoardLike, rules: str | None = None) -> Solution:
    """The best result for any position, with the stock's order in plain sight.

    Args:
        start: a deal number, `Board`, `Game` or board text.
        rules: by default a `Game`'s own, or else `strict`.

    Returns:
        The fewest strokes, and actions that reach them.
    """
    positions, stocks = from_boards([as_board(start)])
    follows = adjacency(rules_for([start], rules))
    position = positions[0]
    cards = np.full((COLUMNS, BASE), NO_CARD, np.uint8)  # [column, cards taken]
    cards[:, :-1] = tableau(positions)[0]
    wastes = np.append(position[WASTE], stocks[0, : position[STOCK_LEFT]][::-1])
    actions = _solve(cards, wastes, follows, _scratch.ready).tolist()
    return Solution(int(position[STROKES]) - sum(action != DRAW for action in actions), actions)


@compiled
def _solve(cards: Bytes, wastes: Bytes, follows: Flags, ready: Bytes) -> Ints:
    """`ready[state, rank]` is the fewest draws after which that rank can be played there."""
    needed = _draws_needed(wastes, follows)
    never = load(needed, NEVER * LANES * LANES, LANES)
    soonest = np.full(BLOCKS * LANES, NEVER, np.uint8)  # the minimum of `ready` in each block
    taken = np.zeros(COLUMNS, np.int64)
    best_state = best_taken = 0
    for block in range(BLOCKS):
        first, reached, stride = block * BLOCK, block == 0, 1
        for cell in range(BLOCK):
            store(ready, (first + cell) * LANES, never)
        if block == 0:
            store(ready, 0, load(needed, wastes[0] * LANES, LANES))
        for column in range(2, COLUMNS):
            rank = cards[column, taken[column] - 1]
            if taken[column] and soonest[(block - stride) * LANES + rank] < NEVER:
                reached = True
                for state in range(first, first + BLOCK):
                    after = _play(ready, needed, state - stride * BLOCK, rank)
                    store(ready, state * LANES, minimum(load(ready, state * LANES, LANES), after))
            stride *= BASE

        if reached:
            least = never
            for second in range(BASE):
                for column_0 in range(BASE):
                    state = first + BASE * second + column_0
                    here = load(ready, state * LANES, LANES)
                    if second:
                        here = minimum(
                            here, _play(ready, needed, state - BASE, cards[1, second - 1])
                        )
                    if column_0:
                        here = minimum(
                            here, _play(ready, needed, state - 1, cards[0, column_0 - 1])
                        )
                    store(ready, state * LANES, here)
                    least = minimum(least, here)
            store(soonest, block * LANES, least)
            outer = taken.sum()
            if outer + 2 * (BASE - 1) > best_taken:
                for cell in range(BLOCK):
                    total = outer + cell // BASE + cell % BASE
                    if total > best_taken and ready[(first + cell) * LANES + ARRIVAL] < NEVER:
                        best_state, best_taken = first + cell, total

        for column in range(2, COLUMNS):  # count on, in base 6
            taken[column] += 1
            if taken[column] < BASE:
                break
            taken[column] = 0
    return _trace_back(best_state, cards, len(wastes) - 1, needed, ready)


@inlined
def _play(ready: Bytes, needed: Bytes, state: int, rank: int) -> Vector:
    """What playing a card of this rank from a state, as soon as possible, makes ready."""
    draws = ready[np.uint64(state * LANES + rank)]  # unsigned, to skip the negative-index test
    return load(needed, (draws * LANES + rank) * LANES, LANES)


@compiled
def _draws_needed(wastes: Bytes, follows: Flags) -> Bytes:
    """`[draws so far, waste, rank]`: the draws, in all, after which `rank` can be played."""
    needed = np.full((NEVER + 1, LANES, LANES), NEVER, np.uint8)
    for rank in range(NO_CARD):
        by_drawing = NEVER
        for draws in range(len(wastes) - 1, -1, -1):
            for waste in range(NO_CARD):
                needed[draws, waste, rank] = draws if follows[waste, rank] else by_drawing
                needed[draws, waste, ARRIVAL] = draws
            if follows[wastes[draws], rank]:
                by_drawing = draws
    return needed


@compiled
def _trace_back(state: int, cards: Bytes, stock: int, needed: Bytes, ready: Bytes) -> Ints:
    """The actions that reach a state and then finish the hand, found last move first."""
    goal, draws = ARRIVAL, np.int64(ready[state * LANES + ARRIVAL])
    cleared = True
    for column in range(COLUMNS):
        cleared &= cards[column, state // BASE**column % BASE] == NO_CARD
    actions = np.full(COLUMNS * BASE + stock, DRAW, np.int64)
    first = len(actions) - (0 if cleared else stock - draws)
    while state:
        for column in range(COLUMNS):
            taken, parent = state // BASE**column % BASE, state - BASE**column
            if taken:
                rank = cards[column, taken - 1]
                before = np.int64(ready[parent * LANES + rank])
                if needed[before, rank, goal] == draws:
                    break
        first -= draws - before + 1
        actions[first] = column
        state, goal, draws = parent, rank, before
    return actions[first - draws :]
