"""`score_puzzles`: a model's answers, beside what habits and agents choose in the same puzzles."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents._support.executors import Execution, Progress
from golf_agents._support.extras import MissingExtra, require
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.entrants import Entrant, Policies
from golf_agents.benchmark.playing import chances_of
from golf_agents.benchmark.samples import Metric, Sample
from golf_agents.benchmark.starts import Deals
from golf_agents.puzzles.files import answer_to, read_answers, read_puzzles
from golf_agents.puzzles.puzzle import NO_MOVE, Puzzle, id_of
from golf_agents.puzzles.replies import NoAnswer
from golf_agents.puzzles.scores import MODEL, PuzzleScores, Score
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS
from golf_env._native.positions import from_observations
from golf_env.cards import COLUMNS
from golf_env.rules import ACTIONS, DRAW
from golf_env.sizes import SIZES
from golf_env.starts import sized

HABITS = ("random", "deepest", "longest-chain")
AGENTS = ("ppo", "afterstate", "afterstate-search")  # `afterstate-deep` takes too long

_MOVES = (*range(ACTIONS), NO_MOVE)  # so that `NO_MOVE` is its own index
_ROWS_AT_ONCE = 256

# By label: its chances, shaped (seeds, puzzles, moves), and the keywords of its `Score`.
_Players = dict[str, tuple[np.ndarray, dict[str, Any]]]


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
    given = [texts.get(puzzle.id, NoAnswer.MISSING) for puzzle in asked]
    losses = np.array([[*map(puzzle.loss, _MOVES)] for puzzle in asked])
    legal = np.array([[*puzzle.game.action_mask(), False] for puzzle in asked])
    column = int(losses[:, :COLUMNS].sum(axis=0).argmin())  # of the columns, the best is shown
    moves = {
        MODEL: [*map(Puzzle.move, asked, given)],
        "always draw": [DRAW] * len(asked),
        f"always column {column}": [column] * len(asked),
        "first legal move": legal.argmax(axis=1).tolist(),
    }
    certain = np.eye(len(_MOVES))
    players: _Players = {name: (certain[[own]], {"name": name}) for name, own in moves.items()}
    for policies in (HABITS, _shipped_agents() if against is None else against):
        if policies:
            players |= _choices(policies, asked, trust, Execution(progress=progress))

    def sample(metric: Metric, chances: np.ndarray, by_move: np.ndarray) -> Sample:
        values = (chances * by_move).sum(axis=2)
        is_event = metric.is_event and bool(np.isin(values, (0, 1)).all())
        return Sample(metric._replace(is_event=is_event), values, [each.layout for each in asked])

    figures = {
        "loss": (Metric("loss", most=float(losses.max())), losses),
        "optimal_share": (Metric.share("optimal"), losses < OPTIMAL_LOSS),
        "no_move_share": (Metric.share("no move", sign=1), ~legal),
    }
    scores = {
        name: Score(
            measured={k: sample(a, chances, b) for k, (a, b) in figures.items()}, **keywords
        )
        for name, (chances, keywords) in players.items()
    }
    about = {key: [getattr(each, key) for each in asked] for key in ("id", "size", "difficulty")}
    unanswered = {why.name.lower(): given.count(why) for why in NoAnswer}
    return PuzzleScores(policies=scores, about=about, unanswered=unanswered)


def _shipped_agents() -> Sequence[str]:
    try:
        require("train", "scoring the shipped agents")
    except MissingExtra as error:
        warnings.warn(str(error), stacklevel=3)
        return ()
    return AGENTS


def _choices(
    policies: Policies, puzzles: Sequence[Puzzle], trust: bool, execution: Execution
) -> _Players:
    players: _Players = {}
    sizes = Deals(
        [
            sized(1, SIZES[each.size]) if each.size in SIZES else each.game.board()
            for each in puzzles
        ]
    )
    for rules in dict.fromkeys(puzzle.game.rules for puzzle in puzzles):
        rows = [row for row, puzzle in enumerate(puzzles) if puzzle.game.rules == rules]
        contest = Contest.of(policies, rules, "full", None, "strokes", trust)
        if contest.files:
            raise ValueError(
                f"{contest.files[0].label} holds played hands, and cannot answer puzzles"
            )
        for own, keywords in contest.labels(sizes):
            if keywords["name"] == MODEL:
                raise ValueError(f"{MODEL} is the model's label: give the policy another")
            empty = np.zeros((len(own), len(puzzles), len(_MOVES)))
            chances, noted = players.setdefault(keywords["name"], (empty, keywords))
            noted["trained_on"] = noted["trained_on"] or keywords["trained_on"]
            some = [puzzles[row] for row in rows]
            chances[:, rows, :ACTIONS] = [
                _chances(contest.entrants[i], some, execution) for i in own
            ]
    return players


def _chances(entrant: Entrant, puzzles: Sequence[Puzzle], execution: Execution) -> np.ndarray:
    policy, chances = entrant.build(0), []
    for first in range(0, len(puzzles), _ROWS_AT_ONCE):
        execution.report(entrant.label, first, len(puzzles))
        some = puzzles[first : first + _ROWS_AT_ONCE]
        positions = from_observations(np.stack([puzzle.game.observation() for puzzle in some]))
        masks = np.stack([puzzle.game.action_mask() for puzzle in some])
        name = [f"puzzle {puzzle.id}" for puzzle in some].__getitem__
        chances.append(chances_of(policy, positions, masks, entrant.label, name))
    return np.concatenate(chances)
