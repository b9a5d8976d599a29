import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_env import write_board
from support import any_rules, assert_same, boards, random_legal

N = 4
keywords = st.fixed_dictionaries(
    {
        "rules": any_rules,
        "reward": st.sampled_from(["cards", "win"]),
        "illegal": st.sampled_from(["ignore", "terminate", "raise"]),
        "size": st.sampled_from(["full", "full", "small", "medium", (2, 5, 4, 0), (3, 1, 1, 9)]),
        "max_episode_steps": st.sampled_from([None, None, 1, 5, 30]),
        "dtype": st.sampled_from(["float32", "int8"]),
        "render_mode": st.sampled_from([None, None, "ansi"]),
    }
)
lists = st.just({}) | st.builds(
    lambda listed, reshuffle: listed | {"reshuffle": reshuffle},
    st.sampled_from([{"deals": [3, 40_000, 7]}, {"deals": range(1, 10**12)}])
    | st.lists(boards(2, 5), min_size=1, max_size=3).map(lambda listed: {"boards": listed}),
    st.booleans(),
)
starts = st.sampled_from([{}, {"deal": 9}]) | boards(2, 3).map(lambda b: {"board": write_board(b)})
seeds = st.integers(0, 2**70) | st.lists(st.integers(0, 99), min_size=N, max_size=N)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@settings(max_examples=80)
@given(keywords, lists, seeds, starts, st.sampled_from([0, 0.1, 0.9]), st.booleans())
def test_native_equals_sync(mode, keywords, listed, seed, start, blunders, copy):
    keywords |= listed
    native = gym.make_vec("Golf-v0", N, autoreset_mode=mode, copy=copy, **keywords)
    sync = gym.make_vec("Golf-v0", N, "sync", {"autoreset_mode": mode}, **keywords)
    assert type(native).__name__ == "GolfVectorEnv"
    assert native.observation_space == sync.observation_space
    assert_same(native.reset(seed=seed, options=start), sync.reset(seed=seed, options=start))
    rng = np.random.default_rng(0)
    for step in range(130):
        masks = np.array(native.call("action_masks"))
        assert_same(masks, np.array(sync.call("action_masks")))
        blunder = (rng.random((N, 1)) < blunders) & (keywords["illegal"] != "raise")
        actions = random_legal(rng, masks ^ blunder)
        ours = native.step(actions)
        assert_same(ours, sync.step(actions))
        done = ours[2] | ours[3]
        if done.any() and (mode is AutoresetMode.DISABLED or step % 3 == 0):
            options = {"reset_mask": done} | (start if step % 2 else {})
            again = None if step % 5 else step
            assert_same(
                native.reset(seed=again, options=options), sync.reset(seed=again, options=options)
            )
    if keywords["render_mode"]:
        assert native.render() == sync.render()


@pytest.mark.parametrize("actions", [[7, 0], [7, 8], [7, -1], [7.0, 7.0], [7], [[7, 7]], None])
def test_a_refused_batch_moves_no_hand(actions):
    envs = gym.make_vec("Golf-v0", 2, illegal="raise")
    envs.reset(options={"deal": 1})
    with pytest.raises((ValueError, TypeError), match="action"):
        envs.step(actions)
    assert envs.step([7, 7])[4]["stock_left"].tolist() == [15, 15]


def test_a_row_about_to_autoreset_ignores_legality():
    envs = gym.make_vec("Golf-v0", 1, illegal="raise")
    envs.reset(options={"board": "Talon:\nWaste: 3\n4" + "\n:" * 6})
    assert envs.step([0])[2].all()
    assert envs.step([5])[4]["strokes"].tolist() == [35]


def test_stepping_needs_a_reset():
    envs = gym.make_vec("Golf-v0", 2, illegal="terminate", autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded):
        envs.step([7, 7])
    envs.reset(options={"deal": 1})
    envs.step([7, 0])
    with pytest.raises(ResetNeeded, match="environment 1"):
        envs.step([7, 7])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_no_returned_array_is_used_again(mode):
    envs, twin = (gym.make_vec("Golf-v0", N, autoreset_mode=mode) for _ in range(2))
    returned = envs.reset(seed=0)
    twin.reset(seed=0)
    for _ in range(60):
        for array in (*returned[:-1], *returned[-1].values()):
            if isinstance(array, np.ndarray):
                array[...] = 1
        actions = twin.action_masks().argmax(axis=1)
        returned = envs.step(actions)
        assert_same(returned, twin.step(actions))


def test_each_instance_has_its_own_metadata():
    first = gym.make_vec("Golf-v0", 2, autoreset_mode=AutoresetMode.SAME_STEP)
    gym.make_vec("Golf-v0", 2)
    assert first.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


def test_call_get_attr_and_an_assigned_generator_work_as_on_the_synchronous_vector():
    native, sync = (gym.make_vec("GolfWrap-v0", 2, mode) for mode in ("vector_entry_point", "sync"))
    for envs in (native, sync):
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in (3, 4)])
    assert_same(native.reset(), sync.reset())
    assert native.get_attr("rules") == sync.get_attr("rules") == ("wrap", "wrap")
    firsts = []
    for seed in (1, 1, 2):
        native.np_random = np.random.default_rng(seed)
        firsts.append(native.reset()[0].tobytes())
    assert firsts[0] == firsts[1] != firsts[2]


@pytest.mark.parametrize("keywords", [{"holes": 3}, {"render_mode": "rgb_array_list"}])
def test_a_keyword_that_the_native_vector_lacks_is_refused_with_the_way_out(keywords):
    with pytest.raises((TypeError, ValueError), match='vectorization_mode="sync"'):
        gym.make_vec("Golf-v0", 2, **keywords)
