"""The hands that a training plays: of one size, or each of a size drawn from a list."""

from collections.abc import Sequence

import numpy as np

from golf_agents.learners.config import Config
from golf_env._native.positions import Flags
from golf_env.batch import Batch
from golf_env.cards import Board
from golf_env.settings import Settings

_HANDS = ("positions", "stocks", "tallies", "streams", "episodes")


def training_batch(config: Config, hands: int) -> Batch:
    settings = [Settings(**config.environment(size), dtype="int8") for size in config.sizes]
    return _MixedBatch(hands, settings) if len(settings) > 1 else Batch(hands, settings[0])


def deal_afresh(batch: Batch, rng: np.random.Generator) -> None:
    batch.streams[:] = rng.bit_generator.random_raw(batch.size)
    batch.deal(batch.everyone)


class _MixedBatch(Batch):
    """Sizes differ only in the deal, so a batch for each size deals into this one's arrays."""

    def __init__(self, hands: int, settings: Sequence[Settings]) -> None:
        super().__init__(hands, settings[0])
        self._by_size = [Batch(hands, each) for each in settings]
        for batch in self._by_size:
            vars(batch).update({name: getattr(self, name) for name in _HANDS})

    def deal(self, chosen: Flags, boards: Sequence[Board | None] = ()) -> None:
        # The streams seed the choice, so that a checkpoint needs nothing more.
        picks = np.random.default_rng(self.streams).integers(len(self._by_size), size=self.size)
        for index, batch in enumerate(self._by_size):
            batch.deal(chosen & (picks == index), boards)
        self._undealt &= ~chosen
        self._ready = not self._undealt.any()
