"""`TextInterface`: a fair view of Golf for language models."""

import string
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from golf_env._views.render import card_face
from golf_env.cards import Card, make_card, rank_of
from golf_env.env import Info, NoMove
from golf_env.game import Game
from golf_env.language.answers import LONGEST_ANSWER, move_name, read_move
from golf_env.observation import CELLS, GRID, decode
from golf_env.rules import ends_in_words

_LONGEST_TEXT = 2**10
_GOALS = {
    "cards": "Leave as few cards in the columns as you can: each one left is a stroke.",
    "win": "Clear every column: nothing else counts.",
}
_PROMPT = """\
You are playing Golf solitaire. {goal}
The ranks run A 2 3 4 5 6 7 8 9 10 J Q K, and suits do not matter.
Each column is listed from its deepest card to its exposed card, which comes last.
On each turn, make one move:
- Play a column's exposed card onto the waste. It must be one rank above or below the waste's \
card. {on_a_king}
- Draw, which turns a random unseen card onto the waste. You may draw even when you could play, \
but there is no redeal.
The hand ends when the columns are clear or no move is legal.
End your answer with one line, such as "Move: column 3" or "Move: draw"."""


class TextInterface(gymnasium.Wrapper[str, str, Any, Any], RecordConstructorArgs):
    """Observations and actions as strings. The text tells what the tensor tells, and no more.

    `prompt` has the rules. An answer that names no move, or several, is an illegal action like
    any other, and the next text begins with the reason. After a step, `info` also has `action`,
    which is -1 if none was named, and `reason`, which is empty if the move was legal.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        if not isinstance(env, gymnasium.Env):
            raise TypeError("TextInterface wraps a single environment: make one for each player")
        if env.observation_space.shape not in ((CELLS,), GRID):
            raise TypeError("TextInterface needs the plain observation: apply it first")
        super().__init__(env)
        settings = env.get_wrapper_attr("settings")
        self._rules: str = settings.rules
        self._seen: Game | None = None
        self.prompt = _PROMPT.format(
            goal=_GOALS[settings.reward], on_a_king=ends_in_words(self._rules)
        )
        self.observation_space = spaces.Text(_LONGEST_TEXT, charset=string.printable)
        self.action_space = spaces.Text(LONGEST_ANSWER, min_length=0, charset=string.printable)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[str, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._hole = info.get("hole", 0)  # on a course
        return self._describe(observation, info, ended=False), info

    def step(self, action: str) -> tuple[str, Any, bool, bool, Info]:
        if not isinstance(action, str):
            raise TypeError(f'an action must be text, such as "column 3", not {action!r:.60}')
        if (seen := self._seen) is None:
            raise gymnasium.error.ResetNeeded("no hand is in play: call reset() first")
        move: Any  # an action, or a `NoMove`
        try:
            move = read_move(action, seen)
        except ValueError as error:
            move = NoMove(str(error))
        observation, reward, terminated, truncated, info = self.env.step(move)
        info["action"], info["reason"] = -1 if isinstance(move, NoMove) else move, ""
        text = self._describe(observation, info, ended=terminated or truncated)
        if info.get("hole", 0) > self._hole:
            text = f"That hand left {info['scorecard'][-1]} cards. A new one begins.\n{text}"
        self._hole = info.get("hole", 0)
        if info["illegal"]:
            info["reason"] = move.reason if isinstance(move, NoMove) else _why_not(move, seen)
            text = f"Your answer was refused: {info['reason']}.\n{text}"
        return text, reward, terminated, truncated, info

    def _describe(self, observation: Any, info: Info, *, ended: bool) -> str:
        """From the observation, so that neither suits nor the stock's order can show."""
        board = decode(observation)
        # Any ranks will do for the stock, which is only counted here.
        counted = board._replace(stock=(board.waste,) * info["stock_left"])
        self._seen = game = Game.unchecked(counted, self._rules)
        lines = [f"Column {i}: {_names(cards) or 'empty'}" for i, cards in enumerate(board.columns)]
        lines.append(f"Waste: {_names((board.waste,))}")
        if len(board.stock) == info["stock_left"]:  # not so under `HideCounts`
            lines.append(f"Unseen cards, in no order: {_names(board.stock) or 'none'}")
        if ended or game.is_over:
            return "\n".join([*lines, f"The hand is over. Cards left: {game.strokes}"])
        return "\n".join(
            [*lines, f"Legal moves: {', '.join(map(move_name, game.legal_actions()))}"]
        )


def _why_not(action: int, game: Game) -> str:
    return f"{move_name(action)} is illegal, because {game.why_illegal(action)}"


def _names(cards: tuple[Card, ...]) -> str:
    return " ".join(card_face(make_card(rank_of(card))) for card in cards)
