"""Where a hand begins: a numbered deal at some size, or any board."""

from dataclasses import dataclass
from typing import Any

from golf_env.boards import write_board
from golf_env.cards import Board
from golf_env.deals import numbered_deal
from golf_env.sizes import FULL, Size


@dataclass(frozen=True)
class SizedDeal:
    """A numbered deal of a smaller game."""

    number: int
    size: Size

    def board(self) -> Board:
        return numbered_deal(self.number, self.size)


Start = int | SizedDeal | Board  # a deal of the full game, of a smaller one, or any position


def sized(start: Start, size: Size) -> Start:
    """A deal's number, as a start at this size. Any other start stays as it is."""
    return SizedDeal(start, size) if isinstance(start, int) and size != FULL else start


def size_of(start: Start) -> Size | None:
    """A board says what is on the table, and not what it was dealt from."""
    return FULL if isinstance(start, int) else start.size if isinstance(start, SizedDeal) else None


def board_of(start: Start) -> Board:
    if isinstance(start, Board):
        return start
    return start.board() if isinstance(start, SizedDeal) else numbered_deal(start)


def name_start(start: Start) -> dict[str, Any]:
    """The fields that name it in a record."""
    if isinstance(start, SizedDeal):
        return {"deal": start.number, "size": str(start.size)}
    return {"board": write_board(start)} if isinstance(start, Board) else {"deal": start}


def describe_start(start: Start) -> str:
    if isinstance(start, SizedDeal):
        return f"deal {start.number} ({start.size})"
    return "a board" if isinstance(start, Board) else f"deal {start}"
