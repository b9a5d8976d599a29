"""How the card network's outputs serve PPO. It is apart from SB3, which is slow to import."""

import torch
from torch import Tensor
from torch.nn import functional as F

from golf_agents.networks.card_network import CardNetwork, Reader, Reading
from golf_env._native.positions import Bytes
from golf_env.cards import COLUMNS, DEPTH


def build_network(rules: str, width: int, layers: int, heads: int = 1) -> CardNetwork:
    """A head has two outputs a card: a logit for playing it now, and one for ever being played."""
    return CardNetwork(rules, width, layers, outputs=2 * heads, whole=True, with_waste=True)


def logits_of(reading: Reading) -> Tensor:
    """(..., 8): each column's exposed card's first output, or zero, and then the draw's."""
    present = reading.present.unflatten(-1, (COLUMNS, DEPTH))
    exposed = present - F.pad(present[..., 1:], (0, 1))
    plays = (reading.cards[..., 0].unflatten(-1, (COLUMNS, DEPTH)) * exposed).sum(-1)
    return torch.cat([plays, reading.whole[..., None]], -1)


def logits_and_chances(network: Reader, positions: Bytes) -> tuple[Tensor, Tensor]:
    """A logit for each action (n, 8), and the chance that each card will be played (n, 35)."""
    reading = network(positions)
    return logits_of(reading), reading.cards[..., 1].sigmoid() * reading.present
