"""What earlier releases stored still opens. Add a fixture for each new format; change none."""

import csv
import gzip
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec

import released
from golf_agents import (
    compare,
    evaluate_policies,
    load_comparison,
    load_policy,
    load_results,
    review_policies,
    save_csv,
    save_json,
    sweep,
    train,
    write_dataset,
)
from golf_agents.learners.folder import TrainingFolder
from golf_agents.solvers.optima import read_table
from golf_env._native.positions import from_observations
from support import DATA

STORED, SECOND, THIRD = DATA / "format-1", DATA / "release-1a5d9e5", DATA / "release-8c199e1"
RESULT = json.loads((STORED / "result.json").read_text())
STROKES = {each["name"]: each["strokes"][0] for each in RESULT["policies"]}
ENVIRONMENTS = {
    f"{folder.name} {name}": pin
    for folder in (STORED, SECOND, THIRD)
    for name, pin in pickle.loads(
        gzip.decompress((folder / "environments.pickle.gz").read_bytes())
    ).items()
}
SPECS = {
    f"{folder.name} {name}": pin
    for folder in (SECOND, THIRD)
    for name, pin in json.loads((folder / "specs.json").read_text()).items()
}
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
    now = comparison.as_dict(whole=True)
    assert RESULT.keys() <= now.keys()
    for key, value in RESULT["policies"][0].items():
        if not key.startswith("difference"):
            assert now["policies"][0][key] == (
                value if key in ("strokes", "actions") else pytest.approx(value)
            )
    assert_csv_holds(comparison, STORED / "result.csv")


def test_a_stored_table_of_optima_opens():
    assert read_table(STORED / "optima.csv")[1, "strict", "strokes"] == 9.66067


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_an_environment_pickled_in_mid_play_goes_on_as_it_would_have(name):
    pickled, expected = ENVIRONMENTS[name]
    assert released.play_on(pickle.loads(pickled)) == expected


def test_a_pickled_environment_keeps_its_spec():
    stored = [pickle.loads(pickled).unwrapped for pickled, _ in ENVIRONMENTS.values()]
    singles = [env for env in stored if isinstance(env, gym.Env)]
    singles.append(pickle.loads(pickle.dumps(gym.make("Golf-v0").unwrapped)))
    made_from = {"Golf-v0", "GolfSmall-v0", "GolfQueens-v0", "GolfWrap-v0", "GolfCourse-v0"}
    assert {env.spec.id for env in singles} == made_from


@pytest.mark.parametrize("agent", OUTPUTS)
@torch.no_grad()
def test_a_shipped_network_gives_its_pinned_outputs(agent):
    network = load_policy(*agent.split())._network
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
    assert_csv_holds(fresh, DATA / "format-2" / "result.csv")
    recorded = compare(DATA / "format-2" / "hands.jsonl", deals=saved.deals, size="small")
    assert recorded.best().strokes.tolist() == fresh["deepest"].strokes.tolist()


def test_a_stored_review_opens_and_its_kept_solve_saves_solving(solves):
    shutil.copytree(STORED / "solved", "solved")
    (stored,) = json.loads((STORED / "review.json").read_text())["policies"][0]["reviews"]
    reviewed = review_policies(f"deepest={STORED / 'review.json'}", keep="solved")
    assert reviewed["deepest"].hands[0].losses == pytest.approx(stored["losses"], abs=1e-5)
    assert_csv_holds(reviewed, STORED / "review.csv")
    assert solves == []


def test_a_data_set_keeps_its_arrays():
    write_dataset("deepest", "now.npz", 2, 1, seed=0, size="small")
    now, stored = np.load("now.npz"), dict(np.load(STORED / "dataset.npz"))
    del stored["format"]
    np.testing.assert_equal({name: now[name] for name in stored}, stored)


@pytest.fixture
def _among_the_second_releases_files():
    shutil.copytree(SECOND, ".", dirs_exist_ok=True)


second_release = pytest.mark.usefixtures("_among_the_second_releases_files")


def assert_holds(now, stored):
    """Stored JSON is there again, but for rounding. New keys may have come."""
    if isinstance(stored, dict):
        for key in stored.keys() - {"versions", "format", "played_on"}:
            assert_holds(now[key], stored[key])
    elif isinstance(stored, list):
        for pair in zip(now, stored, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(stored, abs=1e-5)


def assert_csv_holds(result, path, but=()):
    """A stored file's columns are there again, and it may be replaced as one of its kind."""

    def cells(file):
        rows = csv.DictReader(Path(file).read_text().splitlines())
        return [
            {k: float(v) if v[:2].strip("-.").isdigit() else v for k, v in r.items()} for r in rows
        ]

    save_csv(result, shutil.copyfile(path, "again.csv"))
    assert_holds(cells("again.csv"), [{k: row[k] for k in row.keys() - but} for row in cells(path)])


def saved_again(result):
    save_json(result, "again.json")
    return json.loads(Path("again.json").read_text())


@pytest.mark.parametrize("name", SPECS)
def test_a_stored_spec_makes_its_wrappers_again(name):
    text, expected = SPECS[name]
    env = gym.make(EnvSpec.from_json(text))
    env.reset(seed=1)
    assert released.play_on(env) == expected


@second_release
def test_a_users_stored_agents_play_as_they_did_and_their_recording_goes_on():
    stored = [*map(json.loads, Path("hands.jsonl").read_text().splitlines())]
    names = {record["policy"]: record["policy"].replace("+search", "+depth1") for record in stored}
    compare(names, deals="10001-10003", record="again.jsonl", workers=1)
    for record in stored:
        if record["policy"] == "stages+search":  # under its new name it has another fingerprint
            del record["fingerprint"]
    assert_holds([*map(json.loads, Path("again.jsonl").read_text().splitlines())], stored)
    with pytest.raises(ValueError, match=r"stages\+search from another version"):
        compare(names, deals="10001-10004", record="hands.jsonl", workers=1)
    del names["stages+search"]
    compare(names, deals="10001-10004", record="hands.jsonl", workers=1)
    assert len(Path("hands.jsonl").read_text().splitlines()) == len(stored) + len(names)


@second_release
@pytest.mark.parametrize(
    ("name", "rounds_left"),
    [("two-cores-unfinished", 3), ("stages-in-the-first", 3 + 8), ("stages-in-the-last", 3)],
)
@pytest.mark.slow
def test_a_training_in_stages_or_on_two_cores_resumes_where_it_stopped(name, rounds_left):
    folders = [TrainingFolder(curve.parent) for curve in Path(name).rglob("curve.csv")]
    before, rounds = [folder.curve() for folder in folders], []
    train(f"{name}/config.toml", name, resume=True, deals=None, watch=lambda *at: rounds.append(at))
    assert len(rounds) == rounds_left
    assert TrainingFolder(name).manifest()["finished"]
    for folder, curve in zip(folders, before, strict=True):
        assert folder.curve()[: len(curve)] == curve != []


@second_release
def test_a_stored_sweep_is_not_trained_again():
    assert sweep("sweep.toml", "sweep", deals="10001-10003", workers=1).skipped == 2


@pytest.mark.parametrize(
    "path",
    [
        *(
            folder / f"{name}.json"
            for folder in (SECOND, THIRD)
            for name in ("pooled", "win", "boards")
        ),
        *(folder / "review-shuffles.json" for folder in (SECOND, THIRD)),
        *(DATA / f"format-{number}" / "result.json" for number in (2, 3)),
        DATA / "format-3" / "review.json",
        THIRD / "review-win.json",
        THIRD / "48-layouts.json",
        *sorted((DATA / "format-4").glob("*.json")),
    ],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_saved_result_opens_whole(path):
    result = load_results(path)
    save_json(result, shutil.copyfile(path, "again.json"))
    wrong = ["size"] * (path.stem == "boards")  # cut-down boards were called full
    stored = {key: each for key, each in json.loads(path.read_text()).items() if key not in wrong}
    assert_holds(json.loads(Path("again.json").read_text()), stored)
    if path.with_suffix(".csv").exists():
        assert_csv_holds(result, path.with_suffix(".csv"), wrong)


def test_records_that_were_made_for_48_layouts_give_their_figure():
    (stored,) = json.loads((THIRD / "48-layouts.json").read_text())["policies"]
    result = compare(THIRD / "48-layouts.jsonl", deals="1-3", regret=True)
    assert result.best().regret == pytest.approx(
        (stored["regret"], *stored["regret_interval"]), abs=1e-4
    )
    assert "regret, deals 1-48" in result.markdown()


def test_evaluate_prints_the_keys_that_it_did():
    stored = json.loads((THIRD / "printed-by-evaluate.json").read_text())
    names = [each["name"] for each in stored["policies"]]
    now = evaluate_policies(names, stored["rules"], stored["deals"], size=stored["size"])
    assert_holds(now.as_dict(), stored)


def test_a_recording_of_the_small_game_goes_on():
    shutil.copytree(THIRD, ".", dirs_exist_ok=True)
    stored = [*map(json.loads, Path("hands.jsonl").read_text().splitlines())]
    names = [*dict.fromkeys(record["policy"] for record in stored)]
    deals = range(10_001, 2 + max(record["deal"] for record in stored))
    compare(names, deals=deals, size="small", record="hands.jsonl")
    assert len(Path("hands.jsonl").read_text().splitlines()) == len(stored) + len(names)


@pytest.mark.slow
def test_a_training_on_a_mix_of_sizes_resumes():
    folder = TrainingFolder(shutil.copytree(THIRD / "mix-unfinished", "run"))
    before = folder.curve()
    train("run/config.toml", "run", resume=True, deals=None)
    assert folder.manifest()["finished"]
    assert folder.curve()[: len(before)] == before != []


@second_release
def test_a_saved_review_of_pooled_seeds_on_shuffles_opens_with_its_losses():
    stored = json.loads(Path("review-shuffles.json").read_text())["policies"]
    again = saved_again(review_policies("review-shuffles.json", workers=1))["policies"]
    for now, before in zip(again, stored, strict=True):
        assert_holds(now, {key: before[key] for key in ("hands", "seeds", "regret")})
        for hand, was in zip(now["reviews"], before["reviews"], strict=True):
            assert_holds(hand, {key: was[key] for key in ("actions", "par", "losses", "luck")})


@pytest.mark.parametrize("release", [SECOND, THIRD])
def test_a_kept_solve_for_holing_out_gives_the_saved_review_again(release, solves):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    reviewed = review_policies("tips=review-win.json", "wrap", objective="win", keep="solved")
    assert_holds(saved_again(reviewed), json.loads(Path("review-win.json").read_text()))
    assert solves == []


def test_a_data_set_for_holing_out_keeps_its_arrays():
    write_dataset("greedy", "now.npz", 2, 2, "wrap", 3, size="small", objective="win")
    now, stored = np.load("now.npz"), dict(np.load(SECOND / "dataset.npz"))
    np.testing.assert_allclose(now["action_values"], stored.pop("action_values"), atol=1e-5)
    del stored["format"]
    np.testing.assert_equal({name: now[name] for name in stored}, stored)
