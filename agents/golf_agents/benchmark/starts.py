"""The sets of hands that policies are measured on: as dealt, or with their stocks reshuffled."""

import functools
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from golf_agents._support.deal_lists import MOST_DEALS, DealList, format_deals, parse_deals
from golf_agents.solvers.optima import LAYOUTS
from golf_env.cards import Board
from golf_env.checks import integer
from golf_env.records import Start, board_of

DEFAULT_SHUFFLES = 500
MOST_SHUFFLES = 100_000

_board_of = functools.lru_cache(maxsize=2**12)(board_of)


@dataclass(frozen=True)
class Deals:
    """Numbered deals or boards, each with the stock that it was dealt."""

    deals: Sequence[Start]
    stream = 0  # part of a chunk's seed

    def __len__(self) -> int:
        return len(self.deals)

    def part(self, first: int, stop: int) -> Self:
        return replace(self, deals=self.deals[first:stop])

    def start(self, index: int) -> Start:
        return self.deals[index]

    def name(self, index: int) -> str:
        deal = self.deals[index]
        return "a board" if isinstance(deal, Board) else f"deal {deal}"

    def describe(self) -> str:
        numbers = [deal for deal in self.deals if isinstance(deal, int)]
        if len(numbers) < len(self):
            return f"{len(self):,} board" + "s" * (len(self) > 1)
        return "deals " + textwrap.shorten(format_deals(numbers).replace(",", ", "), 60)

    def advice(self, missing: int, recorded: Collection[Start]) -> str:
        """What to do about a file of records that lacks one of these hands."""
        if numbers := sorted(start for start in recorded if isinstance(start, int)):
            return f"to use the deals that it has, pass --deals {format_deals(numbers):.60}"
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

    def name(self, index: int) -> str:
        shuffle, layout = divmod(self.indices[index], len(self.layouts))
        return f"{self.layouts.name(layout)} with reshuffled stock {shuffle + 1}"

    def describe(self) -> str:
        stocks = len(self) // len(self.layouts)
        return f"{stocks:,} stocks for each layout of {self.layouts.describe()}"

    def advice(self, missing: int, recorded: Collection[Start]) -> str:
        if whole := self.indices[missing] // len(self.layouts):
            return f"to use the stocks that it has, pass --shuffles {whole}"
        return "record the boards of golf_agents.regret_boards, for the same layouts"


Starts = Deals | Reshuffles


def reshuffled(start: Start, shuffle: int) -> Board:
    """The layout with its `shuffle`-th stock order, which is the same for every policy."""
    board = _board_of(start)
    key = [start] if isinstance(start, int) else [*sum(board.columns, ()), board.waste]
    order = np.random.PCG64([*key, shuffle]).random_raw(len(board.stock)).argsort().tolist()
    return board._replace(stock=tuple(board.stock[place] for place in order))


def regret_boards(shuffles: int = DEFAULT_SHUFFLES, *, layouts: DealList = LAYOUTS) -> list[Board]:
    """The boards on which regret is measured, for agents that are benchmarked through records."""
    starts = Reshuffles.of(Deals(parse_deals(layouts)), shuffles)
    return [starts.start(index) for index in range(len(starts))]
