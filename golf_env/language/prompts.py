"""The rules and a position in words. They tell what the observation tells, and no more."""

import numpy as np
from numpy.typing import ArrayLike

from golf_env._views.render import card_face
from golf_env.boards import BoardLike, as_board
from golf_env.cards import Board, Card, layout_of, make_card, rank_of
from golf_env.game import Game, observed_rules, rules_for
from golf_env.language.moves import move_name
from golf_env.observation import decode
from golf_env.rules import ends_in_words

Position = BoardLike | ArrayLike

_GOALS = {
    "cards": "Leave as few cards in the columns as you can: each one left is a stroke.",
    "win": "Clear every column: nothing else counts.",
}
# It shows no example of a move, because small models copy one.
_RULES = """\
You are playing Golf solitaire. {goal}
The ranks run A 2 3 4 5 6 7 8 9 10 J Q K, and suits do not matter.
Each column is listed from its deepest card to its exposed card, which comes last.
On each turn, make one move:
- Play a column's exposed card onto the waste. It must be one rank above or below the waste's \
card. {on_a_king}
- Draw, which turns a random unseen card onto the waste. You may draw even when you could play, \
but there is no redeal.
The hand ends when the columns are clear or no move is legal.
Choose the best of the legal moves. End your answer with a line that has "Move:" and then that \
one move alone, as it is written in the list. Write nothing after it."""


def prompt_for(position: Position, rules: str | None = None) -> str:
    """Put the rules and a position into words. `read_move` reads a model's answer to them.

    Args:
        position: an observation, a deal number, a `Board`, a `Game` or board text.
        rules: by default a `Game`'s own, or else `strict`. An observation needs them.

    Returns:
        The prompt, with neither suits nor the stock's order. The rules come first, so prompts
        share a prefix.
    """
    game = game_shown(position, rules)
    return f"{rules_in_words(game.rules)}\n\n{position_in_words(game)}"


def game_shown(position: Position, rules: str | None) -> Game:
    """What a player sees of a position in any form."""
    is_sequence = isinstance(position, list | tuple) and not isinstance(position, Board)
    if is_sequence or getattr(position, "ndim", 0) > 0:
        return Game.unchecked(decode(np.asarray(position)), observed_rules(rules))
    return Game.unchecked(layout_of(as_board(position)), rules_for([position], rules))


def rules_in_words(rules: str, reward: str = "cards") -> str:
    return _RULES.format(goal=_GOALS[reward], on_a_king=ends_in_words(rules))


def position_in_words(game: Game, *, counted: bool = True, ended: bool = False) -> str:
    """Unless `counted`, the unseen cards are left out. `ended` is for a hand that was cut short."""
    lines = [f"Column {i}: {_ranks(cards) or 'empty'}" for i, cards in enumerate(game.columns)]
    lines.append(f"Waste: {_ranks((game.waste,))}")
    if counted:
        lines.append(
            f"Unseen cards, in no order: {_ranks(layout_of(game.board()).stock) or 'none'}"
        )
    if ended or game.is_over:
        lines.append(f"The hand is over. Cards left: {game.strokes}")
    else:
        lines.append(f"Legal moves: {', '.join(map(move_name, game.legal_actions()))}")
    return "\n".join(lines)


def _ranks(cards: tuple[Card, ...]) -> str:
    return " ".join(card_face(make_card(rank_of(card))) for card in cards)
