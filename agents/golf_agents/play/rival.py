"""An opponent in a round: its own hands on the person's deals."""

from dataclasses import dataclass, field

from golf_agents.play.hole import Hole
from golf_agents.play.players import Chooser, Player
from golf_env.records import Record


@dataclass(eq=False)
class Rival:
    """One version of a policy. It is asked for one move at a time, and by one thread."""

    label: str
    version: str
    is_solver: bool
    player: Player | None  # none, if a kept round has outlived this version
    trained_on: str = ""  # in words, if that is another game than the round's
    _hands: dict[Hole, Hole] = field(default_factory=dict)
    _choosers: dict[Hole, Chooser] = field(default_factory=dict)  # of the hands in play

    def hand(self, hole: Hole) -> Hole:
        """Its own hand on that hole's deal, as far as it has played."""
        return self._hands.get(hole) or self._hands.setdefault(hole, Hole(hole.start, hole.rules))

    def play_on(self, hole: Hole) -> None:
        """One more move of its own hand, unless that is over."""
        if not (hand := self.hand(hole)).game.is_over:
            assert self.player
            if hole not in self._choosers:
                self._choosers[hole] = self.player.chooser(whole_hand=True)
            hand.replay([self._choosers[hole](hand.record)])
        if hand.game.is_over:
            self._choosers.pop(hole, None)

    def strokes(self, hole: Hole) -> int:
        """Once it has played the hand out."""
        while not (game := self.hand(hole).game).is_over:
            self.play_on(hole)
        return game.strokes

    def next_action(self, hole: Hole, so_far: Record) -> int:
        """Its move in the person's hand. Along its own line, that is the hand it is scored on."""
        assert self.player
        own, line = self.hand(hole), tuple(so_far.actions)
        while own.actions == line[: len(own.actions)]:
            self.play_on(hole)
        if own.actions[: len(line)] == line:
            return own.actions[len(line)]
        return self.player.suggest(so_far)
