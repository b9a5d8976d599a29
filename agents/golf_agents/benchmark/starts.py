"""The two sets of hands that policies are measured on: numbered deals, and reshuffled layouts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from golf_agents.solvers.optima import LAYOUTS
from golf_env.cards import STOCK, Board
from golf_env.checks import integer
from golf_env.deals import numbered_deal
from golf_env.records import Start

DEFAULT_SHUFFLES = 500
MOST_SHUFFLES = 100_000


@dataclass(frozen=True)
class Deals:
    numbers: Sequence[int]
    stream = 0  # part of a chunk's seed

    def __len__(self) -> int:
        return len(self.numbers)

    def part(self, first: int, stop: int) -> "Deals":
        return Deals(self.numbers[first:stop])

    def start(self, index: int) -> Start:
        return self.numbers[index]

    def name(self, index: int) -> str:
        return f"deal {self.numbers[index]}"


@dataclass(frozen=True)
class Reshuffles:
    """Every tabled layout with its first stock order, then every one with its second, and so on."""

    indices: range
    stream = 1

    @classmethod
    def of_each_layout(cls, shuffles: int) -> "Reshuffles":
        return cls(range(len(LAYOUTS) * integer("shuffles", shuffles, 1, MOST_SHUFFLES)))

    def __len__(self) -> int:
        return len(self.indices)

    def part(self, first: int, stop: int) -> "Reshuffles":
        return Reshuffles(self.indices[first:stop])

    def start(self, index: int) -> Board:
        shuffle, layout = divmod(self.indices[index], len(LAYOUTS))
        board = _LAYOUT_BOARDS[layout]
        order = np.random.PCG64([LAYOUTS[layout], shuffle]).random_raw(STOCK).argsort().tolist()
        return board._replace(stock=tuple(board.stock[place] for place in order))

    def name(self, index: int) -> str:
        shuffle, layout = divmod(self.indices[index], len(LAYOUTS))
        return f"deal {LAYOUTS[layout]} with reshuffled stock {shuffle + 1}"


Starts = Deals | Reshuffles

_LAYOUT_BOARDS = [numbered_deal(number) for number in LAYOUTS]


def regret_boards(shuffles: int = DEFAULT_SHUFFLES) -> list[Board]:
    """The boards on which regret is measured, for agents that are benchmarked through records."""
    starts = Reshuffles.of_each_layout(shuffles)
    return [starts.start(index) for index in range(len(starts))]
