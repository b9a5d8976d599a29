"""The environment inside the tools that people wrap it in."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics as VectorStatistics
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from golf_agents import sb3_vec_env
from golf_env import ActionMaskObservation, Game, GolfEnv, GridObservation
from support import assert_same, random_legal


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Golf-v0", "GolfQueens-v0", "GolfWrap-v0", "GolfCourse-v0"])
def test_sb3s_checker_is_silent(name):
    check_env(gym.make(name), skip_render_check=False)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"illegal": "terminate", "dtype": "int8"},
        {"rules": "wrap", "reward": "win", "deals": [1, 2]},
        {"size": "small", "max_episode_steps": 12, "deals": [1, 2], "reshuffle": True},
    ],
)
def test_the_native_vec_env_equals_dummy_vec_env(keywords):
    native, dummy = (
        sb3_vec_env(3, **keywords),
        DummyVecEnv([lambda: gym.make("Golf-v0", **keywords)] * 3),
    )
    for envs in (native, dummy):
        envs.seed(5)
        envs.set_options([{}, {"deal": 4}, {}])
    assert_same(native.reset(), dummy.reset())
    rng, truncations = np.random.default_rng(0), 0
    for _ in range(400):
        assert_same(get_action_masks(native), get_action_masks(dummy))
        actions = random_legal(
            rng, get_action_masks(dummy) | (rng.random((3, 8)) < [[0], [0.3], [1]])
        )
        ours = native.step(actions)
        assert_same(ours, dummy.step(actions))
        assert_same(native.reset_infos, dummy.reset_infos)
        truncations += ours[3][2]["TimeLimit.truncated"]
    assert truncations or keywords.get("illegal")


def test_the_native_vec_env_prints_as_dummy_vec_env_does(capsys):
    printed = []
    for envs in (
        sb3_vec_env(1, render_mode="human"),
        DummyVecEnv([lambda: GolfEnv(render_mode="human")]),
    ):
        envs.seed(0)
        envs.reset()
        envs.step(np.array([7]))
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != ""


def test_async_vector_env_equals_the_native_one():
    native = gym.make_vec("GolfWrap-v0", 2)
    spawned = gym.make_vec("GolfWrap-v0", 2, "async", {"context": "spawn"})
    assert_same(native.reset(seed=1), spawned.reset(seed=1))
    for _ in range(80):
        actions = native.action_masks().argmax(axis=1)
        assert_same(native.step(actions), spawned.step(actions))
    spawned.close()


def test_episode_statistics_agree_with_the_strokes():
    for wrapper in (gym.wrappers.RecordEpisodeStatistics, Monitor):
        env, done = wrapper(gym.make("Golf-v0")), False
        _, info = env.reset(seed=0)
        while not done:
            _, _, done, _, info = env.step(info["action_mask"].argmax())
        assert info["episode"]["r"] == 35 - info["strokes"]
    envs = VectorStatistics(gym.make_vec("Golf-v0", 8))
    _, infos = envs.reset(seed=0)
    while "episode" not in infos:
        *_, done, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
    assert (infos["episode"]["r"][done] == 35 - infos["strokes"][done]).all()


def test_the_wrappers_reshape_the_observation():
    env, game = ActionMaskObservation(GridObservation(gym.make("Golf-v0"))), Game.from_deal(2)
    observation, _ = env.reset(options={"deal": 2})
    assert observation in env.observation_space
    assert_same(observation["observations"], game.observation().reshape(37, 13))
    assert_same(observation["action_mask"], game.action_mask().astype(np.float32))


def test_maskable_ppo_under_subprocesses_and_the_eval_callback():
    envs = make_vec_env(
        "golf_env:Golf-v0", 2, env_kwargs={"illegal": "raise"}, vec_env_cls=SubprocVecEnv
    )
    evaluation = MaskableEvalCallback(VecMonitor(sb3_vec_env(2, illegal="raise")), eval_freq=64)
    MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(128, evaluation)
    envs.close()
    assert 0 < evaluation.last_mean_reward <= 35
