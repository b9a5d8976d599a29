"""The rules again, compiled for many hands at once. `game` is the plain statement.

A position is one row of 64 bytes. It holds what a player sees, and never the stock's order:

    0-34   the tableau's ranks: 5 * column + cards beneath the exposed one; NO_CARD where none
    35     the waste's rank
    36-48  how many cards of each rank are unseen
    49-55  the columns' heights
    56, 57 the cards in the stock, and in the tableau

Numba's cache notices changes to this file only, so the kernels' constants are all here.
"""

import numpy as np
from numpy.typing import NDArray

from golf_env.compiled import compiled, compiled_in_place, expand, inlined, move_bytes

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]

RANKS, COLUMNS, DEPTH, STOCK, DECK = 13, 7, 5, 16, 52
NO_CARD, DRAW, ACTIONS = RANKS, COLUMNS, COLUMNS + 1
COVERED = DEPTH - 1
WASTE, UNSEEN, HEIGHTS, STOCK_LEFT, STROKES, ROW = 35, 36, 49, 56, 57, 64
ONE_HOT_ROWS = WASTE + 1
ONE_HOT_CELLS = ONE_HOT_ROWS * RANKS

# The rows of `tallies`, which is (4, hands).
STREAK, LONGEST_STREAK, ILLEGAL_ACTIONS, LEGAL_BITS = range(4)
# What `step` does with a masked-out action, and its answers other than a refused row's index.
IGNORE, TERMINATE, RAISE = range(3)
ACCEPTED = -1


@inlined
def _play(position: Bytes, column: int | np.uint8) -> None:
    top = DEPTH * column
    position[WASTE] = position[top]
    move_bytes(position, top, position, top + 1, COVERED)
    position[top + COVERED] = NO_CARD
    position[HEIGHTS + column] -= 1
    position[STROKES] -= 1


@inlined
def _draw(position: Bytes, rank: int) -> None:
    position[WASTE] = rank
    position[UNSEEN + rank] -= 1
    position[STOCK_LEFT] -= 1


@inlined
def _legal_bits(position: Bytes, adjacency: Flags) -> int:
    """Bit `a` is set where action `a` is legal, so zero means that the hand is over."""
    waste = position[WASTE]
    bits = int((position[STOCK_LEFT] > 0) & (position[STROKES] > 0)) << DRAW
    for column in range(COLUMNS):
        bits |= int(adjacency[waste, position[DEPTH * column]]) << column
    return bits


@inlined
def _start(position: Bytes, tallies: Ints, hand: int, adjacency: Flags) -> None:
    tallies[STREAK, hand] = tallies[LONGEST_STREAK, hand] = tallies[ILLEGAL_ACTIONS, hand] = 0
    tallies[LEGAL_BITS, hand] = _legal_bits(position, adjacency)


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
    gamma = u(0x9E3779B97F4A7C15)
    picks, deck = np.empty(ROW, np.uint8), np.empty(DECK, np.uint8)
    for hand in range(len(positions)):
        if not chosen[hand]:
            continue
        state = streams[hand]
        streams[hand] = state + u(DECK) * gamma
        for i in range(ROW):  # past DECK, so that the loop fills whole vectors
            z = state + u(i + 1) * gamma
            z = (z ^ (z >> u(30))) * u(0xBF58476D1CE4E5B9)
            z = (z ^ (z >> u(27))) * u(0x94D049BB133111EB)
            picks[i] = (((z ^ (z >> u(31))) >> u(8)) * u(DECK - i)) >> u(56)
        for i in range(DECK):
            deck[i] = i % RANKS
        for i in range(DECK):
            last, pick = DECK - 1 - i, picks[i]
            deck[last], deck[pick] = deck[pick], deck[last]

        position = positions[hand]
        for column in range(COLUMNS):
            position[HEIGHTS + column] = DEPTH
            for depth in range(DEPTH):
                position[DEPTH * column + depth] = deck[COLUMNS * (DEPTH - 1 - depth) + column]
        position[WASTE] = deck[WASTE]
        for rank in range(RANKS):
            position[UNSEEN + rank] = 0
        for i in range(STOCK):
            stocks[hand, i] = deck[DECK - 1 - i]
            position[UNSEEN + deck[DECK - 1 - i]] += 1
        position[STOCK_LEFT], position[STROKES] = STOCK, COLUMNS * DEPTH
        _start(position, tallies, hand, adjacency)


@compiled_in_place
def step(
    positions: Bytes,
    stocks: Bytes,
    tallies: Ints,
    adjacency: Flags,
    actions: Ints,
    resting: Flags,  # hands that sit this step out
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
        if on_illegal == RAISE and legal and not resting[hand] and not (legal >> action) & 1:
            return hand

    for hand in range(hands):
        action = np.uint8(actions[hand])  # unsigned, to skip the tests for negative indices
        position, legal = positions[hand], tallies[LEGAL_BITS, hand]
        reward = terminated = truncated = illegal = False
        if resting[hand]:
            pass
        elif (legal >> action) & 1:
            if action == DRAW:
                _draw(position, stocks[hand, position[STOCK_LEFT] - 1])
                tallies[STREAK, hand] = 0
            else:
                _play(position, action)
                streak = tallies[STREAK, hand] = tallies[STREAK, hand] + 1
                tallies[LONGEST_STREAK, hand] = max(tallies[LONGEST_STREAK, hand], streak)
                reward = position[STROKES] == 0 or not reward_wins
            legal = tallies[LEGAL_BITS, hand] = _legal_bits(position, adjacency)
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
def observe(positions: Bytes, observations: NDArray[np.int8 | np.float32]) -> None:
    for hand in range(len(positions)):
        expand(observations[hand], positions[hand], ONE_HOT_ROWS, RANKS)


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


@compiled
def decode(observations: NDArray[np.int8 | np.float32]) -> Bytes:
    """Positions from observations. Any input gives rows that the kernels can index safely."""
    positions = np.zeros((len(observations), ROW), np.uint8)
    for hand in range(len(observations)):
        position, cells = positions[hand], observations[hand]
        for row in range(ONE_HOT_ROWS):
            position[row] = NO_CARD
            for rank in range(RANKS):
                if cells[RANKS * row + rank] != 0:
                    position[row] = rank
        for column in range(COLUMNS):
            for depth in range(DEPTH):
                if position[HEIGHTS + column] < depth:
                    position[DEPTH * column + depth] = NO_CARD
                elif position[DEPTH * column + depth] != NO_CARD:
                    position[HEIGHTS + column] += 1
                    position[STROKES] += 1
        for rank in range(RANKS):
            count = min(max(int(cells[ONE_HOT_CELLS + rank]), 0), 4, STOCK - position[STOCK_LEFT])
            position[UNSEEN + rank] = count
            position[STOCK_LEFT] += count
    return positions


@compiled
def after_drawing(positions: Bytes, ranks: Bytes) -> Bytes:
    """Each position once a card of the given unseen rank has been turned."""
    drawn = positions.copy()
    for hand in range(len(positions)):
        _draw(drawn[hand], ranks[hand])
    return drawn


@compiled
def list_runs(positions: Bytes, adjacency: Flags) -> tuple[Bytes, Bytes, Ints]:
    """Every distinct end of a run from each position: the ends, their first actions, and bounds.

    Position `i` owns `bounds[i]:bounds[i + 1]`. The empty run comes first, with DRAW as its
    action. The rest follow by first action: the tallest column, then the leftmost.
    """
    capacity = 8 * len(positions) + ROW
    ends, firsts = np.empty((capacity, ROW), np.uint8), np.empty(capacity, np.uint8)
    bounds = np.zeros(len(positions) + 1, np.int64)
    wastes_seen = np.zeros((DEPTH + 1) ** COLUMNS, np.uint16)  # by heights: a bit for each rank
    count = 0
    for hand in range(len(positions)):
        root = count
        for turn in range(-1, DEPTH * COLUMNS):
            height, first = DEPTH - turn // COLUMNS, turn % COLUMNS
            if turn >= 0 and not (
                positions[hand, HEIGHTS + first] == height
                and adjacency[positions[hand, WASTE], positions[hand, DEPTH * first]]
            ):
                continue
            # Breadth first, with `ends` as the queue.
            parent, head = root, count
            while True:
                if count + COLUMNS > len(ends):
                    ends, firsts = np.concatenate((ends, ends)), np.concatenate((firsts, firsts))
                if turn < 0:
                    move_bytes(ends[count], 0, positions[hand], 0, ROW)
                    firsts[count] = DRAW
                    count += 1
                    break
                for column in range(COLUMNS):
                    if parent == root and column != first:
                        continue
                    if adjacency[ends[parent, WASTE], ends[parent, DEPTH * column]]:
                        move_bytes(ends[count], 0, ends[parent], 0, ROW)
                        _play(ends[count], column)
                        key, waste_bit = _heights_key(ends[count]), 1 << ends[count, WASTE]
                        if not wastes_seen[key] & waste_bit:
                            wastes_seen[key] |= waste_bit
                            firsts[count] = first
                            count += 1
                if head == count:
                    break
                parent, head = head, head + 1
        for end in range(root, count):
            wastes_seen[_heights_key(ends[end])] = 0
        bounds[hand + 1] = count
    return ends[:count], firsts[:count], bounds


@inlined
def _heights_key(position: Bytes) -> int:
    key = 0
    for column in range(COLUMNS):
        key = key * (DEPTH + 1) + position[HEIGHTS + column]
    return key


@compiled
def first_minima(costs: NDArray[np.float64], bounds: Ints) -> Ints:
    """The index of the first lowest cost between each pair of bounds."""
    best = np.empty(len(bounds) - 1, np.int64)
    for group in range(len(best)):
        best[group] = bounds[group] + np.argmin(costs[bounds[group] : bounds[group + 1]])
    return best
