"""The examples on exact evaluation, against figures that they did not work out."""

import numpy as np
import pytest

from example_runs import run_example
from golf_agents import evaluate, review_policies


def test_each_off_policy_estimator_centres_on_the_truth():
    run = run_example("off_policy", "--hands 1000")
    strokes = [evaluate("longest-chain", d, size="small").strokes for d in range(10_001, 10_006)]
    truth = 18 - np.mean(strokes)
    assert run.figure("plays # cards") == pytest.approx(truth, abs=1e-4)
    for above, below in run.names.estimators.values():
        spread = np.std(above - truth * below) / 1000**0.5
        assert above.sum() / below.sum() == pytest.approx(truth, abs=3 * spread)
    assert run.figure("doubly robust: an error of #") < run.figure("sampling: an error of #")


def test_the_exact_gradient_is_the_slope_of_the_exact_value():
    run, step = run_example("gae_gradient", "--deals 10001 --shuffles 500"), 1e-6
    names, direction = run.names, np.array([1.0, -2.0, 3.0])
    before = evaluate(names.policy, 10_001, size="small").strokes
    names.WEIGHTS += step * direction
    slope = (before - evaluate(names.policy, 10_001, size="small").strokes) / step
    assert names.gradient @ direction == pytest.approx(slope, rel=1e-4)
    # With λ = 1 the critic adds no bias, so what is left is the noise of 500 hands.
    assert names.squared_biases[-1] < 9 * names.variances[-1] * names.BATCH / 500
    assert names.variances[0] < names.variances[-1]


def test_the_learners_differ_in_their_rewards_and_their_regret_is_that_of_reviewed_hands():
    run = run_example("exact_rewards", "--rounds 1 --steps 1024 --seeds 1 --deals 10001")
    (cards,), (exact,) = run.names.models.values()
    assert set(cards.rollout_buffer.rewards.ravel()) == {0, 1}
    assert exact.rollout_buffer.rewards.min() < exact.rollout_buffer.rewards.max() == 0

    def policy(observations, masks):
        return exact.predict(observations, action_masks=masks, deterministic=True)[0]

    hands = review_policies(policy, deals=10_001, size="small", shuffles=100)["policy"].hands
    losses = [hand.loss for hand in hands]
    assert run.figure("exact rewards: a regret of #") == pytest.approx(
        np.mean(losses), abs=0.01 + 4 * np.std(losses) / 10
    )
