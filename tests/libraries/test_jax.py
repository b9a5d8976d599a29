import functools
import json
import runpy
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import chisquare

from golf_env import DRAW, RULES, Game, Size, numbered_deal
from golf_env.jax import Golf
from support import ROOT, golf, random_legal

KEY = jax.random.key(0)
WASTE = slice(35 * 13, 36 * 13)


def dealt(env, hands):
    return jax.jit(jax.vmap(env.init))(jax.random.split(KEY, hands))


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("size", ["full", "medium", "small", Size(2, 1, 1, 10), Size(7, 5, 4, 0)])
def test_it_equals_game_move_for_move(rules, size):
    env, rng, hands = Golf(rules, size), np.random.default_rng(0), 24
    states, step = dealt(env, hands), jax.jit(jax.vmap(env.step))
    games = [Game.from_observation(each, rules) for each in np.array(states.observation)]
    fresh = Game(numbered_deal(1, size))
    for game in games:
        assert [*map(len, game.columns), game.stock_left] == [
            *map(len, fresh.columns),
            fresh.stock_left,
        ]
    for turn in range(70):
        masks = np.array(states.legal_action_mask) * ([1] * 7 + [0.2])
        actions = np.where(
            rng.random(hands) < 0.1, rng.integers(-1, 9, hands), random_legal(rng, masks)
        )
        states = jax.device_get(
            step(states, actions, jax.random.split(jax.random.key(turn), hands))
        )
        for row, (game, action) in enumerate(zip(games, actions, strict=True)):
            before = game.strokes
            if action in game.legal_actions():
                game.draw(states.observation[row, WASTE].argmax()) if action == DRAW else game.step(
                    action
                )
            assert (states.observation[row] == game.observation()).all()
            assert (states.legal_action_mask[row] == game.action_mask()).all()
            assert (states.reward[row], states.terminated[row]) == (
                before - game.strokes,
                game.is_over,
            )
    assert states.terminated.all()


@pytest.mark.parametrize("size", ["full", "small"])
def test_deals_are_uniform_also_after_a_reset(size):
    env, hands = Golf(size=size), 13_000
    finished = np.zeros((hands, 481), np.float32)
    finished[:, WASTE.start] = 1
    over = jax.vmap(env.from_observation)(finished)
    again = jax.jit(env.step_and_reset)(over, np.zeros(hands, int), KEY)
    for states in (dealt(env, hands), again):
        grids = np.array(states.observation).reshape(hands, 37, 13)
        assert (grids.sum(axis=1) == env.size.suits).all()
        assert len(np.unique(grids, axis=0)) == hands
        assert min(chisquare(row).pvalue for row in grids.sum(0, int) if row.any()) > 1e-4
        same = (grids[:, 0] * grids[:, 1]).sum() / hands
        assert same == pytest.approx((env.size.suits - 1) / (env.size.deck - 1), abs=0.007)


def test_draws_follow_the_unseen_counts():
    env, game, tries = Golf(), Game.from_deal(1), 16_000
    state = env.from_observation(game.observation())
    ranks, chances = map(list, zip(*game.chance_outcomes(), strict=True))
    assert np.array(env.draw_probabilities(state))[ranks] == pytest.approx(chances)
    copies = jax.tree.map(lambda each: np.repeat(each[None], tries, axis=0), state)
    singly = jax.vmap(env.step, (None, None, 0))(state, DRAW, jax.random.split(KEY, tries))
    for states in (singly, env.step_and_reset(copies, np.full(tries, DRAW), KEY)):
        counts = np.array(states.observation[:, WASTE]).sum(axis=0, dtype=int)
        assert chisquare(counts[ranks], tries * np.array(chances)).pvalue > 1e-3


def test_a_batch_deals_anew_exactly_where_a_hand_ends():
    env = Golf("wrap", "small")
    states, step, ends = dealt(env, 200), jax.jit(env.step_and_reset), 0
    plain = jax.jit(jax.vmap(env.step_with_rank))
    for turn in range(60):
        actions = states.legal_action_mask.argmax(axis=1)
        after = jax.device_get(step(states, actions, jax.random.key(turn)))
        ended = after.terminated
        ranks = np.where(ended, states.position.unseen.argmax(axis=1), after.position.waste)
        expected = jax.device_get(plain(states, actions, ranks))
        assert (ended == expected.terminated).all()
        assert (after.reward == expected.reward).all()
        assert (after.observation[~ended] == expected.observation[~ended]).all()
        assert (after.strokes[ended] == 18).all()
        states, ends = after, ends + ended.sum()
    assert ends > 400


def test_bad_input_is_named():
    env = Golf()
    for call, cause in (
        (lambda: Golf("loose"), "rules"),
        (lambda: Golf(size=(7, 5, 2, 16)), "cannot be dealt"),
        (lambda: env.from_observation(np.zeros(5)), "shape"),
        (lambda: env.from_observation(Game(1).observation() / 2), "normalised"),
        (lambda: env.step(env.init(KEY), 2.0, KEY), "integer"),
        (lambda: env.step_and_reset(env.init(KEY), 7, KEY), "batch"),
    ):
        with pytest.raises((ValueError, TypeError), match=cause):
            call()


def test_golf_compare_scores_both_examples(monkeypatch, capsys):
    folder = ROOT / "examples" / "with_jax"
    monkeypatch.setattr(sys, "argv", ["ppo.py", "--updates", "3", "--deals", "10001-10008"])
    runpy.run_path(str(folder / "ppo.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith("regret ")
    names = f"{folder}/ppo.py:Agent", f"{folder}/search.py:Search"
    printed = golf("compare", *names, "--size", "small", "--deals", "10001-10008", "--json").stdout
    assert [each["hands"] for each in json.loads(printed)["policies"]] == [8, 8]


def played(env, keys, key):
    """Forty steps of a batch, which takes small hands through their ends."""

    def turn(states, key):
        states = env.step_and_reset(states, states.legal_action_mask.argmax(axis=1), key)
        return states, states.terminated

    return jax.lax.scan(turn, jax.vmap(env.init)(keys), jax.random.split(key, 40))


def test_it_needs_no_promotion_of_dtypes_or_ranks():
    env, keys = Golf("wrap", "small"), jax.random.split(KEY, 8)

    def everything(keys):
        states, ended = played(env, keys, KEY)
        first = env.from_observation(states.observation[0])
        stepped = [env.step(first, DRAW, KEY), env.step_with_rank(first, jnp.int8(DRAW), 3)]
        return states, ended, states.strokes, stepped, env.draw_probabilities(first)

    expected = jax.jit(lambda keys: everything(keys))(keys)
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        jax.tree.map(np.testing.assert_array_equal, jax.jit(everything)(keys), expected)


def test_a_sharded_batch_plays_as_an_unsharded_one():
    env, keys, mesh = Golf(size="small"), jax.random.split(KEY, 8), jax.make_mesh((2,), ("hands",))
    play = jax.jit(functools.partial(played, env))
    whole, halves = play(keys, KEY), [play(half, KEY)[0] for half in (keys[:4], keys[4:])]
    assert whole[1].any(axis=0).all()
    sharded = jax.device_put(keys, jax.NamedSharding(mesh, by_hand := jax.P("hands")))
    jax.tree.map(np.testing.assert_array_equal, play(sharded, KEY), whole)
    with jax.set_mesh(mesh):
        jax.tree.map(np.testing.assert_array_equal, play(sharded, KEY), whole)
        states = jax.jit(jax.vmap(env.init))(sharded)
        drawn = jax.jit(jax.vmap(env.step, (0, None, 0)))(states, DRAW, sharded)
        assert (drawn.position.unseen.sum(axis=1) == 6).all()
        each = jax.shard_map(lambda own: played(env, own, KEY)[0], out_specs=by_hand)
        apart = jax.jit(each)(sharded).observation
    np.testing.assert_array_equal(apart, np.concatenate([half.observation for half in halves]))
