"""The rounds that are open, and the dealing of new ones."""

import random
from collections import OrderedDict
from dataclasses import dataclass

from golf_agents.play.players import Players
from golf_agents.play.round import Round, choose_starts
from golf_agents.play.web.table import Table, Thinkers
from golf_env.rules import check_rules
from golf_env.sizes import Size
from golf_env.starts import Start

MOST_ROUNDS = 200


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
    def __init__(self, players: Players, usual: Setup, seed: int | None) -> None:
        """`usual` is for a page that asks for nothing else. `seed` fixes every choice of deals."""
        self.players, self.usual = players, usual
        self._seed, self._later_seeds = seed, random.Random(seed)
        self._thinkers = Thinkers()
        self._tables: OrderedDict[str, Table] = OrderedDict()  # the last to be used comes last

    @property
    def played(self) -> list[Table]:
        """The rounds in which a move has been made, the latest first."""
        return [table for table in reversed(self._tables.values()) if table.revision]

    def open(self, setup: Setup | None = None) -> Table:
        """At the limit, the longest unused round is closed. Those without a move go first."""
        seed = self._later_seeds.getrandbits(64) if setup else self._seed
        setup = setup or self.usual
        starts = choose_starts(setup.first, setup.holes, seed, setup.size)
        golf = Round(starts, check_rules(setup.rules), self.players)
        table = Table(golf, setup.size, setup.opponent, setup.adviser, self._thinkers)
        if len(self._tables) >= MOST_ROUNDS:
            oldest = min(self._tables.values(), key=lambda each: each.revision > 0)
            self._tables.pop(oldest.id).close()
        self._tables[table.id] = table
        return table

    def find(self, table_id: str) -> Table | None:
        if table_id in self._tables:
            self._tables.move_to_end(table_id)
        return self._tables.get(table_id)

    def close(self) -> None:
        self._thinkers.close()
