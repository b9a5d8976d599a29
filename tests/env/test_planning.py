"""The true model: chance nodes on a `Game` and on batches, and a layout as a finite MDP."""

import numpy as np
import pytest
from hypothesis import given, settings

from golf_agents import finite_mdp
from golf_env import DRAW, Game, model
from support import any_rules, boards, plain_action_values, plays, trimmed


def outcomes(game):
    """Each legal action with a rank, its probability and the game that follows."""
    for action in game.legal_actions():
        for rank, chance in game.chance_outcomes() if action == DRAW else [(-1, 1.0)]:
            after = game.copy()
            after.draw(rank) if action == DRAW else after.step(action)
            yield action, rank, chance, after


@given(boards(2, 4), any_rules)
def test_expectimax_on_a_games_chance_nodes_equals_the_plain_one(board, rules):
    known = {}

    def value(game):
        if game.key() not in known:
            totals = {}
            for action, _, chance, after in outcomes(game):
                totals[action] = totals.get(action, 0) + chance * value(after)
            known[game.key()] = min(totals.values(), default=game.strokes)
        return known[game.key()]

    assert value(Game(board, rules)) == pytest.approx(
        plain_action_values(board, rules, float, True)[0]
    )


def test_a_key_leaves_out_the_stocks_order_and_a_refused_draw_changes_nothing():
    game = Game(1)
    assert (
        game.key()
        == game.reshuffled(0).key()
        == Game.from_observation(game.observation(), "strict").key()
    )
    with pytest.raises(ValueError, match="does not hold a King"):
        game.draw(12)
    assert game.board() == Game(1).board()


@given(boards(), any_rules)
def test_the_batched_model_equals_game(board, rules):
    game = Game(board, rules)
    seen = game.observation()[None]
    chances = model.draw_probabilities(seen)[0]
    assert [(rank, chances[rank]) for rank in np.flatnonzero(chances)] == game.chance_outcomes()
    for action, rank, _, after in outcomes(game):
        observations, rewards, ended = model.successors(seen, [action], [rank], rules)
        assert (observations == after.observation()).all()
        assert (rewards[0], ended[0]) == (game.strokes - after.strokes, after.is_over)

    def ends(columns, waste):
        later = plays(columns, waste, rules).values()
        here = {(columns, waste % 13)} if board.stock or not later else set()
        return here.union(*(ends(*each) for each in later))

    if game.strokes <= 16:
        runs = model.afterstates(np.vstack([seen, seen]).astype(np.int8), rules)
        own = runs.owners == 1
        listed = [Game.from_observation(each, "strict") for each in runs.observations[own]]
        expected = ends(*board[:2])
        assert len(listed) == len(expected)
        assert {(*map(len, each.columns), each.waste % 13) for each in listed} == {
            (*map(len, columns), waste) for columns, waste in expected
        }
        assert runs.rewards[own].tolist() == [game.strokes - each.strokes for each in listed]


@pytest.mark.parametrize(
    ("actions", "ranks", "cause"),
    [
        ([7, 0], 7, "row 1: action 0 is illegal"),
        ([7, 263], 7, "row 1: action 263 is illegal"),
        (7, [7, 12], "row 1: a draw needs a rank"),
        (7, -1, "row 0: a draw needs a rank"),
        ([7.0, 7.0], 7, "integers"),
        ([7], 7, "shape"),
    ],
)
def test_an_impossible_successor_is_refused(actions, ranks, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        model.successors([Game(1).observation()] * 2, actions, ranks, "strict")


@pytest.mark.parametrize("reward", ["cards", "win"])
@settings(max_examples=20)
@given(boards(2, 4), any_rules)
def test_value_iteration_on_the_exported_mdp_equals_the_solver(reward, board, rules):
    mdp, game = finite_mdp(board, rules, reward), Game(board, rules)
    values = np.zeros(len(mdp))
    for _ in range(20):
        q = mdp.rewards + (mdp.transitions @ values).reshape(-1, 8)
        values = q.max(axis=1)
    np.testing.assert_allclose(np.where(mdp.masks, q, np.nan), mdp.q_star, atol=1e-4)
    np.testing.assert_allclose(values, mdp.v_star, atol=1e-4)
    np.testing.assert_allclose(mdp.transitions.sum(axis=1), mdp.masks.ravel())
    assert (mdp.states_of(mdp.observations) == np.arange(len(mdp))).all()
    for action, _, chance, after in outcomes(game):
        (state,) = mdp.states_of([after.observation()])
        assert mdp.transitions[action, state] == pytest.approx(chance)


def test_too_many_states_are_refused_before_any_solve(solves):
    with pytest.raises(ValueError, match="more than 1,000,000 states"):
        finite_mdp(1)
    assert solves == []
    with pytest.raises(ValueError, match="row 0 is no state"):
        finite_mdp(trimmed(1, 1, 2)).states_of([Game(2).observation()])
