"""The dealing of new rounds, and the finding and keeping of those that have begun."""

import contextlib
import random
import time
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from golf_agents.play.players import Players
from golf_agents.play.round import Round, choose_starts
from golf_agents.play.web.kept import KeptRound
from golf_agents.play.web.shelf import Shelf, new_id
from golf_agents.play.web.table import Table
from golf_env.checks import NewerFormat
from golf_env.rules import check_rules
from golf_env.sizes import Size
from golf_env.starts import Start

MOST_IN_MEMORY = 200

_UNPLAYED_SECONDS = 7 * 24 * 3600  # for which a round without a move is kept
_FAULTS_OF_A_FILE = ValueError, LookupError, TypeError, RecursionError


class Gone(ValueError):
    """There is no such round to open."""


class Overtaken(ValueError):
    def __init__(self) -> None:
        super().__init__("The cards had moved, perhaps in another tab. Here they are now.")


@dataclass(frozen=True)
class Setup:
    """What the command line or the page's form asks for."""

    first: Start | None
    holes: int
    rules: str
    size: Size
    opponent: str
    adviser: str


class Lobby:
    """A round is what its file says, which another server may change. Memory only saves time."""

    def __init__(self, players: Players, shelf: Shelf, usual: Setup, seed: int | None) -> None:
        """`usual` is for a page that asks for nothing else. `seed` fixes every choice of deals."""
        self.players, self.shelf, self.usual = players, shelf, usual
        self._seed, self._later_seeds = seed, random.Random(seed)
        self._tables: OrderedDict[str, Table] = OrderedDict()  # the last to be used comes last
        with contextlib.suppress(OSError):
            for round_id, content, kept in self._readable():
                if not kept.revision and kept.moved_at < time.time() - _UNPLAYED_SECONDS:
                    shelf.swap(round_id, content, None)

    def played(self) -> list[dict[str, Any]]:
        """The rounds in which a move has been made, the latest first."""
        rounds = [
            {"id": round_id, "name": kept.name, "movedAt": kept.moved_at}
            for round_id, _, kept in self._readable()
            if kept.revision
        ]
        return sorted(rounds, key=lambda each: each["movedAt"], reverse=True)

    def open(self, setup: Setup | None = None) -> Table:
        seed = self._later_seeds.getrandbits(64) if setup else self._seed
        setup = setup or self.usual
        starts = choose_starts(setup.first, setup.holes, seed, setup.size)
        golf = Round(starts, check_rules(setup.rules), self.players)
        table = Table(new_id(), golf, setup.size)
        table.seat(setup.opponent, setup.adviser)
        return self._remember(table)

    def find(self, round_id: str) -> Table:
        content, table = self.shelf.read(round_id), self._tables.get(round_id)
        if table and table.on_disk == content:
            return self._remember(table)
        self._forget(round_id)
        if content is None:
            raise Gone("There is no such round: it may have been deleted.")
        try:
            kept = KeptRound.parse(content)
            table = kept.table(round_id, self.players, self.usual.adviser)
        except NewerFormat as error:
            raise Gone(f"{error}.") from None
        except _FAULTS_OF_A_FILE:  # the cause could quote the stock
            raise Gone(f"That round's file is damaged: {self.shelf.path(round_id)}.") from None
        table.on_disk = content
        return self._remember(table)

    def keep(self, table: Table) -> None:
        """If another server wrote the file first, that stands."""
        if (content := KeptRound.of(table).content()) != table.on_disk:
            if not self.shelf.swap(table.id, table.on_disk, content):
                raise Overtaken
            table.on_disk = content

    def delete(self, round_id: str) -> None:
        try:
            while (content := self.shelf.read(round_id)) is not None:
                self.shelf.swap(round_id, content, None)
        except OSError as error:
            raise ValueError(f"That round cannot be deleted: {error}") from None
        self._forget(round_id)

    def _readable(self) -> Iterator[tuple[str, bytes, KeptRound]]:
        for round_id, content in self.shelf:
            with contextlib.suppress(*_FAULTS_OF_A_FILE):
                yield round_id, content, KeptRound.parse(content)

    def _remember(self, table: Table) -> Table:
        """At the limit, the longest unused round leaves memory, unless its file is behind."""
        if table.id not in self._tables and len(self._tables) >= MOST_IN_MEMORY:
            for each in self._tables.values():
                with contextlib.suppress(OSError, Overtaken):
                    self.keep(each)
                    self._forget(each.id)
                    break
        self._tables[table.id] = table
        self._tables.move_to_end(table.id)
        return table

    def _forget(self, round_id: str) -> None:
        if table := self._tables.pop(round_id, None):
            table.close()
