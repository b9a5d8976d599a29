"""`golf watch`."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from golf_agents._support.outputs import ANIMATION, write_output
from golf_agents.cli import options
from golf_agents.cli.output import results_only, say
from golf_agents.cli.terminal import show_table
from golf_agents.display.words import strokes_text
from golf_env import DRAW, Game, write_board
from golf_env.records import Record
from golf_env.starts import describe_start


def watch(
    policy: Annotated[
        str | None,
        Argument(help="A policy, by the names that `golf compare` takes, or a .jsonl of records."),
    ] = None,
    deal: options.Deal = None,
    board: options.BoardFile = None,
    rules: options.RulesIfGiven = None,
    size: options.SizeIfGiven = None,
    seed: options.Seed = 0,
    trust: options.Trust = False,
    actions: Annotated[
        str | None, Option(help="Replay these digits, in place of a policy.")
    ] = None,
    player: Annotated[str | None, Option(help="Whose hand, in a file of several policies.")] = None,
    gif: Annotated[Path | None, Option(help="Write an animation, and print nothing.")] = None,
    delay: Annotated[float, Option(min=0, max=60, help="Seconds between moves.")] = 0.4,
    stop_at: Annotated[
        int | None, options.number("Print the board text after this move.", 0, metavar="MOVE")
    ] = None,
    style: Annotated[
        str,
        options.name("Of --stop-at's board text: clean, or black-hole-solver for that program."),
    ] = "clean",
) -> None:
    """Watch a policy or a record play a deal (deal 1 by default), in the terminal or as a GIF."""
    from golf_agents.display.tables import marked, printable
    from golf_agents.play.replays import played_hand, recorded_hand, typed_hand
    from golf_agents.policies.registry import parse_policy
    from golf_agents.policies.specs import RecordsFile

    start = options.one_start(deal, board)
    if policy is None and actions is not None:
        options.check_outputs([(gif, ANIMATION)], [board])
        label, record = "replay", typed_hand(actions, start, rules, size)
    elif policy is None or actions is not None:
        raise ValueError("give either a policy, such as `golf watch tips`, or --actions")
    else:
        label, spec = parse_policy(policy)
        label = marked(label, spec.is_solver)
        options.check_outputs([(gif, ANIMATION)], [*spec.files, board])
        if isinstance(spec, RecordsFile):
            whose, record = recorded_hand(spec.path, start, rules, size, player)
            label = printable(whose) or label
        else:
            with results_only():
                record = played_hand(policy, start, rules, size, seed, trust=trust)
    games = list(record.games())
    caption = f"{Path(label).name[-24:]}, {describe_start(record.start)}"
    caption += f", {record.rules}" * (record.rules != "strict")
    if stop_at is not None:
        if stop_at >= len(games):
            raise ValueError(f"there is no move {stop_at}: the hand has {len(games) - 1}")
        games = games[: stop_at + 1]
        print(write_board(games[-1], style), end="")
    if gif:
        from golf_agents.report.gif import gif as animation

        write_output(gif, ANIMATION, animation(games, caption, delay))
        say(f"{strokes_text(games[-1].strokes)}. The animation is in {gif}")
    elif stop_at is None:
        _animate(games, record, caption, delay)


def _animate(games: list[Game], record: Record, caption: str, delay: float) -> None:
    for move, game in enumerate(games):
        last = record.actions[move - 1] if move else None
        done = "dealt" if last is None else "drew" if last == DRAW else f"played column {last}"
        show_table(game, f"{caption}, move {move}: {done}")
        if sys.stdout.isatty():
            time.sleep(delay)
    print(f"{strokes_text(games[-1].strokes)}, longest streak {games[-1].longest_streak}")
