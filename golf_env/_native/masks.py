"""The legal actions, from observations alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env.observation import CELLS
from golf_env.rules import ACTIONS, adjacency


def action_masks(observations: ArrayLike, rules: str = "strict") -> NDArray[np.bool_]:
    """The legal actions (..., 8) for observations (..., 481). A finished hand's are all true."""
    from golf_env._native.positions import (  # Numba is slow to import
        from_observations,
        legal_actions,
    )

    cells = np.asarray(observations)
    if cells.shape[-1:] != (CELLS,):
        raise ValueError(f"observations must have shape (..., {CELLS}), not {cells.shape}")
    legal = legal_actions(from_observations(cells.reshape(-1, CELLS)), adjacency(rules))
    return (legal | ~legal.any(axis=1, keepdims=True)).reshape(*cells.shape[:-1], ACTIONS)
