"""`POLICY+exact12` and `near-optimal`, and the solves that they share with `optimal`."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_agents import (
    PolicyError,
    action_probabilities,
    compare,
    evaluate,
    load_policy,
    review_policies,
)
from golf_agents.policies import optimal
from golf_agents.policies.registry import parse_policy
from golf_agents.solvers.hidden import roots
from golf_env import RULES, Game, numbered_deal
from golf_env._native.positions import from_observations
from support import any_rules, boards, plain_action_values, trimmed

SMALL = {"size": "small", "deals": "10001-10020", "workers": 1}
USERS_POLICIES = """
import numpy as np
from golf_agents import Stateful, load_policy

def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)

def stock(observations):
    return observations[:, -13:].sum(axis=1)

def only_early(observations, masks):
    return np.where(stock(observations) > 4, load_policy("deepest")(observations, masks), -1)

def begin(hands):
    def act(observations, masks):
        assert len(masks) == hands
        return only_early(observations, masks)
    return act

remembering = Stateful(begin)

def fickle(observations, masks, rng=np.random.default_rng(0)):
    return (rng.random(masks.shape) * masks).argmax(axis=1)
"""


@pytest.fixture(autouse=True)
def _users_policies(_in_a_scratch_folder):
    Path("mine.py").write_text(USERS_POLICIES)


def shown(games):
    return np.array([g.observation() for g in games]), np.array([g.action_mask() for g in games])


@settings(max_examples=40)
@given(boards(3, 5), any_rules, st.sampled_from(["strokes", "win"]), st.integers(0, 5))
def test_it_is_the_policy_and_then_loses_nothing(board, rules, objective, cards):
    final_cost = (lambda left: left) if objective == "strokes" else (lambda left: left > 0)
    game, policy = (
        Game(board, rules),
        load_policy(f"deepest+exact{cards}", rules, objective=objective),
    )
    while not game.is_over:
        (action,) = policy(*shown([game]))
        if game.stock_left > cards:
            assert [action] == load_policy("deepest")(*shown([game]))
        else:
            best, values = plain_action_values(game.board(), rules, final_cost, hidden=True)
            assert values[action] == pytest.approx(best, abs=1e-4)
        game.step(action)


def play_in_any_order(policy, games):
    rng = np.random.default_rng(0)
    while playing := [game for game in games if not game.is_over]:
        some = [playing[row] for row in rng.permutation(len(playing))[: 1 + len(playing) // 2]]
        for game, action in zip(some, policy(*shown(some)), strict=True):
            game.step(action)
    return [game.strokes for game in games]


def test_one_solve_serves_each_of_many_short_hands_in_any_order(solves, monkeypatch):
    monkeypatch.setattr(roots, "_ROWS_WORTH_AN_INDEX", 100)  # so that both ways are taken
    games = [Game(numbered_deal(deal, "small")) for deal in range(10_001, 10_251)]
    strokes = play_in_any_order(load_policy("deepest+exact5"), games)
    assert 200 < len(solves) <= len(games)
    in_step = compare("deepest+exact5", **SMALL).best()
    assert in_step.strokes.tolist() == strokes[:20]
    assert in_step.is_solver


def test_later_solves_of_a_long_hand_add_little_and_little_is_kept(solves):
    policy, hands = load_policy("longest-chain+exact12"), 4
    play_in_any_order(
        policy, [Game(trimmed(deal, 4, 13)) for deal in range(10_001, 10_001 + hands)]
    )
    assert sum(solves) < 1.3 * sum(sorted(solves)[-hands:])
    assert 250 / hands * sum(each.costs.nbytes for each in policy.solver._solves) < optimal._MEMORY


def test_play_is_the_same_when_solves_have_to_be_forgotten(monkeypatch):
    def strokes(policy):
        return play_in_any_order(policy, [Game(numbered_deal(d, "small")) for d in range(1, 9)])

    roomy = strokes(load_policy("optimal"))
    monkeypatch.setattr(optimal, "_MEMORY", 2**20)
    for table in (2**27, 1):
        monkeypatch.setattr(optimal, "_LARGEST_TABLE", table)
        assert strokes(tight := load_policy("optimal")) == roomy
        assert len(tight._solves) <= 2


def test_it_follows_an_agent_that_remembers_and_ignores_what_is_not_asked():
    names = ["deepest+exact4", "mine.py:only_early+exact4", "mine.py:remembering+exact4"]
    first, *others = compare([*names, "deepest+exact2+0%random+exact4"], **SMALL).values()
    assert all((each.runs[0].actions == first.runs[0].actions).all() for each in others)


def test_a_fault_of_the_policy_names_its_own_row():
    games = [Game(trimmed(1, 3, stock)) for stock in (2, 6, 4)]
    with pytest.raises(ValueError, match="illegal action -1 on row 2"):
        load_policy("mine.py:only_early+exact3")(*shown(games))


def test_its_probabilities_follow_the_order_of_the_suffixes():
    games = [Game(trimmed(deal, 3, deal % 7), "wrap") for deal in range(1, 41)]
    observations, masks = shown(games := [game for game in games if not game.is_over])
    late = np.array([[game.stock_left <= 3] for game in games])
    uniform = masks / masks.sum(axis=1, keepdims=True)
    best, deepest = (
        np.eye(8)[load_policy(name, "wrap")(observations, masks)] for name in ("optimal", "deepest")
    )
    for name, expected in {
        "random+exact3": np.where(late, best, uniform),
        "mine.py:uniform+exact3": np.where(late, best, uniform),
        "deepest+50%random+exact3": np.where(late, best, (deepest + uniform) / 2),
        "deepest+exact3+50%random": (np.where(late, best, deepest) + uniform) / 2,
    }.items():
        assert action_probabilities(name, observations, "wrap") == pytest.approx(expected)
    own = load_policy("mine.py:uniform+exact3", "wrap")(observations, masks)
    assert own == pytest.approx(np.where(late, best, uniform))


def test_its_exact_value_rises_to_the_optimum_and_hides_no_chance():
    board = numbered_deal(10_002, (6, 3, 2, 5))
    names = "greedy", "greedy+exact2", "greedy+exact5", "optimal"
    worst, better, best, optimum = (evaluate(name, board).strokes for name in names)
    assert worst > better > best == pytest.approx(optimum, abs=1e-4)
    for name in ("rollouts+exact2", "mine.py:fickle+exact2"):
        with pytest.raises(PolicyError, match="cannot be known"):
            evaluate(name, board)


def test_the_number_and_the_objective_are_in_its_fingerprint():
    asked = [("tips", "win"), ("tips+exact0", "win"), ("tips+exact16", "win")]
    specs = [parse_policy(name, "wrap", goal)[1] for name, goal in asked]
    specs.append(parse_policy("Tips+Exact16", "wrap")[1])
    assert len({spec.fingerprint() for spec in specs}) == 4
    assert parse_policy("mine.py:uniform+exact3+5%random")[1].packed().is_solver


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tips+exact17", "0 to 16"),
        ("tips+exact", "0 to 16"),
        ("tips+exact-1", "0 to 16"),
        ("ppo+exact3+sampled", "goes before"),
        ("hands.jsonl+exact3", "played hands"),
    ],
)
def test_an_ending_that_cannot_be_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        load_policy(name)


@pytest.mark.parametrize("objective", ["strokes", "win"])
@pytest.mark.parametrize("rules", RULES)
def test_near_optimal_opens_as_its_agent_and_is_perfect_where_a_solve_is_quick(rules, objective):
    policy = load_policy("near-optimal", rules, objective=objective)
    opener = "afterstate-win-v0" if (rules, objective) == ("wrap", "win") else "afterstate-search"
    fresh = [Game(numbered_deal(deal), rules) for deal in (10_001, 10_002, 10_004)]
    assert not policy.takes_over(from_observations(shown(fresh)[0])).any()
    assert policy(*shown(fresh)).tolist() == load_policy(opener, rules)(*shown(fresh)).tolist()
    assert policy.solver._solves == []

    boards = [trimmed(deal, 2, 14) for deal in range(10_001, 10_004)]
    (reviewed,) = review_policies("near-optimal", rules, boards, objective=objective).values()
    assert reviewed.is_solver
    assert reviewed.regret.mean == pytest.approx(0, abs=1e-4)


def test_near_optimal_never_hands_a_hand_back():
    policy, game, is_solved = load_policy("near-optimal"), Game(numbered_deal(10_003)), []
    while not game.is_over:
        is_solved += policy.takes_over(from_observations(game.observation()[None])).tolist()
        assert is_solved[-1] or game.stock_left > 10
        game.step(load_policy("deepest")(*shown([game]))[0])
    assert is_solved == sorted(is_solved)
    assert not is_solved[0]
