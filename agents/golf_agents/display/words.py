"""Moves and scores in words."""

import itertools
import shlex

from golf_agents.objectives import Objective
from golf_env import Board, Game, write_board
from golf_env.boards import BoardLike
from golf_env.cards import RANKS, rank_of
from golf_env.records import Lapses, Record
from golf_env.rules import DRAW
from golf_env.starts import name_start

INLINE_BREAK = " / "  # for board text on the command line
GIVE_UP = -1  # in a review, the last move of an unfinished hand


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def strokes_text(strokes: int) -> str:
    return counted(strokes, "stroke")


def describe_action(action: int) -> str:
    if action == GIVE_UP:
        return "give up"
    return "draw" if action == DRAW else f"play column {action}"


def describe_lapses(lapses: Lapses) -> str:
    """Of one hand, such as "unfinished, 3 illegal moves". Empty if it had none."""
    words = ["unfinished"] * lapses.unfinished
    for kind, count in lapses._replace(unfinished=0).as_fields().items():
        words.append(counted(count, kind.replace("_", " ").removesuffix("s")))
    return ", ".join(words)


def lapse_cells(lapses: Lapses) -> dict[str, str]:
    """Of many hands, by column: those kinds that there were."""
    return {kind.replace("_", " "): f"{n:,}" for kind, n in lapses._asdict().items() if n}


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
    """A name and a figure for each term of a hand's score: the score, par, mistakes and luck.

    Luck takes up what the others lose by rounding, so that the figures add up as they are shown.
    """
    digits = 3 if objective.is_share else 2
    luck += par - round(par, digits) + objective.sign * (loss - round(loss, digits))
    par, loss = round(par, digits), round(loss, digits)
    name = objective.outcome_name.removesuffix("s" * (outcome == 1))
    return [
        (name, f"{outcome:.0%}" if objective.is_share else str(outcome)),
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
