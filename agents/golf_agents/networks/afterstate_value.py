"""The card network as a value function for afterstates.

For each card it predicts the chance of being left at the end of the hand. Those chances add up to
the expected strokes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from golf_agents.networks.card_network import CardNetwork, Reader, in_cache_sized_parts
from golf_agents.objectives import Objective
from golf_env._native.positions import STOCK_LEFT, STROKES, Bytes, Ints, heights, unseen
from golf_env._native.runs import Runs
from golf_env.cards import COLUMNS, DEPTH, RANKS, TABLEAU
from golf_env.rules import adjacency

Chances = NDArray[np.float32]  # (..., 36): that each of the 35 cards is left, and that any is

# Beside the chance of losing, strokes guide play where no win is in sight.
_STROKE_WEIGHT = 0.02
_BY_HEIGHT = (DEPTH + 1) ** np.arange(COLUMNS)


def build_network(rules: str, width: int, layers: int, objective: Objective) -> CardNetwork:
    return CardNetwork(rules, width, layers, outputs=1, whole=objective.is_share, with_waste=False)


def cards_left(afterstates: Bytes) -> Chances:
    """The outcome if the hand ended here."""
    present = (np.arange(DEPTH) < heights(afterstates)[..., None]).reshape(-1, TABLEAU)
    return np.column_stack([present, afterstates[:, STROKES] > 0]).astype(np.float32)


def is_open(afterstates: Bytes) -> NDArray[np.bool_]:
    return (afterstates[:, STOCK_LEFT] > 0) & (afterstates[:, STROKES] > 0)


def is_symmetric(rules: str) -> bool:
    """Whether a position and its mirror image have the same value."""
    follows = adjacency(rules)[:RANKS, :RANKS]
    return np.array_equal(follows, follows[::-1, ::-1])


class Draws(NamedTuple):
    hands: Ints
    ranks: Ints
    shares: NDArray[np.float64]  # of the hand's stock


def possible_draws(afterstates: Bytes) -> Draws:
    """Each rank that an open afterstate may draw."""
    hands, ranks = np.nonzero(unseen(afterstates) * is_open(afterstates)[:, None])
    return Draws(hands, ranks, unseen(afterstates)[hands, ranks] / afterstates[hands, STOCK_LEFT])


def costs_at_choices(runs: Runs, costs_of: Callable[[Bytes], NDArray[Any]]) -> NDArray[np.float64]:
    """For each run. One that is its position's only run is not asked about, and gets zero."""
    costs, has_choice = np.zeros(len(runs.afterstates)), (np.diff(runs.bounds) > 1)[runs.owners]
    costs[has_choice] = costs_of(runs.afterstates[has_choice])
    return costs


def shortlist(afterstates: Bytes, choices: Ints, costs: NDArray[Any], most: int) -> Ints:
    """The rows of each choice's cheapest afterstates, in order. With `most` at 0, of them all.

    Runs that differ only in the waste have one afterstate, since the draw covers that.
    """
    cards = heights(afterstates) @ _BY_HEIGHT
    rows = np.lexsort((cards, costs, choices))
    rows = rows[np.diff(cards[rows], prepend=-1) | np.diff(choices[rows], prepend=-1) != 0]
    places = np.arange(len(rows)) - choices[rows].searchsorted(choices[rows])
    return rows[places < most] if most else rows


@torch.inference_mode()
def predict(network: Reader, afterstates: Bytes) -> Chances:
    """The network's chances, or the exact outcome where the hand is over."""
    chances = cards_left(afterstates)
    for some in in_cache_sized_parts(np.flatnonzero(is_open(afterstates))):
        reading = network(afterstates[some])
        logits = torch.column_stack([reading.cards[..., 0], reading.whole])
        chances[some] *= logits.sigmoid_().cpu().numpy()
    return chances


def cost(
    chances: Chances, objective: Objective, stroke_weight: float = _STROKE_WEIGHT
) -> NDArray[np.float64]:
    """What the agent minimises."""
    strokes = chances[:, :TABLEAU].sum(axis=1, dtype=np.float64)
    return chances[:, TABLEAU] + stroke_weight * strokes if objective.is_share else strokes
