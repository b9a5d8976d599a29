"""A played hand as one line of JSON, and its replay."""

import hashlib
import json
import multiprocessing
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from golf_env.board_text import read_board
from golf_env.checks import as_typed, check_format, integer
from golf_env.deals import check_deal
from golf_env.env import GolfEnv, Info, Observation
from golf_env.game import Game
from golf_env.rules import DRAW, MOST_MOVES, check_rules
from golf_env.sizes import FULL, as_size
from golf_env.starts import SizedDeal as SizedDeal  # older pickles name it here
from golf_env.starts import Start, board_of, name_start, sized

# Format 2 adds "size" to a deal, format 3 a hand that is unfinished or has fallback moves, and
# format 4 "launch". Readers ignore keys that they do not know, so an older one would misread those.
RECORD_FORMAT = 4
LONGEST_RECORD = 2**20  # in characters

_OPENING = '{"format": '  # of every line that we write
_MOST_LAPSES = 10**9


class Lapses(NamedTuple):
    """How play fell short of being legal, unaided and complete: in one hand, or over many."""

    unfinished: int = 0  # hands that it left while a move was still legal
    illegal_moves: int = 0  # which changed nothing, so they are not among the actions
    fallback_moves: int = 0  # actions that were played for it, once its tries had run out
    hints: int = 0  # times that it was shown a policy's move, or the exact values
    undos: int = 0  # moves that it took back, perhaps after seeing the stock's next card

    @classmethod
    def total(cls, parts: Iterable[Iterable[int]]) -> "Lapses":
        return cls(*map(int, map(sum, zip(*parts, strict=True))))

    def as_fields(self) -> dict[str, int]:
        """Of one hand, as its record has them."""
        fields = self._asdict() | {"unfinished": bool(self.unfinished)}
        return {key: value for key, value in fields.items() if value}


class Fallback(int):
    """An action that a wrapper plays in place of the player's, so that `RecordHands` counts it."""


class Forced(int):
    """The only legal action, which a wrapper plays without asking the player."""


def _lapses_in(fields: Mapping[str, Any], version: int) -> Lapses:
    found = {key: as_typed(fields[key]) for key in Lapses._fields if key in fields}
    counts = {
        key: int(count)
        for key, count in found.items()
        if isinstance(count, Integral) and 0 <= int(count) <= _MOST_LAPSES
    }
    if version < 3:  # a user's own keys may have these names, and must not spoil the record
        return Lapses(**counts)._replace(unfinished=0, fallback_moves=0)
    if wrong := [key for key in found if key not in counts]:
        raise ValueError(f'"{wrong[0]}" cannot be {found[wrong[0]]!r:.30}')
    if counts.get("unfinished", 0) > 1:
        raise ValueError('"unfinished" must be true or false')
    return Lapses(**counts)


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
    lapses: Lapses = Lapses()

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
            lapses = _lapses_in(fields, version)
        except TypeError as error:
            raise ValueError(str(error)) from None
        if len(actions) > MOST_MOVES:
            raise ValueError(
                f"it goes on after the hand has ended: a hand has {MOST_MOVES} moves at most"
            )
        return cls(check_rules(as_typed(fields["rules"])), start, actions, lapses)

    def heading(self) -> dict[str, Any]:
        """Its format, rules and start."""
        return {"format": RECORD_FORMAT, "rules": self.rules, **name_start(self.start)}

    def as_dict(self) -> dict[str, Any]:
        return self.heading() | {"actions": list(self.actions)} | self.lapses.as_fields()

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


def this_launch() -> str:
    """A name for this run of a script, or of a notebook's cell, which its workers share."""
    # Python makes this key afresh for each program, and hands it on by fork and by spawn. Unlike
    # an environment variable, it does not reach another program that this one starts.
    family = bytes(multiprocessing.current_process().authkey)
    notebook = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = str(notebook.execution_count if notebook else "")
    return hashlib.sha256(family + cell.encode()).hexdigest()[:12]


def launch_in(fields: Mapping[str, Any]) -> str:
    """Which run of a script played a record that has been checked, if it says."""
    return str(fields.get("launch", "")) if as_typed(fields["format"]) > 3 else ""


def append_records(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    """In one write, and with no file left open, so a crash loses no finished hand."""
    if lines := "".join(json.dumps(record) + "\n" for record in records):
        with path.open("ab+") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a full disk or a crash tore the last line
                    lines = "\n" + lines
            file.write(lines.encode())


def untorn(line: str) -> list[str]:
    """A line of a file of records, without what a full disk or a crash left of a record.

    The next record may follow such a stump on the same line. Any other fault stays in the line.
    """
    line = line.strip()
    if len(line) > LONGEST_RECORD or _is_json(line):
        return [line]
    parts = [part for part in re.split(f"(?={re.escape(_OPENING)})", line) if part]
    whole = [part for part in parts if "}" in part]
    are_ours = all(_OPENING.startswith(part[: len(_OPENING)]) for part in parts)
    are_ours &= not re.search('"(objective|deals)": ', line)  # or it is a saved result, cut short
    return whole if are_ours and all(map(_is_json, whole)) else [line]


def _is_json(text: str) -> bool:
    try:
        parse_line(text)
    except ValueError:
        return False
    return True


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
    """Play a record again. A malformed one, or an illegal action, is a `ValueError`.

    Args:
        record: a dict, or its line of JSON.
        reward: the environment's, `cards` or `win`.

    Yields:
        A `Transition` for each action.
    """
    parsed = Record.parse(record)
    list(parsed.games())  # so that a bad record yields nothing
    env = GolfEnv(parsed.rules, reward)
    observation, _ = env.reset(options={"board": board_of(parsed.start)})
    for action in parsed.actions:
        following, gained, terminated, _, info = env.step(action)
        yield Transition(observation, action, gained, following, terminated, info)
        observation = following.copy()
