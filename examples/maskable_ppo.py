"""MaskablePPO in the usual SB3 way. This is a few seconds' training: `golf train` goes further."""

import gymnasium as gym
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import golf_agents

env = golf_agents.sb3_vec_env(64)  # gym.make("Golf-v0") works too, more slowly
model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=512, seed=0)
model.learn(20_000)
model.save("golf_ppo")

cards, _ = evaluate_policy(model, Monitor(gym.make("Golf-v0")), n_eval_episodes=20)
print(f"{35 - cards:.1f} strokes")
print(golf_agents.compare(["golf_ppo.zip", "random", "greedy"], deals="1-500"))
