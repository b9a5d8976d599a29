import json

import numpy as np
import pytest

from golf_agents import action_values, write_dataset
from golf_env import action_masks
from support import golf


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
    assert write_dataset("optimal", "resumed.npz", 4, 2, size="small", keep="kept").regret < 1e-4
    assert 1 <= len(solves) <= 2
    write_dataset("optimal", "whole.npz", 4, 2, size="small")
    np.testing.assert_equal(dict(np.load("resumed.npz")), dict(np.load("whole.npz")))


def test_too_large_a_set_is_refused_at_once():
    with pytest.raises(ValueError, match="100,000"):
        write_dataset("greedy", "d.npz", 10**9)
