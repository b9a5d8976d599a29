"""What a hidden-stock solve leaves behind: the exact costs of some afterstates.

A solve passes every position that can follow its root, but that table is gigabytes. So it keeps
only what was asked for: a list of afterstates, and every afterstate that has one of a few stocks.

A cost is what best play minimises: the expected strokes, or minus the chance of holing out.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from golf_agents.objectives import Objective
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_agents.solvers.hidden.plan import Plan
from golf_agents.solvers.hidden.roots import covers
from golf_agents.solvers.hidden.totals import solve_totals
from golf_env._native.positions import ROW, Bytes, Ints, heights, unseen
from golf_env._native.runs import Runs
from golf_env.cards import COLUMNS, DEPTH, RANKS, SUITS, Board

Costs = NDArray[np.float64]
Lookup = Callable[[Bytes], Costs]  # the cost of each afterstate; NaN where it was not kept

NO_AFTERSTATES, NO_STOCKS = np.empty((0, ROW), np.uint8), np.empty((0, RANKS), np.uint8)
_BY_HEIGHT = (DEPTH + 1) ** np.arange(COLUMNS)
_BY_COUNT = (DEPTH + 1) ** COLUMNS * (SUITS + 1) ** np.arange(RANKS)


@dataclass(frozen=True)
class CostList:
    """The costs of chosen afterstates of one layout."""

    keys: Ints  # sorted
    costs: Costs

    @classmethod
    def of(cls, afterstates: Bytes, costs: Costs) -> "CostList":
        return cls(afterstate_keys(afterstates), costs).merged()

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.costs.nbytes

    def merged(self, *others: "CostList") -> "CostList":
        lists = (self, *others)
        keys, firsts = np.unique(np.concatenate([each.keys for each in lists]), return_index=True)
        return CostList(keys, np.concatenate([each.costs for each in lists])[firsts])

    def __call__(self, afterstates: Bytes) -> Costs:
        places, found = _find(afterstate_keys(afterstates), self.keys)
        costs = np.full(len(afterstates), np.nan)
        costs[found] = self.costs[places]
        return costs


@dataclass(frozen=True)
class CostTable:
    """The costs of every reachable afterstate of one layout that has one of a few stocks."""

    plan: Plan
    multisets: Ints  # the stocks' indices in the plan's lattice, sorted
    totals: NDArray[np.float32]  # [state, multiset]: over its orders; NaN if it cannot be reached

    @property
    def nbytes(self) -> int:
        return self.totals.nbytes

    def __call__(self, afterstates: Bytes) -> Costs:
        indices = self.plan.lattice.indices(unseen(afterstates))
        indices[~covers(self.plan.root, afterstates)] = -1
        places, found = _find(indices, self.multisets)
        costs, held = np.full(len(afterstates), np.nan), afterstates[found]
        orderings = self.plan.lattice.orderings(unseen(held))
        costs[found] = self.totals[self.plan.states(held), places] / orderings
        return costs

    def listed(self, stocks: Bytes) -> CostList:
        """Only the afterstates that play can reach with these stocks, which are among its own."""
        plan = self.plan
        places = self.multisets.searchsorted(plan.lattice.indices(stocks))
        states = np.flatnonzero(~np.isnan(self.totals).all(axis=1))
        totals = self.totals[states][:, places]
        rows, which = np.nonzero(~np.isnan(totals))
        by_heights = (states[:, None] // plan.windows % (plan.heights + 1)) @ _BY_HEIGHT[plan.order]
        keys = by_heights[rows] + (stocks @ _BY_COUNT)[which]
        return CostList(keys, totals[rows, which] / plan.lattice.orderings(stocks)[which]).merged()


def solve_afterstates(
    root: Bytes,
    rules: str,
    objective: Objective,
    *,
    afterstates: Bytes = NO_AFTERSTATES,
    stocks: Bytes = NO_STOCKS,
    threads: int | None = None,
    progress: SolveProgress | None = None,
) -> tuple[CostList, CostTable]:
    """One solve. `root` must cover the afterstates, and the stocks as (n, ranks) counts.

    The table has each of those stocks wherever play can come from `root` or from the afterstates.
    """
    plan = Plan(root, rules, threads)
    if len(stocks):
        afterstates = np.concatenate([afterstates, Runs.of(root[None], plan.follows).afterstates])
    multisets = np.unique(plan.lattice.indices(stocks))
    listed, totals = solve_totals(plan, objective.is_share, afterstates, multisets, progress)
    costs = listed / plan.lattice.orderings(unseen(afterstates))
    return CostList.of(afterstates, costs), CostTable(plan, multisets, totals)


def solve_everything(
    root: Bytes, rules: str, objective: Objective, *, threads: int | None = None
) -> CostTable:
    """Every afterstate that can follow `root`, whatever is drawn. A full layout takes gigabytes."""
    plan = Plan(root, rules, threads)
    firsts, multisets = Runs.of(root[None], plan.follows).afterstates, np.arange(plan.lattice.size)
    _, totals = solve_totals(plan, objective.is_share, firsts, multisets, None)
    return CostTable(plan, multisets, totals)


def stocks_along(boards: Iterable[Board]) -> Bytes:
    """The stock of each board as it is, and after each of its draws."""
    stocks = [
        np.bincount(np.array(board.stock[drawn:], int) % RANKS, minlength=RANKS)
        for board in boards
        for drawn in range(len(board.stock) + 1)
    ]
    return np.array(stocks, np.uint8).reshape(-1, RANKS)


def bytes_a_stock(root: Bytes) -> int:
    """What each stock adds to a `CostTable`: 1.1 MB for a full tableau."""
    return 4 * int((heights(root[None]) + 1).prod())


def afterstate_keys(afterstates: Bytes) -> Ints:
    """Within a layout, heights and stock tell afterstates apart. Kept solves store these keys."""
    return heights(afterstates) @ _BY_HEIGHT + unseen(afterstates) @ _BY_COUNT


def _find(wanted: Ints, keys: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """The places in `keys` of those that it holds, and which those are."""
    places = np.searchsorted(keys, wanted)
    found = places < len(keys)
    found[found] = keys[places[found]] == wanted[found]
    return places[found], found
