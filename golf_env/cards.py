"""Cards as small integers, and the table they are laid out on."""

from typing import NamedTuple

RANK_NAMES = "A23456789TJQK"
SPOKEN_RANKS = (
    "an Ace", "a 2", "a 3", "a 4", "a 5", "a 6", "a 7", "an 8", "a 9", "a 10",
    "a Jack", "a Queen", "a King",
)  # fmt: skip
SUIT_NAMES = "CSHD"
SUIT_SYMBOLS = "♣♠♥♦"

RANKS = 13
SUITS = 4
DECK = RANKS * SUITS
ACE, QUEEN, KING = 0, 11, 12
NO_CARD = RANKS  # in arrays of ranks, where there is no card
NO_SUIT = SUITS  # boards may be written without suits, and observations have none

COLUMNS = 7
DEPTH = 5
TABLEAU = COLUMNS * DEPTH
STOCK = DECK - TABLEAU - 1

Card = int  # suit * RANKS + rank


def make_card(rank: int, suit: int = NO_SUIT) -> Card:
    return suit * RANKS + rank


def rank_of(card: Card) -> int:
    return card % RANKS


def suit_of(card: Card) -> int:
    return card // RANKS


def is_red(card: Card) -> bool:
    return SUIT_NAMES[suit_of(card) : suit_of(card) + 1] in ("H", "D")


def card_name(card: Card, suits: str = SUIT_NAMES) -> str:
    """`TH` for the ten of hearts, and `T` for a ten without a suit."""
    return RANK_NAMES[rank_of(card)] + suits[suit_of(card) : suit_of(card) + 1]


class Board(NamedTuple):
    """Where every card lies, fresh or in mid-hand. It tells the stock's order."""

    columns: tuple[tuple[Card, ...], ...]  # each ends with its exposed card
    waste: Card  # the top card; those beneath it no longer matter
    stock: tuple[Card, ...]  # the next card first


def without_suits(board: Board) -> Board:
    def ranks(cards: tuple[Card, ...]) -> tuple[Card, ...]:
        return tuple([make_card(card % RANKS) for card in cards])

    columns = tuple(map(ranks, board.columns))
    return Board(columns, make_card(rank_of(board.waste)), ranks(board.stock))


def layout_of(board: Board) -> Board:
    """What a player sees of a board: cards without suits, and the stock sorted by rank."""
    plain = without_suits(board)
    return plain._replace(stock=tuple(sorted(plain.stock)))
