"""The settings of the afterstate agents' search. `policies/afterstate.py` says what they do.

Released agents name these, so a retuning is a new constant. They are fitted to exact values,
outside the benchmark.
"""

import math
from typing import NamedTuple

from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT


class Pass(NamedTuple):
    """One depth of the search."""

    # How far behind the best an afterstate may be, with one card in the stock and with a full one.
    margins: tuple[float, float]
    # How much to add of what each further draw changed, the first draw first. Nothing is added
    # where the search reaches the hand's end, and all of this with six more cards in the stock.
    stretches: tuple[float, ...]


class Cut(NamedTuple):
    """What a small network hands on: its best afterstates, if they are this close to the first."""

    most: int
    margin: float


class Pruning(NamedTuple):
    folder: str  # of that network
    now: Cut  # for the choice in hand
    ahead: Cut  # for those after a draw that the search supposes
    share: float  # of its guess in each cost, since its errors are partly its own


class Search(NamedTuple):
    passes: tuple[Pass, ...]
    shortlist: int = 4  # it takes at most this many afterstates
    # Outside these costs a hand is as good as won or lost, and looking ahead is not worth its time.
    in_doubt: tuple[float, float] = (-math.inf, math.inf)
    pruning: Pruning | None = None


NO_SEARCH = Search(())
ONE_DRAW_V0 = Search((Pass((0.5, 0.5), (0.7,)),))
ONE_DRAW_TO_WIN_V0 = Search((Pass((0.12, 0.04), (0.3,)),), in_doubt=(0.02, 1.0))
THREE_DRAWS_V1 = Search(
    (Pass((0.9, 0.9), (0.7,)), Pass((0.45, 0.3), (-0.5, 1.4)), Pass((0.25, 0.12), (0, -0.9, 2.0))),
    shortlist=6,
)
THREE_DRAWS_TO_WIN_V1 = Search(
    (Pass((0.2, 0.08), (0.3,)), Pass((0.08, 0.04), (-0.2, 0.8)), Pass((0.045, 0.012), (0, 0, 0.7))),
    shortlist=6,
    in_doubt=(0.02, 1.1),
)

# Pruning pays for a second draw in the closest calls, and for more calls at three.
PRUNED_V3 = Search((), pruning=Pruning("pruner", Cut(4, 1.2), Cut(2, 0.4), 0.2))
TWO_DRAWS_V3 = PRUNED_V3._replace(passes=(Pass((0.42, 0.42), (0.7,)), Pass((0.13, 0.03), (0, 1.1))))
THREE_DRAWS_V3 = Search(
    (Pass((0.9, 0.9), (0.7,)), Pass((0.6, 0.45), (-0.5, 1.4)), Pass((0.35, 0.2), (0, -0.9, 2.0))),
    shortlist=6,
    pruning=Pruning("pruner", Cut(6, 1.5), Cut(3, 0.6), 0.2),
)


def _by_depth(one_draw: Search, three_draws: Search) -> tuple[Search, ...]:
    return NO_SEARCH, one_draw, three_draws._replace(passes=three_draws.passes[:2]), three_draws


# For `+depth0` to `+depth3`.
BY_DEPTH = {
    FEWEST_STROKES: _by_depth(ONE_DRAW_V0, THREE_DRAWS_V1),
    HOLING_OUT: _by_depth(ONE_DRAW_TO_WIN_V0, THREE_DRAWS_TO_WIN_V1),
}
