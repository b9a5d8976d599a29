"""A person's round of one or more holes: keys go in, and positions and messages come out."""

import random
from collections.abc import Callable, Iterator, Sequence

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents.benchmark.hands import PolicyError
from golf_agents.display.tables import Table
from golf_agents.display.words import describe_action, strokes_text
from golf_agents.play.single import play_one, suggest
from golf_agents.policies.registry import BASELINES, load_policy, parse_policy
from golf_env import DRAW, Game, write_board
from golf_env.deals import check_deal
from golf_env.records import Start, board_of, describe_start
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK

Show = Callable[[Game, str, str], None]  # a position, its title, and what to say beneath it

_KEYS = "0-6 play a column   7, d or space draw   u undo   h hint   b board text   q quit"
_ACTION_OF_KEY = {str(action): action for action in range(DRAW + 1)} | {"d": DRAW}


def choose_starts(first: Start | None, holes: int, seed: int | None) -> list[Start]:
    """A chosen deal goes on with the next numbers. Otherwise deals are picked at random."""
    if isinstance(first, int):
        return [check_deal(first + hole) for hole in range(holes)]
    picked = random.Random(seed).sample(range(BENCHMARK_DEALS.stop, 1_000_000), holes)
    return [first or picked[0], *picked[1:]]


class Round:
    def __init__(self, starts: Sequence[Start], rules: str, hint: str) -> None:
        self._starts, self._rules = starts, rules
        self._adviser_name, spec = parse_policy(hint, rules)
        self._adviser = spec.load()
        self.scores: list[int] = []  # of the holes that are finished

    @property
    def is_finished(self) -> bool:
        return len(self.scores) == len(self._starts)

    def play(self, keys: Iterator[str], show: Show) -> None:
        """Until the last hole ends, the player quits or the keys run out."""
        for hole, start in enumerate(self._starts, start=1):
            title = f"Hole {hole} of {len(self._starts)}: " * (len(self._starts) > 1)
            title += f"{describe_start(start)}, {self._rules} rules"
            message = f"The last hole took {strokes_text(self.scores[-1])}." if self.scores else ""
            history = [Game(board_of(start), self._rules)]
            while not (game := history[-1]).is_over:
                show(game, title, _lines(message, _KEYS))
                if (key := next(keys, "q").lower()) == "q":
                    return
                message = self._respond(key, history)
            self.scores.append(game.strokes)
            result = f"{strokes_text(game.strokes)}, longest streak {game.longest_streak}."
            show(game, title, _lines(message, result))

    def _respond(self, key: str, history: list[Game]) -> str:
        game = history[-1]
        if key == "u":
            if len(history) == 1:
                return "Nothing to undo."
            history.pop()
            return "Undone."
        if key == "h":
            return self._hint(game)
        if key == "b":
            return write_board(game.board())
        if key not in _ACTION_OF_KEY:
            return f"{key!r} is not a key here. These are:"
        action = _ACTION_OF_KEY[key]
        if action not in game.legal_actions():
            return f"You cannot {describe_action(action)}: {game.why_illegal(action)}."
        history.append(game := game.copy())
        game.step(action)
        if game.streak >= STRONG_STREAK:
            praise = "exceptional" if game.streak >= EXCEPTIONAL_STREAK else "strong"
            return f"A streak of {game.streak}: {praise}!"
        return ""

    def _hint(self, game: Game) -> str:
        try:
            action = suggest(self._adviser, self._adviser_name, game)
        except PolicyError as error:
            return f"No hint: {error}"
        return f"Hint from {self._adviser_name}: {describe_action(action)}."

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


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
