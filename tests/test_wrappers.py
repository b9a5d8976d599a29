"""Views of the observation, and recording any loop."""

import json
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from golf_agents import compare, regret_boards, sb3_vec_env
from golf_env import ActionMaskObservation, Game, GridObservation, HideCounts, RecordHands, replay
from support import assert_same, random_legal

MODES = ["NextStep", "SameStep", "Disabled"]


def every_view(env):
    return ActionMaskObservation(HideCounts(GridObservation(env)), "obs", "mask")


def vector(kind, mode, name="Golf-v0", **keywords):
    if kind == "native":
        return gym.make_vec(name, 3, autoreset_mode=mode, **keywords)
    return gym.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **keywords)


def records(path="hands.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def final_strokes(record):
    *_, last = replay(record)
    assert last.terminated
    return last.info["strokes"]


@pytest.mark.parametrize("mode", MODES)
def test_a_wrapped_native_vector_equals_a_vector_of_wrapped_environments(mode):
    native = every_view(vector("native", mode, size="small", copy=False))
    sync = vector("sync", mode, size="small", wrappers=[every_view])
    assert native.observation_space == sync.observation_space
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    for _ in range(60):
        actions = native.action_masks().argmax(axis=1)
        assert_same(ours := native.step(actions), sync.step(actions))
        if mode == "Disabled" and ours[2].any():
            assert_same(*(each.reset(options={"reset_mask": ours[2]}) for each in (native, sync)))


def test_hide_counts_zeroes_row_36_alone():
    env = pickle.loads(pickle.dumps(HideCounts(gym.make("Golf-v0"))))
    observation, _ = env.reset(options={"deal": 1})
    assert (observation[:-13] == Game(1).observation()[:-13]).all()
    assert not observation[-13:].any()
    assert env.unwrapped.game.observation()[-13:].sum() == 16


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped")
def test_the_views_pass_gymnasiums_checker_and_are_made_again_from_their_spec():
    env = every_view(gym.make("Golf-v0"))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).reset()[0].keys() == {"obs", "mask"}


def test_a_wrapper_in_the_wrong_place_says_so():
    with pytest.raises(TypeError, match="apply it first"):
        HideCounts(ActionMaskObservation(gym.make_vec("Golf-v0", 2)))
    with pytest.raises(ValueError, match="two different"):
        ActionMaskObservation(gym.make("Golf-v0"), "a", "a")
    with pytest.raises(TypeError, match="wrap each single environment"):
        RecordHands(sb3_vec_env(1), "hands.jsonl")
    draws = gym.wrappers.TransformAction(gym.make("Golf-v0"), lambda _: 7, None)
    env = RecordHands(draws, "hands.jsonl")
    env.reset(options={"deal": 2})
    with pytest.raises(ValueError, match="apply it before"):
        env.step(4)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["native", "sync"])
@pytest.mark.parametrize("starts", [{}, {"deals": [5, 6]}, {"deals": [5], "reshuffle": True}])
def test_a_vector_records_each_finished_hand_and_no_other(kind, mode, starts):
    envs = RecordHands(
        vector(kind, mode, size="small", max_episode_steps=16, **starts), "hands.jsonl"
    )
    rng, expected, cut_short = np.random.default_rng(0), [], 0
    envs.reset(seed=0, options={"deal": 9})
    for _ in range(150):
        masks = np.array(envs.unwrapped.call("action_masks")) | (rng.random((3, 8)) < 0.05)
        _, _, terminated, truncated, infos = envs.step(random_legal(rng, masks))
        expected += infos.get("final_info", infos)["strokes"][terminated].tolist()
        cut_short += (truncated & ~terminated).sum()
        if mode == "Disabled" and (terminated | truncated).any():
            envs.reset(options={"reset_mask": terminated | truncated})
    assert cut_short > 0
    assert [final_strokes(each) for each in records()] == expected
    later = {each.get("deal") for each in records()[3:]}
    assert later == {5, 6} if starts == {"deals": [5, 6]} else None in later


@pytest.mark.parametrize("in_vector", [False, True])
def test_a_course_records_each_hole(in_vector):
    make = (lambda *a, **k: gym.make_vec(*a, 1, **k)) if in_vector else gym.make
    env = RecordHands(make("GolfCourse-v0", holes=3, rules="wrap"), "hands.jsonl", policy="me")
    (_, info), done = env.reset(options={"deal": 4}), False
    while not done:
        _, _, done, _, info = env.step(info["action_mask"].argmax(axis=-1))
    assert [(each["deal"], each["policy"]) for each in records()] == [(n, "me") for n in (4, 5, 6)]
    scorecard = info["scorecard"][0] if in_vector else info["scorecard"]
    assert compare("hands.jsonl", "wrap", "4-6").best().strokes.tolist() == list(scorecard)


def test_a_native_vectors_records_give_the_regret_of_its_policy():
    single = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")
    (_, info), done = single.reset(options={"deal": 1}), False
    while not done:
        _, _, done, _, info = single.step(info["action_mask"].argmax())
    boards = regret_boards(3, layouts="1-2", size="small")
    envs, playing = RecordHands(gym.make_vec("Golf-v0", 6), "hands.jsonl"), np.ones(6, bool)
    _, infos = envs.reset(options={"board": boards})
    while playing.any():
        _, _, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        playing &= ~terminated
    policies = {"file": "hands.jsonl", "code": lambda observations, masks: masks.argmax(axis=1)}
    result = compare(policies, deals=1, size="small", layouts="1-2", shuffles=3)
    assert result["file"].regret == result["code"].regret


def test_recording_never_spoils_another_kind_of_file():
    Path("notes.txt").write_text("my notes")
    with pytest.raises(ValueError, match="something other than"):
        RecordHands(gym.make("Golf-v0"), "notes.txt")
    assert Path("notes.txt").read_text() == "my notes"
    with pytest.raises(FileNotFoundError):
        RecordHands(gym.make("Golf-v0"), "nowhere/hands.jsonl")


def test_hands_are_recorded_through_a_wrapper_that_resets_by_itself():
    env, expected = RecordHands(gym.wrappers.Autoreset(gym.make("GolfSmall-v0")), "hands.jsonl"), []
    _, info = env.reset(seed=0)
    for _ in range(200):
        _, _, terminated, _, info = env.step(info["action_mask"].argmax())
        expected += [info["strokes"]] * terminated
    assert len(expected) > 5
    assert [final_strokes(each) for each in records()] == expected
