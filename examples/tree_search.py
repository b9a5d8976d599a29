"""A fair Monte Carlo tree search. Each simulation guesses a new order for the unseen stock.

Searching a `deepcopy` of the environment would cheat, since a copy knows the true order.
"""

import math
from collections import defaultdict

import gymnasium as gym
import numpy as np

from golf_env import Game


class Node:
    def __init__(self):
        self.visits = self.strokes = 0
        self.children = defaultdict(Node)  # by action
        self.outcomes = defaultdict(Node)  # by the card that the action turned up

    def promise(self, parent_visits):
        if not self.visits:
            return math.inf
        return -self.strokes / self.visits + 6 * math.sqrt(math.log(parent_visits) / self.visits)


def simulate(node, game):
    """One descent by upper confidence bounds, and then a greedy playout. Gives the strokes."""
    if node.visits and not game.is_over:
        action = max(game.legal_actions(), key=lambda a: node.children[a].promise(node.visits))
        child = node.children[action]
        game.step(action)
        child.strokes += simulate(child.outcomes[game.waste], game)
        child.visits += 1
    while not game.is_over:
        game.step(game.legal_actions()[0])
    node.visits += 1
    return game.strokes


def search(observation, rng, simulations=200):
    root, position = Node(), Game.from_observation(observation, "strict", rng)
    for _ in range(simulations if len(position.legal_actions()) > 1 else 2):
        simulate(root, position.reshuffled(rng))
    return max(root.children, key=lambda action: root.children[action].visits)


env, rng = gym.make("Golf-v0"), np.random.default_rng(0)
for deal in (1, 2, 3):
    observation, info = env.reset(options={"deal": deal})
    done = False
    while not done:
        observation, _, done, _, info = env.step(search(observation, rng))
    print(f"deal {deal}: {info['strokes']} strokes")
