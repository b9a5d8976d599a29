"""Finding the move in a language model's answer. Where there is doubt, nothing is guessed."""

import re
import unicodedata

from golf_env.cards import COLUMNS, RANK_NAMES, rank_of
from golf_env.game import Game
from golf_env.rules import DRAW

LONGEST_ANSWER = 2**16

_THINKING = re.compile(r".*</think(?:ing)?>", re.DOTALL)
_MARKUP = re.compile(r"\\text|[*_`$]")
_WORD = "(?:move|answer|action)"
# The ways to mark an answer. The last mark of the first pattern that has any is taken.
_MARKS = (
    re.compile(
        rf"\\boxed\{{+([^{{}}]*)|<{_WORD}>([^<]*)"
        rf'|"{_WORD}" ?: ?("[^"]*"|[^,}}\n]*)|\b{_WORD} ?[:=]\s*(.*)'
    ),
    re.compile(rf"\b{_WORD} is:?\s+(?=(?:to )?(?:play|col|draw|\d))(.*)"),
)
_REASON = re.compile(r"(?<=\S) (?:because|since)\b")
_NUMBER = r"-?\d{1,9}(?:\.\d+)?\b"
_ALSO = r"(?: ?(?:,|/|&|\bor\b|\band\b|\bthen\b))+ ?"
_COLUMNS = re.compile(rf"\b(?:col|column|pile)s?[ .:#]{{0,3}}({_NUMBER}(?:{_ALSO}{_NUMBER})*)")
_NUMBERS = re.compile(rf"(?<![\w.]){_NUMBER}")
_FACES = {"ace": "a", "ten": "10", "jack": "j", "queen": "q", "king": "k"}
_RANKS = {name.replace("t", "10"): rank for rank, name in enumerate(RANK_NAMES.lower())}
_CARD = re.compile(
    rf"\b(on(?:to)? )?(?:(?:the|an?) (10|[2-9ajqk])|(?:(?:the|an?) )?({'|'.join(_FACES)}))s?\b"
)
# A rank, as in "7 of hearts", "7♥", "(7)" and "7 from column 3".
_RANK = re.compile(
    r"\b(?:the )?(10|[2-9])(?: of \w+| ?[♣♠♥♦♧♤♡♢]|(?= (?:from|in|on|off) col))|(?<=\d) \(\w{1,2}\)"
)
_DRAW = re.compile(r"\bdraw(?:ing)?\b")
_DENIAL = re.compile(
    r"(?:\b(?:no|not|cannot|never|avoid\w*|without)|n['\u2019]t) (?:\w+ )?(?:draw|col|\d|the )"
)


def read_move(answer: str, game: Game) -> int:
    """The one action that an answer names, legal or not. Otherwise a `ValueError` says why."""
    if len(answer) > LONGEST_ANSWER:
        raise ValueError(f"it is longer than {LONGEST_ANSWER:,} characters")
    text = _RANK.sub(lambda found: f"the {found[1]}" if found[1] else "", _final_part(answer))
    if _DENIAL.search(text):
        raise ValueError("it says what not to do: name only the move that you choose")
    columns = [each for listed in _COLUMNS.findall(text) for each in _NUMBERS.findall(listed)]
    if wrong := [each for each in columns if each not in map(str, range(COLUMNS))]:
        raise ValueError(f"there is no column {wrong[0]:.9}: the columns are 0 to {COLUMNS - 1}")
    numbers = _NUMBERS.findall(_CARD.sub("", text))  # any that is not a card's rank is a move
    if wrong := [each for each in numbers if each not in map(str, range(DRAW + 1))]:
        raise ValueError(f"{wrong[0]:.9} is no move: the columns are 0 to {COLUMNS - 1}")
    moves = {*map(int, numbers), *[DRAW] * bool(_DRAW.search(text))} or _by_card(text, game)
    if not moves:
        raise ValueError("it names no move")
    if len(moves) > 1:
        raise ValueError(f"it names several moves: {', '.join(map(move_name, sorted(moves)))}")
    return moves.pop()


def move_name(action: int) -> str:
    return "draw" if action == DRAW else f"column {action}"


def _final_part(answer: str) -> str:
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", answer).lower())
    if thinking := _THINKING.match(text):
        text = text[thinking.end() :]
    if marked := next(filter(None, (pattern.findall(text) for pattern in _MARKS)), None):
        text = "".join(marked[-1])
    return _REASON.split(" ".join(text.split()))[0]


def _by_card(text: str, game: Game) -> set[int]:
    """The columns that show a card such as "the 9" or "Queen", unless it is what is played on."""
    named = [_FACES.get(face, name) for on, name, face in _CARD.findall(text) if not on]
    ranks = {_RANKS[name] for name in named}
    return {i for i, column in enumerate(game.columns) if column and rank_of(column[-1]) in ranks}
