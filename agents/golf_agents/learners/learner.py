"""What the training loop needs from a learner, and the torch settings that both share."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from golf_agents.learners.config import Config
from golf_agents.learners.folder import TrainingFolder
from golf_agents.networks import actor, afterstate_value
from golf_agents.networks.card_network import CardNetwork
from golf_agents.networks.weights import fill, load_tensors
from golf_agents.objectives import as_objective


class Round(NamedTuple):
    """What was played between two updates."""

    steps: int
    strokes: NDArray[np.int64]  # of each hand that the network finished
    hands: int  # that were learnt from


class Learner:
    network: CardNetwork
    optimizer: torch.optim.Optimizer
    rounds: int  # in the whole training

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        """Round `index`. Its randomness comes from `round_seed`, so that resuming is exact."""
        raise NotImplementedError

    def hands_in_play(self) -> dict[str, NDArray[Any]]:
        """The arrays that carry over between rounds. A checkpoint restores them in place."""
        return {}

    def export(self, folder: Path) -> None:
        """Write whatever the learner offers beyond its weights."""


def load_network(folder: TrainingFolder) -> CardNetwork:
    """The network in a finished training folder, on the CPU."""
    config = folder.config()
    if not folder.manifest()["finished"]:
        raise ValueError(
            f"the training in {folder.path} has not finished: "
            f"run `golf train {folder.path / 'config.toml'} --out {folder.path} --resume`"
        )
    shape = config.rules, config.width, config.layers
    with torch.random.fork_rng([]):  # loading must not disturb the caller's random numbers
        if config.learner == "ppo":
            network = actor.build_network(*shape)
        else:
            network = afterstate_value.build_network(*shape, as_objective(config.objective))
    fill(network, load_tensors(folder.weights_file)[0], folder.weights_file)
    return network


def round_seed(seed: int, index: int) -> np.random.SeedSequence:
    """Hashed, because neighbouring seeds of a vector environment share nearly all their hands."""
    return np.random.SeedSequence(seed, spawn_key=(index,))


def device_of(config: Config) -> torch.device:
    if config.device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(config.device)
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
    if (device.index or 0) >= counts[device.type]:
        raise ValueError(f"device = {config.device!r}, but torch finds no such device here")
    return device


def precision_of(config: Config, device: torch.device) -> torch.dtype:
    """On the CPU nothing is as fast as the float32 kernels."""
    is_lowered = config.precision == "bfloat16" and device.type != "cpu"
    return torch.bfloat16 if is_lowered else torch.float32
