"""The players' folk advice, as a sum of terms that can be switched off one by one."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_agents.policies.protocol import RunChooser
from golf_env._native.positions import STOCK_LEFT, STROKES, WASTE, Bytes, heights, tableau
from golf_env._native.runs import Runs
from golf_env.cards import ACE, KING, NO_CARD, RANKS
from golf_env.checks import one_of
from golf_env.rules import adjacency

_SHORT_RUN = 2
_MIDDLE = range(5, 8)  # 6 to 8, since the Ace is rank 0
_BRIDGES = range(4, 9)  # 5 to 9


class _Run(NamedTuple):
    """Runs from `start` to `afterstate`, with a row for each."""

    start: Bytes
    afterstate: Bytes
    rules: str

    @property
    def length(self) -> NDArray[np.int64]:
        return self.start[:, STROKES].astype(np.int64) - self.afterstate[:, STROKES]

    def played(self, ranks: Iterable[int]) -> np.ndarray:
        wanted = np.isin(np.arange(RANKS + 1), list(ranks))
        before, after = (wanted[tableau(at)].sum((1, 2)) for at in (self.start, self.afterstate))
        return before - after


def _longest_chain(run: _Run) -> ArrayLike:
    return run.length


def _never_draw(run: _Run) -> ArrayLike:
    """Runs that go on for as long as a card can be played."""
    follows = adjacency(run.rules)[run.afterstate[:, WASTE, None], tableau(run.afterstate)[..., 0]]
    return ~follows.any(axis=1)


def _tall_columns(run: _Run) -> ArrayLike:
    return -(heights(run.afterstate).astype(np.int64) ** 2).sum(axis=1)


def _equal_ranks(run: _Run) -> ArrayLike:
    above, beneath = tableau(run.afterstate)[..., :-1], tableau(run.afterstate)[..., 1:]
    return -((above == beneath) & (beneath != NO_CARD)).sum((1, 2))


def _use_the_wrap(run: _Run) -> ArrayLike:
    """Runs that take both an Ace and a King, the waste counted, where they join."""
    aces, kings = (run.played([r]) + (run.start[:, WASTE] == r) for r in (ACE, KING))
    return (run.rules == "wrap") & (aces > 0) & (kings > 0)


def _kings_last(run: _Run) -> ArrayLike:
    """Nothing goes on a strict King, so the place to be rid of one is the end of a run."""
    return (run.rules == "strict") & (run.afterstate[:, WASTE] == KING) & (run.length > 0)


def _end_in_the_middle(run: _Run) -> ArrayLike:
    return np.isin(run.afterstate[:, WASTE], _MIDDLE) & (run.length > 0)


def _keep_bridges(run: _Run) -> ArrayLike:
    return -run.played(_BRIDGES) * (run.length <= _SHORT_RUN)


# Each term's merit, and its weight in cards. The weights were chosen on shuffles.
TERMS: dict[str, tuple[Callable[[_Run], ArrayLike], float]] = {
    "longest-chain": (_longest_chain, 1.0),
    "never-draw": (_never_draw, 1000.0),
    "tall-columns": (_tall_columns, 0.3),
    "equal-ranks": (_equal_ranks, 0.1),
    "use-the-wrap": (_use_the_wrap, 0.1),
    "kings-last": (_kings_last, 5.0),
    "end-in-the-middle": (_end_in_the_middle, 0.1),
    "keep-bridges": (_keep_bridges, 0.3),
}


class Tips(RunChooser):
    """The run of most merit by the folk advice. `without` names terms to switch off."""

    def __init__(self, rules: str = "strict", seed: int = 0, without: Iterable[str] = ()) -> None:
        super().__init__(rules)
        off = {one_of("a term of tips", name, list(TERMS)) for name in without}
        self._terms = [term for name, term in TERMS.items() if name not in off]

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        run = _Run(positions[runs.owners], runs.afterstates, self.rules)
        cannot_draw = (run.length == 0) & (run.afterstate[:, STOCK_LEFT] == 0)
        costs = np.where(cannot_draw, np.inf, 0.0)
        for merit, weight in self._terms:
            costs -= weight * np.asarray(merit(run))
        return costs
