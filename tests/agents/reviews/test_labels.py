"""The labelled positions, shipped or made on first use, and grading on them."""

import numpy as np
import pytest

from golf_agents import PolicyError, action_values, grade, labelled_positions
from golf_agents.reviews import labels
from golf_agents.reviews.labels import LABELS_FILE
from golf_env import Game, action_masks, numbered_deal
from golf_env.observation import decode
from support import plain_action_values


@pytest.fixture(scope="module")
def labelled():
    return labelled_positions()


def test_the_set_is_large_small_on_disk_and_from_validation_layouts(labelled):
    assert len(labelled.masks) >= 50_000
    assert LABELS_FILE.stat().st_size <= 3_000_000
    assert len(set(labelled.layout)) >= 100
    assert set(labelled.layout) <= set(range(10_001, 12_001))
    assert labelled.observations.dtype == np.float32
    assert (labelled.masks == action_masks(labelled.observations, "strict")).all()
    assert (np.nanmax(labelled.action_values, 1) > np.nanmin(labelled.action_values, 1)).all()
    for row in range(0, len(labelled.masks), 997):
        dealt = Game.from_deal(labelled.layout[row]).columns
        for now, then in zip(
            Game.from_observation(labelled.observations[row], "strict").columns, dealt, strict=True
        ):
            assert [card % 13 for card in now] == [card % 13 for card in then[: len(now)]]


def test_the_labels_are_the_solvers(labelled):
    rows = np.flatnonzero(labelled.observations[:, -13:].sum(axis=1) <= 7)[::400]
    solved = action_values(labelled.observations[rows], "strict")
    assert labelled.action_values[rows] == pytest.approx(solved, abs=2e-5, nan_ok=True)


def test_a_grade_is_the_mean_loss_and_takes_no_solve(labelled, solves):
    values = labelled.action_values
    losses = values[np.arange(len(values)), labelled.masks.argmax(1)] - np.nanmin(values, axis=1)
    graded = grade(lambda observations, masks: masks.argmax(1))
    assert graded == pytest.approx((losses.mean(), (losses < 1e-4).mean()))
    assert grade("random").loss > graded.loss > grade("longest-chain").loss
    assert solves == []


def test_a_faulty_policy_is_named_and_spoils_nothing():
    labelled_positions().action_values[:] = 0
    assert grade("deepest").loss > 0
    with pytest.raises(PolicyError, match=r"illegal action .* on labelled position"):
        grade(lambda observations, masks: masks.argmin(1))


def test_probabilities_are_graded_by_their_expected_loss(labelled):
    losses = labelled.action_values - np.nanmin(labelled.action_values, axis=1, keepdims=True)
    graded = grade(lambda observations, masks: masks / masks.sum(axis=1, keepdims=True))
    assert graded.loss == pytest.approx(np.nanmean(losses, axis=1).mean())
    assert grade("random") == pytest.approx(graded) == grade("deepest+100%random", seed=1)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(labels, "LABELLED_DEALS", labels.LABELLED_DEALS[:3])
    return tmp_path / "cache"


def test_another_game_is_labelled_on_first_use_and_kept(cache, solves):
    made = labelled_positions(size="small", rules="wrap")
    assert (set(made.layout), len(solves)) == ({10_001, 10_002, 10_003}, 3)
    assert (made.masks == action_masks(made.observations, "wrap")).all()
    for row in np.flatnonzero(made.observations[:, -13:].sum(axis=1) <= 3)[::20]:
        board = decode(made.observations[row])
        for action, value in plain_action_values(board, "wrap", float, hidden=True)[1].items():
            assert made.action_values[row, action] == pytest.approx(value, abs=1e-5)
        dealt = numbered_deal(made.layout[row], "small").columns
        for now, then in zip(board.columns, dealt, strict=True):
            assert [card % 13 for card in now] == [card % 13 for card in then[: len(now)]]

    labels._loaded.clear()
    losses = made.action_values[np.arange(len(made.masks)), made.masks.argmax(1)]
    graded = grade(lambda observations, masks: masks.argmax(1), size="6,3,2,7", rules="wrap")
    assert graded.loss == pytest.approx((losses - np.nanmin(made.action_values, 1)).mean())
    assert len(solves) == 3
    assert grade("optimal", size="small", rules="wrap") == pytest.approx((0, 1), abs=1e-5)

    (file,) = cache.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    labels._loaded.clear()
    np.testing.assert_equal(labelled_positions("small", "wrap"), made)


def test_labels_that_cannot_be_kept_are_still_given(cache):
    cache.write_text("not a folder")
    with pytest.warns(UserWarning, match="will not be kept"):
        assert len(labelled_positions("small").masks)


def test_a_game_without_a_choice_has_no_labels(cache):
    with pytest.raises(ValueError, match="too small to label"):
        grade("greedy", size="1,1,1,0")
