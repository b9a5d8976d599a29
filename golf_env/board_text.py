"""Board text. Every form is first reduced to a list of piles, and one function checks those."""

import json
import os
import re
from collections import Counter
from typing import Any, NamedTuple

from golf_env.cards import (
    COLUMNS,
    DEPTH,
    NO_SUIT,
    RANK_NAMES,
    STOCK,
    SUIT_NAMES,
    SUIT_SYMBOLS,
    SUITS,
    Board,
    Card,
    card_name,
    make_card,
    rank_of,
    suit_of,
)
from golf_env.encodings import decode, plain_lines

MAX_BOARD_BYTES = 64 * 1024
_MAX_JSON_BRACKETS = 100  # a board needs ten

_CARDS = {
    name + symbol: make_card(rank, suit)
    for name, rank in [*zip(RANK_NAMES, range(len(RANK_NAMES)), strict=True), ("10", 9)]
    for symbols in (SUIT_NAMES, SUIT_SYMBOLS, "♧♤♡♢")
    for suit, symbol in enumerate([*symbols, ""])
}
_LABELS = {
    "TALON": "talon", "STOCK": "talon",
    "FOUNDATIONS": "waste", "FOUNDATION": "waste", "WASTE": "waste",
}  # fmt: skip
_COMMENT = re.compile("#|//|```")  # the last is a Markdown fence
_SEPARATORS = re.compile('[,;"]')
_SOLVER_MARKERS = ("[START BOARD]", "[END BOARD]")
_NUMBERED_RANK = re.compile("^1[123]?(?![0-9])")
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[{"\]])')


class _Pile(NamedTuple):
    kind: str  # talon, waste or column
    cards: list[Card]
    place: str  # for messages, such as "line 3"


def read_board(text: str | bytes) -> Board:
    """Read board text. Whatever is not a board is a `ValueError` that gives the cause.

    Args:
        text: a string, or the bytes of a file.

    Returns:
        The position that it describes.
    """
    if not isinstance(text, str | bytes):
        raise TypeError(f"a board must be text, not {type(text).__name__}")
    if len(text) > MAX_BOARD_BYTES:
        raise ValueError(f"too large for a board: the limit is {MAX_BOARD_BYTES // 1024} KiB")
    text = decode(text) if isinstance(text, bytes) else text
    lines = plain_lines(text)
    whole = "\n".join(_COMMENT.split(line)[0] for line in lines)
    return _assemble(_json_piles(whole) if _JSON_START.match(whole) else _text_piles(lines))


def load_board(path: str | os.PathLike[str]) -> Board:
    """`read_board` on a file. Every failure is a `ValueError` that names the file.

    Args:
        path: a file of board text.

    Returns:
        The position that it describes.
    """
    try:
        if os.path.isdir(path):
            raise ValueError("this is a folder, not a board file")
        with open(path, "rb") as file:
            return read_board(file.read(MAX_BOARD_BYTES + 1))
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _pile(kind: str, words: list[Any], place: str) -> _Pile:
    for word in words:
        if not isinstance(word, str) or word.upper() not in _CARDS:
            raise ValueError(f"{place}: {word!r:.30} is not a card")
    return _Pile(kind, [_CARDS[word.upper()] for word in words], place)


def _text_piles(lines: list[str]) -> list[_Pile]:
    piles: list[_Pile] = []
    for number, raw in enumerate(lines, start=1):
        line = _SEPARATORS.sub(" ", _COMMENT.split(raw)[0]).strip()
        if not _SEPARATORS.sub("", raw).strip() and number < len(lines):  # the last has no end
            piles.append(_Pile("blank", [], f"line {number}"))
        if not line or line in _SOLVER_MARKERS:
            continue
        head, colon, rest = line.partition(":")
        label, words, place = head.strip().upper(), line.split(), f"line {number}"
        if colon and label in _LABELS:
            cards = [] if rest.strip() == "-" else rest.split()
            piles.append(_pile(_LABELS[label], cards, place))
        elif colon and not label:
            piles.append(_pile("column", rest.split(), place))
        elif _is_title(words) and not any(pile.cards for pile in piles):
            continue
        elif words[0].upper() in _LABELS:
            piles.append(_pile(_LABELS[words[0].upper()], words[1:], place))
        elif colon:
            raise ValueError(f"{place}: unknown label {head!r:.30}; use Talon or Foundations")
        else:
            piles.append(_pile("column", words, place))
    return _without_blanks(piles)


def _without_blanks(piles: list[_Pile]) -> list[_Pile]:
    """A blank line is nothing, unless it is how PySolFC or KPatience wrote an empty column."""
    written = [pile for pile in piles if pile.kind != "blank"]
    labels = [index for index, pile in enumerate(piles) if pile.kind in ("talon", "waste")]
    after_labels = piles[labels[-1] + 1 :] if labels else []
    columns = [pile for pile in written if pile.kind == "column"]
    if len(after_labels) != COLUMNS or any(
        pile not in after_labels or len(pile.cards) > DEPTH for pile in columns
    ):
        return written
    return [piles[index] for index in labels] + [
        pile._replace(kind="column") for pile in after_labels
    ]


def _is_title(words: list[str]) -> bool:
    first, *others = (word.upper() in _CARDS for word in words)
    named = words[0].upper().startswith(("DEAL", "GAME", "GOLF"))
    return named or (not first and (not others or sum(others) < len(others) / 2))


def _json_piles(text: str) -> list[_Pile]:
    """Solvitaire's form, whose stock has the next card last."""
    if text.count("[") + text.count("{") > _MAX_JSON_BRACKETS:
        raise ValueError("this JSON is nested too deeply, or holds too much, to be a board")
    try:
        fields = json.loads(text, object_pairs_hook=tuple)  # pairs, so that repeats show
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    if not isinstance(fields, tuple):
        raise ValueError('a JSON board is an object with "tableau piles", "stock" and "hole"')
    piles = []
    for key, value in fields:
        place, name = f'"{key:.30}"', key.lower()
        if name == "hole":
            piles.append(_json_pile("waste", [value], place))
        elif name not in ("stock", "tableau piles"):
            raise ValueError(f'unknown key {place}; use "tableau piles", "stock" and "hole"')
        elif not isinstance(value, list):
            raise ValueError(f"{place} must be a list")
        elif name == "stock":
            piles.append(_json_pile("talon", value[::-1], place))
        else:
            for number, column in enumerate(value, start=1):
                if not isinstance(column, list):
                    raise ValueError(f"{place} must be a list of lists of cards")
                piles.append(_json_pile("column", column, f"tableau pile {number}"))
    return piles


def _json_pile(kind: str, words: list[Any], place: str) -> _Pile:
    """Solvitaire may number the Ace and the court cards."""

    def named(number: re.Match[str]) -> str:
        return RANK_NAMES[int(number[0]) - 1]

    names = [_NUMBERED_RANK.sub(named, word) if isinstance(word, str) else word for word in words]
    return _pile(kind, names, place)


def _assemble(piles: list[_Pile]) -> Board:
    if not piles:
        raise ValueError("the board is empty: no cards were found")
    _check_one_deck(piles)
    columns = _columns([pile for pile in piles if pile.kind == "column"])
    talon, waste = _only("talon", piles), _only("waste", piles)
    if talon is None:
        raise ValueError("the talon (stock) is missing; for an empty one, write 'Talon:' alone")
    if waste is None or not waste.cards:
        if len(talon.cards) != STOCK + 1:
            raise ValueError(
                "the waste is missing: add a 'Foundations:' line with its top card, "
                f"or give a talon of {STOCK + 1} cards, not {len(talon.cards)}"
            )
        return Board(columns, talon.cards[0], tuple(talon.cards[1:]))
    if len(waste.cards) > 1:
        raise ValueError(f"{waste.place}: give only the waste's top card, not {len(waste.cards)}")
    if len(talon.cards) > STOCK:
        raise ValueError(f"{talon.place}: the talon has {len(talon.cards)} cards; {STOCK} at most")
    return Board(columns, waste.cards[0], tuple(talon.cards))


def _only(kind: str, piles: list[_Pile]) -> _Pile | None:
    found = [pile for pile in piles if pile.kind == kind]
    if len(found) > 1:
        raise ValueError(f"{found[1].place}: a second {kind}; the first is at {found[0].place}")
    return found[0] if found else None


def _columns(piles: list[_Pile]) -> tuple[tuple[Card, ...], ...]:
    sizes = [len(pile.cards) for pile in piles]
    if len(piles) == DEPTH and max(sizes) > DEPTH:
        for pile in piles:
            if len(pile.cards) != COLUMNS:
                raise ValueError(
                    f"{pile.place}: a row of the table has {COLUMNS} cards, not {len(pile.cards)}"
                )
        return tuple(zip(*(pile.cards for pile in piles), strict=True))
    for pile in piles:
        if len(pile.cards) > DEPTH:
            raise ValueError(
                f"{pile.place}: a column has at most {DEPTH} cards, not {len(pile.cards)} "
                f"(only exactly {DEPTH} lines of {COLUMNS} cards are read as rows)"
            )
    if len(piles) > COLUMNS:
        raise ValueError(f"{piles[COLUMNS].place}: a board has {COLUMNS} columns, not {len(piles)}")
    if len(piles) < COLUMNS:
        raise ValueError(
            f"a board has {COLUMNS} columns, not {len(piles)}; write an empty one as a lone ':'"
        )
    return tuple(tuple(pile.cards) for pile in piles)


def _check_one_deck(piles: list[_Pile]) -> None:
    places: dict[Card, str] = {}
    ranks: Counter[int] = Counter()
    for pile in piles:
        for card in pile.cards:
            if card in places and suit_of(card) != NO_SUIT:
                raise ValueError(
                    f"{pile.place}: {card_name(card)} appears twice; the first is at {places[card]}"
                )
            places[card] = pile.place
            ranks[rank_of(card)] += 1
            if ranks[rank_of(card)] > SUITS:
                name = RANK_NAMES[rank_of(card)]
                raise ValueError(f"{pile.place}: a fifth card of rank {name}; a deck has four")
