"""One hand at a time, for people who watch, play or want a hint."""

import numpy as np

from golf_agents.benchmark.hands import unpad
from golf_agents.benchmark.playing import ask, play
from golf_agents.policies.answers import Sampler
from golf_agents.policies.protocol import Policy
from golf_env import Game
from golf_env.records import Record
from golf_env.starts import Start, board_of, describe_start


def play_one(policy: Policy, label: str, start: Start, rules: str, seed: int = 0) -> Record:
    boards = [board_of(start)]
    actions = play(policy, boards, rules, label, lambda _: describe_start(start), seed=seed)
    return Record(rules, start, unpad(actions[0]))


def suggest(policy: Policy, label: str, game: Game, sampler: Sampler) -> int:
    observations, masks = game.observation()[np.newaxis], game.action_mask()[np.newaxis]
    actions = ask(policy, observations, masks, label, lambda _: "this position", sampler=sampler)
    return int(actions[0])
