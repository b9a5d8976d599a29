"""One hand as it is played, move by move."""

from collections.abc import Iterable

from golf_env import Game
from golf_env.records import Lapses, Record
from golf_env.starts import Start, board_of


class Hole:
    """A hand on one deal, and the help that its player had."""

    def __init__(self, start: Start, rules: str) -> None:
        self.start, self.rules = start, rules
        self.games = [Game(board_of(start), rules)]  # at the start, and after each action
        self.actions: tuple[int, ...] = ()
        self.par: float | None = None  # once it has been solved
        self.helped: set[tuple[int, ...]] = set()  # the actions that led to each such position
        self.undos = 0

    @property
    def game(self) -> Game:
        return self.games[-1]

    @property
    def record(self) -> Record:
        lapses = Lapses(int(not self.game.is_over), hints=len(self.helped), undos=self.undos)
        return Record(self.rules, self.start, self.actions, lapses)

    def move(self, action: int) -> bool:
        """Whether it was legal. If not, nothing changes."""
        if action not in self.game.legal_actions():
            return False
        game = self.game.copy()
        game.step(action)
        self.actions += (action,)  # first, so that no thread sees a finished hand without it
        self.games.append(game)
        return True

    def replay(self, actions: Iterable[int]) -> None:
        """An illegal one is a `ValueError`."""
        if not all(map(self.move, actions)):
            raise ValueError(f"move {len(self.actions) + 1} is illegal")

    def undo(self) -> bool:
        """Whether there was a move to take back."""
        if not self.actions:
            return False
        self.games.pop()
        self.actions = self.actions[:-1]
        self.undos += 1
        return True

    def note_help(self) -> None:
        """A hint or the values were shown here, or a policy is about to move."""
        self.helped.add(self.actions)
