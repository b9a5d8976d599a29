"""Trained networks as policies."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from golf_agents.learners import actor, afterstate
from golf_agents.learners.config import PPOConfig
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.learner import precision_of
from golf_agents.learners.network import CardNetwork, in_cache_sized_parts
from golf_agents.learners.tensors import fill, load_tensors
from golf_agents.policy import (
    Actions,
    Costs,
    Masks,
    Memo,
    Observations,
    Policy,
    RunChooser,
    best_legal,
    check_masks,
)
from golf_env.cards import RANKS, STOCK
from golf_env.positions import STOCK_LEFT, Bytes, after_drawing, from_observations, mirrored, unseen
from golf_env.runs import Runs

_SHORTLIST = 4  # the look-ahead takes no more than this many ends


class _Tuning(NamedTuple):
    """The look-ahead's settings for one objective, fitted on shuffles."""

    # How far behind the best an end may be, with one card in the stock and with a full one.
    margins: tuple[float, float]
    # One draw later the network still makes part of the same error, so the correction falls short.
    # It is exact before the last draw, and stretched by this much with seven or more to come.
    stretch: float
    # Outside these costs a hand is as good as won or lost, and looking ahead is not worth its time.
    in_doubt: tuple[float, float] = (-np.inf, np.inf)


_TUNINGS = {
    "strokes": _Tuning(margins=(0.5, 0.5), stretch=1.7),
    "win": _Tuning(margins=(0.12, 0.04), stretch=1.3, in_doubt=(0.02, 1.0)),
}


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


class AfterstateAgent(RunChooser):
    """Goes to the end of a run that the learned value likes best."""

    def __init__(self, network: CardNetwork, objective: str, rules: str) -> None:
        super().__init__(rules)
        self._network, self._objective = network, objective
        self._learned = Memo(self._predict)

    def _predict(self, ends: Bytes) -> Costs:
        return afterstate.cost(afterstate.predict(self._network, ends), self._objective)

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        return self._learned(runs.afterstates)


class LookaheadAgent(AfterstateAgent):
    """Settles close calls by averaging, over the next draw, the best end that would follow."""

    def __init__(self, network: CardNetwork, objective: str, rules: str) -> None:
        super().__init__(network, objective, rules)
        self._tuning = _TUNINGS[objective]
        self._after_a_draw = Memo(self._expectimax)
        follows = self._adjacency[:RANKS, :RANKS]
        self._is_symmetric = np.array_equal(follows, follows[::-1, ::-1])

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        learned, owners = self._learned(runs.afterstates), runs.owners
        places = np.empty(len(learned), np.int64)
        places[np.lexsort((learned, owners))] = np.arange(len(learned)) - runs.bounds[owners]
        best = runs.cheapest(learned)[owners]
        margins = np.interp(runs.afterstates[:, STOCK_LEFT], (1, STOCK), self._tuning.margins)
        listed = (places < _SHORTLIST) & (learned <= learned[best] + margins)
        # There is nothing to settle where the whole shortlist starts with the same card.
        rivals = listed & (runs.first_actions != runs.first_actions[best])
        won, lost = self._tuning.in_doubt
        in_doubt = afterstate.is_open(runs.afterstates) & (won < learned) & (learned < lost)
        searched = listed & np.isin(owners, owners[rivals]) & in_doubt[best]
        ends, costs = runs.afterstates[searched], np.where(listed, learned, np.inf)
        stretch = np.interp(ends[:, STOCK_LEFT], (1, 7), (1.0, self._tuning.stretch))
        costs[searched] += stretch * (self._after_a_draw(ends) - learned[searched])
        return costs

    def _expectimax(self, ends: Bytes) -> Costs:
        which, ranks = np.nonzero(unseen(ends))
        chances = unseen(ends)[which, ranks] / ends[which, STOCK_LEFT]
        runs = Runs.of(after_drawing(ends[which], ranks.astype(np.uint8)), self._adjacency)
        learned = self._learned(runs.afterstates)
        best = runs.cheapest(learned)
        values = learned[best]
        if self._is_symmetric:  # a second opinion, which the choice of the best has not flattered
            values = (values + self._learned(mirrored(runs.afterstates[best]))) / 2
        return np.bincount(which, chances * values, len(ends)).astype(float)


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
            network = afterstate.build_network(config)
    fill(network, weights, folder.weights_file)
    if isinstance(config, PPOConfig):
        if lookahead:
            raise ValueError(f"only an afterstate agent can look ahead, and {folder.path} is PPO")
        return PPOAgent(network)
    # It values a hundred positions a hand, so it keeps the speed of the precision it trained in.
    network.precision = precision_of(config, torch.device("cpu"))
    agent = LookaheadAgent if lookahead else AfterstateAgent
    return agent(network, objective or config.objective, rules)
