"""`ExactRewards`, against a plain expectimax and against reviews."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_agents import ExactRewards, review, solve_hidden
from golf_env import HideCounts, RecordHands, TextInterface, numbered_deal, read_board
from support import any_rules, assert_same, boards, plain_action_values, random_legal


@settings(max_examples=20)
@given(boards(tallest=2, most_stock=3), any_rules, st.sampled_from(["cards", "win"]))
def test_each_reward_is_minus_the_plain_loss(board, rules, reward):
    env = ExactRewards(HideCounts(gym.make("Golf-v0", rules=rules, reward=reward)))
    cost = float if reward == "cards" else lambda left: -(left == 0)
    rng, (_, info), done = np.random.default_rng(0), env.reset(options={"board": board}), False
    while not done:
        best, values = plain_action_values(env.unwrapped.game.board(), rules, cost, hidden=True)
        action = random_legal(rng, info["action_mask"])
        _, paid, done, _, info = env.step(action)
        assert paid == -info["loss"] == pytest.approx(best - values.get(action, best), abs=1e-5)


def test_a_course_pays_each_holes_regret_for_one_solve_a_hole(solves):
    env = ExactRewards(RecordHands(gym.make("GolfCourse-v0", size="small", holes=3), "h.jsonl"))
    rng, (_, info), done, losses = np.random.default_rng(0), env.reset(seed=0), False, []
    while not done:
        _, paid, done, _, info = env.step(random_legal(rng, info["action_mask"]))
        losses.append(-paid)
    assert len(solves) == 3
    assert losses == pytest.approx(np.hstack([hand.losses for hand in review("h.jsonl")]), abs=1e-5)


def test_the_same_layout_with_another_stock_is_priced_afresh():
    keywords = {"boards": [numbered_deal(10_001, "small")], "reshuffle": True}
    env, losses = ExactRewards(RecordHands(gym.make("Golf-v0", **keywords), "h.jsonl")), []
    for seed in range(3):
        (_, info), done = env.reset(seed=seed), False
        while not done:
            _, _, done, _, info = env.step(np.flatnonzero(info["action_mask"])[-1])
            losses.append(info["loss"])
    assert losses == pytest.approx(np.hstack([hand.losses for hand in review("h.jsonl")]), abs=1e-5)


@pytest.mark.parametrize(("illegal", "steps"), [("terminate", 1), ("ignore", 100)])
def test_giving_up_by_illegal_actions_costs_what_perfect_play_would_gain(illegal, steps):
    env = ExactRewards(gym.make("GolfSmall-v0", illegal=illegal))
    env.reset(options={"deal": 10_001})
    *_, last = (env.step(6)[1] for _ in range(steps))
    assert last == pytest.approx(solve_hidden(numbered_deal(10_001, "small")).value - 18)


@pytest.mark.parametrize("limit", ["inside", "outside"])
@pytest.mark.parametrize("reward", ["cards", "win"])
def test_a_wasted_step_is_paid_one_less_than_the_worst_move_under_any_time_limit(limit, reward):
    board = "Talon: K 5\nWaste: 5\n3 4\n6\n:\n:\n:\n:\n:"
    cost = float if reward == "cards" else lambda left: -(left == 0)
    best, values = plain_action_values(read_board(board), "strict", cost, hidden=True)
    wasted = best - max(values.values()) - 1
    assert wasted < -1
    steps = 3 if limit == "inside" else None
    env = ExactRewards(gym.make("Golf-v0", reward=reward, max_episode_steps=steps))
    env = env if steps else gym.wrappers.TimeLimit(env, 3)
    env.reset(options={"board": board})
    *stalls, (_, last, _, truncated, _) = (env.step(6) for _ in range(3))
    assert [(step[1], step[4]["loss"]) for step in stalls] == [(pytest.approx(wasted), 0)] * 2
    assert truncated
    assert last <= wasted + 1e-5


@pytest.mark.parametrize(("reward", "most"), [("cards", 18), ("win", 1)])
def test_giving_up_a_course_also_costs_the_most_that_its_later_holes_could_pay(reward, most):
    keywords = {"size": "small", "reward": reward, "illegal": "terminate"}
    hand = ExactRewards(gym.make("Golf-v0", **keywords))
    course = ExactRewards(gym.make("GolfCourse-v0", holes=3, **keywords))
    modes = {"autoreset_mode": AutoresetMode.SAME_STEP}
    vector = ExactRewards(gym.make_vec("GolfCourse-v0", 1, "sync", modes, holes=3, **keywords))
    for env in (hand, course, vector):
        env.reset(options={"deal": 10_001})
    expected = pytest.approx(-hand.step(6)[4]["loss"] - 2 * most)
    assert (course.step(6)[1], vector.step([6])[1][0]) == (expected, expected)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", ["vector_entry_point", "sync"])
def test_a_vector_is_a_vector_of_wrapped_environments(kind, mode):
    keywords = {"size": "4,2,2,4", "illegal": "terminate"}
    modes = {"autoreset_mode": mode}
    theirs = gym.make_vec("Golf-v0", 3, "sync", modes, [ExactRewards], **keywords)
    keywords |= {"vector_kwargs": modes} if kind == "sync" else modes
    ours, rng, total = (
        ExactRewards(gym.make_vec("Golf-v0", 3, kind, **keywords)),
        np.random.default_rng(0),
        0,
    )
    assert_same(first := ours.reset(seed=0), theirs.reset(seed=0))
    infos = first[1]
    for _ in range(30):
        actions = random_legal(rng, infos["action_mask"] + 0.2)  # now and then an illegal one
        step, expected = ours.step(actions), theirs.step(actions)
        _, rewards, done, _, infos = step
        if "final_info" in infos:  # a same-step reset puts its own 0 there
            expected[4]["loss"] = expected[4]["loss"] + expected[4]["final_info"]["loss"]
        assert_same(step, expected)
        total += rewards.sum()
        if mode is AutoresetMode.DISABLED and done.any():
            assert_same(*(each.reset(options={"reset_mask": done}) for each in (ours, theirs)))
    assert total < 0


def test_it_works_on_either_side_of_the_text_interface():
    plain = ExactRewards(gym.make("GolfSmall-v0"))
    texts = (
        TextInterface(ExactRewards(gym.make("GolfSmall-v0"))),
        ExactRewards(TextInterface(gym.make("GolfSmall-v0"))),
    )
    (_, info), *_ = (env.reset(seed=1) for env in (plain, *texts))
    done, total, rng = False, 0, np.random.default_rng(0)
    while not done:
        wasted = plain.step(6)[1]
        assert [env.step("hmm")[1] for env in texts] == [wasted, wasted]
        assert wasted <= -1
        action = random_legal(rng, info["action_mask"])
        _, paid, done, _, info = plain.step(action)
        answer = "draw" if action == 7 else f"column {action}"
        assert [env.step(answer)[1] for env in texts] == [paid, paid]
        total += paid
    assert total < 0


def test_a_copy_goes_on_as_the_original_does():
    env = ExactRewards(gym.make("GolfSmall-v0"))
    env.reset(seed=1)
    env.step(7)
    copy = pickle.loads(pickle.dumps(env))
    for _ in range(5):
        assert_same(copy.step(7), env.step(7))


def test_what_it_cannot_wrap_is_refused():
    for other in (gym.make("CartPole-v1"), gym.make_vec("CartPole-v1", 2), "Golf-v0"):
        with pytest.raises(TypeError, match="wraps a Golf environment"):
            ExactRewards(other)
    inner = gym.make("GolfSmall-v0")
    env = ExactRewards(gym.wrappers.TransformAction(inner, lambda action: 7, inner.action_space))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="did not see the actions"):
        env.step(6)
