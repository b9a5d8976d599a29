"""The small network that goes before the large one."""

import pickle

import numpy as np
import pytest

from golf_agents import load_policy
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.learner import load_network
from golf_agents.networks.afterstate_value import predict
from golf_agents.pretrained import HERE
from golf_env import Game, numbered_deal
from golf_env._native.positions import from_boards, heights
from golf_env._native.runs import Runs
from golf_env.rules import adjacency

BOARDS = [numbered_deal(deal) for deal in range(20_001, 20_061)]


def test_it_plays_the_best_of_the_small_networks_shortlist():
    policy, positions = load_policy("afterstate"), from_boards(BOARDS)[0]
    _, (most, margin), _, share = policy._search.pruning
    small, pruned = load_network(TrainingFolder(HERE / "pruner")), 0
    together = Runs.of(positions, adjacency("strict"))
    chosen = together.first_actions[together.cheapest(policy.costs(positions, together))]
    for position, action in zip(positions, chosen, strict=True):
        runs = Runs.of(position[None], adjacency("strict"))
        guesses, costs = (
            predict(each, runs.afterstates)[:, :35].sum(axis=1) for each in (small, policy._network)
        )
        distinct = {}
        for run in guesses.argsort(kind="stable"):
            distinct.setdefault(heights(runs.afterstates)[run].tobytes(), run)
        kept = [run for run in distinct.values() if guesses[run] < guesses.min() + margin][:most]
        best = min(kept, key=lambda run: (1 - share) * costs[run] + share * guesses[run])
        assert action == runs.first_actions[best]
        pruned += len(distinct) - len(kept)
    assert pruned > len(BOARDS)


@pytest.mark.parametrize("name", ["afterstate", "afterstate-search", "afterstate+depth1"])
def test_a_move_depends_on_neither_its_batch_nor_a_pickle(name):
    games, policy = [*map(Game, BOARDS[:8])], load_policy(name)
    assert policy._search.pruning
    shown = np.array([g.observation() for g in games]), np.array([g.action_mask() for g in games])
    copy = pickle.loads(pickle.dumps(policy))
    alone = [
        copy(observation[None], mask[None])[0] for observation, mask in zip(*shown, strict=True)
    ]
    assert policy(*shown).tolist() == alone
