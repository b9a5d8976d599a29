"""Trained networks as policies."""

import numpy as np
import torch

from golf_agents.learners.config import PPOConfig
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.learner import precision_of
from golf_agents.networks import actor, afterstate_value
from golf_agents.networks.card_network import CardNetwork, in_cache_sized_parts
from golf_agents.networks.weights import fill, load_tensors
from golf_agents.policies.afterstate import AfterstateAgent, LookaheadAgent
from golf_agents.policies.protocol import (
    Actions,
    Masks,
    Observations,
    Policy,
    best_legal,
    check_masks,
)
from golf_env.positions import from_observations


class PPOAgent:
    """One forward pass a move: the legal action that the policy likes best."""

    def __init__(self, network: CardNetwork) -> None:
        self._network = network

    @torch.inference_mode()
    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal, positions = check_masks(observations, masks), from_observations(observations)
        logits = np.zeros(legal.shape)
        for some in in_cache_sized_parts(np.flatnonzero(legal.sum(axis=1) > 1)):
            logits[some] = actor.logits_and_chances(self._network, positions[some])[0].cpu().numpy()
        return best_legal(logits, legal)


def load_agent(
    folder: TrainingFolder, rules: str, lookahead: bool, objective: str | None = None
) -> Policy:
    """The agent in a finished training folder. It plays on the CPU."""
    config = folder.config()
    if not folder.manifest()["finished"]:
        raise ValueError(
            f"the training in {folder.path} has not finished: "
            f"run `golf train {folder.path / 'config.toml'} --out {folder.path} --resume`"
        )
    weights, _ = load_tensors(folder.weights_file)
    with torch.random.fork_rng([]):  # loading must not disturb the caller's random numbers
        if isinstance(config, PPOConfig):
            network = actor.build_network(config.rules, config.width, config.layers)
        else:
            network = afterstate_value.build_network(
                config.rules, config.width, config.layers, config.objective
            )
    fill(network, weights, folder.weights_file)
    if isinstance(config, PPOConfig):
        if lookahead:
            raise ValueError(f"only an afterstate agent can look ahead, and {folder.path} is PPO")
        return PPOAgent(network)
    # It values a hundred positions a hand, so it keeps the speed of the precision it trained in.
    network.precision = precision_of(config, torch.device("cpu"))
    agent = LookaheadAgent if lookahead else AfterstateAgent
    return agent(network, objective or config.objective, rules)
