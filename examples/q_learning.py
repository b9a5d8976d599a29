"""Tabular Q-learning on one small layout, drawn against the exact optimum in q_learning.png."""

import argparse
from collections import defaultdict

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import golf_agents
import golf_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=100_000)
EPISODES, EXPLORATION = parser.parse_args().episodes, 0.3

board = golf_env.numbered_deal(20_040, "small")
env = gym.make("GolfSmall-v0", boards=[board], reshuffle=True, dtype="int8")
rng = np.random.default_rng(0)
q, visits = defaultdict(lambda: np.zeros(8)), defaultdict(lambda: np.zeros(8))

mdp = golf_agents.finite_mdp(board)  # only to measure: the learner never sees it
states = [observation.tobytes() for observation in mdp.observations]
cards = golf_env.Game(board).strokes


def strokes_of_greedy_policy():
    """Exactly, by policy evaluation."""
    table = np.array([q.get(state, np.zeros(8)) for state in states])
    rows = 8 * np.arange(len(mdp)) + np.where(mdp.masks, table, -1).argmax(axis=1)
    rewards, transitions, values = mdp.rewards.ravel()[rows], mdp.transitions[rows], 0 * rows
    for _ in range(cards + len(board.stock)):  # the longest hand
        values = rewards + transitions @ values
    return cards - values[0]


curve = {}
env.reset(seed=0)
for episode in range(EPISODES + 1):
    if episode % 2000 == 0 or episode == EPISODES:
        curve[episode] = strokes_of_greedy_policy()
    observation, info = env.reset()
    done = False
    while not done:
        state, legal = observation.tobytes(), np.flatnonzero(info["action_mask"])
        explore = rng.random() < EXPLORATION
        action = rng.choice(legal) if explore else legal[q[state][legal].argmax()]
        observation, reward, done, _, info = env.step(action)
        # Illegal actions are never tried, so they stay at 0, which is the least that Q can be.
        target = reward + (0 if done else q[observation.tobytes()].max())
        visits[state][action] += 1
        q[state][action] += (target - q[state][action]) / visits[state][action] ** 0.6

optimum = cards - mdp.v_star[0]
print(f"from {curve[0]:.3f} to {curve[EPISODES]:.3f} strokes; the optimum is {optimum:.3f}")

figure = Figure((6, 3.5), layout="constrained")
axes = figure.subplots(subplot_kw={"xlabel": "episodes", "ylabel": "expected strokes"})
axes.plot(curve.keys(), curve.values(), label="the greedy policy of Q-learning")
axes.axhline(optimum, color="black", linestyle=":", label="the exact optimum")
axes.legend()
figure.savefig("q_learning.png")
