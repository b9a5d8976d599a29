"""The card network on observation tensors, for anyone's own learner."""

import torch
from torch import Tensor, nn

from golf_agents.networks.actor import build_network, of_exposed_cards
from golf_env._native.positions import from_observations
from golf_env.checks import integer
from golf_env.rules import check_rules


class CardActorCritic(nn.Module):
    """From raw observations (n, 481) to logits (n, 8) and values (n,). It starts untrained.

    The logits are not masked. The value is a sum with a term for each card in the tableau. It
    starts at half of those cards, and is unbounded, so that it can fit any reward.
    """

    def __init__(self, rules: str = "strict", width: int = 32, layers: int = 2) -> None:
        super().__init__()
        self.network = build_network(
            check_rules(rules), integer("width", width, 8, 1024), integer("layers", layers, 1, 64)
        )

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        cells = torch.as_tensor(observations).detach().cpu()  # it reads ranks, so no gradient flows
        positions = from_observations(
            (cells if cells.dtype == torch.int8 else cells.float()).numpy()
        )
        reading = self.network(positions)
        plays = of_exposed_cards(reading, positions)[..., 0]
        values = (reading.present / 2 + reading.cards[..., 1] / 4).sum(dim=1)
        return torch.column_stack([plays, reading.whole]), values
