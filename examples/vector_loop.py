"""Step 1,024 hands at once, playing a card whenever one can be played."""

import gymnasium as gym
import numpy as np

import golf_env  # noqa: F401  (importing it registers the ids)

envs = gym.make_vec("Golf-v0", 1024, dtype="int8")
observations, infos = envs.reset(seed=0)
scores = []
for _ in range(500):
    actions = infos["action_mask"].argmax(axis=1)  # the draw is last, so it is the last resort
    observations, rewards, terminated, truncated, infos = envs.step(actions)
    scores.extend(infos["strokes"][terminated])

print(f"{np.mean(scores):.2f} strokes over {len(scores)} hands")
