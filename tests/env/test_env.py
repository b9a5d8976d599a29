import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from hypothesis import given

from golf_env import FullScorecard, Game, GolfEnv, numbered_deal, replay, write_board
from support import any_rules, assert_same, boards, random_legal

IDS = ["Golf-v0", "GolfQueens-v0", "GolfWrap-v0", "GolfCourse-v0"]


def board(talon, waste, *columns):
    lines = [f"Talon: {talon}", f"Waste: {waste}", *columns, *[":"] * (7 - len(columns))]
    return {"board": "\n".join(lines)}


def started(options, name="Golf-v0", **keywords):
    env = gym.make(name, **keywords)
    env.reset(options=options)
    return env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_is_silent(name, dtype):
    check_env(gym.make(name, dtype=dtype).unwrapped)


@pytest.mark.parametrize(
    ("name", "on_king", "on_ace"),
    [("Golf-v0", [], [3]), ("GolfQueens-v0", [0], [3]), ("GolfWrap-v0", [0, 2], [1, 3])],
)
def test_kings_and_aces(name, on_king, on_ace):
    for waste, legal in (("K", on_king), ("A", on_ace)):
        env = started(board("5", waste, "Q", "K", "A", "2"), name)
        assert np.flatnonzero(env.unwrapped.action_masks()).tolist() == [*legal, 7]


def test_the_last_stock_card_gets_its_run():
    env = started(board("9 5", "A", "K 7 6"))
    ends = [env.step(action)[2] for action in (7, 7, 0, 0)]
    assert ends == [False, False, False, True]


def test_streaks_restart_at_a_draw_and_with_each_hand():
    env = started(board("9 2", "3", "T 5 4", "K"))
    infos = [env.step(action)[4] for action in (0, 0, 7, 0)]
    assert [(i["streak"], i["longest_streak"]) for i in infos] == [(1, 1), (2, 2), (0, 2), (1, 2)]
    assert_same(env.reset(options={"deal": 5}), GolfEnv().reset(options={"deal": 5}))


@pytest.mark.parametrize(("reward", "expected"), [("cards", [1.0, 1.0]), ("win", [0.0, 1.0])])
def test_holing_out_ends_the_hand_with_cards_in_the_stock(reward, expected):
    env = started(board("9", "3", "5 4"), reward=reward)
    first, last = env.step(0), env.step(0)
    assert_same([first[1], last[1], last[2], last[4]["is_success"]], [*expected, True, True])
    assert last[4]["action_mask"].all()
    with pytest.raises(ResetNeeded):
        env.step(7)


@pytest.mark.parametrize("finished", [board("", "3", "9"), board("4", "3")])
def test_a_finished_board_ends_at_its_first_step(finished):
    env = gym.make("Golf-v0", illegal="raise", reward="win")
    assert env.reset(options=finished)[1]["action_mask"].all()
    assert env.step(3)[1:4] == (0.0, True, False)


def test_the_hundredth_ignored_action_truncates_with_the_true_mask():
    env = started({"deal": 1})
    steps = [env.step(0) for _ in range(100)]
    assert [step[3] for step in steps] == [False] * 99 + [True]
    assert all(step[4]["illegal"] and not step[2] for step in steps)
    assert steps[-1][4]["action_mask"].tolist() == [0] * 7 + [1]


def test_an_illegal_action_can_terminate_or_raise():
    _, reward, terminated, _, info = started({"deal": 1}, illegal="terminate").step(0)
    assert (reward, terminated, info["illegal"], info["action_mask"].sum()) == (0, True, True, 8)
    env = started({"deal": 1}, illegal="raise")
    with pytest.raises(ValueError, match="illegal"):
        env.step(0)
    assert env.unwrapped.game.board() == numbered_deal(1)


@pytest.mark.parametrize("action", [-1, 8, 2.5, 7.0, None, "7", True, np.array([7]), np.int64(9)])
def test_what_is_no_action_changes_nothing(action):
    env = started({"deal": 1})
    with pytest.raises((ValueError, TypeError), match="an action"):
        env.step(action)
    assert env.unwrapped.game.board() == numbered_deal(1)


@pytest.mark.parametrize("action", [7, np.int8(7), np.int64(7), np.uint64(7), np.array(7)])
def test_every_kind_of_integer_is_an_action(action):
    assert started({"deal": 1}).step(action)[4]["stock_left"] == 15


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("rules", "easy"),
        ("reward", 1),
        ("illegal", "x"),
        ("dtype", "int64"),
        ("deals", []),
        ("deals", "12"),
    ],
)
def test_a_bad_keyword_is_named(key, value):
    with pytest.raises((ValueError, TypeError), match=key):
        GolfEnv(**{key: value})


@pytest.mark.parametrize(
    "options", [{"deal": 0}, {"deal": "1"}, {"dael": 1}, {"board": "x"}, {"deal": 1, "board": ""}]
)
@pytest.mark.parametrize("name", ["Golf-v0", "GolfCourse-v0"])
def test_a_refused_reset_leaves_the_hand_and_the_stream(name, options):
    env = gym.make(name)
    env.reset(seed=1)
    twin = copy.deepcopy(env)
    with pytest.raises((ValueError, TypeError)):
        env.reset(seed=2, options=options)
    assert_same(env.step(7), twin.step(7))
    assert_same(env.reset(), twin.reset())


def test_a_chosen_start_uses_up_no_shuffle():
    env, plain = GolfEnv(), GolfEnv()
    env.reset(seed=2**80, options={"deal": 3})
    assert_same(env.reset(), plain.reset(seed=2**80))


def test_deals_are_picked_from_the_list():
    env, seen = GolfEnv(deals=np.array([5, 40_000])), set()
    env.reset(seed=0)
    for _ in range(30):
        env.reset()
        seen.add(env.game.board())
    assert seen == {numbered_deal(5), numbered_deal(40_000)}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("name", ["Golf-v0", "GolfCourse-v0"])
def test_a_copy_goes_on_as_the_original_would(name, clone):
    env, rng = gym.make(name), np.random.default_rng(0)
    env.reset(seed=4)
    env.step(7)
    twin = clone(env)
    for action in rng.integers(0, 8, 3000):
        ours, theirs = env.step(action), twin.step(action)
        assert (ours[0] == theirs[0]).all()
        assert ours[1:4] == theirs[1:4]
        if ours[2] or ours[3]:
            assert_same(env.reset(), twin.reset())


@given(boards(), any_rules)
def test_the_kept_observation_equals_a_fresh_one_and_is_never_reused(start, rules):
    env, rng = GolfEnv(rules), np.random.default_rng(0)
    observation, info = env.reset(options={"board": write_board(start)})
    while not env.game.is_over:
        action = random_legal(rng, info["action_mask"])
        observation[:], info["action_mask"][:] = 9, 9
        observation, *_, info = env.step(action)
        assert_same(observation, env.game.observation())
        assert (info["action_mask"] == env.game.action_mask()).all()


def test_a_course_adds_up_consecutive_deals():
    env = gym.make("GolfCourse-v0", rules="wrap", holes=3)
    _, info = env.reset(options={"deal": 7})
    total, expected, terminated = 0, [], False
    for hole in (1, 2, 3):
        game = Game.from_deal(6 + hole, "wrap")
        assert (info["hole"], info["scorecard"]) == (hole, tuple(expected))
        assert (info["strokes"], info["longest_streak"], terminated) == (35, 0, False)
        while not game.is_over:
            game.step(action := game.legal_actions()[0])
            _, reward, terminated, _, info = env.step(action)
            total += reward
        expected.append(game.strokes)
    assert (terminated, info["hole"], info["scorecard"]) == (True, 3, tuple(expected))
    assert total == 3 * 35 - sum(expected)


def test_a_full_scorecard_has_a_place_for_every_hole():
    env = FullScorecard(gym.make("GolfCourse-v0", holes=3, size="small"))
    _, info = env.reset(seed=0)
    while info["hole"] == 1:
        assert info["scorecard"].tolist() == [-1, -1, -1]
        *_, info = env.step(7 if info["action_mask"][7] else info["action_mask"].argmax())
    assert (info["scorecard"] >= 0).tolist() == [True, False, False]
    assert "scorecard" not in FullScorecard(gym.make("Golf-v0")).reset()[1]


def test_a_course_cut_short_leaves_its_hole_unscored():
    env = started(board("", "3", "9 4"), "GolfCourse-v0", illegal="terminate")
    info = env.step(0)[4]
    assert (info["hole"], info["scorecard"]) == (2, (1,))
    _, _, terminated, _, info = env.step(info["action_mask"].argmin())
    assert (terminated, info["scorecard"]) == (True, (1,))


def test_replay_yields_the_transitions():
    first, second = replay('{"format": 1, "rules": "strict", "deal": 2, "actions": [4, 7]}')
    assert_same(first.observation, Game.from_deal(2).observation())
    assert_same(first.next_observation, second.observation)
    assert (first.action, first.reward, second.reward, second.info["stock_left"]) == (4, 1, 0, 15)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"actions": [7, 0]}, "move 2"),
        ({"actions": [2.5]}, "integer"),
        ({"actions": 7}, "list"),
        ({"format": 99}, "newer"),
        ({"board": ""}, "either"),
        ({"rules": None}, "rules"),
    ],
)
def test_a_bad_record_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        list(replay({"format": 1, "rules": "strict", "deal": 1, "actions": []} | change))
