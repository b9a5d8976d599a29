"""Learning from the solver, and the shortlists that both afterstate learners use."""

import itertools

import numpy as np
import pytest

from golf_agents import compare, load_results, save_json, train
from golf_agents.learners.config import AfterstateConfig
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.taught import TaughtLearner
from golf_agents.networks.afterstate_value import shortlist
from golf_env import RULES, numbered_deal
from golf_env._native.positions import STOCK_LEFT, STROKES, from_boards, heights, to_boards, unseen
from golf_env._native.runs import Runs
from golf_env.rules import adjacency
from support import plain_action_values

TAUGHT = {"learner": "afterstate", "backup": "exact", "width": 16, "layers": 2}


def learner_and_lessons(**settings):
    learner = TaughtLearner(AfterstateConfig(**TAUGHT | settings))
    return learner, learner._lessons(0)


@pytest.mark.parametrize("objective", ["strokes", "win"])
@pytest.mark.parametrize("rules", RULES)
def test_a_lessons_cost_is_the_plain_value_of_drawing(rules, objective):
    game = {"rules": rules, "objective": objective, "size": [5, 3, 2, 4]}
    _, lessons = learner_and_lessons(hands_per_round=3, **game)
    final_cost = (lambda left: left) if objective == "strokes" else (lambda left: -(left == 0))
    stocks = np.zeros((len(lessons.costs), 16), np.uint8)
    for stock, counts in zip(stocks, unseen(lessons.afterstates), strict=True):
        stock[: counts.sum()] = np.arange(13).repeat(counts)
    assert len(stocks) > 10
    for board, cost in zip(to_boards(lessons.afterstates, stocks), lessons.costs, strict=True):
        if any(board.columns):
            values = plain_action_values(board, rules, final_cost, hidden=True)[1]
            assert cost == pytest.approx(values[7], abs=1e-4)
        else:
            assert cost == final_cost(0)


def test_an_epoch_has_each_choice_once_and_whole_with_its_best_afterstate():
    learner, lessons = learner_and_lessons(hands_per_round=6, shortlist=3, batch_size=32)
    owners = np.arange(len(lessons.bounds) - 1).repeat(np.diff(lessons.bounds))
    best, seen = np.minimum.reduceat(lessons.costs, lessons.bounds[:-1]), []
    for rows, choices in learner._minibatches(lessons, np.random.default_rng(0)):
        for choice in range(choices.max() + 1):
            (owner,) = set(owners[own := rows[choices == choice]])
            assert 2 <= len(own) <= 3
            assert lessons.costs[own].min() == best[owner]
            seen.append(owner)
    assert len(best) >= len(seen) == len(set(seen)) > len(best) / 2
    assert lessons.afterstates[:, STOCK_LEFT].min() > 0


@pytest.mark.parametrize("most", [0, 1, 3])
def test_a_shortlist_has_the_cheapest_distinct_afterstates_of_each_choice(most):
    starts = from_boards([numbered_deal(deal) for deal in range(20_001, 20_041)])[0]
    runs = Runs.of(starts, adjacency("wrap"))
    cards, strokes = heights(runs.afterstates), runs.afterstates[:, STROKES]
    rows = shortlist(runs.afterstates, runs.owners, strokes, most)
    assert len(rows) < len(strokes)
    for choice, (first, stop) in enumerate(itertools.pairwise(runs.bounds)):
        distinct = sorted(map(sum, set(map(tuple, cards[first:stop].tolist()))))
        assert strokes[rows[runs.owners[rows] == choice]].tolist() == distinct[: most or None]


@pytest.mark.slow
def test_the_solver_teaches_a_network_to_play():
    config = TAUGHT | {"size": "small", "hands_per_round": 32, "batch_size": 64}
    untrained = train(config | {"hands": 32, "learning_rate": 1e-12}, deals=None)
    taught = train(config | {"hands": 960}, deals=None)
    assert TrainingFolder(taught).manifest()["cost"]["hands"] == 960
    result = compare({"before": untrained, "after": taught}, deals="20001-21000")
    assert result.difference("after", "before").high < -0.1


@pytest.mark.parametrize("objective", ["strokes", "win"])
def test_every_weight_learns(objective):
    learner, _ = learner_and_lessons(size="small", hands_per_round=4, objective=objective)
    for index in range(6):  # the heads and the layers' updates start at zero
        learner.play_and_learn(index, 0.01)
    assert all(weight.grad.any() for weight in learner.network.parameters())


def test_a_shortlist_of_one_is_refused():
    with pytest.raises(ValueError, match="no choice"):
        train(TAUGHT | {"shortlist": 1})


def test_a_round_may_have_no_lesson():
    config = TAUGHT | {"size": [3, 1, 1, 1], "hands": 8, "hands_per_round": 1}
    assert TrainingFolder(train(config, deals=None)).manifest()["cost"]["hands"] == 8


def test_weights_that_a_solver_taught_say_so_and_so_do_those_that_start_from_them():
    config = TAUGHT | {"size": "small", "hands": 2, "hands_per_round": 2}
    alone = config | {"backup": "sampled"}
    train(config, "taught", deals=None)
    train(alone | {"start_from": "taught"}, "later", deals=None)
    train(alone | {"stages": [{"backup": "exact"}]}, "staged", deals=None)
    train(alone, "alone", deals=None)
    result = compare(["taught", "later+depth1", "staged", "alone", "tips"], deals="10001-10002")
    compare("taught", deals="10001-10002", record="hands.jsonl")
    assert compare("hands.jsonl", deals="10001-10002").rows()[0]["solver_taught"]
    save_json(result, "saved.json")
    for each in (result, load_results("saved.json")):
        assert "a solver taught: taught, later+depth1, staged." in each.text()
    assert (
        "a solver taught: saved.json:taught," in compare("saved.json", deals="10001-10002").text()
    )
