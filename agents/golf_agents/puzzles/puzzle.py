"""A puzzle, its line of JSON, and the reward of an answer to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from golf_agents.puzzles.replies import Answer, NoAnswer, answer_in
from golf_env import Game, prompt_for, write_board
from golf_env.cards import layout_of
from golf_env.checks import as_typed, check_format
from golf_env.language.answers import judge
from golf_env.rules import ACTIONS

PUZZLE_FORMAT = 1
NO_MOVE = -1
# The least that the second-best move loses, in strokes.
DIFFICULTIES = {"easy": 1.0, "medium": 0.5, "hard": 0.0}

Completion = str | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Puzzle:
    id: str
    game: Game  # its stock is sorted
    losses: tuple[float | None, ...]  # by action
    size: str
    layout: str  # puzzles that share it are not independent

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """The prompt and the difficulty are not read, since they follow from the rest."""
        for key in ("id", "position", "rules", "losses"):
            if fields.get(key) is None:
                raise ValueError(f'the puzzle has no "{key}"')
        try:
            check_format("the puzzle", as_typed(fields.get("format", 1)), PUZZLE_FORMAT)
            game = Game.from_text(fields["position"], as_typed(fields["rules"]))
            losses = tuple(None if x is None or x != x else float(x) for x in fields["losses"])
        except (TypeError, OverflowError) as error:
            raise ValueError(f"not a puzzle: {error}") from None
        priced = [a for a, loss in enumerate(losses) if loss is not None and 0 <= loss < math.inf]
        if len(losses) != ACTIONS or not priced or priced != game.legal_actions():
            raise ValueError(
                '"losses" must have a loss for each legal action, and null for the rest'
            )
        name = id_of(fields["id"])
        size, layout = fields.get("size") or "unknown", fields.get("layout") or name
        return cls(name, game, losses, str(size), str(layout))

    def as_dict(self, *, chat: bool = False) -> dict[str, Any]:
        prompt = prompt_for(self.game)
        return {
            "format": PUZZLE_FORMAT,
            "id": self.id,
            "layout": self.layout,
            "rules": self.game.rules,
            "size": self.size,
            "difficulty": self.difficulty,
            "losses": list(self.losses),
            "position": write_board(layout_of(self.game.board())),
            "prompt": [{"role": "user", "content": prompt}] if chat else prompt,
        }

    @property
    def _ranked_losses(self) -> list[float]:
        return sorted(self.loss(action) for action in self.game.legal_actions())

    @property
    def difficulty(self) -> str:
        margin = self._ranked_losses[:2][-1]
        return next(name for name, least in DIFFICULTIES.items() if margin >= least)

    def move(self, answer: Answer) -> int:
        """The legal action that an answer names, or `NO_MOVE`."""
        if isinstance(answer, NoAnswer):
            return NO_MOVE
        action, refused = judge(answer, self.game)
        return NO_MOVE if refused else action

    def loss(self, action: int) -> float:
        """To name no legal move costs a stroke more than the worst one, so it never pays."""
        loss = None if action == NO_MOVE else self.losses[action]
        return self._ranked_losses[-1] + 1 if loss is None else loss


def id_of(value: Any) -> str:
    return str(as_typed(value) if isinstance(value, float) else value).strip()


def puzzle_reward(completions: Sequence[Completion], **columns: Any) -> list[float]:
    """Pay each answer to a puzzle. This is a reward function for TRL, as it is.

    Args:
        completions: strings, lists of chat messages, or a service's replies.
        columns: a list for each key of the puzzles, in the order of `completions`. It needs
            `position`, `rules` and `losses`, and ignores the rest.

    Returns:
        Minus the loss of each answer's move. An answer that does not end with a legal move gets
        one less than its puzzle's worst move.
    """
    if isinstance(completions, str):
        raise TypeError("puzzle_reward takes a list of completions: put this one in a list")
    keys = ("position", "rules", "losses")
    for key in keys:
        if key not in columns:
            raise ValueError(f'puzzle_reward needs the puzzles\' column "{key}"')
        if isinstance(columns[key], str) or len(columns[key]) != len(completions):
            raise ValueError(f'"{key}" must be a list with an item for each completion')
    rewards = []
    for row, completion in enumerate(completions):
        puzzle = Puzzle.parse({"id": row} | {key: columns[key][row] for key in keys})
        rewards.append(0.0 - puzzle.loss(puzzle.move(answer_in(completion))))  # never -0.0
    return rewards
