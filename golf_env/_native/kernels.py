"""The rules again, compiled to step many hands at once. `game` states them in plain Python.

`positions` describes the rows of 64 bytes that these kernels work on. Each kernel takes the arrays
of a `Batch` under their own names.
"""

import numpy as np
from numpy.typing import NDArray

from golf_env._native.compiled import compiled_in_place, inlined, move_bytes
from golf_env._native.dealer import deal_shuffle, deal_start, next_hand, pick_start, reshuffle_stock
from golf_env._native.positions import (
    STOCK_LEFT,
    STROKES,
    Bytes,
    Cells,
    Flags,
    Ints,
    legal_bits,
    move,
    observe,
    observe_changes,
)
from golf_env.cards import STOCK
from golf_env.observation import MASK_OF_BITS
from golf_env.rules import ACTIONS, DRAW

Streams = NDArray[np.uint64]
Rewards = NDArray[np.float64]

# The rows of `tallies` and of `episodes`, which have a column for each hand.
STREAK, LONGEST_STREAK, ILLEGAL_ACTIONS, LEGAL_BITS = range(4)
STEPS, START_INDEX = range(2)
# The entries of `options`.
REWARD_WINS, ON_ILLEGAL, ILLEGAL_LIMIT, TIME_LIMIT, DECK_SIZE, RESHUFFLE = range(6)
# The rows of a step's `outcomes`.
TERMINATED, TRUNCATED, ILLEGAL, DONE, HOLED_OUT = range(5)
# What `step` does with a masked-out action, and its answer if it refuses no row.
IGNORE, TERMINATE, RAISE = range(3)
ACCEPTED = -1


@inlined
def _begin(position: Bytes, tallies: Ints, episodes: Ints, hand: int, adjacency: Flags) -> None:
    tallies[STREAK, hand] = tallies[LONGEST_STREAK, hand] = tallies[ILLEGAL_ACTIONS, hand] = 0
    tallies[LEGAL_BITS, hand] = legal_bits(position, adjacency)
    episodes[STEPS, hand] = 0


@compiled_in_place
def begin(positions: Bytes, tallies: Ints, episodes: Ints, hands: Ints, adjacency: Flags) -> None:
    """Begin episodes at the positions that `hands` already hold."""
    for hand in hands:
        _begin(positions[hand], tallies, episodes, hand, adjacency)


@compiled_in_place
def deal(
    positions: Bytes,
    stocks: Bytes,  # (hands, STOCK): ranks, the next card at STOCK_LEFT - 1
    tallies: Ints,
    episodes: Ints,
    adjacency: Flags,
    options: Ints,
    streams: Streams,
    shuffler: Bytes,
    starts: Bytes,  # the list to pick from; empty for shuffles
    chosen: Flags,
) -> None:
    """Deal the chosen hands what their streams hold next."""
    for hand in range(len(positions)):
        if chosen[hand]:
            position, stock, state = positions[hand], stocks[hand], streams[hand]
            streams[hand] = next_hand(state)
            if len(starts):
                index = episodes[START_INDEX, hand] = pick_start(state, len(starts))
                deal_start(position, stock, starts[index])
                if options[RESHUFFLE]:
                    reshuffle_stock(stock, position[STOCK_LEFT], state)
            else:
                deal_shuffle(position, stock, state, shuffler, options[DECK_SIZE])
            _begin(position, tallies, episodes, hand, adjacency)


@compiled_in_place
def step(
    positions: Bytes,
    stocks: Bytes,
    tallies: Ints,
    episodes: Ints,
    adjacency: Flags,
    options: Ints,
    actions: Ints,
    skipped: Flags,  # hands that sit this step out
    rewards: Rewards,
    outcomes: Flags,
) -> int:
    """Take one action in each hand, or move none and return the first row at fault.

    It works in passes, so that all but the moves themselves compile to vector instructions.
    """
    fault = _first_fault(tallies[LEGAL_BITS], options[ON_ILLEGAL], actions, skipped)
    if fault != ACCEPTED:
        return fault
    hands, legal, illegal = len(positions), tallies[LEGAL_BITS], outcomes[ILLEGAL]
    streak, longest = tallies[STREAK], tallies[LONGEST_STREAK]
    terminated, truncated, done = outcomes[TERMINATED], outcomes[TRUNCATED], outcomes[DONE]
    moved, any_illegal = done, False  # `done` is free until the last pass
    for hand in range(hands):
        allowed = (legal[hand] >> actions[hand]) & 1 != 0
        moved[hand] = allowed & (not skipped[hand])
        illegal[hand] = (not allowed) & (not skipped[hand]) & (legal[hand] != 0)
        any_illegal |= illegal[hand]
    for hand in range(hands):
        played = moved[hand] & (actions[hand] != DRAW)
        rewards[hand] = played
        streak[hand] = (streak[hand] + played) & -np.int64(played | (not moved[hand]))
        longest[hand] = max(longest[hand], streak[hand])

    for hand in range(hands):
        if moved[hand]:
            position = positions[hand]
            next_rank = stocks[hand, np.uint64((position[STOCK_LEFT] - 1) & (STOCK - 1))]
            move(position, np.uint8(actions[hand]), next_rank)
    for hand in range(hands):  # apart, so that it need not wait for each move's write to land
        if legal[hand]:  # which is easier to predict than `moved`
            legal[hand] = legal_bits(positions[hand], adjacency)
    if options[REWARD_WINS]:
        for hand in range(hands):
            rewards[hand] *= positions[hand, STROKES] == 0

    steps, time_limit = episodes[STEPS], options[TIME_LIMIT]
    if time_limit:
        for hand in range(hands):
            steps[hand] += not skipped[hand]
            truncated[hand] = (steps[hand] >= time_limit) & (not skipped[hand])
    else:
        for hand in range(hands):
            truncated[hand] = False
    if any_illegal:
        for hand in range(hands):
            if illegal[hand] and options[ON_ILLEGAL] == TERMINATE:
                legal[hand] = 0
            elif illegal[hand]:
                tallies[ILLEGAL_ACTIONS, hand] += 1
                truncated[hand] |= tallies[ILLEGAL_ACTIONS, hand] >= options[ILLEGAL_LIMIT]
    for hand in range(hands):
        terminated[hand] = (legal[hand] == 0) & (not skipped[hand])
    for hand in range(hands):
        done[hand] = terminated[hand] | truncated[hand]
    return ACCEPTED


@inlined
def _first_fault(legal: Ints, on_illegal: int, actions: Ints, skipped: Flags) -> int:
    every_bit = 0
    for hand in range(len(actions)):
        every_bit |= actions[hand]
    if 0 <= every_bit < ACTIONS and on_illegal != RAISE:
        return ACCEPTED
    for hand in range(len(actions)):
        if not 0 <= actions[hand] < ACTIONS:
            return hand
        refusable = on_illegal == RAISE and legal[hand] and not skipped[hand]
        if refusable and not (legal[hand] >> actions[hand]) & 1:
            return hand
    return ACCEPTED


@compiled_in_place
def describe(
    positions: Bytes,
    tallies: Ints,
    masks: NDArray[np.int8],
    counts: Ints,  # (4, hands): strokes, stock left, streak, longest streak
    holed_out: Flags,
) -> None:
    hands, strokes, stock_left = len(positions), counts[0], counts[1]
    for hand in range(hands):
        move_bytes(masks[hand], 0, MASK_OF_BITS[np.uint8(tallies[LEGAL_BITS, hand])], 0, ACTIONS)
        strokes[hand], stock_left[hand] = positions[hand, STROKES], positions[hand, STOCK_LEFT]
    for hand in range(hands):
        holed_out[hand] = strokes[hand] == 0
    for row, tally in ((2, STREAK), (3, LONGEST_STREAK)):
        for hand in range(hands):
            counts[row, hand] = tallies[tally, hand]


@compiled_in_place
def step_and_report(
    positions: Bytes,
    stocks: Bytes,
    tallies: Ints,
    episodes: Ints,
    adjacency: Flags,
    options: Ints,
    streams: Streams,
    shuffler: Bytes,
    starts: Bytes,
    actions: Ints,
    ended: Flags,  # hands to deal anew in place of moving
    rewards: Rewards,
    outcomes: Flags,  # any rows after HOLED_OUT are set
    masks: NDArray[np.int8],
    counts: Ints,
    observations: Cells,
    kept: bool,  # whether `observations` holds those from before this step
) -> int:
    """A vector's whole step in one call, since Python between several would cost as much again."""
    fault = step(
        positions, stocks, tallies, episodes, adjacency, options, actions, ended, rewards, outcomes
    )
    if fault != ACCEPTED:
        return fault
    deal(positions, stocks, tallies, episodes, adjacency, options, streams, shuffler, starts, ended)
    if kept:
        observe_changes(positions, observations, actions, ended, counts[0])
    else:
        observe(positions, observations)
    describe(positions, tallies, masks, counts, outcomes[HOLED_OUT])
    for row in range(HOLED_OUT + 1, len(outcomes)):
        for hand in range(len(positions)):
            outcomes[row, hand] = True
    return ACCEPTED
