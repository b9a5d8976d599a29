"""The rules again, compiled to step many hands at once. `game` states them in plain Python.

`positions` describes the rows of 64 bytes that these kernels work on.
"""

import numpy as np
from numpy.typing import NDArray

from golf_env.cards import COLUMNS, DECK, DEPTH, RANKS, STOCK, TABLEAU
from golf_env.compiled import compiled, compiled_in_place, inlined, move_bytes
from golf_env.deals import GAMMA, MIXERS
from golf_env.positions import (
    HEIGHTS,
    ROW,
    STOCK_LEFT,
    STROKES,
    UNSEEN,
    WASTE,
    Bytes,
    Flags,
    Ints,
    draw_card,
    legal_bits,
    play_card,
)
from golf_env.rules import ACTIONS, DRAW

# The rows of `tallies`, which is (4, hands).
STREAK, LONGEST_STREAK, ILLEGAL_ACTIONS, LEGAL_BITS = range(4)
# What `step` does with a masked-out action, and its answers other than a refused row's index.
IGNORE, TERMINATE, RAISE = range(3)
ACCEPTED = -1


@inlined
def _start(position: Bytes, tallies: Ints, hand: int, adjacency: Flags) -> None:
    tallies[STREAK, hand] = tallies[LONGEST_STREAK, hand] = tallies[ILLEGAL_ACTIONS, hand] = 0
    tallies[LEGAL_BITS, hand] = legal_bits(position, adjacency)


@compiled_in_place
def start(positions: Bytes, tallies: Ints, hands: Ints, adjacency: Flags) -> None:
    """Begin episodes at the positions that `hands` already hold."""
    for hand in hands:
        _start(positions[hand], tallies, hand, adjacency)


@compiled
def shuffle(
    positions: Bytes,
    stocks: Bytes,  # (hands, STOCK): ranks, the next card at STOCK_LEFT - 1
    tallies: Ints,
    streams: NDArray[np.uint64],
    chosen: Flags,
    adjacency: Flags,
) -> None:
    """Deal the chosen hands their streams' next shuffles, exactly as `deals.Dealer` does."""
    u = np.uint64
    gamma = u(GAMMA)
    picks, deck = np.empty(ROW, np.uint8), np.empty(DECK, np.uint8)
    for hand in range(len(positions)):
        if not chosen[hand]:
            continue
        state = streams[hand]
        streams[hand] = state + u(DECK) * gamma
        for i in range(ROW):  # past DECK, so that the loop fills whole vectors
            z = state + u(i + 1) * gamma
            z = (z ^ (z >> u(30))) * u(MIXERS[0])
            z = (z ^ (z >> u(27))) * u(MIXERS[1])
            picks[i] = (((z ^ (z >> u(31))) >> u(8)) * u(DECK - i)) >> u(56)
        for i in range(DECK):
            deck[i] = i % RANKS
        for i in range(DECK):
            last, pick = DECK - 1 - i, picks[i]
            deck[last], deck[pick] = deck[pick], deck[last]

        position = positions[hand]
        for column in range(COLUMNS):
            position[HEIGHTS + column] = DEPTH
            for from_top in range(DEPTH):
                position[DEPTH * column + from_top] = deck[
                    COLUMNS * (DEPTH - 1 - from_top) + column
                ]
        position[WASTE] = deck[TABLEAU]
        for rank in range(RANKS):
            position[UNSEEN + rank] = 0
        for i in range(STOCK):
            stocks[hand, i] = deck[DECK - 1 - i]
            position[UNSEEN + deck[DECK - 1 - i]] += 1
        position[STOCK_LEFT], position[STROKES] = STOCK, TABLEAU
        _start(position, tallies, hand, adjacency)


@compiled_in_place
def step(
    positions: Bytes,
    stocks: Bytes,
    tallies: Ints,
    adjacency: Flags,
    actions: Ints,
    skipped: Flags,  # hands that sit this step out
    reward_wins: bool,
    on_illegal: int,
    illegal_limit: int,
    rewards: NDArray[np.float64],
    outcomes: Flags,  # (4, hands): terminated, truncated, illegal, done
) -> int:
    """Take one action in each hand, or move none and return the first row at fault."""
    hands = len(positions)
    for hand in range(hands):
        action, legal = actions[hand], tallies[LEGAL_BITS, hand]
        if action < 0 or action > DRAW:
            return hand
        if on_illegal == RAISE and legal and not skipped[hand] and not (legal >> action) & 1:
            return hand

    for hand in range(hands):
        action = np.uint8(actions[hand])  # unsigned, to skip the tests for negative indices
        position, legal = positions[hand], tallies[LEGAL_BITS, hand]
        reward = terminated = truncated = illegal = False
        if skipped[hand]:
            pass
        elif (legal >> action) & 1:
            if action == DRAW:
                draw_card(position, stocks[hand, position[STOCK_LEFT] - 1])
                tallies[STREAK, hand] = 0
            else:
                play_card(position, action)
                streak = tallies[STREAK, hand] = tallies[STREAK, hand] + 1
                tallies[LONGEST_STREAK, hand] = max(tallies[LONGEST_STREAK, hand], streak)
                reward = position[STROKES] == 0 or not reward_wins
            legal = tallies[LEGAL_BITS, hand] = legal_bits(position, adjacency)
            terminated = legal == 0
        elif legal == 0:  # a board that was finished from the start
            terminated = True
        elif on_illegal == TERMINATE:
            illegal = terminated = True
            tallies[LEGAL_BITS, hand] = 0
        else:
            illegal = True
            tallies[ILLEGAL_ACTIONS, hand] += 1
            truncated = tallies[ILLEGAL_ACTIONS, hand] >= illegal_limit
        rewards[hand] = reward
        outcomes[0, hand], outcomes[1, hand] = terminated, truncated
        outcomes[2, hand], outcomes[3, hand] = illegal, terminated | truncated
    return ACCEPTED


@compiled_in_place
def describe(
    positions: Bytes,
    tallies: Ints,
    mask_of_bits: NDArray[np.int8],  # (256, 8)
    masks: NDArray[np.int8],
    counts: Ints,  # (4, hands): strokes, stock left, streak, longest streak
    holed_out: Flags,
) -> None:
    for hand in range(len(positions)):
        move_bytes(masks[hand], 0, mask_of_bits[tallies[LEGAL_BITS, hand]], 0, ACTIONS)
        counts[0, hand], counts[1, hand] = positions[hand, STROKES], positions[hand, STOCK_LEFT]
        counts[2, hand], counts[3, hand] = tallies[STREAK, hand], tallies[LONGEST_STREAK, hand]
        holed_out[hand] = positions[hand, STROKES] == 0
