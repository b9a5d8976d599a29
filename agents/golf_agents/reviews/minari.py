"""A data set with exact action values, in Minari's format."""

import os
import shutil
import warnings
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from golf_agents._support.extras import require
from golf_agents.objectives import as_objective
from golf_agents.reviews.stored_dataset import load_dataset
from golf_env.rules import MOST_MOVES
from golf_env.settings import ILLEGAL_LIMIT

if TYPE_CHECKING:
    from minari import MinariDataset

_LONGEST_EPISODE = MOST_MOVES + ILLEGAL_LIMIT  # it cuts none short, and d3rlpy needs one stated
_END = (0, 1), (0, 0)  # one more row, for a hand's last observation


def to_minari(path: str | os.PathLike[str], dataset_id: str, **metadata: Any) -> "MinariDataset":
    """Turn a file from `write_dataset` into a local Minari data set, with an episode for each hand.

    An episode's `infos` has `action_mask`, `probabilities` and any `action_values`, with a row for
    each observation.

    Args:
        path: the `.npz` file.
        dataset_id: such as `golf/mine-v0`. One that exists is refused.
        **metadata: goes to Minari, such as `author`.

    Returns:
        The data set, as `minari.load_dataset` would give it.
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
    data = load_dataset(path)
    by_action = {"action_values": data.action_values, "probabilities": data.probabilities}
    episodes = [
        EpisodeBuffer(
            observations=np.vstack([data.observations[rows], data.next_observations[rows[-1]]]),
            actions=data.actions[rows],
            rewards=data.rewards[rows],
            terminations=data.terminated[rows],
            truncations=np.zeros(len(rows), bool),
            infos={
                "action_mask": np.pad(data.masks[rows].astype(np.int8), _END, constant_values=1),
                **{
                    name: np.pad(array[rows], _END, constant_values=np.nan)
                    for name, array in by_action.items()
                    if array is not None
                },
            },
        )
        for rows in np.split(np.arange(len(data.actions)), np.flatnonzero(data.is_first)[1:])
    ]
    reward = as_objective(data.objective).reward
    env = gymnasium.make(
        "Golf-v0", _LONGEST_EPISODE, rules=data.rules, size=data.size, reward=reward, dtype="int8"
    )
    described = {"algorithm_name": data.policy, "description": f"Golf, for {data.objective}"}
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # for fields not given
            return minari.create_dataset_from_buffers(
                dataset_id, episodes, env, **described | metadata
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
