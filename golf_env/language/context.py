"""Whether the text around a move lets it stand. These searches can only refuse an answer.

Text comes in lower case, with single spaces and no empty lines.
"""

import re

from golf_env.game import Game
from golf_env.language.moves import LONGEST_PHRASE, action_of, move_name, parse, playable_as_card

SENTENCE_END = re.compile(r"\n|(?<=[.!?;]) ")
REASON = re.compile(
    r",? (?=because\b|since\b|as (?:it|this|that|there)\b|which\b|so that\b"
    r"|to (?:uncover|expose|reveal|free|start|keep|continue|extend|clear|open|set up)\b)"
)

_MOVE = r"(?:col(?:umn)? \d|draw(?:ing)?)\b"
_MOVES = re.compile(r"\bcol(?:umn)? (\d)\b|\bdraw(?:ing)?\b")
_BAD = r"(?:bad|wrong|worse|worst|poor|mistake|blunder|illegal|rejected|tempting)\b"
_CLAUSE_END = re.compile(r"[,:] |\b(?:so|therefore|thus)\b")

# Before a move.
_SUPPOSING = re.compile(
    r"\b(?:if|unless|suppose|example|e\.g|alternative\w*|(?<!best )(?<!other )option|otherwise"
    r"|at first|normally|usually|you said)\b|~~"
)
_HEDGE = re.compile(
    r"n't\b|\b(?:not|no|never|cannot|avoid|skip|except|but|than|instead of|or|and|then|next"
    rf"|maybe|perhaps|might|could|such as|{_BAD})\b"
)
_HEADING = re.compile(
    r"(?:(?:do not|don't|never|avoid)(?: \w+){0,2}:|(?:for )?example|e\.g\.|.* something like"
    r"|(?:the )?(?:expected |total )?(?:number of|strokes)\b[^,.]*(?: is|:| =)"
    r"|(?:previous|last) (?:turn|move)"
    rf"|(?:an? |the )?(?:{_BAD}|format (?:is|should))(?: \w+){{0,3}})[:,]?"
)
_LATER = re.compile(
    r"(?:^|\W )(?:(?:next|then|after(?: that| this|wards)?|later|alternative\w*|rejected)"
    r"(?: turn| moves?)?[:,]|(?:on the )?next turn|runner-up|(?:turn|step) [2-9]:?$)"
)
_NEW_TURN = re.compile(r"^(?:user|human|observation|question|legal moves)(?::|$)", re.MULTILINE)
_CONCLUSION = re.compile(r"\b(?:final|best|better|correct\w*|revised|so|therefore|thus|overall)\b")

# After a move.
_SECOND_THOUGHT = re.compile(
    r"(?:(?:oh|ah),? )?(?:(?:wait|hold on|actually|hm+|oops|sorry|correction|edit|scratch"
    r"|never ?mind|just kidding|on (?:second|further|reflection)|thinking again|let me(?! know)"
    r"|let's re\w+|or|but|unless|maybe|perhaps|instead|illegal|wrong"
    r"|i (?:mean|meant|changed?|take|was wrong|made a mistake)"
    r"|(?:that|this)(?: is|'s| was) (?:wrong|illegal|not legal|refused|a mistake))\b"
    r"|no(?:pe)?(?:[,.!]|$| wait))|.*\binstead\W*$"
)
_DISOWNED = re.compile(
    r"(?:^\W*|(?<!draw )(?<!drawing )(?<!column \d )\b(?:is|would be) )(?:(?:an?|the) )?"
    rf"(?:{_BAD}|not (?:an? |the )?(?:good|best|legal|rec))"
    r"|^\W*(?:if|cannot|can't)\b|\bor (?:col|draw)"
)
_PREFERRED = re.compile(
    rf"(?<!than )(?<!nor )(?P<first>{_MOVE}) (?:is|would be|looks|seems) (?:(?!not)\w+ )?"
    r"(?:better|best|stronger)\b|\b(?:i(?:'ll|'d| will| would)? (?:prefer|choose|pick|go with)"
    r"|(?:choice|decision)(?: is|:)|(?:new|updated) move:) (?P<last>[^,]*)"
)
_ASIDE = re.compile(
    r"(?:then|next|after|later|alternative\w*|other|second|worst|previous|legal|why|reason\w*)\b"
)
_TURNS = re.compile(r"\b(?:but|however|although|though)\b|\?")
_FROM_THE_PROMPT = "which turns a random unseen card"


def check_introduction(before: str) -> None:
    """A marked move must not be a supposition, an example or a warning."""
    sentence = SENTENCE_END.split(before)[-1]
    if (
        _SUPPOSING.search(sentence)
        or _HEDGE.search(_CLAUSE_END.split(sentence)[-1])
        or _HEADING.fullmatch(_heading(before))
    ):
        raise ValueError("it weighs a move, or says what not to do: name the one that you choose")


def _heading(before: str) -> str:
    """The line that leads up to a mark, or the one above a mark that begins its own."""
    return before[-LONGEST_PHRASE:].rstrip().rpartition("\n")[2].strip(" #>-")


def check_it_supersedes(between: str, label: str, rest: str) -> None:
    """Of two marked moves, the later may be a plan's next step, or one more item in a survey."""
    sentences = SENTENCE_END.split(between)
    is_choice = (
        not re.search(r"\w", rest)  # it ends the answer, as the prompt asks
        or _CONCLUSION.search(f"{_heading(between)} {label}")
        or any(_SECOND_THOUGHT.match(each[:LONGEST_PHRASE]) for each in sentences)
    )
    if not is_choice or _LATER.search(_heading(between)) or _NEW_TURN.search(between):
        raise ValueError("it names several moves: end with the one that you choose now")


def check_it_stands(action: int, rest: str, game: Game) -> None:
    """Remarks may follow an answer. Second thoughts, and other moves, may not."""
    if _DISOWNED.search(SENTENCE_END.split(rest[:LONGEST_PHRASE])[0].partition("because")[0]):
        raise ValueError(f"it has second thoughts after {move_name(action)}")
    for sentence in dict.fromkeys(SENTENCE_END.split(rest)):
        sentence = sentence.lstrip(" .,!-#>()[]}\\").rstrip(" )")[:LONGEST_PHRASE]
        if _SECOND_THOUGHT.match(sentence) or sentence.startswith("?"):
            raise ValueError(f"it has second thoughts after {move_name(action)}")
        if not _ASIDE.match(sentence) and (other := _stated(sentence, game)) not in (None, action):
            raise ValueError(f"it names several moves: {move_name(action)}, {move_name(other)}")


def _stated(sentence: str, game: Game) -> int | None:
    """The move that a sentence is, or says is the better one."""
    if preferred := _PREFERRED.search(sentence):
        parts = parse(preferred["last"] or (preferred["first"] or "").removesuffix("ing"))
    else:
        parts = parse(sentence.rpartition(": ")[2].partition(" - ")[0])
        if parts and ": " in sentence and not parts.keys() & {"draw", "column"}:
            return None  # as in "cards left: 3"
    try:
        return action_of(parts, game) if parts else None
    except ValueError:
        return None


def check_sole_reason(action: int, rest: str) -> None:
    """With no mark, a move may be the subject of any sentence. So only its reason may follow."""
    named = {f"column {found[1]}" if found[1] else "draw" for found in _MOVES.finditer(rest)}
    compares = rest.lstrip(", ").startswith(("which", "to ")) and named - {move_name(action)}
    if compares or _TURNS.search(rest) or _FROM_THE_PROMPT in rest:
        raise ValueError('it names several moves, or none plainly: end with "Move:" and one move')


def check_number_is_no_card(action: int, text: str, game: Game) -> None:
    """A bare number is an action, unless the answer speaks of a playable card of that rank."""
    speaks_of_it = re.search(
        rf"\b(?:the|an?) {action}\b|\bone (?:rank )?(?:above|below)", text
    ) or (re.search(r"\bcard\b", text) and move_name(action) not in text)
    if speaks_of_it and (columns := playable_as_card(str(action), game)) and action not in columns:
        raise ValueError(f"it names several moves: {action} may be an action or a card")
