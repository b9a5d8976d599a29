"""Learn the value of afterstates by TD(λ) from greedy play.

An afterstate is the position at the end of a run, just before the draw. For each of its cards
the network predicts the chance that it will be left at the end, so one hand gives hundreds of
targets where its score gives one. The chances add up to the expected strokes.

Most of a target's noise is the luck of the draw. An expected backup also finds the best run after
each rank that was not drawn, and takes that luck out.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from golf_agents.learners.config import AfterstateConfig
from golf_agents.learners.hands import deal_afresh, training_batch
from golf_agents.learners.learner import Learner, Round, device_of, precision_of, round_seed
from golf_agents.networks.afterstate_value import (
    Chances,
    build_network,
    cards_left,
    cost,
    is_open,
    is_symmetric,
    possible_draws,
    predict,
    shortlist,
)
from golf_agents.networks.card_network import Reader, Reading
from golf_agents.networks.optimizer import Muon
from golf_agents.objectives import as_objective
from golf_env._native.positions import ROW, STOCK_LEFT, STROKES, Bytes, after_moving, mirrored
from golf_env._native.runs import Runs
from golf_env.cards import NO_CARD, TABLEAU
from golf_env.rules import DRAW, adjacency

# A learner that plays to hole out sees few wins at first, so it gives strokes more weight.
_STROKE_WEIGHT_IN_TRAINING = 0.08
_WIN_LOSS_WEIGHT = 3.0  # the one target for the hand, beside one for each card
# Play depends on the sum of the chances alone. A sampled backup is too noisy to train that sum.
_STROKES_LOSS_WEIGHT = 4.0


class _Turn(NamedTuple):
    afterstates: Bytes
    chances: Chances  # as predicted
    luck: Chances  # the chances, less their mean over the ranks that could have been drawn


class AfterstateLearner(Learner):
    def __init__(self, config: AfterstateConfig) -> None:
        self.config, self._objective = config, as_objective(config.objective)
        self.rounds = -(-config.hands // config.hands_per_round)
        torch.manual_seed(config.seed)
        device = device_of(config)
        self.network = build_network(config.rules, config.width, config.layers, self._objective)
        self.network.to(device)
        self.network.precision = precision_of(config, device)
        self.optimizer = Muon(self.network.parameters(), config.learning_rate, config.weight_decay)
        self._batch = training_batch(config, config.hands_per_round)
        self._turns = 1 + max(size.stock for size in config.sizes)

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        rng = np.random.default_rng(round_seed(self.config.seed, index))
        afterstates, chances, luck = self._play(rng)
        targets = self._lambda_returns(afterstates, chances, luck).reshape(-1, TABLEAU + 1)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        seen = afterstates.reshape(-1, ROW)
        for epoch in range(self.config.epochs):
            in_mirror = epoch % 2 and is_symmetric(self.config.rules)
            self._fit(mirrored(seen) if in_mirror else seen, targets, rng)
        strokes = afterstates[-1, :, STROKES].astype(np.int64)
        plays = (self._batch.positions[:, STROKES] - strokes).sum()
        return Round(int(plays + is_open(seen).sum()), strokes, len(strokes))

    def _play(self, rng: np.random.Generator) -> _Turn:
        """Fresh hands, all in step. Each field has a row for every turn."""
        deal_afresh(self._batch, rng)
        network = self.network.frozen()
        afterstates, chances = self._best_runs(network, self._batch.positions)
        turns = [_Turn(afterstates, chances, np.zeros_like(chances))]
        while len(turns) < self._turns:
            turns.append(self._next_turn(network, turns[-1]))
        return _Turn(*map(np.stack, zip(*turns, strict=True)))

    def _next_turn(self, network: Reader, last: _Turn) -> _Turn:
        positions = last.afterstates.copy()
        (drawing,) = np.nonzero(positions[:, STOCK_LEFT])  # a smaller hand ends sooner
        drawn = np.full(len(positions), NO_CARD)
        drawn[drawing] = self._batch.stocks[drawing, positions[drawing, STOCK_LEFT] - 1]
        positions[drawing] = after_moving(positions[drawing], DRAW, drawn[drawing])
        afterstates, chances = self._best_runs(network, positions)
        luck = np.zeros_like(chances)
        if self.config.backup == "expected":
            draws = possible_draws(last.afterstates)
            hands, ranks, shares = (each[draws.ranks != drawn[draws.hands]] for each in draws)
            others = after_moving(last.afterstates[hands], DRAW, ranks)
            _, instead = self._best_runs(network, others)
            np.add.at(luck, hands, shares[:, None] * (chances[hands] - instead))
        return _Turn(afterstates, chances, luck)

    def _best_runs(self, network: Reader, positions: Bytes) -> tuple[Bytes, Chances]:
        runs = Runs.of(positions, adjacency(self.config.rules))
        owners, strokes = runs.owners, runs.afterstates[:, STROKES]
        rows = np.sort(shortlist(runs.afterstates, owners, strokes, self.config.shortlist))
        bounds = owners[rows].searchsorted(np.arange(len(runs.bounds)))
        runs = Runs(runs.afterstates[rows], runs.first_actions[rows], bounds)
        predicted = predict(network, runs.afterstates)
        best = runs.cheapest(cost(predicted, self._objective, _STROKE_WEIGHT_IN_TRAINING))
        return runs.afterstates[best], predicted[best]

    def _lambda_returns(self, afterstates: Bytes, chances: Chances, luck: Chances) -> Chances:
        """A card that the next run plays has the chance 0 there, so every card works alike."""
        decay, targets = self.config.td_lambda, chances.copy()
        for turn in reversed(range(self._turns - 1)):
            targets[turn] = (1 - decay) * chances[turn + 1] + decay * targets[turn + 1]
            targets[turn] *= cards_left(afterstates[turn + 1])
            targets[turn] -= luck[turn + 1]
        return targets

    def _fit(self, afterstates: Bytes, targets: Chances, rng: np.random.Generator) -> None:
        order = rng.permutation(np.flatnonzero(is_open(afterstates)))
        batches = -(-len(order) // self.config.batch_size)
        for some in np.array_split(order, batches) if batches else ():
            loss = self._loss(self.network(afterstates[some]), targets[some])
            self.optimizer.zero_grad()
            (loss / len(some)).backward()
            self.optimizer.step()

    def _loss(self, reading: Reading, targets: Chances) -> torch.Tensor:
        wanted = torch.from_numpy(targets).to(reading.whole.device)
        logits, cards = reading.cards[..., 0], wanted[:, :TABLEAU]
        loss = F.binary_cross_entropy_with_logits(logits, cards, reading.present, reduction="sum")
        if self.config.backup == "expected":
            errors = ((logits.sigmoid() - cards) * reading.present).sum(dim=1)
            loss = loss + _STROKES_LOSS_WEIGHT * errors.square().sum()
        if self._objective.is_share:
            loss = loss + _WIN_LOSS_WEIGHT * F.binary_cross_entropy_with_logits(
                reading.whole, wanted[:, TABLEAU], reduction="sum"
            )
        return loss
