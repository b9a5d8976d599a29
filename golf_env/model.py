"""The true model for planners, on batches of observations. `Game` has the same for one hand.

Playing a card is deterministic. A draw is a chance node, whose outcomes are the 13 ranks.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env._native.positions import (
    STOCK_LEFT,
    STROKES,
    Bytes,
    Flags,
    Ints,
    after_moving,
    from_observations,
    legal_actions,
    to_observations,
    unseen,
)
from golf_env._native.runs import Runs
from golf_env.cards import RANKS
from golf_env.game import observed_rules
from golf_env.rules import DRAW, adjacency

__all__ = ["Afterstates", "Successors", "afterstates", "draw_probabilities", "successors"]


class Successors(NamedTuple):
    """A row for each position: what its action led to."""

    observations: NDArray[Any]
    rewards: NDArray[np.float64]  # 1 where a card was played
    terminated: Flags


class Afterstates(NamedTuple):
    """A row for each run. A position's rows lie together, and any empty run comes first."""

    observations: NDArray[Any]  # where the run stops
    rewards: NDArray[np.float64]  # the cards that it plays
    first_actions: Ints  # DRAW for the empty run
    owners: Ints  # the row of the position that it starts from


def draw_probabilities(observations: ArrayLike) -> NDArray[np.float64]:
    """The chance that a draw turns up each rank.

    Args:
        observations: shape (n, 481).

    Returns:
        Shape (n, 13), with zeros where no draw is legal.
    """
    positions = from_observations(observations)
    chances = unseen(positions) / np.maximum(positions[:, STOCK_LEFT, None], 1)
    return chances * (positions[:, STROKES, None] > 0)


def successors(
    observations: ArrayLike, actions: ArrayLike, ranks: ArrayLike = -1, rules: str | None = None
) -> Successors:
    """Each position after its action.

    An illegal action, or a rank that the stock lacks, is a `ValueError` that names the row.

    Args:
        observations: shape (n, 481).
        actions: one for each row, or one for all.
        ranks: likewise, what each draw turns up. A play ignores its rank.
        rules: they must be given, since an observation does not tell them.

    Returns:
        The next observations, the rewards, and which hands have ended.
    """
    positions, follows = from_observations(observations), adjacency(observed_rules(rules))
    moves, drawn = _by_row("actions", actions, positions), _by_row("ranks", ranks, positions)
    if (row := _first_not_among(moves, legal_actions(positions, follows))) is not None:
        raise ValueError(f"row {row}: action {moves[row]} is illegal")
    draws = np.flatnonzero(moves == DRAW)
    if (row := _first_not_among(drawn[draws], unseen(positions)[draws] > 0)) is not None:
        raise ValueError(
            f"row {draws[row]}: a draw needs a rank from 0 to {RANKS - 1} that is in the stock, "
            f"not {drawn[draws[row]]}"
        )
    after = after_moving(positions, moves, drawn)
    terminated = np.logical_not(legal_actions(after, follows).any(axis=1))
    return Successors(_like(observations, after), (moves != DRAW).astype(float), terminated)


def afterstates(observations: ArrayLike, rules: str | None = None) -> Afterstates:
    """Wherever each position can stop before its next draw. Equal ends are listed once.

    With an empty stock a run cannot stop early, so only the ends of the hand are listed.

    Args:
        observations: shape (n, 481).
        rules: they must be given, since an observation does not tell them.

    Returns:
        For each run: where it stops, its rewards, its first action and the row that it starts from.
    """
    positions, follows = from_observations(observations), adjacency(observed_rules(rules))
    runs = Runs.of(positions, follows)
    legal = legal_actions(runs.afterstates, follows)
    can_stop = legal[:, DRAW] | ~legal.any(axis=1)
    ends, owners = runs.afterstates[can_stop], runs.owners[can_stop]
    played = (positions[owners, STROKES] - ends[:, STROKES]).astype(float)
    first_actions = runs.first_actions[can_stop].astype(np.int64)
    return Afterstates(_like(observations, ends), played, first_actions, owners)


def _by_row(name: str, values: ArrayLike, positions: Bytes) -> Ints:
    array, rows = np.asarray(values), len(positions)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.shape not in ((), (rows,)):
        raise ValueError(f"{name} must be one integer or have shape ({rows},), not {array.shape}")
    return np.broadcast_to(array, rows).astype(np.int64)


def _first_not_among(choices: Ints, allowed: Flags) -> int | None:
    clipped = choices.clip(0, allowed.shape[1] - 1)
    faults = np.flatnonzero((choices != clipped) | ~allowed[np.arange(len(choices)), clipped])
    return int(faults[0]) if len(faults) else None


def _like(observations: ArrayLike, positions: Bytes) -> NDArray[Any]:
    is_int8 = np.asarray(observations).dtype == np.int8
    return to_observations(positions, "int8" if is_int8 else "float32")
