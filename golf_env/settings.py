"""The keywords and reset options that the single and the batch environments share."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from golf_env.boards import as_board, as_boards, is_listing
from golf_env.cards import Board
from golf_env.checks import integer, one_of
from golf_env.deals import Dealer, check_deals, numbered_deal
from golf_env.game import rules_for
from golf_env.observation import CELLS, upper_bounds
from golf_env.rules import ACTIONS
from golf_env.sizes import FULL, Size, as_size

ILLEGAL_LIMIT = 100
ILLEGAL_MODES = ("ignore", "terminate", "raise")
RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4
_WAY_OUT = 'For any keyword of a single environment, pass vectorization_mode="sync" to make_vec'


@dataclass
class Settings:
    rules: Any = None
    reward: str = "cards"
    illegal: str = "ignore"
    deals: Sequence[int] | None = None
    dtype: Any = "float32"
    render_mode: str | None = None
    size: Any = FULL
    boards: Any = None
    reshuffle: bool = False

    def __post_init__(self) -> None:
        self.rules = rules_for(self.boards if is_listing(self.boards) else (), self.rules)
        one_of("reward", self.reward, ("cards", "win"))
        one_of("illegal", self.illegal, ILLEGAL_MODES)
        if self.deals is not None:
            self.deals = check_deals(self.deals)
        self.size = as_size(self.size)
        if self.boards is not None:
            if self.deals is not None:
                raise ValueError("give either deals or boards, not both")
            self.boards = as_boards(self.boards, self.size)
        if self.reshuffle not in (True, False):
            raise TypeError(f"reshuffle must be True or False, not {self.reshuffle!r}")
        if self.reshuffle and self.starts is None:
            raise ValueError(
                "reshuffle needs deals or boards: without them every hand is a shuffle"
            )
        if isinstance(self.dtype, np.dtype) or self.dtype in (np.float32, np.int8):
            self.dtype = np.dtype(self.dtype).name
        one_of("dtype", self.dtype, ("float32", "int8"))
        if self.render_mode is not None:
            one_of("render_mode", self.render_mode, RENDER_MODES)

    @property
    def starts(self) -> Sequence[int | Board] | None:
        """The list that resets pick from, if there is one."""
        return self.boards if self.deals is None else self.deals

    def dealer(self, key: int) -> Dealer:
        return Dealer(key, self.starts, self.size, self.reshuffle)

    def observation_space(self) -> gymnasium.spaces.Box:
        space = gymnasium.spaces.Box(
            np.zeros(CELLS, self.dtype),
            upper_bounds(self.dtype),
            dtype=np.dtype(self.dtype).type,
        )
        # Libraries save the space with a model, which then knows what it was trained on.
        size = None if self.boards and self.size == FULL else str(self.size)
        vars(space)["game"] = {"rules": self.rules, "size": size, "counts": "shown"}
        return space


def vector_settings(keywords: Mapping[str, Any]) -> tuple[Settings, int | None]:
    """The settings and the time limit, from whatever `gymnasium.make` would take."""
    own = dict(keywords)
    own.pop("disable_env_checker", None)  # a batch has no checker to disable
    limit = own.pop("max_episode_steps", None)
    known = [field.name for field in dataclasses.fields(Settings)]
    if unknown := [key for key in own if key not in known]:
        raise TypeError(
            f"the native vector takes {', '.join(known)} and max_episode_steps, "
            f"not {unknown[0]}. {_WAY_OUT}"
        )
    if str(own.get("render_mode")).endswith("_list"):
        raise ValueError(f"the native vector does not collect frames in a list. {_WAY_OUT}")
    return Settings(**own), None if limit in (None, -1) else integer("max_episode_steps", limit, 1)


def check_seed(seed: Any) -> int | None:
    return None if seed is None else integer("a seed", seed, 0)


def chosen_start(options: Mapping[str, Any] | None, size: Size) -> Board | None:
    """The board that `reset`'s options ask for, if they ask for one."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict such as {{'deal': 1}}, not {options!r}")
    for key in options:
        one_of("a reset option", key, ("deal", "board"))
    if len(options) > 1:
        raise ValueError("give reset either a deal or a board, not both")
    if any(map(is_listing, options.values())):
        raise TypeError("a list of starts is for the native vector alone: give this one start")
    if "deal" in options:
        return numbered_deal(options["deal"], size)
    return as_board(options["board"], size) if options else None


def chosen_starts(options: Mapping[str, Any] | None, size: Size, count: int) -> list[Board | None]:
    """The same for a vector, whose deal or board may be a list. `None` leaves one to the seed."""
    if isinstance(options, Mapping) and len(options) == 1:
        ((key, value),) = options.items()
        if is_listing(value):
            if len(value) != count:
                raise ValueError(f"give one {key} for all, or {count} of them, not {len(value)}")
            return [None if each is None else chosen_start({key: each}, size) for each in value]
    return [chosen_start(options, size)] * count


def shared_attributes(settings: Settings) -> dict[str, Any]:
    """What every environment of a vector would say of itself."""
    return {
        "render_mode": settings.render_mode,
        "rules": settings.rules,
        "settings": settings,
        "spec": None,
        "metadata": {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS},
        "observation_space": settings.observation_space(),
        "action_space": gymnasium.spaces.Discrete(ACTIONS),
    }
