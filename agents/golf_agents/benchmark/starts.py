"""The sets of hands that policies are measured on: as dealt, or with their stocks reshuffled."""

import functools
import os
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from golf_agents._support.deal_lists import MOST_DEALS, DealList, format_deals, parse_deals
from golf_agents.solvers.optima import LAYOUTS
from golf_env.boards import BoardLike, as_boards
from golf_env.cards import Board, without_suits
from golf_env.checks import integer
from golf_env.game import Game
from golf_env.sizes import FULL, Size, SizeLike, as_size
from golf_env.starts import Start, board_of, describe_start, name_start, size_of, sized

DEFAULT_SHUFFLES = 500
MOST_SHUFFLES = 100_000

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
        if isinstance(deals, Board | Game):
            deals = [deals]
        listed: Any = deals if isinstance(deals, list | tuple) else ()
        if not any(isinstance(each, Board | Game | str | bytes | os.PathLike) for each in listed):
            return cls(parse_deals(cast(DealList, deals)), as_size(size))
        starts = [
            int(each) if isinstance(each, int | np.integer) else board
            for each, board in zip(listed, as_boards(listed), strict=True)
        ]
        chosen, seen = cls(starts, as_size(size)), dict[Board, int]()
        for index in range(len(chosen)):
            if (earlier := seen.setdefault(hand_key(chosen.start(index)), index)) != index:
                raise ValueError(f"{chosen.name(index)} is the same as {chosen.name(earlier)}")
        return chosen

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

    def describe(self) -> str:
        if self.numbers is None:
            return f"{len(self):,} board" + "s" * (len(self) > 1)
        text = textwrap.shorten(format_deals(self.numbers).replace(",", ", "), 60)
        return f"deals {text}" + f" at size {self.size}" * (self.size != FULL)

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
    def of(cls, layouts: Deals, shuffles: int) -> Self:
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

    def describe(self) -> str:
        stocks = len(self) // len(self.layouts)
        return f"{stocks:,} stocks for each layout of {self.layouts.describe()}"

    def fewer(self, share: float) -> str:
        if (stocks := share * len(self) / len(self.layouts)) >= 1:
            return f"--shuffles {_round_down(stocks)}"
        return f"--shuffles 1 on {_round_down(share * len(self)):,} of the layouts"

    def advice(self, missing: int, recorded: Collection[Start]) -> str:
        if whole := self.shuffle(missing) - 1:
            return f"to use the stocks that it has, pass --shuffles {whole}"
        if (sizes := set(map(size_of, recorded)) - {None}) and self.layouts.size not in sizes:
            return self.layouts.advice(missing, recorded)
        return "record the boards of golf_agents.regret_boards, for the same layouts"


Starts = Deals | Reshuffles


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


def regret_boards(
    shuffles: int = DEFAULT_SHUFFLES, *, layouts: StartList = LAYOUTS, size: SizeLike = "full"
) -> list[Board]:
    """The boards on which regret is measured, for agents that are benchmarked through records."""
    starts = Reshuffles.of(Deals.of(layouts, size), shuffles)
    return [starts.start(index) for index in range(len(starts))]
