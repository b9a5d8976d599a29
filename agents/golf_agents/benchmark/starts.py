"""The sets of hands that policies are measured on: as dealt, or with their stocks reshuffled."""

import functools
import math
import os
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from golf_agents._support.deal_lists import (
    MOST_DEALS,
    DealList,
    format_deals,
    layouts_of,
    parse_deals,
)
from golf_agents.benchmark.games import dealt_size, fits
from golf_agents.display.words import counted
from golf_env.boards import BoardLike, as_boards, write_board
from golf_env.cards import Board, without_suits
from golf_env.checks import integer
from golf_env.game import Game
from golf_env.sizes import FULL, Size, SizeLike, as_size
from golf_env.starts import Start, board_of, describe_start, name_start, size_of, sized

MOST_SHUFFLES = 100_000
REGRET_HANDS, REGRET_STOCKS = 10_000, 500  # by default: in all, and at most for a layout

StartList = DealList | Board | Sequence[BoardLike]

_board_of = functools.lru_cache(maxsize=2**12)(board_of)


@dataclass(frozen=True)
class Deals:
    """Numbered deals or boards, each with the stock that it was dealt."""

    deals: Sequence[Start]
    size: Size = FULL  # of the numbered ones
    first: int = 0  # its place in the list that it is a part of
    stream = 0  # part of a chunk's seed

    @classmethod
    def of(cls, deals: StartList, size: SizeLike = FULL) -> Self:
        """From what a user gives: deal numbers in any form, or a list that has boards in it."""
        return cls(starts_in(deals), as_size(size)).distinct()

    def distinct(self) -> Self:
        """Itself, unless it has a hand twice."""
        seen: dict[Board, int] = {}
        for index in range(len(self)) if self.numbers is None else ():
            if (earlier := seen.setdefault(hand_key(self.start(index)), index)) != index:
                raise ValueError(f"{self.name(index)} is the same as {self.name(earlier)}")
        return self

    def __len__(self) -> int:
        return len(self.deals)

    def part(self, first: int, stop: int) -> Self:
        return replace(self, deals=self.deals[first:stop], first=self.first + first)

    def start(self, index: int) -> Start:
        return sized(self.deals[index], self.size)

    def name(self, index: int) -> str:
        start = self.start(index)
        return (
            f"board {self.first + index + 1}" if isinstance(start, Board) else describe_start(start)
        )

    @property
    def starts(self) -> Sequence[Start]:
        return [*map(self.start, range(len(self)))] if self.size != FULL else self.deals

    @property
    def numbers(self) -> Sequence[int] | None:
        """The deals' numbers, unless there is a board among them."""
        if isinstance(self.deals, range) or all(isinstance(deal, int) for deal in self.deals):
            return cast(Sequence[int], self.deals)
        return None

    @property
    def shapes(self) -> list[Start]:
        """Its boards, and one deal for all the numbered ones, which are alike."""
        deals = self.deals[:1] if self.numbers else self.deals
        return [sized(each, self.size) for each in {1 if type(d) is int else d for d in deals}]

    @functools.cached_property
    def size_name(self) -> str | None:
        """That of its numbered deals or, if it has none, one that all its boards share."""
        if any(isinstance(deal, int) for deal in self.deals):
            return str(self.size)
        sizes = {dealt_size(each) or (fits(each, self.size) and self.size) for each in self.shapes}
        return str(size) if len(sizes) == 1 and (size := sizes.pop()) else None

    @property
    def span(self) -> str:
        if self.numbers is None:
            return counted(len(self), "board")
        text = textwrap.shorten(format_deals(self.numbers).replace(",", ", "), 60)
        return f"deal{'s' * (len(self) > 1)} {text}"

    def describe(self) -> str:
        return self.span + f" at size {self.size}" * bool(self.numbers and self.size != FULL)

    def listing(self) -> str | list[int | str]:
        """For JSON: numbers as `--deals` takes them or, with a board among them, a list."""
        if self.numbers is not None:
            return format_deals(self.numbers)
        return [
            deal if isinstance(deal, int) else write_board(cast(Board, deal)) for deal in self.deals
        ]

    def fewer(self, share: float) -> str:
        """How to ask for about this share of the hands."""
        count = _round_down(share * len(self))
        if self.numbers is None or len(text := format_deals(self.numbers[:count])) > 60:
            return f"{count:,} of the hands"
        return f"--deals {text}"

    def advice(self, missing: int, recorded: Collection[Start]) -> str:
        """What to do about a file of records that lacks one of these hands."""
        names = [name_start(start) for start in recorded if size_of(start) == self.size]
        if numbers := sorted({name["deal"] for name in names}):
            return f"to use the deals that it has, pass --deals {format_deals(numbers):.60}"
        if size := next(filter(None, map(size_of, recorded)), None):
            note = '; a smaller game\'s record has "format": 2 and a "size"' * (size == FULL)
            return f"they are of another size, so pass --size {size}{note}"
        return "it holds no numbered deal; `golf review` takes whatever hands a file has"


@dataclass(frozen=True)
class Reshuffles:
    """Every layout with its first stock order, then every one with its second, and so on."""

    layouts: Deals
    indices: range
    stream = 1

    @classmethod
    def of(cls, layouts: Deals, shuffles: int | None = None) -> Self:
        if shuffles is None:
            shuffles = min(REGRET_STOCKS, math.ceil(REGRET_HANDS / len(layouts)))
        hands = len(layouts) * integer("shuffles", shuffles, 1, MOST_SHUFFLES)
        if hands > MOST_DEALS:
            raise ValueError(f"layouts × shuffles is {hands:,} hands: the most is {MOST_DEALS:,}")
        return cls(layouts, range(hands))

    def __len__(self) -> int:
        return len(self.indices)

    def part(self, first: int, stop: int) -> Self:
        return replace(self, indices=self.indices[first:stop])

    def start(self, index: int) -> Board:
        shuffle, layout = divmod(self.indices[index], len(self.layouts))
        return reshuffled(self.layouts.start(layout), shuffle)

    def shuffle(self, index: int) -> int:
        """Which of its layout's stocks a hand has, from 1. Two may happen to be the same."""
        return self.indices[index] // len(self.layouts) + 1

    def name(self, index: int) -> str:
        layout = self.layouts.name(self.indices[index] % len(self.layouts))
        return f"{layout} with reshuffled stock {self.shuffle(index)}"

    @property
    def stocks(self) -> int:
        return len(self) // len(self.layouts)

    def describe(self) -> str:
        return f"{counted(self.stocks, 'stock')} for each layout of {self.layouts.describe()}"

    def fewer(self, share: float) -> str:
        if (stocks := share * self.stocks) >= 1:
            return f"--shuffles {_round_down(stocks)}"
        return f"--shuffles 1 on {_round_down(share * len(self)):,} of the layouts"

    def advice(self, missing: int, recorded: Collection[Start]) -> str:
        if whole := self.shuffle(missing) - 1:
            return f"to use the stocks that it has, pass --shuffles {whole}"
        if (sizes := set(map(size_of, recorded)) - {None}) and self.layouts.size not in sizes:
            return self.layouts.advice(missing, recorded)
        return "record the boards of golf_agents.regret_boards, for the same layouts"


Starts = Deals | Reshuffles


def starts_in(deals: StartList) -> Sequence[Start]:
    listed: Any = [deals] if isinstance(deals, Board | Game) else deals
    kinds = Board, Game, str, bytes, os.PathLike
    if not isinstance(listed, list | tuple) or not any(isinstance(each, kinds) for each in listed):
        return parse_deals(listed)
    pairs = zip(listed, as_boards(listed), strict=True)
    return [int(each) if isinstance(each, int | np.integer) else board for each, board in pairs]


def as_layouts(deals: Any) -> Any:
    """A named set stands for those of its deals that regret is measured on."""
    return layouts_of(deals) if isinstance(deals, str) else deals


def _round_down(count: float) -> int:
    """To one significant figure, and at least 1."""
    digits = str(max(1, int(count)))
    return int(digits[0].ljust(len(digits), "0"))


def reshuffled(start: Start, shuffle: int) -> Board:
    """The layout with its `shuffle`-th stock order, which is the same for every policy."""
    board = _board_of(start)
    if isinstance(start, Board):
        key = [*sum(board.columns, ()), board.waste]
    else:
        key = [name_start(start)["deal"]]
    order = np.random.PCG64([*key, shuffle]).random_raw(len(board.stock)).argsort().tolist()
    return board._replace(stock=tuple(board.stock[place] for place in order))


def hand_key(start: Start) -> Board:
    """What makes two starts the same hand: the ranks, since an observation shows no suits."""
    return without_suits(board_of(start))
