"""The card network that both learners use: messages between the tableau's cards and the ranks.

No weight belongs to a column, so whatever is learnt about one holds for all seven.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from golf_agents.networks import layer_kernels
from golf_agents.networks.graph import FEATURES, Edges, build_graph, group
from golf_agents.networks.matrices import LANES, zeros
from golf_env._native.positions import Bytes
from golf_env.cards import RANKS, TABLEAU

_POSITIONS_AT_ONCE = 256
_WIDEST_KERNEL = 128  # beyond it the weights outgrow the cache, and torch is as fast


def has_kernels(width: int, device: torch.device) -> bool:
    """Whether a float32 network runs on `layer_kernels`."""
    return device.type == "cpu" and width % LANES == 0 and width <= _WIDEST_KERNEL


def in_cache_sized_parts(indices: np.ndarray) -> list[np.ndarray]:
    """Batches whose activations stay in the processor's cache."""
    parts = -(-len(indices) // _POSITIONS_AT_ONCE)
    return np.array_split(indices, parts) if parts else []


class Gather:
    """Sums rows along a graph's edges. The gradient is the same sum with the edges reversed."""

    def __init__(self, edges: Edges, device: torch.device) -> None:
        self._edges, self._device = edges, device
        self._reversed: Gather | None = None

    @functools.cached_property
    def _bags(self) -> list[Tensor]:
        return [torch.from_numpy(part).to(self._device) for part in group(*self._edges)]

    def __call__(self, rows: Tensor) -> Tensor:
        if rows.requires_grad and torch.is_grad_enabled():
            return _GatherWithGradient.apply(rows, self)
        sources, offsets = self._bags
        return F.embedding_bag(
            sources, rows.detach().contiguous(), offsets, mode="sum", include_last_offset=True
        )

    def reversed(self, rows: int) -> "Gather":
        if self._reversed is None:
            edges = Edges(self._edges.sources, self._edges.targets, rows)
            self._reversed = Gather(edges, self._device)
        return self._reversed


class _GatherWithGradient(torch.autograd.Function):
    """`embedding_bag`'s own gradient sorts the edges again in every layer."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, gather: Gather) -> Tensor:
        ctx.reversed = gather.reversed(len(rows))
        return gather(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.reversed(gradient), None


class Messages(NamedTuple):
    cards_by_rank: Gather
    rank_of_card: Gather
    ranks_by_hand: Gather
    hand_of_rank: Gather
    neighbour_ranks: Gather
    column_mates: Gather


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

    def forward(self, cards: Tensor, ranks: Tensor, messages: Messages) -> tuple[Tensor, Tensor]:
        width = cards.shape[1]
        pooled = messages.cards_by_rank(cards).add_(ranks)  # (hands * ranks, width)
        overall = self.all_ranks(messages.ranks_by_hand(pooled).div_(RANKS))
        near = self.neighbours(messages.neighbour_ranks(pooled).view(-1, 3 * width))
        ranks = self.rank_update(near.add_(messages.hand_of_rank(overall)).relu_()).add_(ranks)
        mates = self.column(messages.column_mates(cards).view(-1, 3 * width))
        mates.add_(messages.rank_of_card(self.own_rank(ranks)))
        return self.card_update(mates.relu_()).add_(cards), ranks


class _CompiledLayer(torch.autograd.Function):
    """A `Layer` on the kernels."""

    @staticmethod
    def forward(
        ctx: Any, layer: Layer, messages: Messages, blocks: layer_kernels.Blocks, *given: Tensor
    ) -> tuple[Tensor, Tensor]:
        cards, ranks = (each.clone() for each in given[:2])
        ctx.context = layer, messages, blocks
        ctx.hidden = zeros(*cards.shape), zeros(*ranks.shape)
        layer_kernels.forward(_arrays(cards, ranks), ctx.hidden, _arrays(*given[2:]), blocks)
        ctx.save_for_backward(ranks, *given)
        return cards, ranks

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (layer, messages, blocks), (new_ranks, *given) = ctx.context, ctx.saved_tensors
        if torch.is_grad_enabled():  # for a second derivative, as in TRPO
            outputs = layer(*given[:2], messages)
            wanted = [each for each in given if each.requires_grad]
            found = iter(torch.autograd.grad(outputs, wanted, gradients, create_graph=True))
            return None, None, None, *(next(found) if g.requires_grad else None for g in given)
        d_nodes = [each.clone(memory_format=torch.contiguous_format) for each in gradients]
        d_weights = [torch.zeros_like(each) for each in given[2:]]
        layer_kernels.backward(
            _arrays(*d_nodes),
            _arrays(*d_weights),
            _arrays(*given[:2]),
            ctx.hidden,
            new_ranks.detach().numpy(),
            _arrays(*given[2:]),
            blocks,
        )
        return None, None, None, *d_nodes, *d_weights


def _arrays(*tensors: Tensor) -> Any:
    return tuple(np.atleast_2d(each.detach().contiguous().numpy()) for each in tensors)


class Reading(NamedTuple):
    """The network's outputs, in float32."""

    cards: Tensor  # (hands, 35, outputs), at 5 * column + from_bottom; zero where no card is
    present: Tensor  # (hands, 35): 1 where a card is
    whole: Tensor  # (hands,): for the position as a whole; zero without that head


class CardNetwork(nn.Module):
    """It gives `outputs` numbers for each card and, with `whole`, one for the position."""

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

    def forward(self, positions: Bytes) -> Reading:
        graph = build_graph(positions, self.rules, with_waste=self.with_waste)
        device, hands = self.embeddings.device, len(positions)
        gather = functools.partial(Gather, device=device)
        messages = Messages(*(gather(getattr(graph, name)) for name in Messages._fields))

        embeddings = self.embeddings.to(self.precision)
        cards = gather(graph.card_features)(embeddings)
        ranks = gather(graph.rank_features)(embeddings)
        is_float32 = self.precision == self.embeddings.dtype == torch.float32
        if is_float32 and has_kernels(cards.shape[1], device):
            cards, ranks = self._on_kernels(
                cards, ranks, messages, layer_kernels.in_blocks(graph, hands)
            )
        else:
            for layer in self.layers:
                cards, ranks = layer(cards, ranks, messages)

        slots = torch.from_numpy(graph.slots).to(device, torch.int64)
        outputs = self.card_head(cards[: len(slots)].float())
        by_slot = outputs.new_zeros(hands * TABLEAU, outputs.shape[1]).index_put_((slots,), outputs)
        present = outputs.new_zeros(hands * TABLEAU).index_fill_(0, slots, 1.0)
        whole = outputs.new_zeros(hands)
        if self.whole_head:
            hidden = self.whole_head[0](messages.cards_by_rank(cards).add_(ranks)).relu_()
            whole = self.whole_head[1](messages.ranks_by_hand(hidden)[:hands].float() / RANKS)[:, 0]
        return Reading(
            by_slot.view(hands, TABLEAU, outputs.shape[1]), present.view(hands, TABLEAU), whole
        )

    def _on_kernels(
        self, cards: Tensor, ranks: Tensor, messages: Messages, blocks: layer_kernels.Blocks
    ) -> tuple[Tensor, Tensor]:
        nodes, nothing = _arrays(cards, ranks), zeros(0, cards.shape[1])
        for layer in self.layers:
            weights = list(layer.parameters())
            if torch.is_grad_enabled():
                cards, ranks = _CompiledLayer.apply(layer, messages, blocks, cards, ranks, *weights)
            else:
                layer_kernels.forward(nodes, (nothing, nothing), _arrays(*weights), blocks)
        return cards, ranks
