"""`golf play`."""

import contextlib
from typing import Annotated

from typer import Option

from golf_agents.cli import options
from golf_agents.cli.output import say
from golf_agents.cli.terminal import keys, show_table
from golf_env import Game
from golf_env.course import HOLES
from golf_env.sizes import as_size


def play(
    deal: options.Deal = None,
    board: options.BoardFile = None,
    holes: Annotated[int, options.number("Hands to play; a course is 9.", 1, 99)] = 1,
    course: Annotated[bool, Option("--course", help="The same as --holes 9.")] = False,
    rules: options.Rules = "strict",
    size: options.Size = "full",
    hint: Annotated[
        str,
        Option(metavar="POLICY", help="Who gives the hints. optimal gives each action's value."),
    ] = "rollouts",
    seed: Annotated[int | None, options.number("Fixes the choice of deals.", 0)] = None,
    review: Annotated[
        bool, Option("--review", help="End each hand with its par, your mistakes and your luck.")
    ] = False,
) -> None:
    """Play a hand or a course yourself, one key a move. Moves can also be piped in."""
    from golf_agents.play.round import Round, choose_starts

    if board == "-":
        raise ValueError("standard input is for the moves: give the board as a file")
    holes = HOLES if course and holes == 1 else holes
    starts = choose_starts(options.one_start(deal, board), holes, seed, as_size(size))
    golf = Round(starts, rules, hint, review=review, waiting=say)
    with contextlib.suppress(KeyboardInterrupt):
        golf.play(keys(), _show)
    if not golf.is_finished:
        print("Left in mid-hand.")
    if golf.scores:
        print("\n" + golf.scorecard().text())


def _show(game: Game, title: str, message: str) -> None:
    show_table(game, title)
    print(message, flush=True)
