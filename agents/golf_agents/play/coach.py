"""Exact advice for a person's hand, from one solve of its deal."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass

from golf_agents.objectives import FEWEST_STROKES
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.pricing import price_with
from golf_agents.solvers.hidden.afterstates import solve_afterstates, stocks_along
from golf_agents.solvers.hidden.choices import Choices, Values, best_actions
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_env import Game
from golf_env._native.positions import position_of
from golf_env.records import Lapses, Record
from golf_env.starts import Start, board_of

_KEPT_SOLVES = 10  # a course, at 19 MB for a full deal
_PATIENCE = 1.5  # seconds: a solve that nobody has asked after for longer gives way to another
_POLL_SECONDS = 0.05

_Deal = tuple[Start, str]  # with its rules


class SolveFailed(ValueError):
    """Mostly for want of memory. The hand can be played all the same."""


class Solved:
    """The values along any line of play on one deal.

    It keeps them for the stocks that this deal will have. They owe nothing to the stock's order.
    """

    def __init__(self, start: Start, rules: str, progress: SolveProgress) -> None:
        board = board_of(start)
        _, self._table = solve_afterstates(
            position_of(board), rules, FEWEST_STROKES, stocks=stocks_along([board]),
            progress=progress,
        )  # fmt: skip
        # These also compile what later questions need, here in the background.
        game = Game(board, rules)
        self.values(game)
        self.par = self.review(Record(rules, start, [], Lapses(int(not game.is_over)))).par

    def values(self, game: Game) -> Values:
        """The expected strokes after each action, and NaN where it is illegal."""
        choices = Choices(position_of(game.board())[None], game.rules)
        return choices.values(self._table, FEWEST_STROKES)[0]

    def best_action(self, game: Game) -> int:
        return int(best_actions(self.values(game), FEWEST_STROKES))

    def review(self, record: Record) -> HandReview:
        return price_with([record], FEWEST_STROKES, self._table)[0]


class _Abandoned(Exception):
    pass


@dataclass
class _Running:
    deal: _Deal
    asked_at: float
    share_done: float = 0.0
    is_abandoned: bool = False

    def report(self, done: int, total: int) -> None:
        if self.is_abandoned:
            raise _Abandoned
        self.share_done = done / max(1, total)


class Coach:
    """It solves one deal at a time, for any number of rounds and threads.

    There is no queue. Whoever wants a solve keeps asking for it, so that one which nobody wants
    any longer is never begun.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ended: OrderedDict[_Deal, Solved | str] = OrderedDict()  # or why it failed
        self._running: _Running | None = None
        self._is_closed = False

    def solved(self, start: Start, rules: str) -> Solved | None:
        """The solve if it is ready. Otherwise it is asked for, and runs in the background."""
        deal, now = (start, rules), time.monotonic()
        with self._lock:
            if self._is_closed:
                raise SolveFailed("it has been stopped")
            if deal in self._ended:
                self._ended.move_to_end(deal)
                if isinstance(outcome := self._ended[deal], str):
                    raise SolveFailed(outcome)
                return outcome
            if not self._running:
                self._running = _Running(deal, now)
                threading.Thread(target=self._solve, args=[self._running]).start()
            elif self._running.deal == deal:
                self._running.asked_at = now
            elif now - self._running.asked_at > _PATIENCE:
                self._running.is_abandoned = True
            return None

    def wait_for(self, start: Start, rules: str) -> Solved:
        while not (solved := self.solved(start, rules)):
            time.sleep(_POLL_SECONDS)
        return solved

    def share_done(self, start: Start, rules: str) -> float:
        """Of a solve that is not ready."""
        running = self._running
        return running.share_done if running and running.deal == (start, rules) else 0.0

    def forget_failures(self) -> None:
        """So that those deals are tried again."""
        with self._lock:
            for deal in [deal for deal, ended in self._ended.items() if isinstance(ended, str)]:
                del self._ended[deal]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._running:
                self._running.is_abandoned = True

    def _solve(self, running: _Running) -> None:
        outcome: Solved | str | None = None
        try:
            outcome = Solved(*running.deal, running.report)
        except _Abandoned:
            pass
        except Exception as error:  # only its words are kept: its traceback holds gigabytes
            outcome = str(error) or type(error).__name__
        finally:
            with self._lock:
                if outcome:
                    self._ended[running.deal] = outcome
                if len(self._ended) > _KEPT_SOLVES:
                    self._ended.popitem(last=False)
                self._running = None
