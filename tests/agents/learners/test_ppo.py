"""Our PPO loop, held to MaskablePPO's."""

import numpy as np
import pytest
import torch
from stable_baselines3.common.logger import Logger

from golf_agents.learners.config import PPOConfig
from golf_agents.learners.ppo import PPOLearner
from golf_env import DRAW
from golf_env._native.positions import STOCK_LEFT, STROKES, to_observations
from golf_env.sizes import SIZES

ENVS, STEPS = 4, 48


def warmed_up(**settings):
    shape = {"envs": ENVS, "rollout_steps": STEPS, "batch_size": ENVS * STEPS}
    learner = PPOLearner(PPOConfig(width=8, layers=1, size="small", **shape | settings))
    for index in range(3):
        learner.play_and_learn(index, 0.03)
    return learner


def is_fresh(positions):
    small = SIZES["small"]
    return (positions[:, STROKES] == small.tableau) & (positions[:, STOCK_LEFT] == small.stock)


def test_its_returns_and_gradient_are_maskable_ppos():
    learner = warmed_up(clip_range=0.01, entropy_weight=0.1)
    steps, strokes = learner._play(np.random.default_rng(0))
    last, model = learner._batch.positions, learner.as_sb3()
    assert len(strokes) == is_fresh(np.concatenate([steps.positions[ENVS:], last])).sum() > 4

    buffer = model.rollout_buffer
    for positions, masks, actions, logs, values, _ in zip(
        *(np.split(column, STEPS) for column in steps), strict=True
    ):
        seen = to_observations(positions), actions[:, None], 1.0 * (actions != DRAW)
        said = map(torch.from_numpy, (values, logs))
        buffer.add(*seen, is_fresh(positions), *said, action_masks=masks)
    with torch.no_grad():
        future = model.policy.predict_values(torch.from_numpy(to_observations(last)))
    buffer.compute_returns_and_advantage(future, is_fresh(last))
    assert steps.returns.sum(axis=1) == pytest.approx(buffer.returns.ravel(), abs=1e-3)

    learner.play_and_learn(3, 0.03)  # so that some ratios are clipped
    model.policy.network.load_state_dict(learner.network.state_dict())
    model.set_logger(Logger(None, []))
    model.train()
    assert 0 < model.logger.name_to_value["train/clip_fraction"] < 1
    learner._play = lambda _: (steps, strokes)
    learner.play_and_learn(4, 0.03)
    for ours, theirs in zip(learner.network.parameters(), model.policy.parameters(), strict=True):
        assert ours.grad.numpy() == pytest.approx(theirs.grad.numpy(), abs=1e-5)


def test_skipping_forced_moves_loses_none_of_their_cards():
    learner = warmed_up(skip_forced=True, gae_lambda=1.0, envs=1, batch_size=STEPS)
    learner._batch.deal(learner._batch.everyone)
    steps, strokes = learner._play(np.random.default_rng(0))
    assert (steps.masks.sum(axis=1) > 1).all()
    assert len(steps.actions) < STEPS
    assert steps.positions[0, STROKES] - steps.returns[0].sum() == strokes[0]


def test_a_game_with_hardly_a_choice_trains():
    shape = {"envs": 2, "rollout_steps": 2, "batch_size": 2, "size": [3, 1, 1, 1]}
    learner = PPOLearner(PPOConfig(width=8, layers=1, skip_forced=True, **shape))
    assert sum(learner.play_and_learn(index, 0.01).hands for index in range(20)) > 20
    assert all(weight.isfinite().all() for weight in learner.network.parameters())
