"""The small network that goes before the large one."""

import pickle

import numpy as np
import pytest

from golf_agents import compare, load_policy
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.learner import load_network
from golf_agents.networks.afterstate_value import predict
from golf_agents.policies.registry import parse_policy
from golf_agents.pretrained import HERE, shipped_folder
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


def test_a_depth_keeps_its_agents_pruning_and_its_fingerprint_tells():
    names = "afterstate", "afterstate-deep", shipped_folder("afterstate", "strict")
    specs = [parse_policy(f"{name}+depth1", "strict")[1] for name in names]
    assert len({spec.search.pruning for spec in specs}) == 3
    assert len({spec.fingerprint() for spec in specs}) == 3


@pytest.mark.parametrize("later", ["afterstate", "optimal"])
def test_a_recording_of_an_earlier_agent_is_not_mixed_with_one_that_has_other_marks(later):
    game = {"size": "small", "deals": "10001-10002", "record": "hands.jsonl"}
    compare("it=afterstate-v2", **game)
    with pytest.raises(ValueError, match="another version"):
        compare(f"it={later}", **game)
