"""The card network: messages between the tableau's cards and the ranks.

No weight belongs to a column, so whatever is learnt about one holds for all seven. This is its
definition. On the CPU, `fast_path` gives the same numbers several times as fast.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from golf_agents.networks import fast_path
from golf_agents.networks.inputs import COUNTS, FEATURES, Inputs, read_inputs
from golf_env._native.positions import Bytes, to_observations

_POSITIONS_AT_ONCE = 256


class Dense(nn.Linear):
    """A linear layer that computes in its input's precision."""

    def forward(self, input: Tensor) -> Tensor:
        bias = None if self.bias is None else self.bias.to(input.dtype)
        return F.linear(input, self.weight.to(input.dtype), bias)


class Layer(nn.Module):
    """Ranks hear from their cards and their neighbours; cards from their column and their rank."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.neighbours = Dense(3 * width, width, bias=False)
        self.all_ranks = Dense(width, width)
        self.column = Dense(3 * width, width, bias=False)
        self.own_rank = Dense(width, width)
        self.rank_update = Dense(width, width, bias=False)
        self.card_update = Dense(width, width, bias=False)
        for update in (self.rank_update, self.card_update):
            nn.init.zeros_(update.weight)  # a new layer changes nothing, so depth costs no learning

    def forward(self, cards: Tensor, ranks: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """`cards` is (..., 35, width), and `ranks` is (..., 13, width)."""
        pooled = ranks + inputs.rank_of_card.mT @ cards
        near = self.neighbours(_in_threes(inputs.neighbours @ pooled))
        overall = self.all_ranks(pooled.mean(-2, keepdim=True))
        ranks = ranks + self.rank_update(F.relu(near + overall))
        mates = self.column(_in_threes(inputs.mates @ cards))
        own = inputs.rank_of_card @ self.own_rank(ranks)
        return cards + inputs.present * self.card_update(F.relu(mates + own)), ranks


def _in_threes(rows: Tensor) -> Tensor:
    """Each three rows, side by side as one."""
    return rows.unflatten(-2, (-1, 3)).flatten(-2)


class Reading(NamedTuple):
    cards: Tensor  # (..., 35, outputs), at 5 * column + from_bottom; zero where no card is
    present: Tensor  # (..., 35): 1 where a card is
    whole: Tensor  # (...,): for the position as a whole; zero without that head


Reader = Callable[[Bytes], Reading]
_PARTS = (Layer, Dense, nn.ModuleList)


class CardNetwork(nn.Module):
    """It gives `outputs` numbers for each card and, with `whole`, one for the position.

    An afterstate is about to draw, so its waste says nothing, and `with_waste` leaves it out.
    """

    def __init__(
        self, rules: str, width: int, layers: int, *, outputs: int, whole: bool, with_waste: bool
    ) -> None:
        super().__init__()
        self.rules, self.with_waste = rules, with_waste
        self.precision = torch.float32  # a trainer may lower it; the weights stay float32
        self.embeddings = nn.Parameter(0.3 * torch.randn(FEATURES, width))
        self.layers = nn.ModuleList(Layer(width) for _ in range(layers))
        self.card_head = Dense(width, outputs)
        self.whole_head = nn.ModuleList([Dense(width, width), Dense(width, 1)] if whole else [])
        for head in (self.card_head, *self.whole_head[1:]):
            nn.init.zeros_(head.weight)

    def forward(self, shown: Tensor | Bytes, rank_inputs: Tensor | None = None) -> Reading:
        """From observations (..., 481), or from positions, which may take the fast path.

        `rank_inputs` (..., 13, width) are added to the ranks' embeddings.
        """
        dtype, device = self.embeddings.dtype, self.embeddings.device
        if not isinstance(shown, Tensor):
            if weights := fast_path.weights_of(self, _PARTS):
                return Reading(*fast_path.read(self, weights, shown, rank_inputs))
            shown = torch.from_numpy(to_observations(shown))
        precision = dtype if self.precision == torch.float32 else self.precision
        observations = shown.detach().to(device, precision)  # ranks have no slope
        inputs = read_inputs(observations, self.rules, self.with_waste, torch, device)

        cards = inputs.card_features @ self.embeddings[:COUNTS].to(precision)
        ranks = inputs.rank_features @ self.embeddings[COUNTS:].to(precision)
        if rank_inputs is not None:
            ranks = ranks + rank_inputs.to(precision)
        for layer in self.layers:
            cards, ranks = layer(cards, ranks, inputs)

        present = inputs.present.to(dtype)
        whole = present.new_zeros(present.shape[:-2])
        if self.whole_head:
            hidden = F.relu(self.whole_head[0](ranks + inputs.rank_of_card.mT @ cards))
            whole = self.whole_head[1](hidden.to(dtype).mean(-2))[..., 0]
        return Reading(present * self.card_head(cards.to(dtype)), present[..., 0], whole)

    def frozen(self) -> Reader:
        """For many calls with no gradient, until the weights change. A small batch gains most."""
        if not (weights := fast_path.weights_of(self, _PARTS)):
            return self
        return functools.partial(_as_reading, fast_path.reader(self, weights))


def _as_reading(read: Callable[[Bytes], tuple[Tensor, ...]], positions: Bytes) -> Reading:
    return Reading(*read(positions))


def in_cache_sized_parts(indices: np.ndarray) -> list[np.ndarray]:
    """Batches whose activations stay in the processor's cache."""
    parts = -(-len(indices) // _POSITIONS_AT_ONCE)
    return np.array_split(indices, parts) if parts else []
