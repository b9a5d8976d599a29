"""Views of the observation."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from golf_agents import sb3_vec_env
from golf_env import ActionMaskObservation, Game, GridObservation, HideCounts, RecordHands
from support import assert_same

MODES = ["NextStep", "SameStep", "Disabled"]


def every_view(env):
    return ActionMaskObservation(HideCounts(GridObservation(env)), "obs", "mask")


def vector(kind, mode, name="Golf-v0", **keywords):
    if kind == "native":
        return gym.make_vec(name, 3, autoreset_mode=mode, **keywords)
    return gym.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **keywords)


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


@pytest.mark.parametrize("make", [gym.make, lambda name: gym.make_vec(name, 1)])
def test_hidden_counts_can_still_show_whether_the_stock_has_a_card(make):
    env = HideCounts(make("GolfSmall-v0"), show_stock=True)
    space = getattr(env, "single_observation_space", env.observation_space)
    assert space.game == {"rules": "strict", "size": "small", "counts": "ones"}
    observation, _ = env.reset(options={"deal": 1})
    for _ in range(7):
        assert (observation[..., -13:] == 1).all()
        observation, *_ = env.step(np.full(observation.shape[:-1], 7))
    assert not observation[..., -13:].any()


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
