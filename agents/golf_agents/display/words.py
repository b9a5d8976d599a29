"""Moves and scores in words."""

import itertools
import shlex

from golf_agents.objectives import Objective
from golf_env import Board, Game, write_board
from golf_env.boards import BoardLike
from golf_env.cards import RANKS, rank_of
from golf_env.records import Record
from golf_env.rules import DRAW
from golf_env.starts import name_start

INLINE_BREAK = " / "  # for board text on the command line


def strokes_text(strokes: int) -> str:
    return f"{strokes} stroke" + "s" * (strokes != 1)


def describe_action(action: int) -> str:
    return "draw" if action == DRAW else f"play column {action}"


def inline_board(position: BoardLike) -> str:
    return INLINE_BREAK.join(write_board(position).splitlines())


def watch_command(record: Record, moves: int | None = None) -> str:
    """A command that replays a hand, or shows its position after so many moves."""
    start, actions = record.start, record.actions[:moves]
    if isinstance(start, Board):
        if moves is not None:
            start, actions = next(itertools.islice(record.games(), moves, None)).board(), ()
        options = {"board": inline_board(start)}
    else:
        options = name_start(start)
    options |= {"actions": "".join(map(str, actions))} | (
        {"delay": "0"} if moves and actions else {}
    )
    flags = (word for key, value in options.items() for word in (f"--{key}", str(value)))
    return shlex.join(["golf", "watch", "--rules", record.rules, *flags])


def score_split(
    outcome: int, par: float, loss: float, luck: float, objective: Objective
) -> list[tuple[str, str]]:
    """A name and a figure for each term of a hand's score: the score, par, mistakes and luck."""
    return [
        (objective.outcome_name, f"{outcome:.0%}" if objective.is_share else str(outcome)),
        ("par", objective.text(par)),
        ("mistakes", objective.text(objective.sign * loss, signed=True)),
        ("luck", objective.text(luck, signed=True)),
    ]


def unseen_counts(game: Game) -> list[int]:
    """How many cards of each rank are in the stock."""
    ranks = [rank_of(card) for card in game.board().stock]
    return [ranks.count(rank) for rank in range(RANKS)]


def describe_mistake(action: int, better: int) -> str:
    return f"chose to {describe_action(action)}, and the best was to {describe_action(better)}"
