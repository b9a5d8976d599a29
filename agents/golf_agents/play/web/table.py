"""One round in the browser: the page's commands, and the policies' work in the background."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

from golf_agents.play import remarks
from golf_agents.play.hole import Hole
from golf_agents.play.rival import Rival
from golf_agents.play.round import Round
from golf_env.sizes import Size

_T = TypeVar("_T")


class Refused(Exception):
    """The game does not allow it. That is a part of playing, and no fault of the request."""


class Table:
    """Only the server's own thread changes it, so it needs no lock."""

    def __init__(self, round_id: str, golf: Round, size: Size) -> None:
        self.id, self.round, self.size = round_id, golf, size
        self.opponent = self.adviser = ""  # until `seat`
        self.shows_values = False
        self.revision = 0  # counts changes of position, so that a tab that is behind cannot move
        self.moved_at = time.time()
        self.hinted: tuple[str, int] | None = None  # who advised which action, in this position
        self.on_disk: bytes | None = None  # its file, as this table last read or wrote it
        self._planned: dict[str, int] = {}  # by opponent: its action in this position
        self._failures: dict[tuple[str, Hole], str] = {}  # why an opponent's hand stopped short
        self._catching_up: asyncio.Task[None] | None = None

    @property
    def rival(self) -> Rival:
        return self.round.rival(self.opponent)

    def seat(self, opponent: str, adviser: str) -> None:
        """A name that is not on offer is a `ValueError`."""
        self.round.rival(opponent)
        self.opponent, self.adviser = opponent, self.round.player(adviser).label

    async def move(self, action: int) -> None:
        hole = self.round.hole
        self._change(hole.move(action) or remarks.refusal(hole.game, action))

    async def undo(self) -> None:
        self._change(self.round.hole.undo() or remarks.NOTHING_TO_UNDO)

    async def advance(self) -> None:
        self._change(self.round.advance() or "There is no next hole to go to.")

    async def hint(self) -> None:
        adviser = self.round.player(self.adviser)
        if (action := await self._ask(adviser.label, adviser.suggest)) is not None:
            self.round.hole.note_help()
            self.hinted = adviser.label, action

    async def think(self) -> int | None:
        """The opponent chooses its next move in the person's hand, and does not make it yet."""
        name, rival = self.opponent, self.rival
        if not rival.player:
            raise Refused(self._absence())
        if name in self._planned:
            return self._planned[name]
        if (action := await self._ask(name, rival.next_action, self.round.hole)) is not None:
            self._planned[name] = action
        return action

    async def step(self) -> None:
        if (action := await self.think()) is not None:
            self.round.hole.note_help()
            await self.move(action)

    def rivals_failure(self, hole: Hole) -> str:
        """Why the opponent cannot finish its own hand on this hole, if that is so."""
        if self.rival.hand(hole).game.is_over:
            return ""
        if not self.rival.player:
            return self._absence()
        return self._failures.get((self.opponent, hole), "")

    def awaited_holes(self) -> list[Hole]:
        """Those that the person has finished, and the opponent has yet to. It is set going."""
        holes = [
            hole
            for hole in self.round.finished_holes
            if not self.rival.hand(hole).game.is_over and not self.rivals_failure(hole)
        ]
        if holes and (not self._catching_up or self._catching_up.done()):
            self._catching_up = asyncio.create_task(self._catch_up())
        return holes

    def try_again(self) -> None:
        """Whatever failed: a solve, or an opponent's hand."""
        self.round.players.coach.forget_failures()
        self._failures.clear()

    def close(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()

    async def _catch_up(self) -> None:
        """A move at a time, so that a hint or a step waits for one at most."""
        while holes := self.awaited_holes():
            name, latest = self.opponent, holes[-1]
            try:
                await self._run(name, self.rival.play_on, latest)
            except Refused as failure:
                self._failures[name, latest] = str(failure)

    async def _run(self, label: str, work: Callable[..., _T], *arguments: Any) -> _T:
        thread = self.round.players.threads[label]
        try:
            return await asyncio.wrap_future(thread.submit(work, *arguments))
        except Exception as error:  # a user's policy may fail in any way, and the round goes on
            raise Refused(f"No move from {label}: {error}") from None

    def _absence(self) -> str:
        return f"{self.opponent} is no longer on offer: choose another opponent."

    def _change(self, done_or_why_not: bool | str) -> None:
        if isinstance(done_or_why_not, str):
            raise Refused(done_or_why_not)
        self.revision += 1
        self.moved_at = time.time()
        self.hinted = None
        self._planned.clear()

    async def _ask(self, label: str, question: Callable[..., int], *about: Any) -> int | None:
        """A policy's action in the person's hand, or `None` if they moved while it thought."""
        if (hole := self.round.hole).game.is_over:
            raise Refused("The hand is over.")
        revision = self.revision
        action = await self._run(label, question, *about, hole.record)
        return action if revision == self.revision else None
