"""Each learner gets clearly better on a tiny budget, so a loss with the wrong sign fails here."""

import numpy as np
import pytest

from golf_agents import compare, train
from golf_agents.learners.folder import TrainingFolder

SMALL = {"width": 16, "precision": "float32", "learning_rate": 0.015}


@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.slow
def test_ppo_leaves_random_play_far_behind(cores):
    budget = {"steps": 20_000, "envs": 64, "rollout_steps": 16, "batch_size": 256, "cores": cores}
    folder = train(SMALL | budget | {"learner": "ppo", "layers": 1}, deals=None)
    strokes = [point.strokes for point in TrainingFolder(folder).curve()]
    assert strokes[0] > 20  # random play scores 24
    assert np.mean(strokes[-3:]) < 15


def test_the_afterstate_learner_beats_its_untrained_self():
    config = SMALL | {"learner": "afterstate", "layers": 2, "hands_per_round": 32}
    untrained = train(config | {"hands": 32, "learning_rate": 1e-12}, deals=None)
    trained = train(config | {"hands": 2000}, deals=None)
    result = compare({"before": untrained, "after": trained}, deals="20001-20500")
    assert result.difference("after", "before").high < -0.4
