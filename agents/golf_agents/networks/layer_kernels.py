"""The card network's layers and their gradients, compiled for the CPU.

`card_network.Layer` defines the layer, and the tests hold these to it. Torch takes a whole batch
through each operation in turn, and so waits for memory. These take a few hands at a time through
the whole layer, which is several times as fast.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.networks.graph import Edges, Graph
from golf_agents.networks.matrices import (
    LANES,
    Indices,
    Matrix,
    add_product,
    add_rows,
    add_transposed_product,
    zeros,
)
from golf_env._native.compiled import compiled
from golf_env.cards import RANKS

Weights = tuple[Matrix, ...]  # in the order of `Layer.parameters()`; a bias is one row
Nodes = tuple[Matrix, Matrix]  # a row for each card, and one for each rank


class _Block(NamedTuple):
    """A few hands. Its edges number the rows from the block's own first."""

    cards: slice
    ranks: slice
    each: Indices  # 0, 1, 2, ...
    rank_of_card: Indices
    hand_of_rank: Indices
    neighbours: Edges
    mates: Edges


@compiled
def _block(graph: Graph, index: int) -> _Block:
    first, last = graph.starts[index], graph.starts[index + 1]
    cards, ranks = slice(first[0], last[0]), slice(first[1], last[1])
    near, mates = slice(first[2], last[2]), slice(first[3], last[3])
    return _Block(
        cards,
        ranks,
        graph.each,
        graph.rank_of_card[cards] - first[1],
        graph.hand_of_rank[: last[1] - first[1]],
        (graph.neighbours[0][near], graph.neighbours[1][near]),
        (graph.mates[0][mates], graph.mates[1][mates]),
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
def forward(nodes: Nodes, hidden: Nodes, weights: Weights, graph: Graph) -> None:
    """It updates `nodes`. `hidden` is zeros to hold what `backward` needs, or has no rows."""
    neighbours, all_ranks = _transposed(weights[0]), _transposed(weights[1])
    column, own_rank = _transposed(weights[3]), _transposed(weights[4])
    rank_update, card_update = _transposed(weights[6]), _transposed(weights[7])
    for index in range(len(graph.starts) - 1):
        block = _block(graph, index)
        cards, ranks, each = nodes[0][block.cards], nodes[1][block.ranks], block.each
        card_hidden, rank_hidden = hidden[0][block.cards], hidden[1][block.ranks]
        if not len(rank_hidden):
            card_hidden, rank_hidden = zeros(*cards.shape), zeros(*ranks.shape)
        means, near, mates = _gather(cards, ranks, block)

        overall = _linear(means, all_ranks, weights[2])
        add_rows(rank_hidden, each[: len(ranks)], overall, block.hand_of_rank)
        add_product(rank_hidden, near, neighbours)
        relu(rank_hidden)
        add_product(ranks, rank_hidden, rank_update)

        own = _linear(ranks, own_rank, weights[5])
        add_rows(card_hidden, each[: len(cards)], own, block.rank_of_card)
        add_product(card_hidden, mates, column)
        relu(card_hidden)
        add_product(cards, card_hidden, card_update)


@compiled
def backward(
    d_nodes: Nodes,
    d_weights: Weights,
    inputs: Nodes,
    hidden: Nodes,
    new_ranks: Matrix,
    weights: Weights,
    graph: Graph,
) -> None:
    """It turns `d_nodes`, the outputs' gradient, into the inputs', and adds to `d_weights`."""
    for index in range(len(graph.starts) - 1):
        block = _block(graph, index)
        d_cards, d_ranks, each = d_nodes[0][block.cards], d_nodes[1][block.ranks], block.each
        card_hidden, rank_hidden = hidden[0][block.cards], hidden[1][block.ranks]
        means, near, mates = _gather(inputs[0][block.cards], inputs[1][block.ranks], block)
        cards, (ranks, width) = len(d_cards), d_ranks.shape

        d_hidden = _back_through(card_hidden, weights[7], d_cards, d_weights[7])
        back_through_relu(card_hidden, d_hidden)
        d_mates = _back_through(mates, weights[3], d_hidden, d_weights[3])
        add_rows(d_cards, block.mates[1], d_mates.reshape(3 * cards, width), block.mates[0])
        d_own = zeros(ranks, width)
        add_rows(d_own, block.rank_of_card, d_hidden, each)
        add_rows(d_weights[5], np.zeros(ranks, np.int32), d_own, each)
        add_transposed_product(d_weights[4], d_own, new_ranks[block.ranks])
        add_product(d_ranks, d_own, weights[4])

        d_hidden = _back_through(rank_hidden, weights[6], d_ranks, d_weights[6])
        back_through_relu(rank_hidden, d_hidden)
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
def linear(rows: Matrix, weight: Matrix, bias: Matrix) -> Matrix:
    """`rows @ weight.T + bias`, with columns of zeros up to a multiple of `LANES`."""
    outputs = len(weight) + -len(weight) % LANES
    wide = _padded(weight, outputs, weight.shape[1])
    return _linear(rows, _transposed(wide), _padded(bias, 1, outputs))


@compiled
def back_through_linear(
    rows: Matrix, weight: Matrix, d_result: Matrix
) -> tuple[Matrix, Matrix, Matrix]:
    """The gradients of `linear`'s three arguments."""
    outputs, width = len(weight) + -len(weight) % LANES, weight.shape[1]
    d_result = _padded(d_result, len(rows), outputs) if len(weight) < outputs else d_result
    d_weight, d_bias = zeros(outputs, width), zeros(1, outputs)
    d_rows = _back_through(rows, _padded(weight, outputs, width), d_result, d_weight)
    add_rows(d_bias, np.zeros(len(rows), np.int32), d_result, np.arange(len(rows), dtype=np.int32))
    return d_rows, d_weight[: len(weight)], d_bias[:, : len(weight)]


@compiled
def _padded(matrix: Matrix, rows: int, width: int) -> Matrix:
    result = zeros(rows, width)
    for row in range(len(matrix)):
        for cell in range(matrix.shape[1]):
            result[row, cell] = matrix[row, cell]
    return result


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
def relu(rows: Matrix) -> None:
    cells = rows.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] *= np.float32(cells[cell] > 0)  # an `if` becomes a masked store, which is slow


@compiled
def back_through_relu(result: Matrix, d_result: Matrix) -> None:
    cells, d_cells = result.reshape(-1), d_result.reshape(-1)
    for cell in range(len(cells)):
        d_cells[cell] *= np.float32(cells[cell] > 0)


@compiled
def _to_means(sums: Matrix) -> None:
    cells = sums.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] /= np.float32(RANKS)
