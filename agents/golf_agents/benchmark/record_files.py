"""Files of records: reading anyone's, and keeping a comparison's own as it goes."""

import contextlib
import hashlib
import io
import json
import os
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from golf_agents._support.files import real_path, write_atomically
from golf_agents._support.outputs import RECORDS, check_output, text_of
from golf_agents.benchmark.saved import saved_records, saved_result
from golf_agents.benchmark.starts import Reshuffles, Starts
from golf_env.records import LONGEST_RECORD, Record, append_records, launch_in, parse_line, untorn

Parsed = tuple[Record, dict[str, Any]]  # and its raw fields


class Player(NamedTuple):
    """The optional fields that tell apart the policies in one file."""

    policy: str = ""
    replica: int = 0  # stored as "run"
    solver: bool = False
    baseline: bool = False
    solver_taught: bool = False


class Played(NamedTuple):
    """What a file of records holds, or a saved result."""

    players: dict[Player, list[Record]]
    saved: Any  # what `saved_result` found, or None
    trained_on: dict[str, str]  # by policy: its own game, if these hands are of another


def read_played(path: Path) -> Played:
    """Where several runs of a script recorded under one name, each is a policy of its own."""
    text = text_of(path)
    saved = saved_result(text, path)
    hands: dict[tuple[Player, str], list[Record]] = {}
    trained_on = {}
    for record, fields in _saved_hands(saved, path) if saved else _lines(text, path):
        own = hands.setdefault((player := player_of(fields), launch_in(fields)), [])
        own.append(record._replace(actions=bytes(record.actions)))
        if game := fields.get("trained_on"):
            trained_on[player.policy] = str(game)
    if not hands:
        raise ValueError(f"{path} holds no records")

    def named(player: Player, launch: str) -> Player:
        launches = [*dict.fromkeys(its for each, its in hands if each.policy == player.policy)]
        name = f"{player.policy} run {launches.index(launch) + 1}".lstrip()
        return player._replace(policy=name) if len(launches) > 1 else player

    return Played({named(*key): own for key, own in hands.items()}, saved, trained_on)


def records_in(path: Path, *, torn_end_ok: bool = False) -> Iterator[Parsed]:
    """Each hand of a file of records or of a saved result. A failure names the file and place."""
    text = text_of(path)
    saved = saved_result(text, path)
    return _saved_hands(saved, path) if saved else _lines(text, path, torn_end_ok)


def _saved_hands(saved: Any, path: Path) -> Iterator[Parsed]:
    for number, fields in enumerate(saved_records(saved, path), start=1):
        yield parsed_record(fields, f"{path}, hand {number}")


def _lines(text: str, path: Path, torn_end_ok: bool = False) -> Iterator[Parsed]:
    """A torn record is left out, with a warning unless `torn_end_ok`."""
    torn = []
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        whole = untorn(line)
        torn += [number] * (sum(map(len, whole)) < len(line.strip()))
        for record in whole:
            yield parsed_record(record, f"{path}, line {number}")
    if torn and not torn_end_ok:
        lines = "line" + "s" * (len(torn) > 1) + " " + textwrap.shorten(str(torn)[1:-1], 60)
        message = f"{path}, {lines}: a record is cut short, as by a full disk, and is left out"
        warnings.warn(message, stacklevel=2)


def parsed_record(source: Any, place: str) -> Parsed:
    fields = source
    try:
        if isinstance(source, str):
            if len(source) > LONGEST_RECORD:
                raise ValueError("the line is too long for a record: the limit is 1 MiB")
            fields = parse_line(source)
        return Record.parse(fields), fields
    except ValueError as error:
        has_deal = isinstance(fields, dict) and "deal" in fields
        deal = f", deal {fields['deal']!s:.30}" if has_deal else ""
        raise ValueError(f"{place}{deal}: {error}") from None


def player_of(fields: Mapping[str, Any]) -> Player:
    replica = fields.get("run", 0)
    marks = (fields.get(key) is True for key in ("solver", "baseline", "solver_taught"))
    return Player(str(fields.get("policy", "")), replica if isinstance(replica, int) else 0, *marks)


class Recorder(NamedTuple):
    """Appends one policy's hands. Several processes can share the file."""

    path: Path
    rules: str
    tags: dict[str, Any]  # policy, run, seed and fingerprint

    def append(self, starts: Starts, played: Mapping[int, Sequence[int]]) -> None:
        """`played` has the actions of some hands, by their index in `starts`."""
        records = [
            Record(self.rules, starts.start(index), actions).as_dict()
            | self.tags
            | ({"shuffle": starts.shuffle(index)} if isinstance(starts, Reshuffles) else {})
            for index, actions in played.items()
        ]
        # On Windows an append is a seek and then a write, so another can come between.
        with FileLock(_lock_file(self.path, "append")):
            append_records(self.path, records)


def _lock_file(path: Path, purpose: str) -> Path:
    """Beside the file itself, which is the one place that every writer agrees on."""
    target = real_path(path)
    return target.with_name(
        f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.{purpose}.lock"
    )


@contextlib.contextmanager
def recording(recorders: Sequence[Recorder]) -> Iterator[list[list[Record]]]:
    """Hold a file for these recorders, and give the hands that each has in it already."""
    path = recorders[0].path
    check_output(path, RECORDS)
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot record to {path}: it is not a regular file")
    try:
        lock = FileLock(_lock_file(path, "record")).acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another comparison is recording to {path}") from None
    with lock:
        try:
            earlier = _earlier_hands(path, recorders)
            _tidy(path, recorders)
            yield earlier
            _tidy(path, recorders)
        finally:  # while it is held: after the release, the file may be the next holder's
            for purpose in ("append", "record"):
                with contextlib.suppress(OSError):
                    _lock_file(path, purpose).unlink()


def _seat(fields: Mapping[str, Any]) -> Player:
    """Without its marks, so that a label which has passed to another kind of policy is noticed."""
    policy, replica, *_ = player_of(fields)
    return Player(policy, replica)


def _earlier_hands(path: Path, recorders: Sequence[Recorder]) -> list[list[Record]]:
    by_player = {_seat(recorder.tags): recorder for recorder in recorders}
    hands: dict[Player, list[Record]] = {player: [] for player in by_player}
    for record, fields in records_in(path, torn_end_ok=True) if path.exists() else ():
        player = _seat(fields)
        if "fingerprint" not in fields:
            raise ValueError(f"{path} holds records from elsewhere: record to a new file")
        if record.rules != recorders[0].rules:
            raise ValueError(f"{path} holds hands under {record.rules} rules: record to a new file")
        if player in by_player:
            for key, what in (("seed", "another seed"), ("fingerprint", "another version of it")):
                if fields.get(key) != by_player[player].tags[key]:
                    raise ValueError(
                        f"{path} holds hands of {player.policy} from {what}: record to a new file"
                    )
            hands[player].append(record._replace(actions=bytes(record.actions)))
    return list(hands.values())


def _tidy(path: Path, recorders: Sequence[Recorder]) -> None:
    """Drop a torn line, and put the rest in an order that no race between workers affects."""
    ranks = {_seat(recorder.tags): rank for rank, recorder in enumerate(recorders)}

    def place(line: str) -> tuple[Any, ...]:
        fields = json.loads(line)
        player = _seat(fields)
        start = fields.get("board", ""), str(fields.get("size", "")), fields.get("deal", 0)
        return ranks.get(player, -1), player, start, fields.get("shuffle", 0)

    if path.exists():
        lines = io.StringIO(text_of(path), newline=None)
        whole = sorted((record for line in lines for record in untorn(line)), key=place)
        write_atomically(path, "".join(record + "\n" for record in whole))
