"""A position in any form that a user may give, as a checked `Board`, and as text again."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from golf_env.board_text import load_board, read_board
from golf_env.cards import (
    COLUMNS,
    DEPTH,
    NO_SUIT,
    RANK_NAMES,
    RANKS,
    STOCK,
    SUITS,
    Board,
    Card,
    card_name,
    make_card,
    rank_of,
    suit_of,
)
from golf_env.checks import integer, one_of
from golf_env.deals import numbered_deal
from golf_env.observation import CELLS, GRID
from golf_env.sizes import SizeLike, as_size

BOARD_STYLES = ("clean", "black-hole-solver")
_LAST_CARD = make_card(RANKS - 1, NO_SUIT)


class _InPlay(Protocol):
    def board(self) -> Board: ...


# Whatever a user may give for a board.
BoardLike = int | Board | _InPlay | str | bytes | os.PathLike[str]


def as_board(position: Any, size: SizeLike = "full") -> Board:
    """A position in any form, checked.

    Args:
        position: a deal number, `Board`, `Game`, board text or board file's `Path`.
        size: of a numbered deal.

    Returns:
        A `Board` that a deal could lead to.
    """
    if isinstance(position, Board):
        return _checked(position)
    if isinstance(position, str | bytes):
        return read_board(position)
    if isinstance(position, os.PathLike):
        return load_board(position)
    if callable(getattr(position, "board", None)):
        return _checked(position.board())
    if _is_observation(position):
        raise TypeError(
            "this is an observation, which has no stock order: make a board of it with "
            "golf_env.Game.from_observation(observation)"
        )
    size = as_size(size)
    try:
        return numbered_deal(position, size)
    except TypeError:
        raise TypeError(
            f"a position must be a deal number, a Board, a Game or board text, not {position!r:.60}"
        ) from None


def is_listing(value: Any) -> bool:
    """Whether it holds several positions. A `Board`, a text and an observation are each one."""
    if isinstance(value, Board | str | bytes) or _is_observation(value):
        return False
    return value.ndim > 0 if isinstance(value, np.ndarray) else isinstance(value, Sequence)


def _is_observation(value: Any) -> bool:
    """As many deal numbers would have no zero among them."""
    if isinstance(value, np.ndarray):
        return value.shape in ((CELLS,), GRID) and 0 in value
    return isinstance(value, list) and len(value) == CELLS and 0 in value


def as_boards(positions: Any, size: SizeLike = "full") -> tuple[Board, ...]:
    if not is_listing(positions):
        raise TypeError("boards must be a list of Boards or board texts, even if there is only one")
    if not len(positions):
        raise ValueError("boards is empty: give at least one")
    boards = []
    for index, position in enumerate(positions):
        try:
            boards.append(as_board(position, size))
        except (TypeError, ValueError) as error:
            raise type(error)(f"boards[{index}]: {error}") from None
    return tuple(boards)


def _checked(board: Board) -> Board:
    """In tuples of plain integers. Suits do not matter, so a card may repeat if its rank can."""
    columns = _listed("columns", board.columns)
    if len(columns) != COLUMNS:
        raise ValueError(f"a board has {COLUMNS} columns, not {len(columns)}; an empty one is ()")
    checked = Board(
        tuple([_cards(f"column {index}", cards, DEPTH) for index, cards in enumerate(columns)]),
        integer("the waste's card", board.waste, 0, _LAST_CARD),
        _cards("the stock", board.stock, STOCK),
    )
    ((rank, copies),) = Counter(map(rank_of, _all_cards(checked))).most_common(1)
    if copies > SUITS:
        raise ValueError(
            f"the board has {copies} cards of rank {RANK_NAMES[rank]}; a deck has four"
        )
    return checked


def _listed(name: str, items: Any) -> tuple[Any, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise TypeError(f"a board's {name} must be a sequence, not {items!r:.60}")
    return tuple(items)


def _cards(name: str, items: Any, most: int) -> tuple[Card, ...]:
    cards = _listed(name, items)
    if len(cards) > most:
        raise ValueError(f"{name} has {len(cards)} cards; {most} at most")
    if all(type(card) is int and 0 <= card <= _LAST_CARD for card in cards):
        return cards  # the usual case, which a search may meet in its inner loop
    return tuple(integer(f"a card in {name}", card, 0, _LAST_CARD) for card in cards)


def _all_cards(board: Board) -> tuple[Card, ...]:
    return (*sum(board.columns, ()), board.waste, *board.stock)


def write_board(board: BoardLike, style: str = "clean") -> str:
    """A position as board text, which tells the stock's order.

    Args:
        board: a position in any form.
        style: `clean`, or `black-hole-solver` for that program, which wants a blank line for an
            empty column, a space after an empty talon's label, and a suit on every card.

    Returns:
        Text that reads back as the same position.
    """
    for_solver = one_of("style", style, BOARD_STYLES) != "clean"
    columns, waste, stock = _from_one_deck(as_board(board), every_suit=for_solver)
    talon, *piles = (" ".join(map(card_name, cards)) for cards in (stock, [waste], *columns))
    lines = [f"Talon: {talon}", f"Foundations: {piles[0]}", *piles[1:]]
    return "".join((line if for_solver else line.strip() or ":") + "\n" for line in lines)


def _from_one_deck(board: Board, every_suit: bool) -> Board:
    """A repeated card gets a suit that is free. With `every_suit`, so does one that has none."""
    given, used = set(_all_cards(board)), set[Card]()

    def place(card: Card) -> Card:
        if every_suit if suit_of(card) == NO_SUIT else card in used:
            same_rank = (make_card(rank_of(card), suit) for suit in range(SUITS))
            card = next(other for other in same_rank if other not in given | used)
        used.add(card)
        return card

    columns = tuple(tuple(map(place, column)) for column in board.columns)
    return Board(columns, place(board.waste), tuple(map(place, board.stock)))
