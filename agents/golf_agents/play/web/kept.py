"""A round's file. It has the moves and not the positions, so opening it replays and checks them."""

import json
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt

from golf_agents.display.words import strokes_text
from golf_agents.play import MOST_HOLES, remarks
from golf_agents.play.hole import Hole
from golf_agents.play.players import Players
from golf_agents.play.rival import Rival
from golf_agents.play.round import Round
from golf_agents.play.web.table import Table
from golf_env.checks import check_format
from golf_env.records import Record
from golf_env.sizes import as_size
from golf_env.starts import name_start

ROUND_FORMAT = 1

_STARTS_FORMAT = 3  # a start is named as in a record of this format
_Actions = Annotated[str, Field(pattern="^[0-7]*$")]  # a digit for each


class _Hole(BaseModel):
    actions: _Actions
    helped: list[_Actions]
    undos: NonNegativeInt
    par: FiniteFloat | None


class _Rival(BaseModel):
    label: str
    version: str
    solver: bool
    is_opponent: bool
    hands: dict[NonNegativeInt, _Actions]  # the finished ones, by hole


class KeptRound(BaseModel):
    format: int
    name: str  # for the list of rounds, which then need not replay them
    moved_at: FiniteFloat
    revision: NonNegativeInt
    rules: str
    size: str
    adviser: str
    shows_values: bool
    starts: Annotated[list[dict[str, Any]], Field(min_length=1, max_length=MOST_HOLES)]
    holes: Annotated[list[_Hole], Field(min_length=1)]
    rivals: list[_Rival]

    @classmethod
    def parse(cls, content: bytes) -> Self:
        fields = json.loads(content)
        check_format("That round", fields["format"], ROUND_FORMAT)
        return cls.model_validate(fields)

    @classmethod
    def of(cls, table: Table) -> Self:
        golf, game = table.round, table.round.hole.game
        state = strokes_text(game.strokes) if game.is_over else f"{game.strokes} left"
        rivals = [_kept_rival(rival, table) for rival in golf.rivals.values()]
        return cls(
            format=ROUND_FORMAT,
            name=f"{remarks.title(golf)} · {state}",
            moved_at=table.moved_at,
            revision=table.revision,
            rules=golf.rules,
            size=str(table.size),
            adviser=table.adviser,
            shows_values=table.shows_values,
            starts=[*map(name_start, golf.starts)],
            holes=[*map(_kept_hole, golf.holes)],
            rivals=[each for each in rivals if each.hands or each.is_opponent],
        )

    def content(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    def table(self, round_id: str, players: Players, adviser: str) -> Table:
        """`adviser` stands in for one that is no longer on offer."""
        golf = self._round(players)
        names = [_restore_rival(kept, golf) for kept in self.rivals]
        opponent = names[[kept.is_opponent for kept in self.rivals].index(True)]
        table = Table(round_id, golf, as_size(self.size))
        table.seat(opponent, self.adviser if self.adviser in players.labels else adviser)
        table.revision, table.moved_at = self.revision, self.moved_at
        table.shows_values = self.shows_values
        return table

    def _round(self, players: Players) -> Round:
        unplayed = {"format": _STARTS_FORMAT, "rules": self.rules, "actions": []}
        records = [Record.parse(start | unplayed) for start in self.starts]
        golf = Round([record.start for record in records], records[0].rules, players)
        for number, kept in enumerate(self.holes):
            if number and not golf.advance():
                raise ValueError(f"hole {number + 1} cannot follow the one before")
            golf.hole.replay(map(int, kept.actions))
            golf.hole.helped = {tuple(map(int, line)) for line in kept.helped}
            golf.hole.undos, golf.hole.par = kept.undos, kept.par
        return golf


def _digits(actions: tuple[int, ...]) -> str:
    return "".join(map(str, actions))


def _kept_hole(hole: Hole) -> _Hole:
    helped = sorted(map(_digits, hole.helped))
    return _Hole(actions=_digits(hole.actions), helped=helped, undos=hole.undos, par=hole.par)


def _kept_rival(rival: Rival, table: Table) -> _Rival:
    hands = enumerate(map(rival.hand, table.round.holes))
    return _Rival(
        label=rival.label,
        version=rival.version,
        solver=rival.is_solver,
        is_opponent=rival is table.rival,
        hands={number: _digits(hand.actions) for number, hand in hands if hand.game.is_over},
    )


def _restore_rival(kept: _Rival, golf: Round) -> str:
    """Its name. Hands that another version played stay apart from those of today's."""
    player = golf.player(kept.label) if kept.label in golf.players.labels else None
    if player and (player.version == kept.version or not kept.hands):
        name, rival = kept.label, golf.rival(kept.label)
    else:
        is_taken = player or kept.label in golf.rivals
        name = f"{kept.label} (version {kept.version})" if is_taken else kept.label
        rival = golf.rivals[name] = Rival(kept.label, kept.version, kept.solver, None)
    for number, actions in kept.hands.items():
        (hand := rival.hand(golf.holes[number])).replay(map(int, actions))
        if not hand.game.is_over:
            raise ValueError(f"the hand of {name} on hole {number + 1} is unfinished")
    return name
