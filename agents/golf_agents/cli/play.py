"""`golf play`."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import strokes_text
from golf_agents.cli.terminal import keys, show_table
from golf_agents.deal_lists import BENCHMARK_DEALS
from golf_env import DRAW, Game, write_board
from golf_env.deals import check_deal
from golf_env.records import Start, board_of, describe_start
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK, check_rules

_HELP = "0-6 play a column   7, d or space draw   u undo   h hint   b board text   q quit"
_ACTION_OF_KEY = {str(action): action for action in range(DRAW + 1)} | {"d": DRAW}


def play(
    deal: options.Deal = None,
    board: options.BoardFile = None,
    holes: Annotated[int, Option(min=1, max=99, help="Hands to play; a course is 9.")] = 1,
    course: Annotated[bool, Option("--course", help="The same as --holes 9.")] = False,
    rules: options.Rules = "strict",
    hint: Annotated[str, Option(metavar="POLICY", help="Who gives the hints.")] = "rollouts",
    seed: Annotated[int | None, Option(min=0, help="Fixes the choice of deals.")] = None,
) -> None:
    """Play a hand or a course yourself, one key a move. Moves can also be piped in."""
    check_rules(rules)
    if board == Path("-"):
        raise ValueError("standard input is for the moves: give the board as a file")
    starts = _starts(options.one_start(deal, board), 9 if course and holes == 1 else holes, seed)
    player = _Player(rules, hint, keys())
    scores: list[int] = []
    for hole, start in enumerate(starts, start=1):
        title = f"Hole {hole} of {len(starts)}: " * (len(starts) > 1) + describe_start(start)
        last = f"The last hole took {strokes_text(scores[-1])}." if scores else ""
        if (strokes := player.play_hand(start, f"{title}, {rules} rules", last)) is None:
            print("Left in mid-hand.")
            break
        scores.append(strokes)
    if scores:
        print(_scorecard(starts, scores, rules))


def _starts(first: Start | None, holes: int, seed: int | None) -> list[Start]:
    """A chosen deal goes on with the next numbers. Otherwise deals are picked at random."""
    if isinstance(first, int):
        return [check_deal(first + hole) for hole in range(holes)]
    picked = random.Random(seed).sample(range(BENCHMARK_DEALS.stop, 1_000_000), holes)
    return [first or picked[0], *picked[1:]]


class _Player:
    def __init__(self, rules: str, hint: str, presses: Iterator[str]) -> None:
        self._rules, self._hint, self._presses = rules, hint, presses
        self._adviser = golf_agents.load_policy(hint, rules)

    def play_hand(self, start: Start, title: str, message: str) -> int | None:
        """The strokes, or `None` if the player leaves."""
        try:
            return self._play_hand(start, title, message)
        except KeyboardInterrupt:
            return None

    def _play_hand(self, start: Start, title: str, message: str) -> int | None:
        history = [Game(board_of(start), self._rules)]
        while True:
            game = history[-1]
            show_table(game, title)
            print(*filter(None, [message, "" if game.is_over else _HELP]), sep="\n", flush=True)
            if game.is_over:
                print(f"{strokes_text(game.strokes)}, longest streak {game.longest_streak}.")
                return game.strokes
            key = next(self._presses, "q").lower()
            if key == "q":
                return None
            message = self._respond(key, history)

    def _respond(self, key: str, history: list[Game]) -> str:
        from golf_agents.benchmark.single import suggest

        game = history[-1]
        if key == "u":
            if len(history) == 1:
                return "Nothing to undo."
            history.pop()
            return "Undone."
        if key == "h":
            try:
                action = suggest(self._adviser, self._hint, game)
            except golf_agents.PolicyError as error:
                return f"No hint: {error}"
            return f"Hint from {self._hint}: " + (
                "draw." if action == DRAW else f"play column {action}."
            )
        if key == "b":
            return write_board(game.board())
        if key not in _ACTION_OF_KEY:
            return f"{key!r} is not a key here. These are:"
        action = _ACTION_OF_KEY[key]
        if action not in game.legal_actions():
            move = "draw" if action == DRAW else f"play column {action}"
            return f"You cannot {move}: {game.why_illegal(action)}."
        history.append(game := game.copy())
        game.step(action)
        if game.streak >= STRONG_STREAK:
            praise = "exceptional" if game.streak >= EXCEPTIONAL_STREAK else "strong"
            return f"A streak of {game.streak}: {praise}!"
        return ""


def _scorecard(starts: Sequence[Start], scores: Sequence[int], rules: str) -> str:
    from golf_agents.benchmark.single import play_one
    from golf_agents.benchmark.tables import draw_table

    columns = {"you": list(scores)}
    for name in golf_agents.BASELINES:
        policy = golf_agents.load_policy(name, rules)
        records = (play_one(policy, name, start, rules) for start in starts[: len(scores)])
        columns[name] = [list(record.games())[-1].strokes for record in records]
    rows = [
        [
            f"{hole + 1}, {describe_start(starts[hole])}",
            *(str(each[hole]) for each in columns.values()),
        ]
        for hole in range(len(scores))
    ]
    total = ["total", *(str(sum(each)) for each in columns.values())]
    return "\nScorecard\n" + draw_table(["hole", *columns], rows, [total] * (len(scores) > 1))
