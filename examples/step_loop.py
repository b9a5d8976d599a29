"""Play one hand with random legal moves."""

import gymnasium as gym

import golf_env  # noqa: F401  (importing it registers the ids)

env = gym.make("Golf-v0", render_mode="ansi")
env.action_space.seed(0)
observation, info = env.reset(seed=0)
done = False
while not done:
    action = env.action_space.sample(mask=info["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)
    done = terminated or truncated

print(env.render())
print(f"{info['strokes']} strokes")
