"""How the card network's outputs serve PPO. It is apart from SB3, which is slow to import."""

import numpy as np
import torch
from torch import Tensor

from golf_agents.networks.card_network import CardNetwork, Reading
from golf_env._native.positions import Bytes, heights
from golf_env.cards import COLUMNS, DEPTH


def build_network(rules: str, width: int, layers: int) -> CardNetwork:
    """Each card has two outputs: a logit for playing it now, and one for ever being played."""
    return CardNetwork(rules, width, layers, outputs=2, whole=True, with_waste=True)


def of_exposed_cards(reading: Reading, positions: Bytes) -> Tensor:
    """(n, 7, outputs): the outputs for each column's exposed card; zeros for an empty column."""
    slots = DEPTH * np.arange(COLUMNS) + np.maximum(heights(positions), 1) - 1
    index = torch.from_numpy(slots).to(reading.cards.device)
    return reading.cards.take_along_dim(index[..., None], dim=1)


def logits_and_chances(network: CardNetwork, positions: Bytes) -> tuple[Tensor, Tensor]:
    """A logit for each action (n, 8), and the chance that each card will be played (n, 35)."""
    reading = network(positions)
    chances = reading.cards[..., 1].sigmoid() * reading.present
    return torch.column_stack(
        [of_exposed_cards(reading, positions)[..., 0], reading.whole]
    ), chances
