"""`golf play`."""

import contextlib
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from golf_agents.cli import options
from golf_agents.cli.output import results_only, say
from golf_agents.cli.terminal import keys, show_table
from golf_agents.play import MOST_HOLES
from golf_env import Game
from golf_env.course import HOLES

if TYPE_CHECKING:
    from golf_agents.play.round import Round
    from golf_agents.play.web.lobby import Lobby

_ROLLOUTS = "rollouts"  # the strongest baseline, which needs no torch


def play(
    deal: options.Deal = None,
    board: options.BoardFile = None,
    holes: Annotated[int, options.number("Hands to play; a course is 9.", 1, MOST_HOLES)] = 1,
    course: Annotated[bool, Option("--course", help="The same as --holes 9.")] = False,
    rules: options.RulesIfGiven = None,
    size: options.SizeIfGiven = None,
    hint: Annotated[
        str,
        Option(metavar="POLICY", help="Who gives the hints. optimal gives each action's value."),
    ] = _ROLLOUTS,
    against: Annotated[
        list[str] | None,
        Option(metavar="POLICY", help="A policy that plays the same deals. Repeat it for more."),
    ] = None,
    seed: Annotated[int | None, options.number("Fixes the choice of deals.", 0)] = None,
    review: Annotated[
        bool, Option("--review", help="End each hand with its par, your mistakes and your luck.")
    ] = False,
    trust: options.Trust = False,
    web: Annotated[bool, Option("--web", help="Play in the browser.")] = False,
    port: Annotated[
        int | None, options.number("For --web: by default 8052, or any that is free.", 0, 65_535)
    ] = None,
    no_browser: Annotated[
        bool, Option("--no-browser", help="For --web: only print the address.")
    ] = False,
    rounds: Annotated[
        Path | None,
        Option(metavar="DIR", help="For --web: keep rounds here, and not in your data folder."),
    ] = None,
) -> None:
    """Play a hand or a course yourself, in the browser or the terminal. Moves can be piped in."""
    from golf_agents.benchmark.entrants import game_of
    from golf_agents.play.coach import Coach
    from golf_agents.play.players import Players
    from golf_agents.play.round import Round, choose_starts

    if not web and (port is not None or no_browser or rounds):
        raise ValueError("--port, --no-browser and --rounds are for the browser's table: add --web")
    if board == "-" and not web:
        raise ValueError("standard input is for the moves: give the board as a file")
    first, holes = options.one_start(deal, board), HOLES if course and holes == 1 else holes
    names = [*(against or ()), hint]
    rules, dealt = game_of(names, rules, size, first)
    starts = choose_starts(first, holes, seed, dealt)
    with contextlib.closing(Coach()) as coach:
        players = Players(coach)
        with results_only():
            named = [players.add(name, rules, starts, trust=trust) for name in names]
        *opponents, adviser = [player.label for player in named]
        if web:
            from golf_agents.play.web.lobby import Lobby, Setup
            from golf_agents.play.web.shelf import Shelf

            usual = Setup(first, holes, rules, dealt, [*opponents, _ROLLOUTS][0], adviser)
            lobby = Lobby(players, Shelf(rounds), usual, seed)
            _in_browser(lobby, port, review=review, opens=not no_browser)
        else:
            _in_terminal(Round(starts, rules, players), adviser, opponents, review=review)


def _in_terminal(golf: "Round", adviser: str, opponents: Sequence[str], *, review: bool) -> None:
    from golf_agents.play.keyboard import Keyboard, scorecard
    from golf_agents.policies.registry import BASELINES

    with contextlib.suppress(KeyboardInterrupt):
        Keyboard(golf, adviser, review=review, waiting=say).play(keys(), _show)
    if not golf.is_finished:
        print("Left in mid-hand.")
    if golf.finished_holes:
        print("\n" + scorecard(golf, opponents or BASELINES).text())


def _show(game: Game, title: str, message: str) -> None:
    show_table(game, title)
    print(message, flush=True)


def _in_browser(lobby: "Lobby", port: int | None, *, review: bool, opens: bool) -> None:
    import webbrowser

    from golf_agents.play.web.app import make_app
    from golf_agents.play.web.server import Server, address_of, listen

    server = Server(make_app(lobby, review=review))
    with listen(port) as listener, contextlib.suppress(KeyboardInterrupt):
        print(address := address_of(listener), flush=True)
        say("The table is at this address until you press Ctrl-C.")
        say(f"Your rounds are kept in {lobby.shelf.folder}")
        with results_only():
            if opens:  # a browser that runs in the terminal would not return
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            server.run([listener])
