"""One round in the browser: the page's commands, and the policies' work in the background."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from golf_agents.play import remarks
from golf_agents.play.round import Hole, Round
from golf_env.records import Record
from golf_env.sizes import Size

_T = TypeVar("_T")


class Refused(Exception):
    """The game does not allow it. That is a part of playing, and no fault of the request."""


class Thinkers:
    """A thread for each policy, so that a slow one holds up neither the table nor another."""

    def __init__(self) -> None:
        self._threads = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))

    def start(self, work: Callable[..., _T], label: str, *arguments: Any) -> Future[_T]:
        return self._threads[label].submit(work, label, *arguments)

    def close(self) -> None:
        for thread in self._threads.values():
            thread.shutdown(wait=False, cancel_futures=True)


class Table:
    """Only the server's own thread changes it, so it needs no lock."""

    def __init__(
        self, golf: Round, size: Size, opponent: str, adviser: str, thinkers: Thinkers
    ) -> None:
        self.id = secrets.token_hex(6)
        self.round, self.size, self._thinkers = golf, size, thinkers
        self.opponent, self.adviser = map(golf.players.offered, (opponent, adviser))
        self.shows_values = False
        self.revision = 0  # counts changes of position, so that a tab that is behind cannot move
        self.hinted: tuple[str, int] | None = None  # who advised which action, in this position
        self._rivals: dict[tuple[str, Hole], Future[Record]] = {}

    def move(self, action: int) -> None:
        hole = self.round.hole
        self._change(hole.move(action) or remarks.refusal(hole.game, action))

    def undo(self) -> None:
        self._change(self.round.hole.undo() or remarks.NOTHING_TO_UNDO)

    def advance(self) -> None:
        self._change(self.round.advance() or "There is no next hole to go to.")

    async def hint(self) -> None:
        hole, adviser = self.round.hole, self.adviser
        if (action := await self._ask(self.round.hint, adviser, hole.record)) is not None:
            hole.note_help()
            self.hinted = adviser, action

    async def step(self) -> None:
        """The opponent makes the next move of the person's hand."""
        hole = self.round.hole
        action = await self._ask(self.round.rivals_move, self.opponent, hole, hole.record)
        if action is not None:
            hole.note_help()
            self.move(action)

    def rival(self, hole: Hole) -> Future[Record]:
        """The opponent's hand, which it begins to play when this is first asked."""
        if (key := (self.opponent, hole)) not in self._rivals:
            self._rivals[key] = self._thinkers.start(self.round.rival, *key)
        return self._rivals[key]

    def try_again(self) -> None:
        """Whatever failed: a solve, or an opponent's hand."""
        self.round.players.coach.forget_failures()
        self._rivals = {key: hand for key, hand in self._rivals.items() if not hand.done()}

    def close(self) -> None:
        for hand in self._rivals.values():
            hand.cancel()

    def _change(self, done_or_why_not: bool | str) -> None:
        if isinstance(done_or_why_not, str):
            raise Refused(done_or_why_not)
        self.revision += 1
        self.hinted = None

    async def _ask(self, question: Callable[..., int], label: str, *about: Any) -> int | None:
        """A policy's action, or `None` if the person has moved while it thought."""
        if self.round.hole.game.is_over:
            raise Refused("The hand is over.")
        revision = self.revision
        try:
            action = await asyncio.wrap_future(self._thinkers.start(question, label, *about))
        except Exception as error:  # a user's policy may fail in any way, and the round goes on
            raise Refused(no_move(label, error)) from None
        return action if revision == self.revision else None


def no_move(label: str, error: BaseException) -> str:
    return f"No move from {label}: {error}"
