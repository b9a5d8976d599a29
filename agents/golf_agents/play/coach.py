"""Exact advice for a person's hand, from one solve of its deal."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from golf_agents.display.words import describe_mistake, score_split
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.reviews.pricing import price_with
from golf_agents.solvers.hidden.afterstates import CostTable, solve_afterstates, stocks_along
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Choices, action_losses
from golf_env import DRAW, Board, Game
from golf_env._native.positions import position_of
from golf_env.records import Record

_MISTAKES_TO_LIST = 5


class Coach:
    """It solves when it is first asked, and then answers any line of play at once."""

    def __init__(self, board: Board, rules: str, waiting: Callable[[str], None]) -> None:
        self._board, self._rules, self._waiting = board, rules, waiting

    @functools.cached_property
    def _table(self) -> CostTable:
        """It has the stocks that this hand will have. The values owe nothing to their order."""
        self._waiting("Solving this deal once, which takes a few seconds...")
        root, stocks = position_of(self._board), stocks_along([self._board])
        return solve_afterstates(root, self._rules, FEWEST_STROKES, stocks=stocks)[1]

    def hint(self, game: Game) -> str:
        (values,) = Choices(position_of(game.board())[None], self._rules).values(
            self._table, FEWEST_STROKES
        )
        losses, lines = action_losses(values, FEWEST_STROKES), []
        for action in game.legal_actions():
            name = "draw" if action == DRAW else f"column {action}"
            verdict = "best" if losses[action] < OPTIMAL_LOSS else f"loses {losses[action]:.3f}"
            lines.append(f"  {name:<9}{values[action]:7.3f}  {verdict}")
        return "\n".join(lines)

    def review(self, actions: Sequence[int]) -> str:
        (hand,) = price_with(
            [Record(self._rules, self._board, actions)], FEWEST_STROKES, self._table
        )
        score, *terms = score_split(hand.outcome, hand.par, hand.loss, hand.luck, FEWEST_STROKES)
        lines = [
            f"Your {score[1]} = " + ", ".join(f"{name} {figure}" for name, figure in terms) + "."
        ]
        worst = np.argsort(-hand.losses, kind="stable")[:_MISTAKES_TO_LIST]
        for move in sorted(worst[hand.is_mistake[worst]].tolist()):
            mistake = describe_mistake(actions[move], int(hand.best_actions[move]))
            lines.append(f"  Move {move + 1} lost {hand.losses[move]:.3f}: you {mistake}.")
        if (others := int(hand.is_mistake.sum()) - _MISTAKES_TO_LIST) > 0:
            lines.append(f"  Smaller mistakes: {others}.")
        return "\n".join(lines if hand.is_mistake.any() else [*lines, "  Every move was optimal."])
