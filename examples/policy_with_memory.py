"""Any loop can be benchmarked through its records, such as that of an agent that remembers."""

from pathlib import Path

import gymnasium as gym
import numpy as np

import golf_agents
from golf_env import DRAW, RecordHands


class Digger:
    """Goes back to the column that it played last, when it can."""

    def __init__(self):
        self.column = 0

    def act(self, mask):
        if not mask[:DRAW].any():
            return DRAW
        if not mask[self.column]:
            self.column = int(np.argmax(mask))
        return self.column


Path("digger.jsonl").unlink(missing_ok=True)  # records are added to a file that exists
env = RecordHands(gym.make("Golf-v0"), "digger.jsonl")
for deal in range(1, 501):
    _, info = env.reset(options={"deal": deal})
    agent, done = Digger(), False
    while not done:
        _, _, done, _, info = env.step(agent.act(info["action_mask"]))

print(golf_agents.compare(["digger.jsonl", "greedy", "deepest"], deals="1-500"))
