"""An agent that remembers cannot be a batched policy, so it is benchmarked through records."""

import json

import gymnasium as gym
import numpy as np

import golf_agents
from golf_env import DRAW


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


env = gym.make("Golf-v0")
with open("digger.jsonl", "w") as file:
    for deal in range(1, 501):
        _, info = env.reset(options={"deal": deal})
        agent, actions, done = Digger(), [], False
        while not done:
            actions.append(agent.act(info["action_mask"]))
            _, _, done, _, info = env.step(actions[-1])
        record = {"format": 1, "rules": "strict", "deal": deal, "actions": actions}
        print(json.dumps(record), file=file)

print(golf_agents.compare(["digger.jsonl", "greedy", "deepest"], deals="1-500"))
