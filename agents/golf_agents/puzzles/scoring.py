"""`score_puzzles`: a model's answers, beside what habits and agents choose in the same puzzles."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents._support.executors import Execution, Progress
from golf_agents._support.extras import MissingExtra, require
from golf_agents.benchmark.entrants import Policies, enter
from golf_agents.benchmark.playing import ask
from golf_agents.policies.answers import Sampler
from golf_agents.puzzles.files import answer_to, read_answers, read_puzzles
from golf_agents.puzzles.puzzle import NO_MOVE, Puzzle, id_of
from golf_agents.puzzles.scores import PuzzleScores
from golf_env.cards import COLUMNS
from golf_env.rules import DRAW

HABITS = ("random", "deepest", "longest-chain")
AGENTS = ("ppo", "afterstate", "afterstate-search")  # `afterstate-deep` takes too long

_ROWS_AT_ONCE = 256


def score_puzzles(
    puzzles: str | os.PathLike[str],
    answers: str | os.PathLike[str] | Mapping[str, Any],
    against: Policies | None = None,
    *,
    progress: Progress | None = None,
) -> PuzzleScores:
    """The loss of a model's answers, and the shares that are optimal and that name no legal move.

    Args:
        puzzles: a file from `make_puzzles` or `write_test_puzzles`.
        answers: a dict by id, or a file with `id` and `answer`, as lines of JSON, a JSON list or
            CSV. A missing answer counts as no move.
        against: policies to show after the habits, as `compare` takes them. By default `ppo`,
            `afterstate` and `afterstate-search`, if torch is installed.
        progress: called with what is being done, how much is done, and how much there is in all.
    """
    asked = read_puzzles(Path(puzzles))
    by_id = {puzzle.id: puzzle for puzzle in asked}
    if isinstance(answers, Mapping):
        texts = {id_of(key): answer_to(id_of(key), each, by_id) for key, each in answers.items()}
    else:
        texts = read_answers(Path(answers), by_id)
    others = dict(_fixed_answers(asked))
    for policies in (HABITS, _shipped_agents() if against is None else against):
        others |= _choices(policies, asked, Execution(progress=progress)) if policies else {}
    moves = [puzzle.move(texts.get(puzzle.id, "")) for puzzle in asked]
    return PuzzleScores(asked, moves, others, missing=len(asked) - len(texts))


def _shipped_agents() -> Sequence[str]:
    try:
        require("train", "scoring the shipped agents")
    except MissingExtra as error:
        warnings.warn(str(error), stacklevel=3)
        return ()
    return AGENTS


def _fixed_answers(puzzles: Sequence[Puzzle]) -> Iterator[tuple[str, list[int]]]:
    """The habits that look at no card. Of the columns, the one that does best here is shown."""
    legal = [puzzle.game.legal_actions() for puzzle in puzzles]

    def always(action: int) -> list[int]:
        return [action if action in actions else NO_MOVE for actions in legal]

    column = min(range(COLUMNS), key=lambda each: sum(map(Puzzle.loss, puzzles, always(each))))
    yield "always draw", always(DRAW)
    yield f"always column {column}", always(column)
    yield "first legal move", [actions[0] for actions in legal]


def _choices(
    policies: Policies, puzzles: Sequence[Puzzle], execution: Execution
) -> dict[str, list[int]]:
    moves: dict[str, np.ndarray] = {}
    for rules in dict.fromkeys(puzzle.game.rules for puzzle in puzzles):
        rows = [row for row, puzzle in enumerate(puzzles) if puzzle.game.rules == rules]
        for entrant in enter(policies, rules):
            if not entrant.can_play:
                raise ValueError(f"{entrant.label} holds played hands, and cannot answer puzzles")
            label = entrant.label + f" ({entrant.replica + 1})" * bool(entrant.replica)
            policy, sampler = entrant.build(0), Sampler(0)
            own = moves.setdefault(label, np.full(len(puzzles), NO_MOVE))
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                execution.report(label, first, len(rows))
                some = [puzzles[row] for row in rows[first : first + _ROWS_AT_ONCE]]
                own[rows[first : first + _ROWS_AT_ONCE]] = ask(
                    policy,
                    np.stack([puzzle.game.observation() for puzzle in some]),
                    np.stack([puzzle.game.action_mask() for puzzle in some]),
                    label,
                    [f"puzzle {puzzle.id}" for puzzle in some].__getitem__,
                    sampler=sampler,
                )
    return {label: own.tolist() for label, own in moves.items()}
