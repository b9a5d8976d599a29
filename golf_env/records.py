"""A played hand as one line of JSON, and its replay."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from golf_env.board_text import read_board
from golf_env.checks import as_typed, check_format, integer
from golf_env.deals import check_deal
from golf_env.env import GolfEnv, Info, Observation
from golf_env.game import Game
from golf_env.rules import DRAW, MOST_MOVES, check_rules
from golf_env.sizes import FULL, as_size
from golf_env.starts import SizedDeal, Start, board_of, name_start, sized

# Format 2 adds "size" to a deal. Format 1 is still written wherever it can say the same, and its
# readers ignore that key, so they would take a smaller game's deal for the full one.
RECORD_FORMAT = 2
LONGEST_RECORD = 2**20  # in characters


def _start_in(fields: Mapping[str, Any], version: int) -> Start:
    if ("deal" in fields) == ("board" in fields):
        raise ValueError('a record needs either "deal" or "board"')
    if "board" in fields:
        return read_board(fields["board"])
    size = as_size(as_typed(fields.get("size", "full"))) if version > 1 else FULL
    return sized(check_deal(as_typed(fields["deal"])), size)


class Record(NamedTuple):
    rules: str
    start: Start
    actions: Sequence[int]

    @classmethod
    def parse(cls, record: Mapping[str, Any] | str | bytes) -> "Record":
        """Check a record's form. Only replaying it shows whether its actions are legal."""
        fields = parse_line(record) if isinstance(record, str | bytes) else record
        if not isinstance(fields, Mapping):
            raise ValueError(f"a record is a JSON object, not {type(fields).__name__}")
        for key in ("format", "rules", "actions"):
            if key not in fields:
                raise ValueError(f'the record has no "{key}"')
        try:
            version = check_format("the record", as_typed(fields["format"]), RECORD_FORMAT)
            start = _start_in(fields, version)
            if isinstance(fields["actions"], str | Mapping) or not hasattr(
                fields["actions"], "__len__"
            ):
                raise ValueError('"actions" must be a list')
            actions = [
                integer("an action", as_typed(action), 0, DRAW) for action in fields["actions"]
            ]
        except TypeError as error:
            raise ValueError(str(error)) from None
        if len(actions) > MOST_MOVES:
            raise ValueError(
                f"it goes on after the hand has ended: a hand has {MOST_MOVES} moves at most"
            )
        return cls(check_rules(as_typed(fields["rules"])), start, actions)

    def heading(self) -> dict[str, Any]:
        """Its fields, but for the actions."""
        version = 2 if isinstance(self.start, SizedDeal) else 1
        return {"format": version, "rules": self.rules, **name_start(self.start)}

    def as_dict(self) -> dict[str, Any]:
        return self.heading() | {"actions": list(self.actions)}

    def games(self) -> Iterator[Game]:
        """The hand at its start and after each action. An illegal action is a `ValueError`."""
        game = Game(board_of(self.start), self.rules)
        yield game.copy()
        for move, action in enumerate(self.actions, start=1):
            try:
                game.step(action)
            except ValueError as error:
                raise ValueError(f"move {move}: {error}") from None
            yield game.copy()


def append_records(path: Path, records: Iterable[Record], tags: Mapping[str, Any]) -> None:
    """In one write, and with no file left open, so a crash loses no finished hand."""
    if lines := "".join(json.dumps({**record.as_dict(), **tags}) + "\n" for record in records):
        with path.open("ab") as file:
            file.write(lines.encode())


def parse_line(line: str | bytes) -> Any:
    try:
        return json.loads(line)
    except RecursionError:
        raise ValueError("not a record: the JSON is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"not valid JSON: {getattr(error, 'msg', error)}") from None


class Transition(NamedTuple):
    """One move of a replayed hand, as the environment would have given it."""

    observation: Observation
    action: int
    reward: float
    next_observation: Observation
    terminated: bool
    info: Info  # after the action


def replay(record: Mapping[str, Any] | str | bytes, reward: str = "cards") -> Iterator[Transition]:
    """Each transition of a record, given as a dict or as its line of JSON.

    A malformed record or an illegal action is a `ValueError`.
    """
    parsed = Record.parse(record)
    list(parsed.games())  # so that a bad record yields nothing
    env = GolfEnv(parsed.rules, reward)
    observation, _ = env.reset(options={"board": board_of(parsed.start)})
    for action in parsed.actions:
        following, gained, terminated, _, info = env.step(action)
        yield Transition(observation, action, gained, following, terminated, info)
        observation = following.copy()
