"""Reading the files that `write_dataset` wrote, in this release or an earlier one."""

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.archives import load_arrays
from golf_agents.policies.protocol import Actions, Masks, Probabilities
from golf_env import model
from golf_env._native.positions import Flags, Ints
from golf_env.cards import RANKS

DATASET_FORMAT = 2  # which may lack "action_values"

_ROWS = ("observations", "masks", "actions", "rewards", "terminated", "hand", "layout")
_SETTINGS = ("rules", "size", "objective", "policy")
_OPTIONAL = ("action_values", "probabilities")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Played hands, with a row for each move. A hand's rows lie together, in order."""

    observations: NDArray[np.int8] = field(repr=False)  # before the move
    masks: Masks = field(repr=False)
    actions: Actions = field(repr=False)
    rewards: NDArray[np.float32] = field(repr=False)
    terminated: Flags = field(repr=False)  # on each hand's last move
    hand: Ints = field(repr=False)
    layout: Ints = field(repr=False)
    probabilities: Probabilities = field(repr=False)  # the policy's; NaN if they are not known
    action_values: NDArray[np.float32] | None = field(repr=False)  # None without the solves
    rules: str
    size: str
    objective: str
    policy: str

    @property
    def is_first(self) -> Flags:
        """Which rows are a hand's first move."""
        return np.roll(self.terminated, 1)

    @property
    def starts(self) -> NDArray[np.int8]:
        """(hands, 481): the observation that each hand began with."""
        return self.observations[self.is_first]

    @functools.cached_property
    def next_observations(self) -> NDArray[np.int8]:
        """(moves, 481): what each move led to, a hand's last move included."""
        following, last = np.roll(self.observations, -1, axis=0), self.observations[self.terminated]
        # A hand can end on a draw only if that takes the stock's last card, whose rank is known.
        ranks = last[:, -RANKS:].argmax(axis=1)
        ends = model.successors(last, self.actions[self.terminated], ranks, self.rules)
        following[self.terminated] = ends.observations
        return following


def load_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Open a data set.

    Args:
        path: a file from `golf dataset` or `write_dataset`, of any release.

    Returns:
        Its arrays, with a row for each move, and its game.
    """
    names = (*_ROWS, *_SETTINGS)
    *arrays, values, chances = load_arrays(Path(path), DATASET_FORMAT, names, _OPTIONAL)
    fields = dict(zip(names, arrays, strict=True))
    fields |= {name: str(fields[name]) for name in _SETTINGS}
    unknown = np.full(fields["masks"].shape, np.nan)  # the first release wrote none
    return Dataset(
        **fields, action_values=values, probabilities=unknown if chances is None else chances
    )
