"""Positions as a graph for the kernels: `inputs`' matrices, as lists of where their ones are.

Cards are packed, so a half-cleared tableau costs half as much.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.networks import inputs
from golf_agents.networks.matrices import Indices
from golf_env._native.compiled import compiled, inlined
from golf_env._native.positions import HEIGHTS, STOCK_LEFT, UNSEEN, WASTE, Bytes, Flags
from golf_env.cards import COLUMNS, DEPTH, NO_CARD, RANKS, SUITS

HANDS_IN_A_BLOCK = 8

Edges = tuple[Indices, Indices]  # targets and sources


class Graph(NamedTuple):
    """The layers' edges number the rows from their own block's first."""

    slots: Indices  # for each card: 35 * hand + 5 * column + from_bottom
    rank_of_card: Indices  # 13 * hand + rank
    each: Indices  # 0, 1, 2, ..., for cards or ranks
    hand_of_rank: Indices
    card_features: Edges
    rank_features: Edges
    neighbours: Edges
    mates: Edges
    starts: Indices  # for each block, and the end: its first card, rank, neighbour and mate


@inlined
def _link(edges: Indices, count: int, target: int, source: int) -> int:
    edges[0, np.uint64(count)], edges[1, np.uint64(count)] = target, source
    return count + 1


@inlined
def _gap(rank: int, other: int, circular: bool) -> int:
    gap = np.int64(other) - np.int64(rank)
    return int(gap + RANKS * (gap < 0) if circular else gap + RANKS - 1)


@compiled
def build_graph(positions: Bytes, follows: Flags, with_waste: bool) -> Graph:
    circular = follows[RANKS - 1, 0]
    hands, cards = len(positions), np.int64(positions[:, HEIGHTS : HEIGHTS + COLUMNS].sum())
    slots, nodes = np.empty(cards, np.int32), np.empty(cards, np.int32)
    of_cards, mates = np.empty((2, 5 * cards), np.int32), np.empty((2, 5 * cards), np.int32)
    of_ranks = np.empty((2, 4 * RANKS * hands), np.int32)
    neighbours = np.empty((2, 3 * RANKS * hands), np.int32)
    starts = np.zeros((-(-hands // HANDS_IN_A_BLOCK) + 1, 4), np.int32)
    card = n_card = n_mates = n_rank = n_neighbours = 0
    in_tableau = np.empty(RANKS, np.int64)
    for hand in range(hands):
        position, block = positions[hand], hand // HANDS_IN_A_BLOCK
        waste = position[WASTE] if with_waste else NO_CARD
        in_tableau[:] = 0
        for column in range(COLUMNS):
            height, top = position[HEIGHTS + column], card - starts[block, 0]
            for from_top in range(height):
                at, from_bottom = DEPTH * column + from_top, height - 1 - from_top
                rank = position[at]
                slots[card] = (hand * COLUMNS + column) * DEPTH + from_bottom
                nodes[card] = hand * RANKS + rank
                in_tableau[rank] += 1
                place = DEPTH * from_top + from_bottom
                n_card = _link(of_cards, n_card, card, inputs.PLACE + place)
                if not circular:
                    n_card = _link(of_cards, n_card, card, inputs.CARD_RANK + rank)
                if from_top:
                    gap = _gap(rank, position[at - 1], circular)
                    n_card = _link(of_cards, n_card, card, inputs.GAP_ABOVE + gap)
                elif follows[waste, rank]:
                    n_card = _link(of_cards, n_card, card, inputs.PLAYABLE)
                if from_bottom:
                    gap = _gap(rank, position[at + 1], circular)
                    n_card = _link(of_cards, n_card, card, inputs.GAP_BENEATH + gap)
                for other in range(height):
                    side = (other < from_top) + 2 * (other > from_top)
                    n_mates = _link(mates, n_mates, 3 * (top + from_top) + side, top + other)
                card += 1
        first = RANKS * (hand % HANDS_IN_A_BLOCK)
        for rank in range(RANKS):
            node = hand * RANKS + rank
            counts = (SUITS + 1) * position[UNSEEN + rank] + min(in_tableau[rank], SUITS)
            n_rank = _link(of_ranks, n_rank, node, inputs.COUNTS + counts)
            n_rank = _link(of_ranks, n_rank, node, inputs.STOCK_SIZE + position[STOCK_LEFT])
            if not circular:
                n_rank = _link(of_ranks, n_rank, node, inputs.RANK + rank)
            if rank == waste:
                n_rank = _link(of_ranks, n_rank, node, inputs.IS_WASTE)
            elif follows[waste, rank]:
                n_rank = _link(of_ranks, n_rank, node, inputs.FOLLOWS_WASTE)
            for side in range(3):
                other = rank + side - 1
                if circular or 0 <= other < RANKS:
                    target, source = 3 * (first + rank) + side, first + (other + RANKS) % RANKS
                    n_neighbours = _link(neighbours, n_neighbours, target, source)
        end = starts[block + 1]
        end[0], end[1], end[2], end[3] = card, RANKS * (hand + 1), n_neighbours, n_mates
    each = np.arange(max(len(slots), RANKS * hands), dtype=np.int32)
    return Graph(
        slots,
        nodes,
        each,
        each[: RANKS * hands] // np.int32(RANKS),
        (of_cards[0, :n_card], of_cards[1, :n_card]),
        (of_ranks[0, :n_rank], of_ranks[1, :n_rank]),
        (neighbours[0], neighbours[1]),
        (mates[0], mates[1]),
        starts,
    )
