"""`action_values`, and the policy that plays by them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_agents import action_values, load_policy, solve_hidden
from golf_agents.policies import optimal
from golf_env import Game
from golf_env.records import Record
from support import any_rules, boards, plain_action_values, random_hand, trimmed

objectives = st.sampled_from(["strokes", "win"])
small_boards = boards(2, 5) | boards(1, 7) | boards(5, 2)


def games_along(board, rules="strict", seed=0):
    return list(Record.parse(random_hand(board, rules, seed)).games())


def as_row(by_action):
    return [abs(by_action.get(action, np.nan)) for action in range(8)]


def reference(game, objective):
    cost = (lambda left: -(left == 0)) if objective == "win" else float
    return as_row(plain_action_values(game.board(), game.rules, cost, hidden=True)[1])


def values_of(games, *arguments, **keywords):
    return action_values([game.observation() for game in games], *arguments, **keywords)


@settings(max_examples=30)
@given(st.lists(small_boards, min_size=1, max_size=2), any_rules, objectives, st.randoms())
def test_values_equal_a_plain_expectimax_for_rows_in_any_order(starts, rules, objective, rng):
    games = [
        game
        for board in starts
        for seed in (0, 1)
        for game in games_along(board, rules, seed)[seed:]
    ]
    rng.shuffle(games)
    expected = np.array([reference(game, objective) for game in games])
    assert values_of(games, rules, objective) == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_values_equal_solve_hidden_along_a_full_hand(solves):
    games = [game for game in games_along(Game.from_deal(20_001).board()) if game.stock_left < 11]
    values = values_of(games)
    assert len(solves) == 1
    expected = np.array([as_row(solve_hidden(game.board()).action_values) for game in games])
    assert values == pytest.approx(expected, abs=2e-5, nan_ok=True)


def test_hands_that_have_parted_ways_still_share_their_layouts_solve(solves):
    games = [
        game
        for deal in (1, 2)
        for seed in range(30)
        for game in games_along(trimmed(deal, 4, 9), seed=seed)[2:]
    ]
    together = values_of(games)
    assert len(solves) == 2
    assert together[::97] == pytest.approx(values_of(games[::97], workers=2), abs=2e-5, nan_ok=True)


def test_no_rows_and_progress():
    heard = []
    assert action_values(np.zeros((0, 481))).shape == (0, 8)
    values_of([Game(trimmed(1))], progress=lambda *words: heard.append(words))
    assert heard[-1] == ("solving", 100, 100)


@settings(max_examples=30)
@given(small_boards, any_rules, objectives)
def test_optimal_loses_nothing_and_is_blind_to_the_stocks_order(board, rules, objective):
    game, policy = Game(board, rules), load_policy("optimal", rules, objective=objective)
    while not game.is_over:
        (action,) = policy(game.observation()[None], game.action_mask()[None])
        other = game.reshuffled(0)
        fresh = load_policy("optimal", rules, objective=objective)
        assert fresh(other.observation()[None], other.action_mask()[None]) == [action]
        values = reference(game, objective)
        best = np.nanmax(values) if objective == "win" else np.nanmin(values)
        assert values[action] == pytest.approx(best, abs=1e-4)
        game.step(action)


def test_optimal_plays_a_hand_for_less_than_three_solves(solves, monkeypatch):
    monkeypatch.setattr(optimal, "_LARGEST_TABLE", 2**19)  # as tight as it is for a full layout
    board = trimmed(3, 3, 12)
    solve_hidden(board)
    game, policy = Game(board), load_policy("optimal")
    while not game.is_over:
        game.step(policy(game.observation()[None], game.action_mask()[None])[0])
    assert len(solves) > 2
    assert sum(solves[1:]) < 3 * solves[0]
