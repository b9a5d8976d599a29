"""A data set with exact action values, in Minari's format."""

import os
import shutil
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from golf_agents._support.archives import load_arrays
from golf_agents._support.extras import require
from golf_agents.objectives import as_objective
from golf_agents.reviews.dataset import DATASET_FORMAT
from golf_env import model
from golf_env.cards import RANKS
from golf_env.rules import ACTIONS, MOST_MOVES
from golf_env.settings import ILLEGAL_LIMIT

if TYPE_CHECKING:
    from minari import MinariDataset

_ROWS = ("observations", "masks", "actions", "rewards", "terminated", "action_values")
_LONGEST_EPISODE = MOST_MOVES + ILLEGAL_LIMIT  # it cuts none short, and d3rlpy needs one stated
_SETTINGS = ("rules", "size", "objective", "policy")


def to_minari(path: str | os.PathLike[str], dataset_id: str, **metadata: Any) -> "MinariDataset":
    """Turn a file from `write_dataset` into a local Minari data set, with an episode for each hand.

    An episode's `infos` has `action_mask` and `action_values`, with a row for each observation.
    `metadata`, such as `author`, goes to Minari. An id that exists is refused.
    """
    require("minari", "to_minari")
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_dataset import DATASET_ID_RE
    from minari.storage import get_dataset_path

    # Minari makes the folder before it checks the id, and one bad folder breaks its whole listing.
    if not (
        isinstance(dataset_id, str)
        and (parts := DATASET_ID_RE.fullmatch(dataset_id))
        and parts["version"]
    ):
        raise ValueError(
            f"a Minari id ends with a version, as golf/mine-v0 does: not {dataset_id!r}"
        )
    if (folder := get_dataset_path(dataset_id)).exists():
        raise ValueError(f"the Minari data set {dataset_id} exists: give a new name or version")
    arrays = load_arrays(Path(path), DATASET_FORMAT, (*_ROWS, *_SETTINGS))
    observations, masks, actions, rewards, terminated, values, *settings = arrays
    rules, size, objective, policy = map(str, settings)
    ends = np.flatnonzero(terminated)
    # A hand can end on a draw only if that takes the stock's last card, whose rank is known.
    last_ranks = observations[ends, -RANKS:].argmax(axis=1)
    finals = model.successors(observations[ends], actions[ends], last_ranks, rules).observations
    episodes = [
        EpisodeBuffer(
            observations=np.vstack([observations[rows], final]),
            actions=actions[rows],
            rewards=rewards[rows],
            terminations=terminated[rows],
            truncations=np.zeros(len(rows), bool),
            infos={
                "action_mask": np.vstack([masks[rows], np.ones(ACTIONS, bool)]).astype(np.int8),
                "action_values": np.vstack([values[rows], np.full(ACTIONS, np.nan, np.float32)]),
            },
        )
        for rows, final in zip(
            np.split(np.arange(len(actions)), ends[:-1] + 1), finals, strict=True
        )
    ]
    reward = as_objective(objective).reward
    env = gymnasium.make(
        "Golf-v0", _LONGEST_EPISODE, rules=rules, size=size, reward=reward, dtype="int8"
    )
    described = {"algorithm_name": policy, "description": f"Golf with exact values: {objective}"}
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # for fields not given
            return minari.create_dataset_from_buffers(
                dataset_id, episodes, env, **described | metadata
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
