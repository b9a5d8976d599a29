"""Trained networks as policies."""

import numpy as np
import torch

from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.learner import load_network
from golf_agents.networks import actor
from golf_agents.networks.card_network import CardNetwork, in_cache_sized_parts
from golf_agents.objectives import Objective
from golf_agents.policies.afterstate import AfterstateAgent
from golf_agents.policies.protocol import (
    Actions,
    Costs,
    Masks,
    Observations,
    Policy,
    PriorsAndValues,
    best_legal,
    check_masks,
)
from golf_agents.pretrained import HERE
from golf_agents.pretrained.searches import Search
from golf_env._native.positions import from_observations, legal_actions
from golf_env.rules import adjacency


class PPOAgent:
    """One forward pass a move: the legal action that the policy likes best."""

    def __init__(self, network: CardNetwork, rules: str | None = None) -> None:
        self._network, self._rules = network, rules or network.rules

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        return best_legal(self.logits(observations, masks), np.asarray(masks, bool))

    @torch.inference_mode()
    def logits(self, observations: Observations, masks: Masks) -> Costs:
        """Zeros where there is no choice."""
        legal, positions = check_masks(observations, masks), from_observations(observations)
        logits = np.zeros(legal.shape)
        for some in in_cache_sized_parts(np.flatnonzero(legal.sum(axis=1) > 1)):
            logits[some] = actor.logits_and_chances(self._network, positions[some])[0].cpu().numpy()
        return logits

    @torch.inference_mode()
    def priors_and_values(self, observations: Observations) -> PriorsAndValues:
        """For a search: the policy's probabilities, and the critic's estimate."""
        positions = from_observations(observations)
        legal = legal_actions(positions, adjacency(self._rules))
        logits, values = np.zeros(legal.shape), np.zeros(len(legal))
        for some in in_cache_sized_parts(np.flatnonzero(legal.any(axis=1))):
            found, chances = actor.logits_and_chances(self._network, positions[some])
            logits[some], values[some] = found.cpu().numpy(), chances.sum(dim=1).cpu().numpy()
        return PriorsAndValues.of(logits, legal, values)


def load_agent(folder: TrainingFolder, rules: str, search: Search, objective: Objective) -> Policy:
    """The agent in a finished training folder. It plays on the CPU."""
    network = load_network(folder)
    if folder.config().learner == "ppo":
        return PPOAgent(network, rules)
    pruner = load_network(TrainingFolder(HERE / search.pruning.folder)) if search.pruning else None
    return AfterstateAgent(network, objective, rules, search, pruner)
