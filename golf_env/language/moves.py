"""The grammar of one move. A phrase must match as a whole: nothing is searched for in prose.

    move   = lead-in? (number | draw | play)
    draw   = "draw" "a card"? "from the stock"?
    play   = "play"? (column | card | both) ("onto" ("the waste" | card))?
    column = "column" digit
    card   = "the"? rank suit?

Phrases come in lower case, with single spaces.
"""

import re

from golf_env.cards import COLUMNS, RANK_NAMES, SPOKEN_RANKS, rank_of
from golf_env.game import Game
from golf_env.rules import DRAW

LONGEST_PHRASE = 200
LABEL = (
    r"(?:(?:my|our|the|final|best|optimal|chosen|selected|correct|corrected|revised|recommended) )"
    r"{0,3}(?:move|answer|action)"
)

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {word: str(number) for number, word in enumerate(_WORDS)}
_RANKS = {"10": 9, "ace": 0, "jack": 10, "queen": 11, "king": 12} | {
    name: rank for rank, name in enumerate(RANK_NAMES.lower())
}

_LEAD_IN = (
    r"(?:(?:so|therefore|thus|ok|okay|now),? )?(?:i (?:think|believe) )?"
    rf"(?:{LABEL} ?(?:[:=]|is:?) ?(?:to )?"
    r"|(?:i|we)(?:'ll|'d|'m|'re| am| will| would| should| must)? "
    r"(?:(?:choose|want|like|going|have|need) to )?|let's )?"
)
_VERB = r"(?:play(?:ing)?|choose|pick|select|take|move|go with) (?:from )?"
_RANK = rf"(?:{'|'.join(_RANKS)})"
_SUIT = r"(?: of (?:club|spade|heart|diamond)s| ?[♣♠♥♦♧♤♡♢])?"
_ARTICLE = r"(?:(?:the|an?) )?(?:(?:exposed|top) )?"
_CARD = rf"{_ARTICLE}(?:card )?(?P<rank>{_RANK}){_SUIT}(?: card)?"
_ANY_CARD = rf"{_ARTICLE}card"
_COLUMN = r"(?:the )?(?:column|col|pile)(?: number)?[ .#=]{0,3}(?P<column>-?\d+)"
_FROM = r"(?:from|in|on|of|off|at)"
_ONTO = (
    r"(?: (?:on|onto|on to|on top of|to) "
    rf"(?:(?:the )?waste(?: pile)?(?: \(?{_RANK}\)?|'s {_RANK})?|(?:the|an?) {_RANK}{_SUIT}))?"
)
_PLAYS = (
    rf"(?:{_ANY_CARD} {_FROM} )?{_COLUMN}",
    rf"{_CARD},? (?:{_FROM} )?{_COLUMN}",
    rf"{_CARD} \((?:{_FROM} )?{_COLUMN}\)",
    rf"{_COLUMN}(?:'s|,| with) (?:play )?(?=the|card|exposed|top|an? ){_CARD}",
    rf"{_COLUMN}'s (?:{_CARD}|{_ANY_CARD})",
    rf"{_COLUMN} \((?:play )?{_CARD}\)",
    rf"(?!\d+(?: on| to|$)|[at]$){_CARD}",  # a lone number is no card, nor is the article "a"
)
_FORMS = [
    re.compile(_LEAD_IN + form)
    for form in (
        r"(?:action |choose )?(?P<number>-?\d+(?:\.\d+)?)",
        r"(?:choose |take )?(?:a )?(?P<draw>draw)"
        r"(?: (?:a|1|the|another)(?: new| next)? card| card)?"
        r"(?: from (?:the )?(?:stock|deck|talon)(?: pile)?)?",
        rf"{_VERB}(?P<either>\d+){_ONTO}",
        *(f"(?:{_VERB})?{play}{_ONTO}" for play in _PLAYS),
    )
]
_NUMBER_WORD = re.compile(rf"\b(?<!the )(?<!a )one\b|\b(?:{'|'.join({*_WORDS} - {'one'})})\b")
_LATEX_SPACE = re.compile(r"\\[ ,;:!()\[\]]")

Parts = dict[str, str]


def move_name(action: int) -> str:
    return "draw" if action == DRAW else f"column {action}"


def parse(phrase: str) -> Parts | None:
    """What a phrase says of its move, or `None` if it is not in the grammar."""
    if len(phrase) > LONGEST_PHRASE:
        return None
    phrase = " ".join(_LATEX_SPACE.sub(" ", phrase).split()).strip(" .!\"'<>[]")
    phrase = _NUMBER_WORD.sub(lambda word: _NUMBERS[word[0]], phrase)
    for form in _FORMS:
        if found := form.fullmatch(phrase):
            return {name: text for name, text in found.groupdict().items() if text}
    return None


def action_of(parts: Parts, game: Game) -> int:
    """The action that a parsed phrase means here, legal or not, or else a `ValueError`."""
    if "draw" in parts:
        return DRAW
    if number := parts.get("number"):
        if number not in map(str, range(DRAW + 1)):
            raise ValueError(f"{number:.9} is no move: the columns are 0 to {COLUMNS - 1}")
        return int(number)
    if number := parts.get("either"):
        return _column_or_card(number, game)
    if "column" not in parts:
        return _column_that_shows(_RANKS[parts["rank"]], game)
    column = _column(parts["column"])
    if "rank" in parts and column not in _showing(rank := _RANKS[parts["rank"]], game):
        raise ValueError(f"column {column} does not show {SPOKEN_RANKS[rank]}")
    return column


def _column(number: str) -> int:
    if number not in map(str, range(COLUMNS)):
        raise ValueError(f"there is no column {number:.9}: the columns are 0 to {COLUMNS - 1}")
    return int(number)


def _showing(rank: int, game: Game) -> list[int]:
    return [i for i, column in enumerate(game.columns) if column and rank_of(column[-1]) == rank]


def playable_as_card(number: str, game: Game) -> set[int]:
    """The legal columns that show this number."""
    return (
        {*_showing(_RANKS[number], game)} & {*game.legal_actions()} if number in _RANKS else set()
    )


def _column_that_shows(rank: int, game: Game) -> int:
    if not (columns := _showing(rank, game)):
        raise ValueError(f"it names no move: no column shows {SPOKEN_RANKS[rank]}")
    if len(columns) > 1:
        raise ValueError(f"it names several moves: {', '.join(map(move_name, columns))}")
    return columns[0]


def _column_or_card(number: str, game: Game) -> int:
    """In "play 3" the number may be either. It never means the draw."""
    if number in _RANKS and int(number) >= COLUMNS:
        return _column_that_shows(_RANKS[number], game)
    column = _column(number)
    readings = {column, *(_showing(_RANKS[number], game) if number in _RANKS else ())}
    if len(readings) > 1 and readings & {*game.legal_actions()}:
        raise ValueError(f"it names several moves: {number} may be a column or a card")
    return column
