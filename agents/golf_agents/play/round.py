"""A person's round of one or more holes, for the terminal and the browser alike.

It holds what happened and answers in data. Putting that into words is for those two.
"""

import random
from collections.abc import Sequence

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents.play.coach import Solved
from golf_agents.play.players import Players
from golf_env import Game
from golf_env.deals import check_deal
from golf_env.records import Lapses, Record
from golf_env.sizes import Size
from golf_env.starts import Start, board_of, sized


def choose_starts(first: Start | None, holes: int, seed: int | None, size: Size) -> list[Start]:
    """A chosen deal goes on with the next numbers. Otherwise deals are picked at random."""
    if isinstance(first, int):
        return [sized(check_deal(first + hole), size) for hole in range(holes)]
    picked = random.Random(seed).sample(range(BENCHMARK_DEALS.stop, 1_000_000), holes)
    return [sized(start, size) for start in (first or picked[0], *picked[1:])]


class Hole:
    """The person's hand on one deal, the help that they had, and the policies' hands on it."""

    def __init__(self, start: Start, rules: str) -> None:
        self.start, self.rules = start, rules
        self.games = [Game(board_of(start), rules)]  # at the start, and after each action
        self.actions: tuple[int, ...] = ()
        self.rivals: dict[str, Record] = {}  # by label, once each has played
        self.par: float | None = None  # once it has been solved
        self._helped: set[tuple[int, ...]] = set()  # the actions that led to each such position
        self._undos = 0

    @property
    def game(self) -> Game:
        return self.games[-1]

    @property
    def record(self) -> Record:
        lapses = Lapses(int(not self.game.is_over), hints=len(self._helped), undos=self._undos)
        return Record(self.rules, self.start, self.actions, lapses)

    def move(self, action: int) -> bool:
        """Whether it was legal. If not, nothing changes."""
        if action not in self.game.legal_actions():
            return False
        game = self.game.copy()
        game.step(action)
        self.games.append(game)
        self.actions += (action,)
        return True

    def undo(self) -> bool:
        """Whether there was a move to take back."""
        if not self.actions:
            return False
        self.games.pop()
        self.actions = self.actions[:-1]
        self._undos += 1
        return True

    def note_help(self) -> None:
        """A hint or the values were shown here, or a policy is about to move."""
        self._helped.add(self.actions)


class Round:
    """What asks a policy may be slow. It moves no card, so it can run on another thread."""

    def __init__(self, starts: Sequence[Start], rules: str, players: Players) -> None:
        self.starts, self.rules, self.players = starts, rules, players
        self.holes = [Hole(starts[0], rules)]  # those that have been reached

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

    def hint(self, label: str, so_far: Record) -> int:
        return self.players.next_action(label, so_far)

    def rival(self, label: str, hole: Hole) -> Record:
        """That policy's own hand on the same deal."""
        if label not in hole.rivals:
            hole.rivals[label] = self.players.hand(label, hole.start, self.rules)
        return hole.rivals[label]

    def rivals_move(self, label: str, hole: Hole, so_far: Record) -> int:
        """Its next move in the person's hand. Along its own line, that is the hand it scored."""
        own, made = self.rival(label, hole).actions, len(so_far.actions)
        if list(own[:made]) == list(so_far.actions):
            return own[made]
        return self.hint(label, so_far)


def strokes_of(record: Record) -> int:
    *_, last = record.games()
    return last.strokes
