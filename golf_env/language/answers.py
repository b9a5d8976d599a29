"""Finding the move in a language model's answer, by one rule: the move ends the answer.

A chat template may open the thinking, so no tag need show that it was cut off. Text after the move
is the one sign that is always there. No move is searched for in prose, and none is guessed.

Each pattern here takes linear time, because a model may write anything.
"""

import json
import re
from typing import Any

from golf_env.game import Game
from golf_env.language.moves import LABEL, LONGEST_PHRASE, action_of, move_name, parse
from golf_env.language.prompts import Position, game_shown

LONGEST_ANSWER = 2**16

_NO_MOVE = 'it names no move at its end: finish with "Move:" and one legal move'
_BOX = "\x01"  # stands before what a box, a tag or a JSON object enclosed

# Not NFKC, which takes quadratic time on a run of accents.
_PLAIN = str.maketrans(
    {chr(0xFEE0 + code): chr(code) for code in range(ord("!"), ord("~") + 1)}  # wide forms
    | dict.fromkeys(f"*`$\x00\u200b\u200c\u200d\u2060\ufe0f\ufeff{_BOX}", "")
    | {"\u2018": "'", "\u2019": "'", "\u201c": "'", "\u201d": "'", "\u3002": "."}
    | {"\u2013": "-", "\u2014": " - ", "\u2212": "-", "\u2026": ".", "\r": "\n"}
    | {"\u2581": " ", "\u25c1": "<", "\u25b7": ">"}  # in some models' special tokens
    | dict.fromkeys("\u2705\u2714\U0001f449\U0001f3af", "")  # ticks and pointers
)
_SPACES = re.compile(r"(?:[^\S\n]|_)+")
_THINKING = re.compile(
    r"(?:<\|?|\[(?=/?think|/?thought\]))(?:(?P<closes>/|end )|begin |start )?(?:of |[a-z]{1,12}:)?"
    r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratch ?pad|analysis|reflection)\s?\|?[>\]]"
    r"|<\|channel\|?>(?:analysis|thought)|(?P<final><\|channel\|>final|<channel\|>)"
    r"|\Aanalysis(?=[a-z])|(?P<bare>assistantfinal)"  # those channels, without special tokens
)
_SINGLE_QUOTED = re.compile(r"\{ ?'[^{}\"]*\}")  # as Python prints a dict
_STYLED = r"\\(?:text|math|bold|operator)[a-z]{0,6} ?\{([^{}]*)\}"
_MARKUP = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"<\|[a-z ]{1,30}\|?>|<[a-z ]{1,30}\|>|<(?:s|eos|pad|end of turn)>", "\n"),
        (_STYLED, r"\1"),
        (_STYLED, r"\1"),  # one within another
        (r"\\boxed ?\{{1,2}([^{}]*)\}", rf"{_BOX}\1"),
        (rf"<(?:{LABEL}|response)>([^<]*)</(?:{LABEL}|response)>", rf"{_BOX}\1"),
        (r"</[a-z ]{1,30}>|\\[ ,;:!()\[\]]|^-{3,}$", " "),
        (rf"{_BOX}\s*", _BOX),
        (rf"^#+ ({LABEL}) ?$", r"\1:"),
    )
]

_OBJECT = re.compile(r'\{\s{0,3}"')
_JSON = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, strict=False)  # repeats show
_MOST_BROKEN_OBJECTS = 20  # each costs a pass over the text
_COLUMN_KEY = re.compile(r"(?:from |source )?col(?:umn)?(?: index| number)?")
_ABOUT_A_MOVE = re.compile(r"(?:col|column|card)$|reason|why|explan|thought")

_CLAUSE = re.compile(
    r"(?:\A|\n|(?<=[.!?,;]) |(?<=[a-z]>))"
    r"(?:(?:(?:step |turn )?\d\d?[.)]|[-+•]|->) |[#>(\[→ ]){0,8}"
)
_MARK = re.compile(rf"{_BOX}|{LABEL}[\"']? ?(?:[:=]|is\b)")
_SUPPOSITION = re.compile(
    r"(?:\b(?:if|unless|suppose)\b[^.!?\n]*,|^\W*(?:(?:for )?example|alternative\w*|otherwise|then"
    r"|next(?: turn)?|after that|(?:avoid|do not|don't|wrong|bad|worst)(?: \w+)?)[,:])\Z",
    re.MULTILINE,
)


def read_move(answer: str, position: Position, rules: str | None = None) -> int:
    """Read the move that ends a language model's answer.

    Args:
        answer: one move alone, such as `column 3`, `play the 9` or `draw`, or any text that ends
            with one that is marked by `Move:`, `\\boxed{}`, `<answer>` or JSON.
        position: an observation, a deal number, a `Board`, a `Game` or board text.
        rules: by default a `Game`'s own, or else `strict`. An observation needs them.

    Returns:
        The action, which may be illegal there.

    Raises:
        ValueError: with the reason, if the answer does not end with one move.
    """
    return _move_in(answer, game_shown(position, rules))


def judge(answer: str, game: Game) -> tuple[int, str]:
    """The action that an answer names or else -1, and why it is refused, if it is."""
    try:
        action = _move_in(answer, game)
    except ValueError as error:
        return -1, str(error)
    if action in game.legal_actions():
        return action, ""
    return action, f"{move_name(action)} is illegal, because {game.why_illegal(action)}"


def _move_in(answer: str, game: Game) -> int:
    if not isinstance(answer, str):
        raise TypeError(f'an answer must be text, such as "Move: draw", not {answer!r:.60}')
    if len(answer) > LONGEST_ANSWER:
        raise ValueError(f"it is longer than {LONGEST_ANSWER:,} characters")
    before, action = _last_move(_plain(answer), game)
    if _SUPPOSITION.search(before[-LONGEST_PHRASE:]):
        raise ValueError('it only supposes a move: finish with "Move:" and the one that you choose')
    try:
        _, earlier = _last_move(before.rstrip(",;"), game)
    except ValueError:
        return action
    if earlier != action:  # a plan, or a copy of the legal moves
        raise ValueError(f"it names several moves: {move_name(earlier)}, {move_name(action)}")
    return action


def _last_move(text: str, game: Game) -> tuple[str, int]:
    """The text before its last clause, and the move that this is. Only a whole text is unmarked."""
    for clause in _CLAUSE.finditer(text, max(0, len(text) - LONGEST_PHRASE)):
        before, phrase = text[: clause.start()], text[clause.end() :]
        if (not clause.start() or _MARK.search(phrase)) and (
            parts := parse(phrase.replace(_BOX, ""))
        ):
            return before, action_of(parts, game, before)
    raise ValueError(_NO_MOVE)


def _plain(answer: str) -> str:
    """What follows the thinking, in lower case, with single spaces and no markup."""
    text = _SPACES.sub(" ", answer.translate(_PLAIN).lower())
    if tags := [*_THINKING.finditer(text)]:
        if not any(tags[-1].groups()):
            raise ValueError("its thinking was cut off, so it names no move")
        text = text[tags[-1].end() :]
    text = _objects_as_boxes(_SINGLE_QUOTED.sub(lambda found: found[0].replace("'", '"'), text))
    for markup, replacement in _MARKUP:
        text = markup.sub(replacement, text)
    return "\n".join(filter(None, map(str.strip, _SPACES.sub(" ", text).split("\n"))))


def _objects_as_boxes(text: str) -> str:
    """Each JSON object gives way to the move that it names, so nothing else in it is read."""
    kept, place, broken = list[str](), 0, 0
    while found := _OBJECT.search(text, place):
        kept.append(text[place : found.start()])
        try:
            fields, place = _JSON.raw_decode(text, found.start())
            kept.append(f"{_BOX}{' or '.join(_moves_among(fields)) or '?'}")
        except (ValueError, RecursionError) as error:
            place, broken = max(found.end(), getattr(error, "pos", len(text))), broken + 1
            if str(error).startswith("Unterminated") or broken > _MOST_BROKEN_OBJECTS:
                raise ValueError("its JSON is cut off or malformed, so it names no move") from None
            kept.append("{")
    return "".join([*kept, text[place:]])


def _moves_among(pairs: tuple[tuple[str, Any], ...]) -> list[str]:
    """The different moves that a JSON object names."""
    fields = [(key, value) for key, value in pairs if value is not None]
    stated = [value for key, value in fields if re.fullmatch(LABEL, key)]
    if not stated and not all(_ABOUT_A_MOVE.match(key) for key, _ in fields):
        return []  # it may only describe a column
    if any(value is False and key in ("legal", "valid", "playable") for key, value in fields):
        return []
    phrases = [f"column {value}" for key, value in fields if _COLUMN_KEY.fullmatch(key)]
    for value in stated:
        phrases += _moves_among(value) if isinstance(value, tuple) else [str(value)]
    cards = [f"the {value}" for key, value in fields if key == "card"]
    named = [phrase for phrase in phrases if phrase not in ("play", "play card", "play column")]
    if not named:
        return phrases and cards
    different = {each.removeprefix("play ").removeprefix("column "): each for each in named[::-1]}
    return [
        f"{cards[0]} in {each}" if cards and each.startswith("col") else each
        for each in different.values()
    ]
