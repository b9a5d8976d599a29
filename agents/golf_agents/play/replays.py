"""Finding the hand that `golf watch` shows."""

from pathlib import Path

from golf_agents.benchmark.entrants import game_of
from golf_agents.benchmark.games import warn_of_other_game
from golf_agents.benchmark.hands import unpad
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.record_files import read_played
from golf_agents.policies.protocol import Policy
from golf_agents.policies.registry import parse_policy
from golf_env.records import Record
from golf_env.sizes import as_size
from golf_env.starts import SizedDeal, Start, board_of, describe_start, size_of, sized


def play_one(policy: Policy, label: str, start: Start, rules: str, seed: int = 0) -> Record:
    boards = [board_of(start)]
    actions = play(policy, boards, rules, label, lambda _: describe_start(start), seed=seed)
    return Record(rules, start, unpad(actions[0]))


def played_hand(
    name: str, start: Start | None, rules: str | None, size: str | None, seed: int, *, trust: bool
) -> Record:
    """By default on deal 1, of the game that the policy knows."""
    rules, dealt = game_of(name, rules, size, start)
    start, spec = sized(start or 1, dealt), parse_policy(name, rules, trust=trust)[1]
    warn_of_other_game(spec, [start])
    return play_one(spec.load(seed), spec.name, start, rules, seed)


def typed_hand(digits: str, start: Start | None, rules: str | None, size: str | None) -> Record:
    if wrong := set(digits) - set("01234567, "):
        raise ValueError(f"--actions takes digits from 0 to 7, not {min(wrong)!r}")
    rules, dealt = game_of((), rules, size)
    actions = [int(digit) for digit in digits if digit.isdigit()]
    return Record(rules, sized(start or 1, dealt), actions)


def recorded_hand(
    path: Path, start: Start | None, rules: str | None, size_name: str | None, player: str | None
) -> tuple[str, Record]:
    """The file's first record that fits what is given, and whose it is if there are several."""
    size = None if size_name is None else as_size(size_name)
    players = read_played(path).players
    has_several = len({each.policy for each in players}) > 1
    for (name, *_), records in players.items():
        if player not in (None, name, name.rpartition(" run ")[0]):
            continue
        for record in records:
            own = record.start.number if isinstance(record.start, SizedDeal) else record.start
            found = own, size_of(record.start) or size, record.rules
            pairs = zip((start, size, rules), found, strict=True)
            if all(want in (None, has) for want, has in pairs):
                return name * has_several, record._replace(actions=list(record.actions))
    wanted = (
        f"of {describe_start(start)}" if start else "",
        size and f"at size {size}",
        rules and f"under {rules}",
        player and f"by {player}",
    )
    raise ValueError(" ".join([f"{path} has no record", *map(str, filter(None, wanted))]))
