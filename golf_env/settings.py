"""The keywords and reset options that the single and the batch environments share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from golf_env.boards import as_board
from golf_env.cards import Board
from golf_env.checks import integer, one_of
from golf_env.deals import check_deals, numbered_deal
from golf_env.observation import SIZE, upper_bounds
from golf_env.rules import check_rules

ILLEGAL_LIMIT = 100
ILLEGAL_MODES = ("ignore", "terminate", "raise")
RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4


@dataclass
class Settings:
    rules: str = "strict"
    reward: str = "cards"
    illegal: str = "ignore"
    deals: Sequence[int] | None = None
    dtype: Any = "float32"
    render_mode: str | None = None

    def __post_init__(self) -> None:
        check_rules(self.rules)
        one_of("reward", self.reward, ("cards", "win"))
        one_of("illegal", self.illegal, ILLEGAL_MODES)
        if self.deals is not None:
            self.deals = check_deals(self.deals)
        if isinstance(self.dtype, np.dtype) or self.dtype in (np.float32, np.int8):
            self.dtype = np.dtype(self.dtype).name
        one_of("dtype", self.dtype, ("float32", "int8"))
        if self.render_mode is not None:
            one_of("render_mode", self.render_mode, RENDER_MODES)

    def observation_space(self) -> gymnasium.spaces.Box:
        return gymnasium.spaces.Box(
            np.zeros(SIZE, self.dtype), upper_bounds(self.dtype), dtype=np.dtype(self.dtype).type
        )


def check_seed(seed: Any) -> int | None:
    return None if seed is None else integer("a seed", seed, 0)


def chosen_start(options: Mapping[str, Any] | None) -> Board | None:
    """The board that `reset`'s options ask for, if they ask for one."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict such as {{'deal': 1}}, not {options!r}")
    for key in options:
        one_of("a reset option", key, ("deal", "board"))
    if len(options) > 1:
        raise ValueError("give reset either a deal or a board, not both")
    if "deal" in options:
        return numbered_deal(options["deal"])
    return as_board(options["board"]) if options else None
