"""A masked policy gradient on the vector API, in NumPy alone.

Each action is scored by its column's height, with the same weights for every column.
"""

import gymnasium as gym
import numpy as np

from golf_env import DRAW

HANDS = 512
envs = gym.make_vec("Golf-v0", HANDS, dtype="int8")
rng = np.random.default_rng(0)
weights = np.zeros(7)  # for heights 0 to 5, and for the draw

for update in range(40):
    observations, infos = envs.reset(seed=HANDS * update)  # environment i gets seed + i
    playing = np.ones(HANDS, bool)
    returns, gradients = np.zeros(HANDS), np.zeros((HANDS, len(weights)))
    while playing.any():
        heights = observations[:, : 35 * 13].reshape(HANDS, DRAW, -1).sum(axis=2)
        features = np.eye(7)[np.column_stack([heights, np.full(HANDS, 6)])]  # (hands, 8, 7)
        odds = np.exp(features @ weights) * infos["action_mask"]
        chances = odds / odds.sum(axis=1, keepdims=True)
        actions = (chances / rng.exponential(size=chances.shape)).argmax(axis=1)
        expected = np.einsum("ha,haf->hf", chances, features)
        gradients += playing[:, None] * (features[np.arange(HANDS), actions] - expected)
        observations, rewards, terminated, _, infos = envs.step(actions)
        returns += playing * rewards
        playing &= ~terminated
    weights += 0.15 * (returns - returns.mean()) @ gradients / HANDS
    if update % 13 == 0:
        print(f"update {update}: {35 - returns.mean():.1f} strokes")
