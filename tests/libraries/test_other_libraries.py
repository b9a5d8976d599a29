"""The page on other libraries, run with the real ones. An illegal move there is an error."""

import re

import gymnasium as gym
import minari
import numpy as np
import pandas as pd
import pytest

import golf_env
from golf_agents import action_values, compare, review_policies, to_minari, write_dataset
from golf_env import Game
from support import ROOT


@pytest.fixture(autouse=True)
def _minari_in_the_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


def run_section(title):
    page = (ROOT / "docs" / "libraries.md").read_text()
    names = {"gym": gym, "golf_env": golf_env}
    section = page.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    exec("\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names)
    return names


def test_torchrl_plays_whole_hands_legally():
    rollout = run_section("TorchRL")["rollout"]
    assert rollout["next", "terminated"].sum() >= 3
    assert rollout["action_mask"].gather(1, rollout["action"][:, None]).all()


def test_tianshou_plays_whole_hands_legally():
    names = run_section("Tianshou")
    assert names["collected"].n_collected_episodes >= 4
    batch, _ = names["collector"].buffer.sample(0)
    assert batch.obs.mask[np.arange(400), batch.act].all()


def test_minari_collects_a_course_and_the_info_keeps_its_key():
    names = run_section("Minari")
    assert len(names["info"]["scorecard"]) == 9
    assert tuple(names["courses"][0].infos["scorecard"][-1]) == names["info"]["scorecard"]


@pytest.mark.parametrize("objective", ["strokes", "win"])
def test_a_minari_episode_is_a_legal_hand_with_exact_values(objective):
    summary = write_dataset("random", "d.npz", 3, 4, "wrap", size="small", objective=objective)
    to_minari("d.npz", "golf/test-v0")
    dataset = minari.load_dataset("golf/test-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (12, summary.moves)
    assert dataset.recover_environment().reset()[1]["strokes"] == 18
    for episode in dataset:
        exact = action_values(episode.observations, "wrap", objective)
        assert episode.infos["action_values"] == pytest.approx(exact, abs=1e-5, nan_ok=True)
        game = Game.from_observation(episode.observations[0], "wrap")
        for action, after in zip(episode.actions, episode.observations[1:], strict=True):
            game.draw(after[455:468].argmax()) if action == 7 else game.step(action)
            assert (game.observation() == after).all()
        assert game.is_over
    with pytest.raises(ValueError, match="exists"):
        to_minari("d.npz", "golf/test-v0")


def test_the_jax_section_steps_a_batch():
    assert run_section("JAX")["states"].observation.shape == (1024, 481)


def test_pandas_takes_the_rows():
    comparison = compare(["greedy", "tips"], deals="1-20", size="small", layouts="1-3", shuffles=5)
    frame = pd.DataFrame(comparison.rows()).set_index("policy")
    assert frame.loc["tips", "mean_strokes"] == comparison["tips"].strokes.mean()
    assert (frame.regret_low <= frame.regret).all()
    review = review_policies("tips", deals="1-3", size="small")
    assert pd.DataFrame(review.rows()).regret[0] == review["tips"].regret.mean
