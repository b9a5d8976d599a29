"""The networks inside `sb3_model`'s policies. Each reads raw observations and masks itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from stable_baselines3.common.torch_layers import create_mlp
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from golf_agents.networks.actor_critic import CardActorCritic
from golf_agents.sb3.masking import legal_actions, masked_logits, masked_values
from golf_env.cards import RANKS, TABLEAU
from golf_env.observation import CELLS
from golf_env.rules import ACTIONS, DRAW, adjacency

_COUNTS = slice(CELLS - RANKS, CELLS)
_LEVEL_SCALE = 4  # so that a whole hand's return is within reach of a few hundred updates


@dataclass(frozen=True)
class Design:
    """All that it takes to build a policy's networks."""

    rules: str
    counts: str
    network: str
    width: int
    layers: int
    value_scale: float
    net_arch: Sequence[int]
    activation_fn: type[nn.Module]
    memory: int = 0  # features for each rank, which follow the observation in each row

    def build(self, heads: int = 1) -> nn.Module:
        return (_Cards if self.network == "card" else _Perceptron)(self, heads)


class _Cards(nn.Module):
    def __init__(self, design: Design, heads: int) -> None:
        super().__init__()
        self.cards = CardActorCritic(design.rules, design.width, design.layers, heads)
        self.level = nn.Parameter(torch.zeros(heads))
        self.recall = nn.Linear(design.memory, design.width) if design.memory else None

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        observations, memory = rows[:, :CELLS], rows[:, CELLS:]
        recalled = self.recall and self.recall(memory.unflatten(1, (RANKS, -1)))
        logits, values = self.cards(observations, recalled)
        cards = observations[:, : TABLEAU * RANKS].sum(dim=1, keepdim=True)
        level = _LEVEL_SCALE * self.level - cards / 2  # values start near zero
        return logits, values + level


class _Perceptron(nn.Module):
    def __init__(self, design: Design, heads: int) -> None:
        super().__init__()
        hidden, self.heads = list(design.net_arch), heads
        inputs, outputs = CELLS + RANKS * design.memory, heads * (ACTIONS + 1)
        self.layers = nn.Sequential(*create_mlp(inputs, outputs, hidden, design.activation_fn))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.layers(observations).view(-1, self.heads, ACTIONS + 1)
        return outputs[..., :ACTIONS], outputs[..., ACTIONS]


class _SeparateActor(nn.Module):
    """A network for TRPO, with all its weights in one parameter.

    TRPO takes a second derivative for each parameter apart, so one is many times as quick.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        for name, part in network.named_modules():
            if name.endswith("_update") and isinstance(part, nn.Linear):
                part.reset_parameters()  # TRPO's few steps are slow to leave a start of zeros
        self.weights = nn.Parameter(parameters_to_vector(network.parameters()).detach())
        self._inner = (network,)  # in a tuple, so that its own parameters are not listed

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        (network,) = self._inner
        own = dict(network.named_parameters())
        if not torch.is_grad_enabled():  # only its own parameters take the card network's fast path
            vector_to_parameters(self.weights, own.values())
            return network(rows)
        parts = self.weights.split([each.numel() for each in own.values()])
        weights = {name: part.view_as(own[name]) for name, part in zip(own, parts, strict=True)}
        return torch.func.functional_call(network, weights, rows)


class _SelfMasking(nn.Module):
    follows: Tensor

    def __init__(self, design: Design, heads: int = 1) -> None:
        super().__init__()
        self.counts, self.value_scale = design.counts, design.value_scale
        self.network = design.build(heads)
        follows = torch.tensor(adjacency(design.rules)[:RANKS, :RANKS], dtype=torch.float32)
        self.register_buffer("follows", follows, persistent=False)

    def legal(self, rows: Tensor) -> Tensor:
        return legal_actions(rows[:, :CELLS], self.follows)

    def as_in_training(self, rows: Tensor) -> Tensor:
        """Counts that training hid are hidden here too, whoever gives the observations."""
        if self.counts == "shown":
            return rows
        shown = rows.clone()
        shown[:, _COUNTS] = rows[:, _COUNTS].any(dim=1, keepdim=True) & (self.counts == "ones")
        return shown


class ActorCritic(_SelfMasking):
    """Masked logits (n, 8) and values (n, 1), in the place of SB3's `MlpExtractor`."""

    def __init__(self, design: Design, *, shared: bool) -> None:
        super().__init__(design)
        self.value_network = None  # TRPO takes weights with "value" in their names for the critic's
        if not shared:
            # Second derivatives have no kernels, so the actor is smaller than its critic.
            actor = replace(design, width=max(design.width // 2, 8), layers=min(design.layers, 2))
            self.network, self.value_network = _SeparateActor(actor.build()), self.network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(self.as_in_training(observations))
        return masked_logits(logits[:, 0], self._allowed(observations)), self.value_scale * values

    def _allowed(self, observations: Tensor) -> Tensor:
        legal = self.legal(observations)
        if self.counts == "zeros":
            legal[:, DRAW] = True  # only the environment's mask can tell, and MaskablePPO has it
        return legal

    def forward_actor(self, observations: Tensor) -> Tensor:
        """A forced move needs no network."""
        allowed = self._allowed(observations)
        has_choice, logits = allowed.sum(dim=1) > 1, observations.new_zeros(allowed.shape)
        logits[has_choice] = self.network(self.as_in_training(observations[has_choice]))[0][:, 0]
        return masked_logits(logits, allowed)

    def forward_critic(self, observations: Tensor) -> Tensor:
        _, values = (self.value_network or self.network)(self.as_in_training(observations))
        return self.value_scale * values


class ActionValues(_SelfMasking):
    """A dueling network: `heads` masked values for each action, as (n, heads * 8)."""

    def forward(self, observations: Tensor) -> Tensor:
        advantages, values = self.network(self.as_in_training(observations))
        legal = self.legal(observations)
        shares = (legal / legal.sum(dim=1, keepdim=True))[:, None]
        centred = advantages - (shares * advantages).sum(dim=2, keepdim=True)
        return masked_values(self.value_scale * (values[..., None] + centred), legal).flatten(1)
