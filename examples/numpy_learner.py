"""A learner for the suite in plain NumPy: REINFORCE with a linear policy.

golf suite run examples/numpy_learner.py:learn --out runs/numpy
"""

import numpy as np

ENVS, DISCOUNT, STEP_SIZE, FEATURES = 64, 0.9, 0.02, 7


def features(observations):
    """For each action: whether it draws, its column's height, and what could follow its card."""
    rows = observations.reshape(-1, 37, 13)
    columns = rows[:, :35].reshape(-1, 7, 5, 13)
    exposed, beneath = columns[:, :, 0], columns[:, :, 1]
    next_ranks = exposed @ (np.eye(13, k=1) + np.eye(13, k=-1))
    found = np.zeros((len(rows), 8, FEATURES))
    found[:, 7, 0] = 1
    found[:, :7, 1] = columns.sum(axis=(2, 3)) / 3
    found[:, :7, 2] = (next_ranks * beneath).sum(axis=2)
    found[:, :7, 3] = (next_ranks * exposed.sum(axis=1, keepdims=True)).sum(axis=2)
    found[:, :7, 4] = (next_ranks * columns.sum(axis=(1, 2))[:, None]).sum(axis=2) / 3
    found[:, :7, 5] = (next_ranks * rows[:, None, 36]).sum(axis=2) / 3
    found[:, :7, 6] = exposed[:, :, [0, 12]].sum(axis=2)
    return found


def learn(run):
    envs = run.make_vec(ENVS, autoreset_mode="SameStep")
    rng, weights = np.random.default_rng(run.seed), np.zeros(FEATURES)

    def logits(found, masks):
        return np.where(masks, found @ weights, -np.inf)

    run.watch(lambda observations, masks: logits(features(observations), masks).argmax(axis=1))
    observations, infos = envs.reset()
    traces, baseline = np.zeros((ENVS, FEATURES)), 0.0
    while True:  # the run ends it at the budget
        found = features(observations)
        scores = logits(found, infos["action_mask"])
        actions = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        expected = (chances[..., None] * found).sum(axis=1) / chances.sum(axis=1, keepdims=True)
        traces = DISCOUNT * traces + found[np.arange(ENVS), actions] - expected

        observations, rewards, terminated, truncated, infos = envs.step(actions)
        weights += STEP_SIZE * (rewards - baseline) @ traces / ENVS**0.5
        baseline += 0.01 * (rewards.mean() - baseline)
        traces[terminated | truncated] = 0
