"""Learn the value of afterstates by TD(λ) from greedy play.

An afterstate is the position at the end of a run, just before the draw. For each of its cards
the network predicts the chance that it will be left at the end, so one hand gives hundreds of
targets where its score gives one. The chances add up to the expected strokes.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from golf_agents.learners.config import AfterstateConfig
from golf_agents.learners.hands import training_batch
from golf_agents.learners.learner import Round, device_of, precision_of, round_seed
from golf_agents.learners.optimizer import Muon
from golf_agents.networks.afterstate_value import (
    Chances,
    build_network,
    cards_left,
    cost,
    is_open,
    predict,
)
from golf_agents.objectives import as_objective
from golf_env._native.positions import ROW, STOCK_LEFT, STROKES, Bytes, after_moving
from golf_env._native.runs import Runs
from golf_env.cards import TABLEAU
from golf_env.rules import DRAW, adjacency

# A learner that plays to hole out sees few wins at first, so it gives strokes more weight.
_STROKE_WEIGHT_IN_TRAINING = 0.08
_WIN_LOSS_WEIGHT = 3.0  # the one target for the hand, beside one for each card


class AfterstateLearner:
    def __init__(self, config: AfterstateConfig) -> None:
        self.config, self._objective = config, as_objective(config.objective)
        self.rounds = -(-config.hands // config.hands_per_round)
        torch.manual_seed(config.seed)
        device = device_of(config)
        self.network = build_network(config.rules, config.width, config.layers, self._objective).to(
            device
        )
        self.network.precision = precision_of(config, device)
        self.optimizer: torch.optim.Optimizer = Muon(
            self.network.parameters(), config.learning_rate, config.weight_decay
        )
        self._batch = training_batch(config, config.hands_per_round)
        self._turns = 1 + max(size.stock for size in config.sizes)

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        rng = np.random.default_rng(round_seed(self.config.seed, index))
        afterstates, chances = self._play(rng)
        targets = self._lambda_returns(afterstates, chances)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self._fit(afterstates.reshape(-1, ROW), targets.reshape(-1, TABLEAU + 1), rng)
        strokes = afterstates[-1, :, STROKES].astype(np.int64)
        plays = (self._batch.positions[:, STROKES] - strokes).sum()
        return Round(int(plays + is_open(afterstates.reshape(-1, ROW)).sum()), strokes)

    def _play(self, rng: np.random.Generator) -> tuple[Bytes, Chances]:
        """Fresh hands, all in step: the afterstates of each, and their predicted chances."""
        batch, follows = self._batch, adjacency(self.config.rules)
        batch.streams[:] = rng.bit_generator.random_raw(batch.size)
        batch.deal(batch.everyone)
        positions, afterstates, chances = batch.positions, [], []
        for _ in range(self._turns):
            runs = Runs.of(positions, follows)
            predicted = predict(self.network, runs.afterstates)
            best = runs.cheapest(cost(predicted, self._objective, _STROKE_WEIGHT_IN_TRAINING))
            afterstates.append(runs.afterstates[best])
            chances.append(predicted[best])
            positions = afterstates[-1].copy()
            (drawing,) = np.nonzero(positions[:, STOCK_LEFT])  # a smaller hand ends sooner
            ranks = batch.stocks[drawing, positions[drawing, STOCK_LEFT] - 1]
            positions[drawing] = after_moving(positions[drawing], DRAW, ranks)
        return np.stack(afterstates), np.stack(chances)

    def _lambda_returns(self, afterstates: Bytes, chances: Chances) -> Chances:
        """A card that the next run plays has the chance 0 there, so every card works alike."""
        decay, targets = self.config.td_lambda, chances.copy()
        for turn in reversed(range(self._turns - 1)):
            still_there = cards_left(afterstates[turn + 1])
            targets[turn] = (1 - decay) * chances[turn + 1] + decay * targets[turn + 1]
            targets[turn] *= still_there
        return targets

    def _fit(self, afterstates: Bytes, targets: Chances, rng: np.random.Generator) -> None:
        order = rng.permutation(np.flatnonzero(is_open(afterstates)))
        batches = -(-len(order) // self.config.batch_size)
        for some in np.array_split(order, batches) if batches else ():
            reading = self.network(afterstates[some])
            wanted = torch.from_numpy(targets[some]).to(reading.whole.device)
            loss = F.binary_cross_entropy_with_logits(
                reading.cards[..., 0], wanted[:, :TABLEAU], reading.present, reduction="sum"
            )
            if self._objective.is_share:
                loss = loss + _WIN_LOSS_WEIGHT * F.binary_cross_entropy_with_logits(
                    reading.whole, wanted[:, TABLEAU], reduction="sum"
                )
            self.optimizer.zero_grad()
            (loss / len(some)).backward()
            self.optimizer.step()

    def hands_in_play(self) -> dict[str, NDArray[Any]]:
        return {}  # every round plays its hands to the end

    def export(self, folder: Path) -> None:
        """The weights are the whole agent."""
