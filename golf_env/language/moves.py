"""The grammar of one move. A phrase must match as a whole: nothing is searched for in prose.

    move   = lead-in? (number | draw | play)
    draw   = "draw" "a card"? "from the stock"?
    play   = "play"? (column | card | both) ("onto" ("the waste" | card))?
    column = "column" digit
    card   = "the"? rank suit?

Phrases come in lower case, with single spaces. Only a colon lets one go on in the next line.
"""

import re

from golf_env.cards import COLUMNS, RANK_NAMES, SPOKEN_RANKS, rank_of
from golf_env.game import Game
from golf_env.rules import DRAW

LONGEST_PHRASE = 200
LABEL = (
    r"(?:(?:my|our|the|final|best|optimal|chosen|selected|correct|corrected|revised|recommended) )"
    r"{0,3}(?:move|answer|action|choice|decision)"
)

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_RANKS = {"10": 9, "ace": 0, "jack": 10, "queen": 11, "king": 12} | {
    name: rank for rank, name in enumerate(RANK_NAMES.lower()) if name != "t"
}

_LEAD_IN = (
    rf"(?:(?:here is |here's )?(?:{LABEL}|conclusion): )?"
    r"(?:(?:so|therefore|thus|ok|okay|now),? )?(?:i (?:think|believe) )?"
    rf"(?:{LABEL}[\"']? ?(?:[:=]|is:?) ?(?:- |to |[\"'<\[(])?)?"
    r"(?:(?:i|we)(?:'ll|'d|'m|'re| am| will| would| should| must)? "
    r"(?:(?:choose|want|like|going|have|need) to )?|let's )?"
)
_VERB = r"(?:play(?:ing)?|choose|pick|select|take|move|go with) (?:from )?"
_RANK = rf"(?:{'|'.join(_RANKS)})"
_SUIT = r"(?: of (?:club|spade|heart|diamond)s| ?[♣♠♥♦♧♤♡♢])?"
_ARTICLE = r"(?:(?:the|an?) )?(?:(?:exposed|top) )?"
_CARD = rf"{_ARTICLE}(?:card )?(?P<rank>{_RANK}){_SUIT}(?: card)?"
_ANY_CARD = rf"{_ARTICLE}card"
_COLUMN = r"(?:the )?(?:column|col|pile)(?: number)?[ .#=]{0,3}(?P<column>-?[0-9]+)"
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
    rf"(?!\d+(?: on| to|$)|a$|(?<=is ).$){_CARD}",  # no lone number, article or stump of a word
)
_FORMS = [
    re.compile(_LEAD_IN + form)
    for form in (
        r"(?:action |choose )?(?P<number>-?[0-9]+(?:\.[0-9]+)?)",
        r"(?:choose |take )?(?:a )?(?P<draw>draw)"
        r"(?: (?:a|1|the|another)(?: new| next)? card| card)?"
        r"(?: from (?:the )?(?:stock|deck|talon)(?: pile)?)?",
        rf"{_VERB}(?P<either>[0-9]+){_ONTO}",
        *(f"(?:{_VERB})?{play}{_ONTO}" for play in _PLAYS),
    )
]
_NUMBER_WORD = re.compile(rf"\b(column|the|draw|play) ({'|'.join(_WORDS)})\b")

Parts = dict[str, str]


def move_name(action: int) -> str:
    return "draw" if action == DRAW else f"column {action}"


def parse(phrase: str) -> Parts | None:
    """What a phrase says of its move, or `None` if it is not in the grammar."""
    closing = " \n.!\"'>]}" + ")" * (phrase.count(")") > phrase.count("("))
    phrase = phrase.replace(":\n", ": ").lstrip("\"'<").rstrip(closing)
    phrase = _NUMBER_WORD.sub(lambda found: f"{found[1]} {_WORDS.index(found[2])}", phrase)
    for form in _FORMS:
        if found := form.fullmatch(phrase):
            return {name: text for name, text in found.groupdict().items() if text}
    return None


def action_of(parts: Parts, game: Game, before: str) -> int:
    """The action that a phrase means after this text, legal or not, or else a `ValueError`."""
    if "draw" in parts:
        return DRAW
    if number := parts.get("number"):
        return _bare_number(number, game, before)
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


def _bare_number(number: str, game: Game, before: str) -> int:
    """It is an action, unless the answer has spoken of a playable card of that rank."""
    if number not in map(str, range(DRAW + 1)):
        raise ValueError(f"{number:.9} is no move: the columns are 0 to {COLUMNS - 1}")
    action = int(number)
    as_card = {*_showing(_RANKS.get(number, -1), game)} & {*game.legal_actions()}
    speaks_of_it = re.search(rf"\b(?:the|an?) {number}\b", before) or (
        re.search(r"\b(?:card|rank)\b", before) and move_name(action) not in before
    )
    if speaks_of_it and as_card and action not in as_card:
        raise ValueError(f"it names several moves: {number} may be an action or a card")
    return action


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
