"""One whole hand of a policy, for people to watch."""

from golf_agents.benchmark.hands import unpad
from golf_agents.benchmark.playing import play
from golf_agents.policies.protocol import Policy
from golf_env.records import Record
from golf_env.starts import Start, board_of, describe_start


def play_one(policy: Policy, label: str, start: Start, rules: str, seed: int = 0) -> Record:
    boards = [board_of(start)]
    actions = play(policy, boards, rules, label, lambda _: describe_start(start), seed=seed)
    return Record(rules, start, unpad(actions[0]))
