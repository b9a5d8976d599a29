"""The shipped labelled positions, and grading on them."""

import numpy as np
import pytest

from golf_agents import PolicyError, action_values, grade, labelled_positions
from golf_agents.reviews.labels import LABELS_FILE
from golf_env import Game, action_masks


@pytest.fixture(scope="module")
def labelled():
    return labelled_positions()


def test_the_set_is_large_small_on_disk_and_from_validation_layouts(labelled):
    assert len(labelled.masks) >= 50_000
    assert LABELS_FILE.stat().st_size <= 3_000_000
    assert len(set(labelled.layout)) >= 100
    assert set(labelled.layout) <= set(range(10_001, 12_001))
    assert labelled.observations.dtype == np.float32
    assert (labelled.masks == action_masks(labelled.observations)).all()
    assert (np.nanmax(labelled.action_values, 1) > np.nanmin(labelled.action_values, 1)).all()
    for row in range(0, len(labelled.masks), 997):
        dealt = Game.from_deal(labelled.layout[row]).columns
        for now, then in zip(
            Game.from_observation(labelled.observations[row]).columns, dealt, strict=True
        ):
            assert [card % 13 for card in now] == [card % 13 for card in then[: len(now)]]


def test_the_labels_are_the_solvers(labelled):
    rows = np.flatnonzero(labelled.observations[:, -13:].sum(axis=1) <= 7)[::400]
    solved = action_values(labelled.observations[rows])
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
