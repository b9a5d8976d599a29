"""`action_values`, and the policy that plays by them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_agents import action_values, load_policy, solve_hidden
from golf_agents.objectives import as_objective
from golf_agents.policies import optimal
from golf_agents.solvers.hidden import roots
from golf_agents.solvers.hidden.afterstates import solve_afterstates, solve_everything, stocks_along
from golf_agents.solvers.hidden.choices import Choices
from golf_env import Game, action_masks, numbered_deal
from golf_env._native.positions import from_boards, position_of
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


def values_of(games, rules="strict", *arguments, **keywords):
    seen, masks = zip(*((game.observation(), game.action_mask()) for game in games), strict=True)
    return action_values(seen, rules, *arguments, masks=masks, **keywords)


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


def parts_of(board, rules, rng, count=6):
    """Positions with some of the board's cards, whether or not play can come to them."""
    return [
        Game(
            board._replace(
                columns=tuple(column[: rng.randint(0, len(column))] for column in board.columns),
                stock=tuple(card for card in board.stock if rng.random() < 0.8),
            ),
            rules,
        )
        for _ in range(count)
    ]


@settings(max_examples=30)
@given(small_boards, any_rules, objectives, st.randoms(use_true_random=True))
def test_bare_observations_need_not_follow_from_one_another(board, rules, objective, rng):
    games = [Game(board, rules), *parts_of(board, rules, rng)]
    expected = np.array([reference(game, objective) for game in games])
    assert values_of(games, rules, objective) == pytest.approx(expected, abs=1e-5, nan_ok=True)


@settings(max_examples=15)
@given(small_boards, any_rules, objectives, st.randoms(use_true_random=True))
def test_a_table_has_all_that_play_can_reach_and_never_a_wrong_value(board, rules, objective, rng):
    root, goal = position_of(board), as_objective(objective)
    played, reshuffled = games_along(board, rules, 0), games_along(board, rules, 1)
    stocks = stocks_along([played[0].board()])
    games = [*played, *reshuffled, *parts_of(board, rules, rng), Game(trimmed(1, 2, 3), rules)]
    expected = np.array([reference(game, objective) for game in games])
    choices = Choices(from_boards(game.board() for game in games)[0], rules)
    for table, reached in (
        (solve_afterstates(root, rules, goal, stocks=stocks)[1], len(played)),
        (solve_everything(root, rules, goal, threads=2), len(played) + len(reshuffled)),
    ):
        values = choices.values(table, goal)
        known = ~np.isnan(values)
        assert (known == choices.legal)[:reached].all()
        assert values[known] == pytest.approx(expected[known], abs=1e-5)


def test_grouping_compares_each_row_a_few_times_however_many_layouts_there_are(monkeypatch):
    compared, compare = [], roots._compare
    monkeypatch.setattr(roots, "_compare", lambda *a: compared.append(len(a[2])) or compare(*a))
    hands = (games_along(numbered_deal(deal, "small"))[::4] for deal in range(1, 301))
    positions, _ = from_boards(game.board() for games in hands for game in games)
    groups = list(roots.group_by_root(positions))
    assert sum(compared) < 10 * len(positions)
    assert len(groups) == 300
    assert sorted(np.concatenate([rows for _, rows in groups])) == [*range(len(positions))]
    assert all(roots.covers(root, positions[rows]).all() for root, rows in groups)


def test_masks_catch_other_rules_and_hidden_counts():
    games = [g for deal in range(1, 6) for g in games_along(numbered_deal(deal, "small"), "wrap")]
    seen = np.array([game.observation() for game in games])
    masks = action_masks(seen, "wrap")
    checked = action_values(seen, "wrap", masks=masks.astype(np.int8))
    assert np.array_equal(checked, action_values(seen, "wrap"), equal_nan=True)
    hidden = seen * (np.arange(481) < 468)
    for observations, rules, given_masks, cause in (
        (seen, "strict", masks, 'under strict rules; the masks fit rules="wrap"'),
        (hidden, "wrap", masks, "row 0.*HideCounts"),
        (seen, "wrap", masks[::-1], "came with its observation"),
        (seen, "wrap", masks[0], "must have shape"),
        (seen, "wrap", masks / 2, "only 0 and 1"),
    ):
        with pytest.raises(ValueError, match=cause):
            action_values(observations, rules, masks=given_masks)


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
    assert action_values(np.zeros((0, 481)), "strict").shape == (0, 8)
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


def test_optimal_needs_no_more_solves_once_it_is_prepared(solves):
    board, policy = trimmed(3, 3, 7), load_policy("optimal")
    games = [game for seed in range(5) for game in games_along(board, seed=seed)[:-1]]
    seen = np.array([game.observation() for game in games])
    policy.prepare(position_of(board))
    actions = [policy(row[None], action_masks(row[None], "strict"))[0] for row in seen]
    assert len(solves) == 1
    assert actions == load_policy("optimal")(seen, action_masks(seen, "strict")).tolist()
