import json
import os
import shutil

import numpy as np
import pytest

from golf_agents import Stateful, action_values, evaluate, load_dataset, write_dataset
from golf_env import Game, action_masks, numbered_deal, write_board
from support import DATA, golf, random_legal


def test_the_command_writes_a_row_for_each_move_with_its_exact_values():
    flags = "--count", 3, "--shuffles", 2, "--size", "small", "--rules", "wrap", "--json"
    printed = json.loads(golf("dataset", "greedy", "--out", "d.npz", *flags).stdout)
    data = dict(np.load("d.npz", allow_pickle=False))
    observations, values = data["observations"], data["action_values"]
    assert (observations.dtype, len(observations)) == (np.int8, printed["moves"])
    assert values == pytest.approx(action_values(observations, "wrap"), abs=1e-5, nan_ok=True)
    assert (data["masks"] == action_masks(observations, "wrap")).all()
    assert (data["layout"] == data["hand"] // 2).all()
    assert data["terminated"].sum() == 6
    assert 18 - data["rewards"].sum() / 6 == pytest.approx(printed["mean_strokes"])


def test_it_goes_on_where_it_stopped(solves, monkeypatch):
    monkeypatch.setattr("golf_agents.reviews.kept.BRIEF_SECONDS", 0)

    def stop(task, done, total):
        if len(solves) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_dataset("optimal", "resumed.npz", 4, 2, size="small", keep="kept", progress=stop)
    solves.clear()
    resumed = write_dataset("optimal", "resumed.npz", 4, 2, size="small", keep="kept")
    assert resumed.regret < 1e-4
    assert 1 <= len(solves) <= 2
    write_dataset("optimal", "whole.npz", 4, 2, seed=resumed.seed, size="small")
    np.testing.assert_equal(dict(np.load("resumed.npz")), dict(np.load("whole.npz")))


def test_without_a_seed_each_file_has_layouts_of_its_own(caplog):
    layouts = []
    for name in ("train.npz", "validation.npz", "train.npz"):
        summary = write_dataset("greedy", name, 5, 1, size="small", solve=False)
        assert f"the seed of {name} is {summary.seed}" in caplog.text
        layouts += map(bytes, load_dataset(name).starts)
    assert len(set(layouts)) == 15
    assert sorted(os.listdir()) == ["train.npz", "validation.npz"]


@pytest.mark.parametrize("size", ["small", "full"])
def test_the_benchmarks_deals_are_no_training_data(size):
    with pytest.raises(ValueError, match="deal 10000 is the benchmark's"):
        write_dataset("greedy", "d.npz", deals="10001,10000", size=size)
    assert os.listdir() == []


def test_kept_solves_may_be_deleted_while_it_runs(monkeypatch):
    monkeypatch.setattr("golf_agents.reviews.kept.BRIEF_SECONDS", 0)

    def delete(task, done, total):
        shutil.rmtree("kept", ignore_errors=True)

    assert write_dataset("tips", "d.npz", 3, 1, size="small", keep="kept", progress=delete).moves


def test_hands_that_are_dealt_finished_leave_no_gap_in_the_numbers():
    write_dataset("random", "d.npz", 30, 2, size="4,2,2,0", seed=0, solve=False)
    data = load_dataset("d.npz")
    assert 0 < len(data.starts) < 60
    assert (data.starts[data.hand[data.is_first]] == data.starts).all()


def test_too_large_a_set_is_refused_at_once():
    with pytest.raises(ValueError, match="100,000"):
        write_dataset("greedy", "d.npz", 10**9)


def written(policy, seed=0, shuffles=6, **keywords):
    keywords = {"deals": "10001-10002", "size": "small", "solve": False} | keywords
    write_dataset(policy, "d.npz", shuffles=shuffles, seed=seed, **keywords)
    return load_dataset("d.npz")


def test_a_behaviour_policy_is_written_with_its_probabilities_and_without_a_solve(solves):
    data = written("deepest+20%random")
    tallness = data.observations[:, :455].reshape(-1, 7, 65).sum(axis=2)
    deepest = np.where(data.masks, np.pad(tallness, [(0, 0), (0, 1)]), -1).argmax(axis=1)
    noise = data.masks / data.masks.sum(axis=1, keepdims=True)
    assert data.probabilities == pytest.approx(0.8 * np.eye(8)[deepest] + 0.2 * noise)
    assert (data.actions != deepest).any()
    assert (data.action_values, solves) == (None, [])


def test_skipping_the_solves_changes_no_other_array():
    quick, solved = written("greedy"), written("greedy", solve=True)
    assert np.isnan(solved.action_values).tolist() == (~solved.masks).tolist()
    np.testing.assert_equal(vars(quick), vars(solved) | {"action_values": None})


def test_a_noisy_solver_is_noisy_and_a_plain_one_is_not_solved_twice(solves):
    assert (written("optimal", solve=True).probabilities.max(axis=1) == 1).all()
    assert len(solves) == 2
    noisy = written("optimal+50%random", solve=True)
    best = noisy.action_values[np.arange(len(noisy.actions)), noisy.probabilities.argmax(axis=1)]
    assert best == pytest.approx(np.nanmin(noisy.action_values, axis=1), abs=1e-4)
    assert (noisy.actions != noisy.probabilities.argmax(axis=1)).any()


@pytest.mark.parametrize(
    "policy",
    [
        "rollouts",
        lambda observations, masks, rng=np.random.default_rng(0): random_legal(rng, masks),  # noqa: B008
        Stateful(lambda n: lambda observations, masks: masks.argmax(axis=1)),
    ],
)
def test_probabilities_that_cannot_be_known_are_nan(policy, caplog):
    assert np.isnan(written(policy).probabilities).all()
    assert "cannot be known" in caplog.text


def test_seeds_give_independent_samples_of_the_same_layouts():
    one, again, other = (written("deepest", seed, 300, deals=10_001) for seed in (0, 0, 1))
    np.testing.assert_equal(vars(one), vars(again))
    assert (
        np.vstack([one.starts, other.starts]) == Game(numbered_deal(10_001, "small")).observation()
    ).all()
    strokes = [18 - np.bincount(each.hand, each.rewards) for each in (one, other)]
    assert abs(np.corrcoef(strokes)[0, 1]) < 0.2
    truth = evaluate("deepest", one.starts[0], one.rules).strokes
    assert np.mean(strokes) == pytest.approx(truth, abs=4 * np.std(strokes) / 600**0.5)


@pytest.mark.parametrize(
    "path",
    [
        "d.npz",
        *(DATA / each / "dataset.npz" for each in ("format-1", "format-2", "release-1a5d9e5")),
    ],
)
def test_each_move_leads_to_its_next_observation_in_files_of_every_release(path):
    written("random")
    data = load_dataset(path)
    assert len(data.starts) == data.hand[-1] + 1
    for row, (before, after) in enumerate(
        zip(data.observations, data.next_observations, strict=True)
    ):
        game = Game.from_observation(before, data.rules)
        if data.actions[row] == 7:
            game.draw(after[455:468].argmax())
        else:
            game.step(data.actions[row])
        assert (game.observation() == after).all()
        assert game.is_over == data.terminated[row]
    assert data.probabilities.shape == data.masks.shape


def test_the_command_takes_boards_and_can_skip_the_solves(tmp_path):
    (board := tmp_path / "board.txt").write_text(write_board(numbered_deal(10_001, "small")))
    flags = "--out", "d.npz", "--board", board, "--shuffles", 3
    assert "3 hands on 1 layout:" in golf("dataset", "tips+5%random", *flags, "--no-solve").stdout
    assert 0 < load_dataset("d.npz").probabilities.max(axis=1).min() < 1


def test_starts_that_make_no_data_set_are_refused():
    with pytest.raises(ValueError, match="either"):
        write_dataset("greedy", "d.npz", 3, deals=7)
    with pytest.raises(ValueError, match="board 1 is finished"):
        written("greedy", deals=[numbered_deal(1)._replace(columns=((),) * 7)])


def test_the_test_set_is_refused_as_the_benchmarks_and_not_for_its_size():
    with pytest.raises(ValueError, match="deal 1 is the benchmark's"):
        write_dataset("deepest", "data.npz", deals="test", size="small")
