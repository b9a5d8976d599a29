"""The legal actions, from observations alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env.game import observed_rules
from golf_env.observation import CELLS
from golf_env.rules import ACTIONS, adjacency


def action_masks(observations: ArrayLike, rules: str | None = None) -> NDArray[np.bool_]:
    """The legal actions of stored observations.

    Args:
        observations: shape (..., 481), with the stock's counts.
        rules: they must be given, since an observation does not tell them.

    Returns:
        Shape (..., 8). A finished hand's are all true.
    """
    from golf_env._native.positions import (  # Numba is slow to import
        from_observations,
        legal_actions,
    )

    cells, follows = np.asarray(observations), adjacency(observed_rules(rules))
    if cells.shape[-1:] != (CELLS,):
        raise ValueError(f"observations must have shape (..., {CELLS}), not {cells.shape}")
    legal = legal_actions(from_observations(cells.reshape(-1, CELLS)), follows)
    return (legal | ~legal.any(axis=1, keepdims=True)).reshape(*cells.shape[:-1], ACTIONS)
