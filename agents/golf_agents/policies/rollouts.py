"""Judge each run by playing the rest of the hand out on reshuffled stocks."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import ArrayLike

from golf_agents.policies.protocol import Costs, Memo, RunChooser
from golf_env._native.compiled import compiled
from golf_env._native.positions import Bytes, Flags, heights, tableau, unseen
from golf_env._native.runs import Runs
from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK
from golf_env.checks import integer


class Rollouts(RunChooser):
    """The run whose afterstate leaves `deepest` the fewest strokes, over `shuffles` stocks."""

    def __init__(self, rules: str = "strict", seed: int = 0, shuffles: int = 128) -> None:
        super().__init__(rules)
        keys = np.random.PCG64(seed).random_raw((integer("shuffles", shuffles, 1), STOCK))
        # [stock size, shuffle]: an order for the unseen cards. Every afterstate gets the same
        # ones, so that luck cancels between the runs on offer.
        self._orders = np.zeros((STOCK + 1, *keys.shape), np.uint8)
        for size in range(STOCK + 1):
            self._orders[size, :, :size] = keys[:, :size].argsort(axis=1)
        self._mean_strokes = Memo(self._play_out)

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        return self._mean_strokes(runs.afterstates)

    def _play_out(self, afterstates: Bytes) -> Costs:
        cards, sizes, counts = (part(afterstates).copy() for part in (tableau, heights, unseen))
        return _play_out(cards, sizes, counts, self._orders, self._adjacency)


@compiled
def _play_out(cards: Bytes, sizes: Bytes, counts: Bytes, orders: Bytes, follows: Flags) -> Costs:
    """`deepest` with the tableau as bits: the tallest, leftmost card has the lowest."""
    one = np.uint64(1)
    means = np.empty(len(cards))
    goes_on = np.empty(RANKS, np.uint64)  # by the waste's rank: the cards that go on it
    rank_at, stock = np.empty(64, np.uint8), np.empty(STOCK, np.uint8)
    for index in range(len(cards)):
        goes_on[:] = 0
        exposed_at_start = np.uint64(0)
        for column in range(COLUMNS):
            for from_top in range(sizes[index, column]):
                place = COLUMNS * (DEPTH - sizes[index, column] + from_top) + column
                rank_at[place] = cards[index, column, from_top]
                exposed_at_start |= np.uint64(from_top == 0) << np.uint64(place)
                for waste in range(RANKS):
                    goes_on[waste] |= np.uint64(follows[waste, rank_at[place]]) << np.uint64(place)
        size = 0
        for rank in range(RANKS):
            stock[size : size + counts[index, rank]] = rank
            size += counts[index, rank]

        played = 0
        for shuffle in range(orders.shape[1]):
            exposed = exposed_at_start
            for draw in range(size):
                playable = exposed & goes_on[stock[orders[size, shuffle, draw]]]
                while playable:
                    place = trailing_zeros(playable)
                    card = one << place
                    beneath = card << np.uint64(COLUMNS)
                    exposed ^= card | beneath
                    playable = exposed & goes_on[rank_at[place]]
                    played += 1
        means[index] = sizes[index].sum() - played / orders.shape[1]
    return means
