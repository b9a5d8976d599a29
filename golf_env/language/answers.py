"""Finding the move in a language model's answer. Where there is doubt, nothing is guessed.

Thinking is dropped. Of the rest, the last marked part is the answer, or all of it if nothing is
marked. That must be one move in the grammar of `moves`, and the text around must not undo it.
Prose is searched only for reasons to refuse.

Each pattern here takes linear time, because a model may write anything.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from golf_env.game import Game
from golf_env.language.context import (
    REASON,
    SENTENCE_END,
    check_introduction,
    check_it_stands,
    check_it_supersedes,
    check_number_is_no_card,
    check_sole_reason,
)
from golf_env.language.moves import LABEL, LONGEST_PHRASE, Parts, action_of, move_name, parse
from golf_env.language.prompts import Position, board_shown
from golf_env.rules import check_rules

LONGEST_ANSWER = 2**16

# Not NFKC, which takes quadratic time on a run of accents.
_PLAIN = str.maketrans(
    {chr(0xFEE0 + code): chr(code) for code in range(ord("!"), ord("~") + 1)}  # wide forms
    | dict.fromkeys("*`$\u200b\u200c\u200d\u2060\ufe0f\ufeff", "")
    | {"\u2018": "'", "\u2019": "'", "\u201c": "'", "\u201d": "'", "\u3002": "."}
    | {"\u2013": "-", "\u2014": " - ", "\u2212": "-", "\r": "\n"}
    | {"\u2581": " ", "\u25c1": "<", "\u25b7": ">"}  # in some models' special tokens
    | dict.fromkeys("\u2705\u2714\U0001f449\U0001f3af", "")  # ticks and pointers
)
_SPACES = re.compile(r"(?:[^\S\n]|_)+")
_STYLED = re.compile(r"(?<!\\)\\(?:text|math|bold|operator)[a-z]{0,6} ?\{([^{}]*)\}")
_SPECIAL_TOKEN = re.compile(r"<\|[a-z ]{1,20}\|>|</?s>|<(?:eos|pad|end of turn)>")
_SINGLE_QUOTED = re.compile(r"\{ ?'[^{}\"]*\}")  # as Python prints a dict
_THINKING = re.compile(
    r"(?:<\|?|\[(?=/?think|/?thought\]))(?:(?P<closes>/|end )|begin |start )?(?:of |[a-z]{1,12}:)?"
    r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratch ?pad|analysis|reflection)\s?\|?[>\]]"
    r"|<\|channel\|>(?:analysis|(?P<final>final))"
    r"|\Aanalysis(?=[a-z])|(?P<bare>assistantfinal)"  # those channels, without special tokens
)

_MARK = re.compile(
    r"\\boxed ?\{+(?P<box>[^{}]*)(?P<box_end>\}(?!,? ?\{))?"
    rf"|<{LABEL}>(?P<tag>[^<]*)(?P<tag_end></{LABEL}>)?"
    r'|(?P<json>\{)\s?\s?\s?"'
    rf"|^#+ {LABEL} ?$"
    r"|(?:^|(?<=[.!?,;:)>-] )|(?<=>))[ #>\"']{0,8}(?P<bullet>(?:[-+•]|\d\d?[.)]) )?"
    r"(?:(?:so|therefore|thus|ok|okay),? )?(?:i (?:think|believe) )?"
    rf"{LABEL}[\"']? ?(?:[:=]|(?P<in_prose>is)\b:?(?=\s+(?:to )?(?:play|col|draw|\d)))",
    re.MULTILINE,
)
_MOST_BROKEN_OBJECTS = 20
_LABEL = re.compile(LABEL)
_COLUMN_KEY = re.compile(r"(?:from |source )?col(?:umn)?(?: index| number)?")
_ABOUT_A_MOVE = re.compile(r"(?:col|column|card)$|reason|why|explan|thought")
_APPROVALS = ("legal", "valid", "playable", "recommended", "best", "chosen")
_JSON = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, strict=False)  # repeats show

_NAMES_WHAT_FOLLOWS = re.compile(
    r"\b(?:(?P<noun>card|column)(?: to play)?(?: is|:)?|the|play) ?(?:\\[(\[])? ?$"
)
_PREMISE = re.compile(r"(?!.*\bif\b)[^.?\n]*, so (?=i\b|we\b)")
_REMARK = re.compile(rf"{REASON.pattern}|[.!] | - | \((?![^()]*\),? ?[^\s.!(,-])|, (?=[a-z]+ing\b)")
_NO_WORDS = re.compile(r"(?:\W|\\to\b|\\rightarrow)*")
_NO_MOVE = 'it names no move: end with "Move:" and one legal move'


def read_move(answer: str, position: Position, rules: str = "strict") -> int:
    """The action that a language model's answer names, or a `ValueError` with the reason.

    `position` is an observation, a deal number, a `Board`, a `Game` or board text. The action may
    be illegal there. The answer is one short move, such as `column 3`, `play the 9` or `draw`, or
    it marks one with `Move:`, `\\boxed{}`, `<answer>` or JSON.
    """
    return _move_in(answer, Game.unchecked(board_shown(position), check_rules(rules)))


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
    text = _plain(answer)
    marks = list(_marks(text))
    if marks := [mark for mark in marks if not mark.in_prose] or marks:
        parts, rest = _last_marked(text, marks, game)
    else:
        premise = _PREMISE.match(text[:LONGEST_PHRASE])
        parts, rest = _opening_move(text[premise.end() if premise else 0 :], REASON)
    action = action_of(parts, game)
    check_it_stands(action, rest, game)
    if not marks or marks[-1].in_prose:
        check_sole_reason(action, rest)
    if "number" in parts:
        check_number_is_no_card(action, text, game)
    return action


def _plain(answer: str) -> str:
    """In lower case, with neither thinking nor markup."""
    text = _without_thinking(_SPACES.sub(" ", answer.translate(_PLAIN).lower()))
    text = _STYLED.sub(r"\1", _STYLED.sub(r"\1", _SPECIAL_TOKEN.sub("\n", text)))
    text = _SINGLE_QUOTED.sub(lambda found: found[0].replace("'", '"'), text)
    return "\n".join(filter(None, map(str.strip, _SPACES.sub(" ", text).split("\n"))))


def _without_thinking(text: str) -> str:
    kept, place, thinking = list[str](), 0, False
    for tag in _THINKING.finditer(text):
        closes = any(tag.groups())
        if closes and not thinking:  # a chat template opened it, in the prompt
            kept.clear()
        elif not thinking:
            kept.append(text[place : tag.start()])
        place, thinking = tag.end(), not closes
    if thinking:
        raise ValueError("its thinking was cut off, so it names no move")
    return "\n".join([*kept, text[place:]])


class _Mark(NamedTuple):
    start: int
    end: int
    phrases: list[str] | None  # what it encloses. None for a label: the answer follows that
    in_prose: bool = False  # as in "the best move is", which yields to any other mark
    listed: bool = False


def _marks(text: str) -> Iterator[_Mark]:
    place = broken = 0
    while found := _MARK.search(text, place):
        start, place = found.span()
        if found["json"]:
            try:
                fields, place = _JSON.raw_decode(text, start)
                if phrases := _phrases_in(fields):
                    yield _Mark(start, place, phrases)
            except (ValueError, RecursionError) as error:
                is_cut_off = str(error).startswith("Unterminated")
                place = len(text) if is_cut_off else max(place, getattr(error, "pos", len(text)))
                yield _Mark(start, place, [])
                if (broken := broken + 1) > _MOST_BROKEN_OBJECTS:  # each costs a pass
                    return
        elif found["box"] is not None:
            yield _Mark(start, place, [found["box"]] if found["box_end"] else [])
        elif found["tag"] is None:
            yield _Mark(start, place, None, bool(found["in_prose"]), bool(found["bullet"]))
        elif "\\boxed" in found["tag"] or "{" in found["tag"]:
            place = found.start("tag")  # the inner mark is the answer
        else:
            yield _Mark(start, place, [found["tag"]] if found["tag_end"] else [])


def _phrases_in(pairs: tuple[tuple[str, Any], ...]) -> list[str]:
    """Each thing that a JSON object says of its move. They must all agree."""
    fields = [(key, value) for key, value in pairs if value is not None]
    stated = [value for key, value in fields if _LABEL.fullmatch(key)]
    if not stated and not all(_ABOUT_A_MOVE.match(key) for key, _ in fields):
        return []  # it may only describe a column
    if any(value is False and key in _APPROVALS for key, value in fields):
        return []
    phrases = [f"column {value}" for key, value in fields if _COLUMN_KEY.fullmatch(key)]
    for value in stated:
        phrases += _phrases_in(value) if isinstance(value, tuple) else [str(value)]
    cards = [f"the {value}" for key, value in fields if key == "card"]
    named = [phrase for phrase in phrases if phrase not in ("play", "play card", "play column")]
    if not named:
        return phrases and (cards or phrases)
    return [f"{cards[0]} in {each}" if cards and each.startswith("col") else each for each in named]


def _last_marked(text: str, marks: list[_Mark], game: Game) -> tuple[Parts, str]:
    """The move, and the text after it."""
    mark = marks[-1]
    check_introduction(text[max(0, mark.start - LONGEST_PHRASE) : mark.start])
    parts, rest = _marked(text, mark)
    earlier = _action_if_any(text, marks[-2], game) if len(marks) > 1 else None
    if earlier is not None and earlier != action_of(parts, game):
        if _in_one_list(marks[-3:], text):
            raise ValueError("it names several moves, in a list")
        check_it_supersedes(text[marks[-2].end : mark.start], text[mark.start : mark.end], rest)
    return parts, rest


def _action_if_any(text: str, mark: _Mark, game: Game) -> int | None:
    try:
        return action_of(_marked(text, mark)[0], game)
    except ValueError:
        return None


def _marked(text: str, mark: _Mark) -> tuple[Parts, str]:
    if mark.phrases is None:
        return _opening_move(text[mark.end :].lstrip().removeprefix("- "), _REMARK)
    if not mark.phrases:
        raise ValueError("its answer is cut off or malformed, so it names no move")
    before = SENTENCE_END.split(text[max(0, mark.start - LONGEST_PHRASE) : mark.start])[-1]
    named = _NAMES_WHAT_FOLLOWS.search(before)  # as in "play the \boxed{5}"
    noun = f"{named['noun'] or named[0]} " if named else ""
    readings = [
        _opening_move(noun + phrase if phrase.isdigit() else phrase, _REMARK)
        for phrase in map(str.strip, mark.phrases)
    ]
    if len({_as_written(parts) for parts, _ in readings}) > 1:
        raise ValueError("it names several moves")
    return readings[-1][0], f"{readings[-1][1]} {text[mark.end :]}"


def _in_one_list(marks: list[_Mark], text: str) -> bool:
    """Two items, two boxes with no word between, or three lines in a row."""
    *_, one, other = marks
    return (
        (one.listed and other.listed)
        or bool(_NO_WORDS.fullmatch(text, one.end, other.start))
        or (len(marks) > 2 and text.count("\n", marks[0].start, other.start) == 2)
    )


def _as_written(parts: Parts) -> str:
    return parts.get("column") or parts.get("number") or str(parts)


def _opening_move(text: str, remark: re.Pattern[str]) -> tuple[Parts, str]:
    """The move that the text's first line is, up to a remark on it, and whatever follows."""
    line, _, below = text.partition("\n")
    if (remark is _REMARK or not below) and (parts := parse(line)):
        return parts, text[len(line) :]
    for cut in reversed([*remark.finditer(line[:LONGEST_PHRASE])]):
        parts = parse(line[: cut.start()])
        # A bare number before a stop or a bracket may be a card, or begin a list.
        if parts and ("number" not in parts or REASON.match(line, cut.start())):
            return parts, text[cut.start() :]
    raise ValueError(_why_no_move(line[:LONGEST_PHRASE]))


def _why_no_move(line: str) -> str:
    """Only the wording of a refusal rests on this search."""
    if re.search(r"n't\b|\b(?:not|no|never|avoid|skip|anything but)\b", line):
        return "it says what not to do: name only the move that you choose"
    if len(re.findall(r"(?<![\w.])\d\b|\bdraw\b", line)) > 1:
        return 'it names several moves, or none plainly: end with "Move:" and one legal move'
    return _NO_MOVE
