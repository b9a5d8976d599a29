"""Smaller games: the same table, observation and actions, with fewer cards dealt."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK, SUITS, Board
from golf_env.checks import integer


class _Fields(NamedTuple):
    columns: int
    depth: int
    suits: int
    stock: int


class Size(_Fields):
    """How many cards a game deals. One that needs more than its suits have is refused.

    Args:
        columns: from 1 to 7.
        depth: the cards in each column, from 1 to 5.
        suits: how many of ♣ ♠ ♥ ♦ are used.
        stock: its cards, from 0 to 16.
    """

    __slots__ = ()

    def __new__(cls, columns: int, depth: int, suits: int, stock: int) -> Self:
        size = super().__new__(
            cls,
            integer("a size's columns", columns, 1, COLUMNS),
            integer("a size's depth", depth, 1, DEPTH),
            integer("a size's suits", suits, 1, SUITS),
            integer("a size's stock", stock, 0, STOCK),
        )
        if (needed := size.tableau + 1 + size.stock) > size.deck:
            raise ValueError(
                f"that size cannot be dealt: {columns} × {depth} cards, a waste and a stock of "
                f"{stock} take {needed} cards, and its suits have {size.deck}"
            )
        return size

    @property
    def tableau(self) -> int:
        """The cards that are dealt to the columns."""
        return self.columns * self.depth

    @property
    def deck(self) -> int:
        """The cards of its suits."""
        return RANKS * self.suits

    def allows(self, board: Board) -> bool:
        """Whether a hand of this size could come to a position.

        Args:
            board: fresh or in mid-hand.

        Returns:
            True if it fits into this size, and is no untouched tableau of a smaller one.
        """
        heights = [len(column) for column in board.columns if column]
        untouched = len(set(heights)) == 1 and all(board.columns[: len(heights)])
        if untouched and (len(heights), heights[0]) != (self.columns, self.depth):
            return False
        inside = not any(board.columns[self.columns :]) and max(heights, default=0) <= self.depth
        return inside and len(board.stock) <= self.stock

    def __str__(self) -> str:
        """As commands and files write it."""
        return next((name for name in SIZES if SIZES[name] == self), ",".join(map(str, self)))


FULL = Size(COLUMNS, DEPTH, SUITS, STOCK)
SIZES = {"full": FULL, "medium": Size(7, 4, 3, 10), "small": Size(6, 3, 2, 7)}

SizeLike = str | Sequence[int]


def as_size(size: Any) -> Size:
    """From a name, a `Size`, four integers, or text such as `6,3,2,7`."""
    if isinstance(size, str):
        if size in SIZES:
            return SIZES[size]
        fields: list[Any] = [
            int(part) if part.strip().isdecimal() else None for part in size.split(",")
        ]
    else:
        fields = list(size) if isinstance(size, Iterable) else []
    if len(fields) != len(FULL) or None in fields:
        raise ValueError(
            f"size must be one of {', '.join(SIZES)}, or columns,depth,suits,stock "
            f"such as 6,3,2,7, not {size!r:.60}"
        )
    return Size(*fields)
