"""`score_puzzles`: a model's answers, beside what habits and agents choose in the same puzzles."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents._support.executors import Execution, Progress
from golf_agents._support.extras import MissingExtra, require
from golf_agents.benchmark.entrants import Entrant, Policies, enter
from golf_agents.benchmark.playing import answer_of
from golf_agents.policies.answers import as_probabilities
from golf_agents.policies.protocol import Masks, Policy, Probabilities
from golf_agents.policies.stochastic import Noisy, Stochastic, mixed
from golf_agents.puzzles.files import answer_to, read_answers, read_puzzles
from golf_agents.puzzles.puzzle import NO_MOVE, Puzzle, id_of
from golf_agents.puzzles.replies import NoAnswer
from golf_agents.puzzles.scores import Choice, PuzzleScores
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
    trust: bool = False,
    progress: Progress | None = None,
) -> PuzzleScores:
    """Score a model's answers to puzzles.

    Args:
        puzzles: a file from `make_puzzles` or `write_test_puzzles`.
        answers: a dict by id, or a file with `id` and `answer`, as lines of JSON, a JSON list or
            CSV, or a batch's output. A missing answer, a failed request and an answer that was cut
            off each count as no move.
        against: policies to show after the habits, as `compare` takes them. By default `ppo`,
            `afterstate` and `afterstate-search`, if torch is installed.
        trust: let an SB3 zip among those run its own pickled code.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        Each player's loss, and its shares of answers that are optimal and that name no legal move.
    """
    asked = read_puzzles(Path(puzzles))
    by_id = {puzzle.id: puzzle for puzzle in asked}
    if isinstance(answers, Mapping):
        texts = {id_of(key): answer_to(id_of(key), each, by_id) for key, each in answers.items()}
    else:
        texts = read_answers(Path(answers), by_id)
    others = dict[str, Sequence[Choice]](_fixed_answers(asked))
    for policies in (HABITS, _shipped_agents() if against is None else against):
        if policies:
            others |= _choices(policies, asked, trust, Execution(progress=progress))
    given = [texts.get(puzzle.id, NoAnswer.MISSING) for puzzle in asked]
    moves = [*map(Puzzle.move, asked, given)]
    return PuzzleScores(asked, moves, others, {why: given.count(why) for why in NoAnswer})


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
    policies: Policies, puzzles: Sequence[Puzzle], trust: bool, execution: Execution
) -> dict[str, list[Choice]]:
    choices: dict[str, list[Choice]] = {}
    for rules in dict.fromkeys(puzzle.game.rules for puzzle in puzzles):
        rows = [row for row, puzzle in enumerate(puzzles) if puzzle.game.rules == rules]
        for entrant in enter(policies, rules, trust=trust):
            if not entrant.can_play:
                raise ValueError(f"{entrant.label} holds played hands, and cannot answer puzzles")
            label = entrant.label + f" ({entrant.replica + 1})" * bool(entrant.replica)
            own = choices.setdefault(label, [NO_MOVE] * len(puzzles))
            chances = _chances(entrant, [puzzles[row] for row in rows], execution)
            for row, each in zip(rows, chances, strict=True):
                own[row] = {int(action): float(each[action]) for action in each.nonzero()[0]}
    return choices


def _chances(entrant: Entrant, puzzles: Sequence[Puzzle], execution: Execution) -> np.ndarray:
    """Of each action, so that a policy's row is its expectation wherever that can be known."""
    policy, chances = entrant.build(0), []
    for first in range(0, len(puzzles), _ROWS_AT_ONCE):
        execution.report(entrant.label, first, len(puzzles))
        some = puzzles[first : first + _ROWS_AT_ONCE]
        observations = np.stack([puzzle.game.observation() for puzzle in some])
        masks = np.stack([puzzle.game.action_mask() for puzzle in some])
        name = [f"puzzle {puzzle.id}" for puzzle in some].__getitem__
        chances.append(_probabilities(policy, observations, masks, entrant.label, name))
    return np.concatenate(chances)


def _probabilities(
    policy: Policy, observations: np.ndarray, masks: Masks, label: str, name: Callable[[int], str]
) -> Probabilities:
    if isinstance(policy, Noisy):
        own = _probabilities(policy.policy, observations, masks, label, name)
        return mixed(own, policy.share, masks)
    ask = policy.probabilities if isinstance(policy, Stochastic) else policy
    return as_probabilities(answer_of(ask, observations, masks, label, name))
