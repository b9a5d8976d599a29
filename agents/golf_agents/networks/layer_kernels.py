"""The card network's layer and its gradient, compiled for the CPU.

`card_network.Layer` defines the layer, and the tests hold these to it. Torch takes a whole batch
through each operation in turn, and so waits for memory. These take a few hands at a time through
the whole layer, which is several times as fast.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.networks.graph import Graph, Indices
from golf_agents.networks.matrices import (
    Matrix,
    add_product,
    add_rows,
    add_transposed_product,
    zeros,
)
from golf_env._native.compiled import compiled
from golf_env.cards import RANKS, TABLEAU

_HANDS_IN_A_BLOCK = 8

Weights = tuple[Matrix, ...]  # in the order of `Layer.parameters()`; a bias is one row
Nodes = tuple[Matrix, Matrix]  # a row for each card, and one for each rank
Blocks = tuple[Indices, ...]


class _Block(NamedTuple):
    """A few hands. Its edges number the rows from the block's own first."""

    cards: slice
    ranks: slice
    each: Indices  # 0, 1, 2, ...
    rank_of_card: Indices
    hand_of_rank: Indices
    neighbours: tuple[Indices, Indices]  # targets and sources
    mates: tuple[Indices, Indices]


def in_blocks(graph: Graph, hands: int) -> Blocks:
    """Where each block starts in the graph's lists, and the lists, numbered within the blocks."""
    firsts = np.append(np.arange(0, hands, _HANDS_IN_A_BLOCK), hands)
    cards, ranks = np.searchsorted(graph.slots, TABLEAU * firsts), RANKS * firsts
    starts, lists = [cards, ranks], [graph.rank_of_card.sources % (RANKS * _HANDS_IN_A_BLOCK)]
    for edges, rows in ((graph.neighbour_ranks, ranks), (graph.column_mates, cards)):
        starts.append(np.searchsorted(edges.targets, (3 * rows).astype(np.int32)))
        offsets = np.repeat(rows[:-1].astype(np.int32), np.diff(starts[-1]))
        lists += [edges.targets - 3 * offsets, edges.sources - offsets]
    each = np.arange(TABLEAU * _HANDS_IN_A_BLOCK, dtype=np.int32)
    return np.column_stack(starts), each, each // RANKS, *lists


@compiled
def _block(blocks: Blocks, index: int) -> _Block:
    starts, each, hand_of_rank, rank_of_card, to_rank, from_rank, to_card, from_card = blocks
    first, last = starts[index], starts[index + 1]
    cards, near, mates = (
        slice(first[0], last[0]),
        slice(first[2], last[2]),
        slice(first[3], last[3]),
    )
    return _Block(
        cards,
        slice(first[1], last[1]),
        each,
        rank_of_card[cards],
        hand_of_rank[: last[1] - first[1]],
        (to_rank[near], from_rank[near]),
        (to_card[mates], from_card[mates]),
    )


@compiled
def _gather(cards: Matrix, ranks: Matrix, block: _Block) -> tuple[Matrix, Matrix, Matrix]:
    """What the matrices read: each hand's mean, each rank's neighbours and each card's mates."""
    width, each = cards.shape[1], block.each
    pooled, means = zeros(len(ranks), width), zeros(len(ranks) // RANKS, width)
    near, mates = zeros(3 * len(ranks), width), zeros(3 * len(cards), width)
    add_rows(pooled, each[: len(ranks)], ranks, each)
    add_rows(pooled, block.rank_of_card, cards, each)
    add_rows(means, block.hand_of_rank, pooled, each)
    add_rows(near, block.neighbours[0], pooled, block.neighbours[1])
    add_rows(mates, block.mates[0], cards, block.mates[1])
    _to_means(means)
    return means, near.reshape(len(ranks), 3 * width), mates.reshape(len(cards), 3 * width)


@compiled
def forward(nodes: Nodes, hidden: Nodes, weights: Weights, blocks: Blocks) -> None:
    """It updates `nodes`. `hidden` is zeros to hold what `backward` needs, or has no rows."""
    neighbours, all_ranks = _transposed(weights[0]), _transposed(weights[1])
    column, own_rank = _transposed(weights[3]), _transposed(weights[4])
    rank_update, card_update = _transposed(weights[6]), _transposed(weights[7])
    for index in range(len(blocks[0]) - 1):
        block = _block(blocks, index)
        cards, ranks, each = nodes[0][block.cards], nodes[1][block.ranks], block.each
        card_hidden, rank_hidden = hidden[0][block.cards], hidden[1][block.ranks]
        if not len(rank_hidden):
            card_hidden, rank_hidden = zeros(*cards.shape), zeros(*ranks.shape)
        means, near, mates = _gather(cards, ranks, block)

        overall = _linear(means, all_ranks, weights[2])
        add_rows(rank_hidden, each[: len(ranks)], overall, block.hand_of_rank)
        add_product(rank_hidden, near, neighbours)
        _relu(rank_hidden)
        add_product(ranks, rank_hidden, rank_update)

        own = _linear(ranks, own_rank, weights[5])
        add_rows(card_hidden, each[: len(cards)], own, block.rank_of_card)
        add_product(card_hidden, mates, column)
        _relu(card_hidden)
        add_product(cards, card_hidden, card_update)


@compiled
def backward(
    d_nodes: Nodes,
    d_weights: Weights,
    inputs: Nodes,
    hidden: Nodes,
    new_ranks: Matrix,
    weights: Weights,
    blocks: Blocks,
) -> None:
    """It turns `d_nodes`, the outputs' gradient, into the inputs', and adds to `d_weights`."""
    for index in range(len(blocks[0]) - 1):
        block = _block(blocks, index)
        d_cards, d_ranks, each = d_nodes[0][block.cards], d_nodes[1][block.ranks], block.each
        card_hidden, rank_hidden = hidden[0][block.cards], hidden[1][block.ranks]
        means, near, mates = _gather(inputs[0][block.cards], inputs[1][block.ranks], block)
        cards, (ranks, width) = len(d_cards), d_ranks.shape

        d_hidden = _back_through(card_hidden, weights[7], d_cards, d_weights[7])
        _back_through_relu(card_hidden, d_hidden)
        d_mates = _back_through(mates, weights[3], d_hidden, d_weights[3])
        add_rows(d_cards, block.mates[1], d_mates.reshape(3 * cards, width), block.mates[0])
        d_own = zeros(ranks, width)
        add_rows(d_own, block.rank_of_card, d_hidden, each)
        add_rows(d_weights[5], np.zeros(ranks, np.int32), d_own, each)
        add_transposed_product(d_weights[4], d_own, new_ranks[block.ranks])
        add_product(d_ranks, d_own, weights[4])

        d_hidden = _back_through(rank_hidden, weights[6], d_ranks, d_weights[6])
        _back_through_relu(rank_hidden, d_hidden)
        d_near = _back_through(near, weights[0], d_hidden, d_weights[0])
        d_overall, d_pooled = zeros(len(means), width), zeros(ranks, width)
        add_rows(d_overall, block.hand_of_rank, d_hidden, each)
        add_rows(d_weights[2], np.zeros(len(means), np.int32), d_overall, each)
        d_means = _back_through(means, weights[1], d_overall, d_weights[1])
        _to_means(d_means)
        add_rows(d_pooled, each[:ranks], d_means, block.hand_of_rank)
        add_rows(
            d_pooled, block.neighbours[1], d_near.reshape(3 * ranks, width), block.neighbours[0]
        )
        add_rows(d_ranks, each[:ranks], d_pooled, each)
        add_rows(d_cards, each[:cards], d_pooled, block.rank_of_card)


@compiled
def _linear(rows: Matrix, transposed: Matrix, bias: Matrix) -> Matrix:
    result = zeros(len(rows), bias.shape[1])
    add_rows(result, np.arange(len(rows), dtype=np.int32), bias, np.zeros(len(rows), np.int32))
    add_product(result, rows, transposed)
    return result


@compiled
def _back_through(rows: Matrix, weight: Matrix, d_result: Matrix, d_weight: Matrix) -> Matrix:
    """For `result = rows @ weight.T`: the gradient of `rows`. It adds to `d_weight`."""
    d_rows = zeros(*rows.shape)
    add_product(d_rows, d_result, weight)
    add_transposed_product(d_weight, d_result, rows)
    return d_rows


@compiled
def _transposed(weight: Matrix) -> Matrix:
    result = zeros(weight.shape[1], len(weight))
    for row in range(len(result)):
        for cell in range(len(weight)):
            result[row, cell] = weight[cell, row]
    return result


@compiled
def _relu(rows: Matrix) -> None:
    cells = rows.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] *= np.float32(cells[cell] > 0)  # an `if` becomes a masked store, which is slow


@compiled
def _back_through_relu(result: Matrix, d_result: Matrix) -> None:
    cells, d_cells = result.reshape(-1), d_result.reshape(-1)
    for cell in range(len(cells)):
        d_cells[cell] *= np.float32(cells[cell] > 0)


@compiled
def _to_means(sums: Matrix) -> None:
    cells = sums.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] /= np.float32(RANKS)
