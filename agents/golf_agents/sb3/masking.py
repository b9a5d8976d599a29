"""Masks that follow from observations, and outputs that no illegal action can win."""

import torch
from torch import Tensor

from golf_env.cards import DEPTH, TABLEAU
from golf_env.observation import GRID, UNSEEN_ROW, WASTE_ROW

_NEVER = -1e8  # finite, since TRPO's second derivatives make NaN of infinity


def legal_actions(observations: Tensor, follows: Tensor) -> Tensor:
    """The masks (n, 8), given which rank `follows` which. With no card to play, it is the draw."""
    grid = observations.reshape(-1, *GRID)
    playable = grid[:, WASTE_ROW] @ follows
    plays = (grid[:, :TABLEAU:DEPTH] * playable[:, None]).sum(dim=2) > 0
    draws = (grid[:, UNSEEN_ROW].sum(dim=1) > 0) | ~plays.any(dim=1)
    return torch.column_stack([plays, draws])


def masked_logits(logits: Tensor, legal: Tensor) -> Tensor:
    """The best legal logit becomes zero, and illegal ones are far below it.

    A softmax ignores a shift of all its logits, so nothing stops the legal ones from drifting
    together past any fixed number.
    """
    best = logits.detach().masked_fill(~legal, -torch.inf).amax(dim=1, keepdim=True)
    return (logits - best).masked_fill(~legal, _NEVER)


def masked_values(values: Tensor, legal: Tensor) -> Tensor:
    """Action values (n, heads, 8), with illegal ones a little below the worst legal one.

    So any maximum is legal, by the online network or the target, and an illegal move that
    exploration made has a small loss and no gradient.
    """
    illegal = ~legal[:, None]
    worst = values.detach().masked_fill(illegal, torch.inf).amin(dim=2, keepdim=True)
    return torch.where(illegal, worst - 1 - worst.abs() / 100, values)
