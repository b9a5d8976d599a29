"""Learn the value of afterstates from the solver, in place of self-play.

Play depends only on how the afterstates of one choice differ. So each error is split into the
choice's mean, which counts for little, and the rest.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional as F

from golf_agents.learners.afterstate import AfterstateLearner
from golf_agents.learners.config import AfterstateConfig
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.hands import deal_afresh, training_batch
from golf_agents.learners.learner import Round, load_network, round_seed
from golf_agents.learners.lessons import Lessons, exact_lessons
from golf_agents.networks.afterstate_value import cost, predict, shortlist
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.pretrained import GUIDES, HERE
from golf_agents.solvers.hidden.afterstates import Costs
from golf_env._native.positions import STROKES, Bytes, Ints

_MARGIN = 1.5  # an afterstate that is further behind, both in truth and for the guide, is left out
_MEAN_WEIGHT, _GUESS_WEIGHT, _HUBER_DELTA = 0.15, 0.01, 0.5
_HANDS_TO_ONE_PLAYED = 16  # the network's own hands serve only the learning curve


class TaughtLearner(AfterstateLearner):
    def __init__(self, config: AfterstateConfig) -> None:
        super().__init__(config)
        self._taught = training_batch(config, config.hands_per_round)
        self._batch = training_batch(config, -(-config.hands_per_round // _HANDS_TO_ONE_PLAYED))
        self._guide = load_network(TrainingFolder(HERE / GUIDES[config.rules])).frozen()

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        rng = np.random.default_rng(round_seed(self.config.seed, index))
        lessons = self._lessons(index)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        for _ in range(self.config.epochs):
            for rows, choices in self._minibatches(lessons, rng):
                self.optimizer.zero_grad()
                self._exact_loss(lessons, rows, choices).backward()
                self.optimizer.step()
        strokes = self._play(rng).afterstates[-1, :, STROKES].astype(np.int64)
        return Round(len(lessons.bounds) - 1, strokes, self._taught.size)

    def _lessons(self, index: int) -> Lessons:
        """They do not depend on the network, so trainings with one seed get the same ones."""
        rng = np.random.default_rng(round_seed(self.config.seed, index).spawn(1)[0])
        deal_afresh(self._taught, rng)

        def guide(afterstates: Bytes) -> Costs:
            return cost(predict(self._guide, afterstates), FEWEST_STROKES)

        return exact_lessons(self._taught.positions, guide, self.config.rules, self._objective, rng)

    def _minibatches(
        self, lessons: Lessons, rng: np.random.Generator
    ) -> Iterator[tuple[Ints, Ints]]:
        """Whole choices, as the rows of their closest afterstates and each row's choice."""
        firsts = lessons.bounds[:-1]
        choices = np.arange(len(firsts)).repeat(np.diff(lessons.bounds))
        both = np.stack([lessons.costs, lessons.guesses])
        behind = (both - np.minimum.reduceat(both, firsts, axis=1)[:, choices]).min(axis=0)
        shuffled = rng.permutation(len(firsts))[choices]
        rows = shortlist(lessons.afterstates, shuffled, behind, self.config.shortlist)
        rows = rows[behind[rows] < _MARGIN]
        rows = rows[np.bincount(choices[rows])[choices[rows]] > 1]
        (starts,) = np.nonzero(np.diff(choices[rows], prepend=-1))
        batches = min(-(-len(rows) // self.config.batch_size), len(starts))
        if batches:
            edges = [some[0] for some in np.array_split(starts, batches)[1:]]
            for some in reversed(np.split(rows, edges)):
                yield some, np.unique(choices[some], return_inverse=True)[1]

    def _exact_loss(self, lessons: Lessons, rows: Ints, choices: Ints) -> torch.Tensor:
        reading = self.network(lessons.afterstates[rows])
        strokes = (reading.cards[..., 0].sigmoid() * reading.present).sum(dim=1)
        if not self._objective.is_share:
            return _loss_by_choice(strokes, lessons.costs[rows], choices)
        # Strokes still guide play where no win is in sight, and only the guide tells of those.
        loss = _loss_by_choice(reading.whole.sigmoid() - 1, lessons.costs[rows], choices)
        return loss + _GUESS_WEIGHT * _loss_by_choice(strokes, lessons.guesses[rows], choices)


def _loss_by_choice(predicted: torch.Tensor, costs: Costs, choices: Ints) -> torch.Tensor:
    errors = predicted - torch.from_numpy(costs).to(predicted)
    together = torch.from_numpy(choices[:, None] == choices).to(predicted)
    means = together @ errors / together.sum(dim=1)
    apart = 2 * F.huber_loss(errors, means, delta=_HUBER_DELTA)
    return apart + _MEAN_WEIGHT * means.square().mean()
