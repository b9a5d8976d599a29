"""A person's round of one or more holes: keys go in, and positions and messages come out."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents.benchmark.hands import PolicyError
from golf_agents.display.tables import Table
from golf_agents.display.words import describe_action, strokes_text, unseen_counts
from golf_agents.play.coach import Coach
from golf_agents.play.single import play_one, suggest
from golf_agents.policies.registry import BASELINES, load_policy, parse_policy
from golf_agents.policies.specs import Solver
from golf_env import DRAW, Game, write_board
from golf_env._views.render import card_face
from golf_env.cards import RANKS, make_card
from golf_env.deals import check_deal
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK, ends_in_words
from golf_env.sizes import Size
from golf_env.starts import Start, board_of, describe_start, sized

Show = Callable[[Game, str, str], None]  # a position, its title, and what to say beneath it

_KEYS = "0-6 play   d draw   u undo   h hint   c unseen cards   ? help   q quit"
_GOAL = "Clear the columns: each card left at the end is a stroke, and fewer is better."
_RULE = "Play a card one rank above or below the waste, or draw. "
_HELP = """\
0-6          play that column's last card; playable cards are in brackets
7, d, space  draw from the stock
u            undo a move
h            ask for a hint
c            show or hide how many cards of each rank are unseen
b            print the position as board text, which shows the stock
q            quit"""
_ACTION_OF_KEY = {str(action): action for action in range(DRAW + 1)} | {"d": DRAW}


def choose_starts(first: Start | None, holes: int, seed: int | None, size: Size) -> list[Start]:
    """A chosen deal goes on with the next numbers. Otherwise deals are picked at random."""
    if isinstance(first, int):
        return [sized(check_deal(first + hole), size) for hole in range(holes)]
    picked = random.Random(seed).sample(range(BENCHMARK_DEALS.stop, 1_000_000), holes)
    return [sized(start, size) for start in (first or picked[0], *picked[1:])]


class Round:
    def __init__(
        self,
        starts: Sequence[Start],
        rules: str,
        hint: str,
        *,
        review: bool,
        waiting: Callable[[str], None],
    ) -> None:
        """`waiting` is told when something will take a while."""
        self._starts, self._rules, self._review, self._waiting = starts, rules, review, waiting
        self._adviser_name, spec = parse_policy(hint, rules)
        self._adviser = None if isinstance(spec, Solver) else spec.load()
        self._shows_unseen = False
        self._introduction = _lines(_GOAL, _RULE + ends_in_words(rules))
        self.scores: list[int] = []  # of the holes that are finished

    @property
    def is_finished(self) -> bool:
        return len(self.scores) == len(self._starts)

    def play(self, keys: Iterator[str], show: Show) -> None:
        """Until the last hole ends, the player quits or the keys run out."""
        message = self._introduction
        for hole, start in enumerate(self._starts, start=1):
            title = f"Hole {hole} of {len(self._starts)}: " * (len(self._starts) > 1)
            title += f"{describe_start(start)}, {self._rules} rules"
            self._history, self._actions = [Game(board_of(start), self._rules)], list[int]()
            self._coach = Coach(board_of(start), self._rules, self._waiting)
            while not (game := self._history[-1]).is_over:
                show(game, title, _lines(_unseen(game) * self._shows_unseen, message, _KEYS))
                if (key := next(keys, "q").lower()) == "q":
                    return
                message = self._respond(key, game)
            self.scores.append(game.strokes)
            result = f"{strokes_text(game.strokes)}, longest streak {game.longest_streak}."
            review = self._exactly(self._coach.review, self._actions) if self._review else ""
            show(game, title, _lines(message, result, review))
            # A terminal clears for the next hole, so the review is said again there.
            message = _lines(f"The last hole took {strokes_text(game.strokes)}.", review)

    def _respond(self, key: str, game: Game) -> str:
        match key:
            case "u" if not self._actions:
                return "Nothing to undo."
            case "u":
                del self._history[-1], self._actions[-1]
                return "Undone."
            case "h":
                return self._hint(game)
            case "c":
                self._shows_unseen = not self._shows_unseen
                return ""
            case "b":
                return write_board(game.board())
            case "?":
                return _lines(self._introduction, _HELP)
            case _ if key in _ACTION_OF_KEY:
                return self._move(_ACTION_OF_KEY[key], game)
        return f"{key!r} is not a key here. These are:"

    def _move(self, action: int, game: Game) -> str:
        if action not in game.legal_actions():
            return f"You cannot {describe_action(action)}: {game.why_illegal(action)}."
        self._history.append(game := game.copy())
        self._actions.append(action)
        game.step(action)
        if game.streak >= STRONG_STREAK:
            praise = "exceptional" if game.streak >= EXCEPTIONAL_STREAK else "strong"
            return f"A streak of {game.streak}: {praise}!"
        return ""

    def _hint(self, game: Game) -> str:
        if self._adviser is None:
            heading = (
                f"Hint from {self._adviser_name}, a solver. Expected strokes after each action:"
            )
            return _lines(heading, self._exactly(self._coach.hint, game))
        try:
            action = suggest(self._adviser, self._adviser_name, game)
        except PolicyError as error:
            return f"No hint: {error}"
        return f"Hint from {self._adviser_name}: {describe_action(action)}."

    @staticmethod
    def _exactly(advise: Callable[[Any], str], about: Any) -> str:
        """A machine that cannot hold the solve must not end the round."""
        try:
            return advise(about)
        except MemoryError as error:
            return f"The solver cannot help: {error}."

    def scorecard(self) -> Table:
        """The player's strokes beside the baselines', on the holes that are finished."""
        starts, columns = self._starts[: len(self.scores)], {"you": self.scores}
        for name in BASELINES:
            policy = load_policy(name, self._rules)
            records = (play_one(policy, name, start, self._rules) for start in starts)
            columns[name] = [list(record.games())[-1].strokes for record in records]
        rows = [
            [
                f"{hole + 1}, {describe_start(start)}",
                *(str(each[hole]) for each in columns.values()),
            ]
            for hole, start in enumerate(starts)
        ]
        total = ["total", *(str(sum(each)) for each in columns.values())]
        return Table(["hole", *columns], rows, [total] * (len(rows) > 1), "Scorecard")


def _unseen(game: Game) -> str:
    names = (card_face(make_card(rank)) for rank in range(RANKS))
    counts = zip(names, unseen_counts(game), strict=True)
    return "Unseen: " + (
        "  ".join(" ".join([name] * count) for name, count in counts if count) or "none"
    )


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
