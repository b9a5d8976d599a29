"""The card network on observation tensors, for anyone's own learner."""

import contextlib

import torch
from torch import Tensor, nn

from golf_agents.networks.actor import build_network, logits_of
from golf_agents.networks.card_network import Reading
from golf_agents.networks.fast_path import is_traced
from golf_agents.networks.inputs import check_shape
from golf_env._native.positions import STOCK_LEFT, WASTE, Bytes, from_observations, unseen
from golf_env.cards import NO_CARD, RANKS
from golf_env.checks import integer
from golf_env.observation import CELLS, GRID, UNSEEN_ROW, WASTE_ROW
from golf_env.rules import ACTIONS, check_rules


class CardActorCritic(nn.Module):
    """The card network, untrained, as a module from observations to logits and values.

    Args:
        rules: The rule set that it plays.
        width: How many numbers each card and each rank holds. Multiples of 16 are fastest.
        layers: How many rounds of messages pass between them.
        heads: For quantiles or an ensemble: this many sets of outputs, on an axis after the
            batch's. They share the draw's logit.
    """

    heads: int | None = None

    def __init__(
        self, rules: str = "strict", width: int = 32, layers: int = 2, heads: int | None = None
    ) -> None:
        super().__init__()
        self.heads = None if heads is None else integer("heads", heads, 1, 1024)
        width, layers = integer("width", width, 8, 1024), integer("layers", layers, 1, 64)
        self.network = build_network(check_rules(rules), width, layers, self.heads or 1)

    def forward(
        self, observations: Tensor, rank_inputs: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Read a batch. No gradient flows to the observations.

        Args:
            observations: Raw observations (..., 481). Rows of zeros may pad them, and the counts
                may be hidden as zeros or as ones. Anything else is a `ValueError`, except where
                torch traces or transforms the module, and so the numbers cannot be seen.
            rank_inputs: More to know about each rank, (..., 13, width), such as a memory.

        Returns:
            Logits (..., 8), which are not masked, and values (...). A value is a sum with a term
            for each card in the tableau. It starts at half of those cards, and is unbounded, so
            that it can fit any reward.
        """
        observations = torch.as_tensor(observations)
        check_shape(observations.shape)
        batch, rows = observations.shape[:-1], observations.reshape(-1, CELLS)
        if rank_inputs is not None:
            shape = (*batch, RANKS, self.network.embeddings.shape[1])
            if rank_inputs.shape != shape:
                raise ValueError(f"rank_inputs must have shape {shape}, not {rank_inputs.shape}")
            rank_inputs = rank_inputs.reshape(-1, *shape[-2:])
        reading = self.network(rows if is_traced(rows) else _to_positions(rows), rank_inputs)
        if self.heads:
            by_head = reading.cards.unflatten(-1, (self.heads, 2)).transpose(1, 2)
            whole = reading.whole[:, None].expand(-1, self.heads)
            reading = Reading(by_head, reading.present[:, None], whole)
            batch = torch.Size([*batch, self.heads])
        values = (reading.present / 2 + reading.cards[..., 1] / 4).sum(-1)
        return logits_of(reading).reshape(*batch, ACTIONS), values.reshape(batch)


def _to_positions(observations: Tensor) -> Bytes:
    rows = observations.detach().cpu()
    cells = (rows if rows.dtype == torch.int8 else rows.float()).numpy()
    with contextlib.suppress(ValueError):
        return from_observations(cells)
    grid = cells.reshape(-1, *GRID).copy()
    is_padding, is_hidden = ~cells.any(axis=1), (grid[:, UNSEEN_ROW] == 1).all(axis=1)
    grid[is_padding, WASTE_ROW, 0], grid[is_hidden, UNSEEN_ROW] = 1, 0
    positions = from_observations(grid.reshape(-1, CELLS))
    positions[is_padding, WASTE] = NO_CARD
    unseen(positions)[is_hidden], positions[is_hidden, STOCK_LEFT] = 1, RANKS
    return positions
