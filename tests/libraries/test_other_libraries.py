"""The page on other libraries, run with the real ones. An illegal move there is an error."""

import re
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pandas as pd
import pytest
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.modules import QValueModule

import golf_env
from golf_agents import action_values, compare, review_policies, to_minari, write_dataset
from golf_env import Game, numbered_deal
from support import ROOT, assert_same


@pytest.fixture(autouse=True)
def _minari_in_the_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


def run_section(title, *changes):
    page = (ROOT / "docs" / "libraries.md").read_text()
    names = {"gym": gym, "golf_env": golf_env}
    section = page.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    for old, new in changes:
        assert old in section
        section = section.replace(old, new)
    exec("\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names)
    return names


SINGLE = 'gym.make("Golf-v0", illegal="raise")'
VECTOR = 'gym.make_vec("Golf-v0", 3, autoreset_mode="SameStep")'


@pytest.mark.parametrize("made", [SINGLE, VECTOR])
def test_torchrls_masked_policies_play_whole_hands_legally(made):
    names = run_section("TorchRL", (SINGLE, made))
    greedy = TensorDictSequential(
        TensorDictModule(torch.nn.Linear(481, 8), ["observations"], ["action_value"]),
        QValueModule("categorical", action_mask_key="mask"),
    )
    for rollout in (names["rollout"], names["env"].rollout(200, greedy, break_when_any_done=False)):
        assert rollout["next", "terminated"].sum() >= 3
        assert rollout["mask"].gather(-1, rollout["action"][..., None]).all()


@pytest.mark.parametrize("name", ['"Golf-v0"', '"GolfCourse-v0", holes=2, size="small"'])
def test_tianshou_plays_whole_episodes_legally(name):
    names = run_section("Tianshou", ('"Golf-v0"', name))
    assert names["collected"].n_collected_episodes >= 4
    batch, _ = names["collector"].buffer.sample(0)
    assert batch.obs.mask[np.arange(400), batch.act].all()


def test_minari_collects_a_course():
    names = run_section("Minari")
    cards = names["courses"][0].infos["scorecard"]
    assert cards[0].tolist() == [-1] * 9
    assert cards[-1].sum() == 9 * 35 - names["courses"][0].rewards.sum()


@pytest.mark.parametrize(
    "keywords",
    [
        {"boards": [numbered_deal(1), Game(2), Path("board.txt")], "reshuffle": True},
        {"deals": range(20_001, 20_100), "dtype": np.int8, "size": golf_env.Size(4, 3, 2, 5)},
        {"deals": np.arange(20_001, 20_009), "dtype": np.dtype("int8")},
    ],
)
def test_minari_recovers_an_environment_made_with_any_keywords(keywords):
    Path("board.txt").write_text(golf_env.write_board(3))
    env = golf_env.RecordHands(gym.make("Golf-v0", **keywords), Path("hands.jsonl"))
    collector = minari.DataCollector(env)
    first, _ = collector.reset(seed=5)
    collector.step(7)
    collector.create_dataset("golf/any-v0")
    Path("board.txt").unlink()
    again, _ = minari.load_dataset("golf/any-v0").recover_environment().reset(seed=5)
    assert_same(again, first)


@pytest.mark.parametrize(
    ("name", "metadata", "cause"),
    [("golf/mine", {}, "ends with a version"), ("golf/mine-v0", {"author": 7}, "")],
)
def test_a_refused_minari_data_set_leaves_nothing_behind(name, metadata, cause):
    write_dataset("random", "d.npz", 1, 1, size="small")
    with pytest.raises((ValueError, TypeError, AssertionError), match=cause or None):
        to_minari("d.npz", name, **metadata)
    to_minari("d.npz", "golf/mine-v0")
    assert list(minari.list_local_datasets()) == ["golf/mine-v0"]


@pytest.mark.parametrize("objective", ["strokes", "win"])
def test_a_minari_episode_is_a_legal_hand_with_exact_values(objective):
    summary = write_dataset("random", "d.npz", 3, 4, "wrap", size="small", objective=objective)
    to_minari("d.npz", "golf/test-v0")
    dataset = minari.load_dataset("golf/test-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (12, summary.moves)
    assert dataset.recover_environment().reset()[1]["strokes"] == 18
    assert dataset.recover_environment().spec.max_episode_steps == 151  # d3rlpy wants it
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
    names = run_section("JAX")
    assert (names["states"].observation.shape, names["logits"].shape) == ((1024, 481), (8, 8))


def test_pandas_takes_the_rows():
    comparison = compare(["greedy", "tips"], deals="1-20", size="small", layouts="1-3", shuffles=5)
    frame = pd.DataFrame(comparison.rows()).set_index("policy")
    assert frame.loc["tips", "mean_strokes"] == comparison["tips"].strokes.mean()
    assert (frame.regret_low <= frame.regret).all()
    review = review_policies("tips", deals="1-3", size="small")
    assert pd.DataFrame(review.rows()).regret[0] == review["tips"].regret.mean
