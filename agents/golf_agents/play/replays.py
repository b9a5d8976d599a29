"""Finding the hand that `golf watch` shows."""

from pathlib import Path

from golf_agents.benchmark.games import warn_of_other_size
from golf_agents.benchmark.record_files import player_of, records_in
from golf_agents.play.single import play_one
from golf_agents.policies.specs import PolicySpec, RecordsFile
from golf_env.records import Record
from golf_env.sizes import FULL, Size
from golf_env.starts import SizedDeal, Start, describe_start, size_of, sized


def hand_of(
    spec: PolicySpec,
    start: Start | None,
    size: Size | None,
    rules: str | None,
    player: str | None,
    seed: int,
) -> Record:
    """A policy plays deal 1 by default. A file gives its first record that fits what is given."""
    if isinstance(spec, RecordsFile):
        return _recorded(spec.path, start, size, rules, player)
    start = sized(start or 1, size or FULL)
    warn_of_other_size(spec, [start])
    return play_one(spec.load(seed), spec.name, start, spec.rules, seed)


def typed_hand(digits: str, start: Start, rules: str) -> Record:
    if wrong := set(digits) - set("01234567, "):
        raise ValueError(f"--actions takes digits from 0 to 7, not {min(wrong)!r}")
    return Record(rules, start, [int(digit) for digit in digits if digit.isdigit()])


def _recorded(
    path: Path, start: Start | None, size: Size | None, rules: str | None, player: str | None
) -> Record:
    for record, fields in records_in(path, torn_end_ok=True):
        own = record.start.number if isinstance(record.start, SizedDeal) else record.start
        found = own, size_of(record.start) or size, record.rules, player_of(fields).policy
        if all(
            want in (None, has)
            for want, has in zip((start, size, rules, player), found, strict=True)
        ):
            return record
    wanted = (
        f"of {describe_start(start)}" if start else "",
        size and f"at size {size}",
        rules and f"under {rules}",
        player and f"by {player}",
    )
    raise ValueError(" ".join([f"{path} has no record", *map(str, filter(None, wanted))]))
