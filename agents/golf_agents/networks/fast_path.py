"""The card network on compiled kernels, and when they may stand in for its definition."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.modules import module as modules
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from golf_agents.networks import layer_kernels as kernels
from golf_agents.networks.graph import build_graph
from golf_agents.networks.inputs import FEATURES
from golf_agents.networks.matrices import LANES, Matrix, add_rows, zeros
from golf_env._native.positions import Bytes, to_observations
from golf_env.cards import RANKS, TABLEAU
from golf_env.rules import adjacency

_IN_A_LAYER = 8  # weights


def is_traced(tensor: Tensor) -> bool:
    """Whether torch is compiling, tracing or transforming, and so must see every operation."""
    return bool(
        torch.compiler.is_compiling()
        or torch._C._is_tracing()
        or torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
        or is_in_torch_dispatch_mode()
        or tensor.is_meta
        or not torch._C._has_storage(tensor)
    )


def weights_of(network: Any, parts: tuple[type, ...]) -> dict[str, Tensor]:
    """The weights by name, in order; or none, if the network is not as it was built from `parts`.

    The kernels call no module, so they would miss a hook, a parametrisation or a swapped part.
    """
    width, weights = network.embeddings.shape[1], dict[str, Tensor]()
    if network.precision != torch.float32 or not network.embeddings.is_cpu:
        return {}
    if modules._global_forward_hooks or modules._global_forward_pre_hooks:
        return {}
    if modules._global_backward_hooks or modules._global_backward_pre_hooks:
        return {}
    for path, part in network.named_modules(remove_duplicate=False):
        is_hooked = part._forward_hooks or part._forward_pre_hooks or "forward" in vars(part)
        is_hooked = is_hooked or part._backward_hooks or part._backward_pre_hooks
        if is_hooked or (path and type(part) not in parts):
            return {}
        for name in ("embeddings", "weight", "bias"):
            if (weight := part._parameters.get(name)) is not None:
                if type(weight) is not nn.Parameter or weight.dtype != torch.float32:
                    return {}
                weights[f"{path}.{name}" if path else name] = weight
    square, wide, row = (width, width), (width, 3 * width), (width,)
    outputs = network.card_head.out_features
    shapes = [wide, square, row, wide, square, row, square, square] * len(network.layers)
    shapes = [(FEATURES, width), *shapes, (outputs, width), (outputs,)]
    shapes += [square, row, (1, width), (1,)] if network.whole_head else []
    return weights if [weight.shape for weight in weights.values()] == shapes else {}


def read(
    network: Any, weights: dict[str, Tensor], positions: Bytes, rank_inputs: Tensor | None
) -> tuple[Tensor, ...]:
    """The fields of a `Reading`."""
    given = _in_whole_vectors(weights)
    if rank_inputs is not None:
        given.append(F.pad(rank_inputs.float(), (0, -rank_inputs.shape[-1] % LANES)))
    call = _Call(network, list(weights), positions.copy())
    if torch.is_grad_enabled():
        return tuple(_WithGradient.apply(call, *given))
    return _Pass(call, [*map(_matrix, given)]).forward(keep=False)


def reader(network: Any, weights: dict[str, Tensor]) -> Callable[[Bytes], tuple[Tensor, ...]]:
    """`read` with no gradient, on a copy of the weights that is made once."""
    given = [_copy(_matrix(each)) for each in _in_whole_vectors(weights)]
    return functools.partial(_read_copy, network, list(weights), given)


def _read_copy(
    network: Any, names: list[str], given: list[Matrix], positions: Bytes
) -> tuple[Tensor, ...]:
    return _Pass(_Call(network, names, positions), given).forward(keep=False)


class _Call(NamedTuple):
    """The tensors that are given with it are the named weights, and then any ranks' inputs."""

    network: Any
    names: list[str]
    positions: Bytes


def _in_whole_vectors(weights: dict[str, Tensor]) -> list[Tensor]:
    """The kernels take nothing else, so other widths get units that are always zero."""
    width = weights["embeddings"].shape[1]
    if not (missing := -width % LANES):
        return list(weights.values())
    return [_widened(name, weight, width, missing) for name, weight in weights.items()]


def _widened(name: str, weight: Tensor, width: int, missing: int) -> Tensor:
    if weight.ndim == 2:
        weight = F.pad(weight.unflatten(1, (-1, width)), (0, missing)).flatten(1)
    if name.startswith(("layers.", "whole_head.0.")):
        weight = torch.cat([weight, weight.new_zeros(missing, *weight.shape[1:])])
    return weight


class _Pass:
    """One batch's way through the network, and its gradient's way back."""

    def __init__(self, call: _Call, given: Sequence[Matrix]) -> None:
        network, names, positions = call
        self.graph = build_graph(positions, adjacency(network.rules), network.with_waste)
        self.embeddings, *rest = given[: len(names)]
        ends = range(_IN_A_LAYER, _IN_A_LAYER * len(network.layers) + 1, _IN_A_LAYER)
        self.layers = [tuple(rest[end - _IN_A_LAYER : end]) for end in ends]
        self.heads = rest[_IN_A_LAYER * len(ends) :]
        self.hands, self.rank_inputs = len(positions), given[len(names) :]
        self.kept: list[tuple[kernels.Nodes, kernels.Nodes, Matrix]] = []

    def _no_nodes(self) -> kernels.Nodes:
        width = self.embeddings.shape[1]
        return zeros(len(self.graph.slots), width), zeros(RANKS * self.hands, width)

    def forward(self, *, keep: bool) -> tuple[Tensor, ...]:
        """With `keep`, each layer leaves what `backward` needs."""
        graph, heads, width = self.graph, self.heads, self.embeddings.shape[1]
        cards, ranks = nodes = self._no_nodes()
        add_rows(cards, graph.card_features[0], self.embeddings, graph.card_features[1])
        add_rows(ranks, graph.rank_features[0], self.embeddings, graph.rank_features[1])
        if self.rank_inputs:
            ranks += self.rank_inputs[0].reshape(ranks.shape)
        for weights in self.layers:
            before, hidden = nodes, (cards[:0], ranks[:0])
            if keep:
                cards, ranks = nodes = _copy(cards), _copy(ranks)
                hidden = self._no_nodes()
                self.kept.append((before, hidden, ranks))
            kernels.forward(nodes, hidden, weights, graph)

        self.cards, outputs = cards, len(heads[0])
        by_slot = np.zeros((self.hands, TABLEAU, outputs), np.float32)
        present, whole = (np.zeros(n, np.float32) for n in ((self.hands, TABLEAU), self.hands))
        by_slot.reshape(-1, outputs)[graph.slots] = kernels.linear(cards, *heads[:2])[:, :outputs]
        present.put(graph.slots, 1)
        if heads[2:]:
            self.pooled, self.means = _copy(ranks), zeros(self.hands, width)
            add_rows(self.pooled, graph.rank_of_card, cards, graph.each)
            self.hidden = kernels.linear(self.pooled, *heads[2:4])
            kernels.relu(self.hidden)
            add_rows(self.means, graph.hand_of_rank, self.hidden, graph.each)
            self.means /= RANKS
            whole[:] = kernels.linear(self.means, *heads[4:])[:, 0]
        return tuple(map(torch.from_numpy, (by_slot, present, whole)))

    def backward(self, d_by_slot: Tensor, d_whole: Tensor) -> list[Matrix]:
        """The gradient of each weight, in order, and then of the ranks' inputs."""
        graph, heads, back = self.graph, self.heads, kernels.back_through_linear
        d_outputs = _matrix(d_by_slot.flatten(0, 1)).take(graph.slots, axis=0)
        d_cards, *found = back(self.cards, heads[0], d_outputs)
        d_ranks = zeros(RANKS * self.hands, self.embeddings.shape[1])
        if heads[2:]:
            d_means, *d_last = back(self.means, heads[4], _matrix(d_whole[:, None]))
            d_means /= RANKS
            add_rows(d_ranks, graph.each[: len(d_ranks)], d_means, graph.hand_of_rank)
            kernels.back_through_relu(self.hidden, d_ranks)
            d_ranks, *d_first = back(self.pooled, heads[2], d_ranks)
            add_rows(d_cards, graph.each[: len(d_cards)], d_ranks, graph.rank_of_card)
            found += d_first + d_last
        for weights, kept in zip(self.layers[::-1], self.kept[::-1], strict=True):
            d_weights = tuple(zeros(*weight.shape) for weight in weights)
            kernels.backward((d_cards, d_ranks), d_weights, *kept, weights, graph)
            found = [*d_weights, *found]
        d_embeddings = zeros(*self.embeddings.shape)
        add_rows(d_embeddings, graph.card_features[1], d_cards, graph.card_features[0])
        add_rows(d_embeddings, graph.rank_features[1], d_ranks, graph.rank_features[0])
        return [d_embeddings, *found, d_ranks]


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: _Call, *given: Tensor) -> tuple[Tensor, ...]:
        ctx.call, ctx.done = call, _Pass(call, [*map(_matrix, given)])
        outputs: tuple[Tensor, ...] = ctx.done.forward(keep=True)
        ctx.mark_non_differentiable(outputs[1])
        ctx.save_for_backward(*given)
        return outputs

    @staticmethod
    def backward(ctx: Any, d_cards: Tensor, _: Tensor, d_whole: Tensor) -> tuple[Any, ...]:
        # The activations are let go, or a loss that is kept for a log would keep them too.
        given, done, ctx.done = ctx.saved_tensors, ctx.done, None
        is_differentiated_again = torch.is_grad_enabled()
        if is_differentiated_again or is_traced(d_cards) or is_traced(d_whole):
            back = torch.func.vjp(functools.partial(_by_definition, ctx.call), *given)[1]
            return None, *back((d_cards, d_whole))
        if done is None:
            (done := _Pass(ctx.call, [*map(_matrix, given)])).forward(keep=True)
        pairs = zip(done.backward(d_cards, d_whole), given, strict=False)
        return None, *(torch.from_numpy(slope.reshape(each.shape)) for slope, each in pairs)


def _by_definition(call: _Call, *given: Tensor) -> tuple[Tensor, Tensor]:
    weights = dict(zip(call.names, given, strict=False))
    arguments = torch.from_numpy(to_observations(call.positions)), *given[len(weights) :]
    reading = torch.func.functional_call(call.network, weights, arguments, tie_weights=False)
    return reading.cards, reading.whole


def _matrix(tensor: Tensor) -> Matrix:
    cells = tensor.detach().contiguous().numpy()
    return cells[None] if cells.ndim == 1 else cells


def _copy(matrix: Matrix) -> Matrix:
    copy = zeros(*matrix.shape)
    copy[:] = matrix
    return copy
