"""`optimal`: perfect play with the stock hidden, from the observation alone."""

from typing import NamedTuple

import numpy as np

from golf_agents.objectives import as_objective
from golf_agents.policies.protocol import (
    Actions,
    Costs,
    Masks,
    Observations,
    check_masks,
    check_rules_agree,
)
from golf_agents.solvers.hidden.afterstates import (
    NO_STOCKS,
    CostList,
    CostTable,
    bytes_a_stock,
    solve_afterstates,
    solve_everything,
)
from golf_agents.solvers.hidden.choices import Choices, Values, best_actions
from golf_agents.solvers.hidden.roots import covered_among, group_by_root
from golf_env._native.positions import Bytes, from_observations, legal_actions, unseen
from golf_env.cards import RANKS
from golf_env.rules import adjacency

_MEMORY = 2**29  # for what is kept of the solves of all the hands in play
_LEAST_KEPT = 2**19  # looking through a solve counts for something, however little it holds
# A solve's table, which is dropped once the few cells that play can reach are listed. More stocks
# for a hand take longer to write down than they take to solve again.
_SMALLEST_TABLE, _LARGEST_TABLE = 2**20, 2**27
_STOCKS_A_HAND = 64


class _Solve(NamedTuple):
    root: Bytes
    costs: CostList | CostTable


class Optimal:
    """An action of best value; the first of those that tie.

    A solve is kept for the stocks that the next few draws can leave. Once a hand has drawn past
    those, it is solved again from there, which by then is much quicker.
    """

    def __init__(self, rules: str = "strict", seed: int = 0, objective: str = "strokes") -> None:
        self.rules, self._objective = rules, as_objective(objective)
        self._solves: list[_Solve] = []  # the one that was used last comes first

    def prepare(self, root: Bytes) -> None:
        """One solve, after which no position that can follow `root` needs another."""
        self._solves.clear()
        self._solves.append(_Solve(root, solve_everything(root, self.rules, self._objective)))

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal = check_masks(observations, masks)
        return self.actions(from_observations(observations), legal)

    def actions(self, positions: Bytes, masks: Masks) -> Actions:
        possible = legal_actions(positions, adjacency(self.rules))
        actions, has_choice = possible.argmax(axis=1), possible.sum(axis=1) > 1
        if has_choice.any():
            actions[has_choice] = best_actions(self._values(positions[has_choice]), self._objective)
        return check_rules_agree(actions, masks, self.rules)

    def _values(self, positions: Bytes) -> Values:
        choices = Choices(positions, self.rules)
        values = choices.values(self._recall, self._objective)
        unknown = np.flatnonzero((np.isnan(values) & choices.legal).any(axis=1))
        if len(unknown):
            for root, rows in group_by_root(positions[unknown]):
                values[unknown[rows]] = self._solve(root, positions[unknown[rows]])
        return values

    def _recall(self, afterstates: Bytes) -> Costs:
        """NaN where no solve was kept for that stock, or its play could never come there."""
        costs, missing = np.full(len(afterstates), np.nan), len(afterstates)
        covered = covered_among(afterstates)
        used: list[_Solve] = []
        unused: list[_Solve] = []
        for solve in self._solves:
            found = 0
            if missing and len(rows := covered(solve.root)):
                rows = rows[np.isnan(costs[rows])]
                costs[rows] = solve.costs(afterstates[rows])
                found = int(np.isfinite(costs[rows]).sum())
            missing -= found
            (used if found else unused).append(solve)
        self._solves = used + unused
        return costs

    def _solve(self, root: Bytes, positions: Bytes) -> Values:
        a_stock, choices = bytes_a_stock(root), Choices(positions, self.rules)
        room = min(max(_STOCKS_A_HAND * a_stock, _SMALLEST_TABLE) * len(positions), _LARGEST_TABLE)
        stocks = _coming_stocks(unseen(positions), room // a_stock)
        costs, table = solve_afterstates(
            root, self.rules, self._objective, afterstates=choices.afterstates, stocks=stocks
        )
        self._solves.insert(0, _Solve(root.copy(), table.listed(stocks) if len(stocks) else costs))
        sizes = np.cumsum([max(each.costs.nbytes, _LEAST_KEPT) for each in self._solves])
        del self._solves[max(1, int(sizes.searchsorted(_MEMORY, "right"))) :]
        return choices.values(costs, self._objective)


def _coming_stocks(stocks: Bytes, room: int) -> Bytes:
    """These stocks and those after each further draw, for as many draws as there is room for."""
    kept, latest = NO_STOCKS, stocks
    while len(latest):
        latest = latest[np.unique(latest.copy().view(f"V{RANKS}"), return_index=True)[1]]
        if len(kept) + len(latest) > room:
            break
        kept = np.concatenate([kept, latest])
        which, ranks = np.nonzero(latest)
        latest = latest[which] - np.eye(RANKS, dtype=np.uint8)[ranks]
    return kept
