"""Positions with exact action values that ship with the package, and grading a policy on them."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.archives import load_arrays, save_arrays
from golf_agents.benchmark.entrants import Source, enter
from golf_agents.benchmark.playing import ask
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.protocol import Masks, Observations
from golf_agents.reviews.pricing import positions_before_moves
from golf_agents.reviews.results import Review
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Values, action_losses
from golf_env._native.positions import Bytes, to_observations
from golf_env.checks import integer

LABELS_FORMAT = 1
LABELS_FILE = Path(__file__).with_name("labelled.npz")

_ROWS_AT_ONCE = 4096


class LabelledPositions(NamedTuple):
    """Positions under strict rules, with a row for each."""

    observations: Observations
    masks: Masks
    action_values: Values  # expected final strokes; NaN where an action is illegal
    layout: NDArray[np.int64]  # the validation deal that it comes from


class Grade(NamedTuple):
    loss: float  # the mean for a position, in strokes
    optimal_share: float


def labelled_positions() -> LabelledPositions:
    """Positions from weak and strong play on validation layouts, each with a choice that matters.

    They are for choosing between settings and checkpoints, and not for training.
    """
    positions, values, layout = _stored()
    return LabelledPositions(
        to_observations(positions), ~np.isnan(values), values.copy(), layout.copy()
    )


def grade(policy: Source, seed: int = 0) -> Grade:
    """What a policy's choices lose on `labelled_positions()`. It takes no solve and plays no hand.

    `policy` is a name or a callable, and `seed` is for a stochastic one.
    """
    entrant, *others = enter(policy, "strict")
    if others:
        raise ValueError("grade takes one policy")
    choose = entrant.build(integer("seed", seed, 0))
    positions, values, _ = _stored()
    actions = [
        ask(
            choose,
            to_observations(positions[first : first + _ROWS_AT_ONCE]),
            ~np.isnan(values[first : first + _ROWS_AT_ONCE]),
            entrant.label,
            functools.partial(_name, first),
        )
        for first in range(0, len(positions), _ROWS_AT_ONCE)
    ]
    losses = action_losses(values, FEWEST_STROKES)[np.arange(len(values)), np.concatenate(actions)]
    return Grade(float(losses.mean()), float((losses < OPTIMAL_LOSS).mean()))


def _name(first: int, row: int) -> str:
    return f"labelled position {first + row}"


@functools.cache
def _stored() -> tuple[Bytes, Values, NDArray[np.int64]]:
    names = ("positions", "action_values", "layout")
    positions, values, layout = load_arrays(LABELS_FILE, LABELS_FORMAT, names)
    return positions, values.astype(np.float64), layout


def save_labels(review: Review, deals: range) -> None:
    """Make the shipped set, from a review of reshuffles of these deals."""
    hands = [
        (hand, deals[index % len(deals)])
        for each in review.values()
        for index, hand in enumerate(each.hands)
    ]
    hands.sort(key=lambda pair: pair[1])  # a layout's positions are alike, and compress together
    positions = positions_before_moves([hand.record for hand, _ in hands])
    values = np.concatenate([hand.action_values for hand, _ in hands])
    layout = np.concatenate([np.full(len(hand.losses), deal) for hand, deal in hands])
    firsts = np.sort(np.unique(positions, axis=0, return_index=True)[1])
    rows = firsts[(action_losses(values[firsts], FEWEST_STROKES) >= OPTIMAL_LOSS).any(axis=1)]
    arrays = {"positions": positions[rows], "action_values": values[rows].astype(np.float32)}
    save_arrays(LABELS_FILE, LABELS_FORMAT, arrays | {"layout": layout[rows]})
    _stored.cache_clear()
