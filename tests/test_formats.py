"""What earlier releases stored still opens. Add a fixture for each new format; change none."""

import gzip
import json
import pickle
import shutil

import numpy as np
import pytest
import torch

import released
from golf_agents import compare, load_comparison, load_policy, review_policies, train, write_dataset
from golf_agents.learners.folder import TrainingFolder
from golf_agents.report import review_exports
from golf_agents.report.exports import as_csv, as_dict
from golf_agents.solvers.optima import read_table
from golf_env._native.positions import from_observations
from support import DATA

STORED = DATA / "format-1"
RESULT = json.loads((STORED / "result.json").read_text())
STROKES = {each["name"]: each["strokes"][0] for each in RESULT["policies"]}
ENVIRONMENTS = pickle.loads(gzip.decompress((STORED / "environments.pickle.gz").read_bytes()))
FIRST_OUTPUTS = json.loads((STORED / "network-outputs.json").read_text())
OUTPUTS = {agent.replace(" ", "-v0 "): outputs for agent, outputs in FIRST_OUTPUTS.items()}
OUTPUTS |= json.loads((DATA / "network-outputs.json").read_text())


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("ppo", "ppo"),
        ("ppo/model.zip", "ppo"),
        ("afterstate", "afterstate"),
        ("hands.jsonl", "deepest"),
    ],
)
def test_stored_agents_and_records_play_as_they_did(path, label):
    assert compare(STORED / path, deals=RESULT["deals"]).best().strokes.tolist() == STROKES[label]


@pytest.mark.parametrize("learner", ["ppo", "afterstate"])
def test_a_stored_checkpoint_resumes(learner):
    folder = TrainingFolder(shutil.copytree(STORED / f"{learner}-unfinished", "run"))
    before = folder.curve()
    train("run/config.toml", "run", resume=True, deals=None)
    assert folder.manifest()["finished"]
    assert folder.curve()[: len(before)] == before != []


def test_results_keep_their_fields():
    comparison = compare("deepest", deals=RESULT["deals"])
    now = as_dict(comparison, per_hand=True)
    assert RESULT.keys() <= now.keys()
    for key, value in RESULT["policies"][0].items():
        if not key.startswith("difference"):
            assert now["policies"][0][key] == (pytest.approx(value) if "interval" in key else value)
    assert as_csv(comparison).encode() == (STORED / "result.csv").read_bytes()


def test_a_stored_table_of_optima_opens():
    assert read_table(STORED / "optima.csv")[1, "strict", "strokes"] == 9.66067


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_an_environment_pickled_in_mid_play_goes_on_as_it_would_have(name):
    pickled, expected = ENVIRONMENTS[name]
    assert released.play_on(pickle.loads(pickled)) == expected


@pytest.mark.parametrize("agent", OUTPUTS)
@torch.no_grad()
def test_a_shipped_network_gives_its_pinned_outputs(agent):
    network = load_policy(*agent.split())._network
    network.precision = torch.float32
    cards, _, whole = network(from_observations(released.fixed_positions()))
    by_slot = cards * torch.linspace(-1, 1, 35)[:, None]  # so that the slots' order counts
    outputs = np.column_stack([cards.mean(1), by_slot.mean(1), whole])
    assert outputs == pytest.approx(np.array(OUTPUTS[agent]), abs=1e-3)


def test_a_stored_recording_goes_on():
    shutil.copy(STORED / "hands.jsonl", "hands.jsonl")
    result = compare("deepest", deals="1-6", record="hands.jsonl")["deepest"]
    assert result.strokes.tolist()[:5] == STROKES["deepest"]


def test_a_released_comparison_opens_and_is_replayed():
    assert {
        k: v.strokes.tolist() for k, v in load_comparison(STORED / "result.json").items()
    } == STROKES


def test_format_2_records_and_comparisons_open():
    saved = load_comparison(DATA / "format-2" / "result.json")
    fresh = compare("deepest", deals=saved.deals, size="small")
    assert saved["deepest"].strokes.tolist() == fresh["deepest"].strokes.tolist()
    assert as_csv(fresh).encode() == (DATA / "format-2" / "result.csv").read_bytes()
    recorded = compare(DATA / "format-2" / "hands.jsonl", deals=saved.deals, size="small")
    assert recorded.best().strokes.tolist() == fresh["deepest"].strokes.tolist()


def test_a_stored_review_opens_and_its_kept_solve_saves_solving(solves):
    shutil.copytree(STORED / "solved", "solved")
    (stored,) = json.loads((STORED / "review.json").read_text())["policies"][0]["reviews"]
    reviewed = review_policies(f"deepest={STORED / 'review.json'}", keep="solved")
    assert reviewed["deepest"].hands[0].losses == pytest.approx(stored["losses"], abs=1e-5)
    assert review_exports.as_csv(reviewed).encode() == (STORED / "review.csv").read_bytes()
    assert solves == []


def test_a_data_set_keeps_its_arrays():
    write_dataset("deepest", "now.npz", 2, 1, size="small")
    now, stored = np.load("now.npz"), dict(np.load(STORED / "dataset.npz"))
    np.testing.assert_equal({name: now[name] for name in stored}, stored)
