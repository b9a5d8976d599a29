"""Positions as a graph for the card network: a node for each tableau card and each rank.

Cards are packed, so a half-cleared tableau costs half as much.

A card's slot here is `5 * column + from_bottom`, which stays the same for the whole hand, so that
its outputs at two times can be compared. Positions and observations count `from_top` instead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_env._native import positions as rows
from golf_env._native.compiled import compiled, inlined
from golf_env._native.positions import STOCK_LEFT, WASTE, Bytes, Flags
from golf_env.cards import COLUMNS, DEPTH, NO_CARD, RANKS
from golf_env.rules import adjacency

Indices = NDArray[np.int32]

# Where each feature's values start in the embedding table. Stored weights depend on these.
PLACE, CARD_RANK, GAP_ABOVE, GAP_BENEATH, PLAYABLE = 0, 25, 38, 63, 88
COUNTS, RANK, STOCK_SIZE, IS_WASTE, FOLLOWS_WASTE, FEATURES = 89, 114, 127, 144, 145, 146

# oneDNN compiles a kernel for each matrix shape, so sizes are rounded up to keep shapes few.
_CARD_ROUNDING, _HAND_ROUNDING = 128, 16


class Edges(NamedTuple):
    """Row `targets[i]` of a result is a sum that includes row `sources[i]` of an input."""

    targets: Indices
    sources: Indices
    rows: int  # of the result


class Graph(NamedTuple):
    slots: Indices  # for each card: 35 * hand + 5 * column + from_bottom
    card_features: Edges
    rank_features: Edges
    cards_by_rank: Edges
    rank_of_card: Edges
    ranks_by_hand: Edges
    hand_of_rank: Edges
    neighbour_ranks: Edges  # three rows for each rank: one below, itself, one above
    column_mates: Edges  # three rows for each card: itself, those above, those beneath


def build_graph(positions: Bytes, rules: str, *, with_waste: bool) -> Graph:
    """An afterstate is about to draw, so its waste says nothing and is left out."""
    hands = _round_up(len(positions), _HAND_ROUNDING)
    wastes = positions[:, WASTE] if with_waste else np.full(len(positions), NO_CARD, np.uint8)
    slots, nodes, card_features, rank_features, neighbours, mates = _list_edges(
        rows.tableau(positions).copy(),
        rows.heights(positions).copy(),
        rows.unseen(positions).copy(),
        wastes.copy(),
        positions[:, STOCK_LEFT].copy(),
        adjacency(rules),
    )
    cards = _round_up(len(slots), _CARD_ROUNDING)
    each_card = np.arange(len(slots), dtype=np.int32)
    each_rank = np.arange(hands * RANKS, dtype=np.int32)
    return Graph(
        slots,
        Edges(card_features[0], card_features[1], cards),
        Edges(rank_features[0], rank_features[1], hands * RANKS),
        Edges(nodes, each_card, hands * RANKS),
        Edges(each_card, nodes, cards),
        Edges(each_rank // RANKS, each_rank, hands),
        Edges(each_rank, each_rank // RANKS, hands * RANKS),
        Edges(neighbours[0], neighbours[1], 3 * hands * RANKS),
        Edges(mates[0], mates[1], 3 * cards),
    )


def _round_up(size: int, step: int) -> int:
    return max(1, -(-size // step)) * step


@inlined
def _link(edges: Indices, count: int, target: int, source: int) -> int:
    edges[0, count], edges[1, count] = target, source
    return count + 1


@inlined
def _gap(rank: int, other: int, circular: bool) -> int:
    gap = np.int64(other) - np.int64(rank)
    return int((gap + RANKS) % RANKS if circular else gap + RANKS - 1)


@compiled
def _list_edges(
    tableau: Bytes, heights: Bytes, unseen: Bytes, wastes: Bytes, stock_left: Bytes, follows: Flags
) -> tuple[Indices, Indices, Indices, Indices, Indices, Indices]:
    # With the ranks in a circle none is special, so none is named and all share what is learnt.
    circular = follows[RANKS - 1, 0]
    hands, cards = len(tableau), np.int64(heights.sum())
    slots, nodes = np.empty(cards, np.int32), np.empty(cards, np.int32)
    card_features, mates = np.empty((2, 5 * cards), np.int32), np.empty((2, 5 * cards), np.int32)
    rank_features = np.empty((2, 4 * RANKS * hands), np.int32)
    neighbours = np.empty((2, 3 * RANKS * hands), np.int32)
    card = n_card = n_mates = n_rank = n_neighbours = 0
    in_tableau = np.empty(RANKS, np.int64)
    for hand in range(hands):
        waste = wastes[hand]
        in_tableau[:] = 0
        for column in range(COLUMNS):
            height = heights[hand, column]
            for from_top in range(height):
                rank, from_bottom = tableau[hand, column, from_top], height - 1 - from_top
                slots[card] = (hand * COLUMNS + column) * DEPTH + from_bottom
                nodes[card] = hand * RANKS + rank
                in_tableau[rank] += 1
                n_card = _link(card_features, n_card, card, PLACE + DEPTH * from_top + from_bottom)
                if not circular:
                    n_card = _link(card_features, n_card, card, CARD_RANK + rank)
                if from_top:
                    gap = _gap(rank, tableau[hand, column, from_top - 1], circular)
                    n_card = _link(card_features, n_card, card, GAP_ABOVE + gap)
                elif follows[waste, rank]:
                    n_card = _link(card_features, n_card, card, PLAYABLE)
                if from_bottom:
                    gap = _gap(rank, tableau[hand, column, from_top + 1], circular)
                    n_card = _link(card_features, n_card, card, GAP_BENEATH + gap)
                for other in range(height):
                    side = 0 if other == from_top else 1 if other < from_top else 2
                    n_mates = _link(mates, n_mates, 3 * card + side, card - from_top + other)
                card += 1
        for rank in range(RANKS):
            node = hand * RANKS + rank
            counts = 5 * unseen[hand, rank] + min(in_tableau[rank], 4)
            n_rank = _link(rank_features, n_rank, node, COUNTS + counts)
            n_rank = _link(rank_features, n_rank, node, STOCK_SIZE + stock_left[hand])
            if not circular:
                n_rank = _link(rank_features, n_rank, node, RANK + rank)
            if rank == waste:
                n_rank = _link(rank_features, n_rank, node, IS_WASTE)
            elif follows[waste, rank]:
                n_rank = _link(rank_features, n_rank, node, FOLLOWS_WASTE)
            for side in range(3):
                other = rank + side - 1
                if circular or 0 <= other < RANKS:
                    source = hand * RANKS + (other + RANKS) % RANKS
                    n_neighbours = _link(neighbours, n_neighbours, 3 * node + side, source)
    return (
        slots,
        nodes,
        card_features[:, :n_card],
        rank_features[:, :n_rank],
        neighbours[:, :n_neighbours],
        mates[:, :n_mates],
    )


@compiled
def group(targets: Indices, sources: Indices, size: int) -> tuple[Indices, Indices]:
    """The sources sorted by target, and where each of `size` targets starts: a counting sort."""
    offsets = np.zeros(size + 2, np.int32)
    for target in targets:
        offsets[target + 2] += 1
    for row in range(2, size + 2):
        offsets[row] += offsets[row - 1]
    ordered = np.empty(len(sources), np.int32)
    for edge in range(len(targets)):
        ordered[offsets[targets[edge] + 1]] = sources[edge]
        offsets[targets[edge] + 1] += 1
    return ordered, offsets[:-1]
