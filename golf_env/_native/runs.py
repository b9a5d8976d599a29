"""Every way to play on from a position before the next draw.

A run is the cards played between two draws, and its afterstate is the position where it stops.
Take a 5 on the waste, a column with a 4 on top of a 3, and a column with a 6. The runs are

    cards played   first action   the afterstate's waste and columns
    (none)         draw           5   [3 4] [6]
    4              column 0       4   [3]   [6]
    4 3            column 0       3   []    [6]
    6              column 1       6   [3 4] []

in that order: the empty run, and then by first action, the tallest and leftmost column first.
Runs that take the same cards and leave the same rank on the waste are listed once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env._native.compiled import compiled, inlined, move_bytes
from golf_env._native.positions import HEIGHTS, ROW, WASTE, Bytes, Flags, Ints, move
from golf_env.cards import COLUMNS, DEPTH, TABLEAU
from golf_env.rules import DRAW


class Runs(NamedTuple):
    """The runs of several positions. Position `i` owns the rows `bounds[i]:bounds[i + 1]`."""

    afterstates: Bytes  # (runs, 64)
    first_actions: Bytes  # (runs,); DRAW for an empty run
    bounds: Ints  # (positions + 1,)

    @classmethod
    def of(cls, positions: Bytes, adjacency: Flags) -> "Runs":
        return cls(*_list_runs(positions, adjacency))

    @property
    def owners(self) -> Ints:
        """For each run, the position that it starts from."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def cheapest(self, costs: ArrayLike) -> Ints:
        """Each position's run of lowest cost; the first listed on a tie."""
        return _first_minima(np.asarray(costs, np.float64), self.bounds)


@compiled
def _list_runs(positions: Bytes, adjacency: Flags) -> tuple[Bytes, Bytes, Ints]:
    """The fields of `Runs`, by a breadth-first search from each first card in turn."""
    capacity = 8 * len(positions) + ROW
    afterstates, firsts = np.empty((capacity, ROW), np.uint8), np.empty(capacity, np.uint8)
    bounds = np.zeros(len(positions) + 1, np.int64)
    wastes_seen = np.zeros((DEPTH + 1) ** COLUMNS, np.uint16)  # by heights: a bit for each rank
    count = 0
    for hand in range(len(positions)):
        root = count
        for turn in range(-1, TABLEAU):  # the empty run, and then the columns from the tallest
            height, first = DEPTH - turn // COLUMNS, turn % COLUMNS
            if turn >= 0 and not (
                positions[hand, HEIGHTS + first] == height
                and adjacency[positions[hand, WASTE], positions[hand, DEPTH * first]]
            ):
                continue
            # The afterstates that have been found so far are the queue.
            parent, head = root, count
            while True:
                if count + COLUMNS > len(afterstates):
                    afterstates = np.concatenate((afterstates, afterstates))
                    firsts = np.concatenate((firsts, firsts))
                if turn < 0:
                    move_bytes(afterstates[count], 0, positions[hand], 0, ROW)
                    firsts[count] = DRAW
                    count += 1
                    break
                for column in range(COLUMNS):
                    if parent == root and column != first:
                        continue
                    if adjacency[afterstates[parent, WASTE], afterstates[parent, DEPTH * column]]:
                        move_bytes(afterstates[count], 0, afterstates[parent], 0, ROW)
                        move(afterstates[count], np.uint8(column), np.uint8(0))
                        key = _heights_key(afterstates[count])
                        waste_bit = 1 << afterstates[count, WASTE]
                        if not wastes_seen[key] & waste_bit:
                            wastes_seen[key] |= waste_bit
                            firsts[count] = first
                            count += 1
                if head == count:
                    break
                parent, head = head, head + 1
        for found in range(root, count):
            wastes_seen[_heights_key(afterstates[found])] = 0
        bounds[hand + 1] = count
    return afterstates[:count], firsts[:count], bounds


@inlined
def _heights_key(position: Bytes) -> int:
    key = 0
    for column in range(COLUMNS):
        key = key * (DEPTH + 1) + position[HEIGHTS + column]
    return key


@compiled
def _first_minima(costs: NDArray[np.float64], bounds: Ints) -> Ints:
    """The index of the first lowest cost between each pair of bounds."""
    best = np.empty(len(bounds) - 1, np.int64)
    for group in range(len(best)):
        best[group] = bounds[group] + np.argmin(costs[bounds[group] : bounds[group + 1]])
    return best
