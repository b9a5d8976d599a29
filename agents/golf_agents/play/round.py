"""A person's round of one or more holes, for the terminal and the browser alike.

It holds what happened and answers in data. Putting that into words is for those two.
"""

import contextlib
import random
from collections.abc import Sequence

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents.benchmark.games import trained_on
from golf_agents.play.coach import Solved
from golf_agents.play.hole import Hole
from golf_agents.play.players import Player, Players
from golf_agents.play.rival import Rival
from golf_env.deals import check_deal
from golf_env.sizes import Size
from golf_env.starts import Start, sized


def choose_starts(first: Start | None, holes: int, seed: int | None, size: Size) -> list[Start]:
    """A chosen deal goes on with the next numbers. Otherwise deals are picked at random."""
    if isinstance(first, int):
        return [sized(check_deal(first + hole), size) for hole in range(holes)]
    picked = random.Random(seed).sample(range(BENCHMARK_DEALS.stop, 1_000_000), holes)
    return [sized(start, size) for start in (first or picked[0], *picked[1:])]


class Round:
    def __init__(self, starts: Sequence[Start], rules: str, players: Players) -> None:
        self.starts, self.rules, self.players = starts, rules, players
        self.holes = [Hole(starts[0], rules)]  # those that have been reached
        self.rivals: dict[str, Rival] = {}  # by the name that the scorecard gives each

    @property
    def hole(self) -> Hole:
        return self.holes[-1]

    @property
    def finished_holes(self) -> list[Hole]:
        return [hole for hole in self.holes if hole.game.is_over]

    @property
    def is_finished(self) -> bool:
        return len(self.finished_holes) == len(self.starts)

    def advance(self) -> bool:
        """Go to the next hole, if this one is over and there is another."""
        if not self.hole.game.is_over or self.is_finished:
            return False
        self.holes.append(Hole(self.starts[len(self.holes)], self.rules))
        return True

    def solved(self, hole: Hole) -> Solved | None:
        """The hole's solve if it is ready, or else it is set going. It may raise `SolveFailed`."""
        if solved := self.players.coach.solved(hole.start, self.rules):
            hole.par = solved.par
        return solved

    def wait_for_solve(self, hole: Hole) -> Solved:
        solved = self.players.coach.wait_for(hole.start, self.rules)
        hole.par = solved.par
        return solved

    def player(self, label: str) -> Player:
        """A label that is not on offer is a `ValueError`."""
        return self.players.get(label, self.rules)

    def rival(self, name: str) -> Rival:
        if name not in self.rivals:
            player = self.player(name)
            self.rivals[name] = Rival(name, player.version, player.spec.is_solver, player)
            with contextlib.suppress(OSError, ValueError):  # its files may be gone by now
                self.rivals[name].trained_on = trained_on(player.spec, self.starts)
        return self.rivals[name]
