"""The render modes, and the table as terminal text. The stock is only ever counted."""

import sys
from typing import Any

from golf_env._views.visible import Visible
from golf_env.cards import COLUMNS, DEPTH, SUIT_NAMES, SUIT_SYMBOLS, Card, card_name, is_red

_PLAIN, _RED, _BOLD = "\x1b[0m", "\x1b[31m", "\x1b[1m"
_CELL = 6


def render(game: Visible, mode: str | None, caption: str = "") -> Any:
    if mode == "rgb_array":
        from golf_env._views.picture import picture  # Pillow is slow to import

        return picture(game, caption)
    if mode == "ansi":
        return table_text(game, caption)
    if mode == "human":
        text = table_text(game, caption, colour=sys.stdout.isatty())
        print(printable(text, sys.stdout.encoding))
    return None


def printable(text: str, encoding: str | None) -> str:
    """The text, with letters for suits where a terminal cannot show their symbols."""
    try:
        SUIT_SYMBOLS.encode(encoding or "utf-8")
    except UnicodeEncodeError:
        return text.translate(str.maketrans(SUIT_SYMBOLS, SUIT_NAMES))
    return text


def card_face(card: Card) -> str:
    """As people see a card: `10♥`."""
    return card_name(card, SUIT_SYMBOLS).replace("T", "10")


def table_text(game: Visible, caption: str = "", *, colour: bool = False) -> str:
    """The columns downwards, each under its action, with the playable cards in brackets."""

    def cell(card: Card, playable: bool = False) -> str:
        name = card_face(card)
        text = (f"[{name}]" if playable else f"{name} ").rjust(_CELL)
        style = _RED * is_red(card) + _BOLD * playable
        return f"{style}{text}{_PLAIN}" if colour and style else text

    legal = game.legal_actions()
    lines = [caption] if caption else []
    lines.append("".join(f"{index}  ".rjust(_CELL) for index in range(COLUMNS)))
    for row in range(DEPTH):
        lines.append(
            "".join(
                cell(column[row], index in legal and row == len(column) - 1)
                if row < len(column)
                else " " * _CELL
                for index, column in enumerate(game.columns)
            )
        )
    lines.append(
        f"waste{cell(game.waste)}  stock {game.stock_left}   "
        f"strokes {game.strokes}   streak {game.streak}"
    )
    if game.is_over:
        lines.append("No moves left." if game.strokes else "Holed out!")
    return "\n".join(line.rstrip() for line in lines) + "\n"
