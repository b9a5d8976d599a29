"""Muon for the hidden matrices and Adam for the rest, under one learning rate.

Muon (Jordan et al., 2024) steps along the momentum with its singular values evened out. Torch's
own takes matrices only, one at a time; SB3 wants a single optimiser, and small matrices are
much quicker in a stack. Stored `.zip` files name it by import path, so it may not move.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _SECOND_MOMENT = 0.9, 0.99
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_STEP_SIZE = 0.2  # Adam's usual root mean square step, which Muon's is scaled to match


class Muon(torch.optim.Optimizer):
    def __init__(self, params: Iterable[Tensor], lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            stacks: dict[torch.Size, list[Tensor]] = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    stacks[weight.shape].append(weight)
            for weights in stacks.values():
                steps = self._steps(weights)
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(weights, steps.unbind(), alpha=-group["lr"])

    def _steps(self, weights: list[Tensor]) -> Tensor:
        """The steps for weights of one shape. The stack's state is kept under the first."""
        gradients = torch.stack([weight.grad for weight in weights if weight.grad is not None])
        state = self.state[weights[0]]
        if not state:
            state["momentum"] = torch.zeros_like(gradients)
            state["variance"] = torch.zeros_like(gradients)
            state["step"] = torch.zeros(())
        momentum: Tensor = state["momentum"].lerp_(gradients, 1 - _MOMENTUM)
        if _is_hidden_matrix(weights[0]):
            direction = _orthogonalised(gradients.lerp_(momentum, _MOMENTUM))
            return direction.mul_(_ADAM_STEP_SIZE * weights[0].shape[1] ** 0.5)
        step = float(state["step"].add_(1))
        variance = state["variance"].lerp_(gradients.square_(), 1 - _SECOND_MOMENT)
        spread = (variance / (1 - _SECOND_MOMENT**step)).sqrt_().add_(1e-8)
        return (momentum / (1 - _MOMENTUM**step)).div_(spread)


def _is_hidden_matrix(weight: Tensor) -> bool:
    """Not a bias, a head with its few rows, or the embeddings with their many."""
    return weight.ndim == 2 and 8 <= weight.shape[0] <= weight.shape[1]


def _orthogonalised(matrices: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
