"""The card network on observation tensors, for anyone's own learner."""

import torch
from torch import Tensor, nn

from golf_agents.networks.actor import build_network, of_exposed_cards
from golf_env._native.positions import STOCK_LEFT, WASTE, Bytes, Cells, from_observations, unseen
from golf_env.cards import NO_CARD, RANKS
from golf_env.checks import integer
from golf_env.observation import CELLS, GRID, UNSEEN_ROW, WASTE_ROW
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
        positions = _to_positions((cells if cells.dtype == torch.int8 else cells.float()).numpy())
        reading = self.network(positions)
        plays = of_exposed_cards(reading, positions)[..., 0]
        values = (reading.present / 2 + reading.cards[..., 1] / 4).sum(dim=1)
        return torch.column_stack([plays, reading.whole]), values


def _to_positions(cells: Cells) -> Bytes:
    """It also takes rows of zeros, which pad sequences, and all ones in place of the counts."""
    if cells.ndim != 2 or cells.shape[1] != CELLS:
        raise ValueError(f"observations must have shape (n, {CELLS}), not {cells.shape}")
    grid = cells.reshape(-1, *GRID).copy()
    is_padding, is_hidden = ~cells.any(axis=1), (grid[:, UNSEEN_ROW] == 1).all(axis=1)
    grid[is_padding, WASTE_ROW, 0], grid[is_hidden, UNSEEN_ROW] = 1, 0
    positions = from_observations(grid.reshape(-1, CELLS))
    positions[is_padding, WASTE] = NO_CARD
    unseen(positions)[is_hidden], positions[is_hidden, STOCK_LEFT] = 1, RANKS
    return positions
