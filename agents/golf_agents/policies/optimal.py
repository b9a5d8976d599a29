"""`optimal`: perfect play with the stock hidden, from the observation alone."""

import numpy as np

from golf_agents.objectives import as_objective
from golf_agents.policies.protocol import (
    Actions,
    Masks,
    Observations,
    check_masks,
    check_rules_agree,
)
from golf_agents.solvers.hidden.afterstates import (
    CostTable,
    bytes_a_stock,
    solve_afterstates,
    solve_everything,
)
from golf_agents.solvers.hidden.choices import Choices, best_actions
from golf_agents.solvers.hidden.roots import covers, group_by_root
from golf_env._native.positions import Bytes, from_observations, legal_actions, unseen
from golf_env.cards import RANKS
from golf_env.rules import adjacency

_MEMORY = 2**29  # for the tables of all the hands in play
_LARGEST_TABLE = 2**27


class Optimal:
    """An action of best value; the first of those that tie.

    A solve's table covers the stocks that the next few draws can leave. Once a hand has drawn past
    those, it is solved again from there, which by then is much quicker.
    """

    def __init__(self, rules: str = "strict", seed: int = 0, objective: str = "strokes") -> None:
        self.rules, self._objective = rules, as_objective(objective)
        self._tables: list[CostTable] = []  # the one that was used last comes first

    def prepare(self, root: Bytes) -> None:
        """One solve, after which no position that can follow `root` needs another."""
        self._tables.clear()
        self._remember(solve_everything(root, self.rules, self._objective))

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal, positions = check_masks(observations, masks), from_observations(observations)
        possible = legal_actions(positions, adjacency(self.rules))
        actions, waiting = possible.argmax(axis=1), np.flatnonzero(possible.sum(axis=1) > 1)
        used: list[CostTable] = []
        unused: list[CostTable] = []
        for table in self._tables:
            held = covers(table.plan.root, positions[waiting])
            if held.any():  # the table may lack their stocks, or its play may never come to them
                choices = Choices(positions[waiting[held]], self.rules)
                values = choices.values(table, self._objective)
                held[held] = known = (np.isnan(values) != choices.legal).all(axis=1)
                actions[waiting[held]] = best_actions(values[known], self._objective)
            (used if held.any() else unused).append(table)
            waiting = waiting[~held]
        self._tables = used + unused
        groups = list(group_by_root(positions[waiting]))
        for root, rows in groups:
            own = positions[waiting[rows]]
            room = min(_LARGEST_TABLE, _MEMORY // len(positions) * len(rows)) // bytes_a_stock(root)
            choices, stocks = Choices(own, self.rules), _coming_stocks(unseen(own), room)
            _, table = solve_afterstates(
                root, self.rules, self._objective, afterstates=choices.afterstates, stocks=stocks
            )
            values = choices.values(table, self._objective)
            actions[waiting[rows]] = best_actions(values, self._objective)
            self._remember(table)
        return check_rules_agree(actions, legal, self.rules)

    def _remember(self, table: CostTable) -> None:
        self._tables.insert(0, table)
        # A table's plan and its upkeep count for something, however small its totals are.
        sizes = np.cumsum([max(each.nbytes, 2**20) for each in self._tables])
        del self._tables[max(1, int(sizes.searchsorted(_MEMORY))) :]


def _coming_stocks(stocks: Bytes, room: int) -> Bytes:
    """These stocks, and those after as many further draws as there is room for."""
    latest = kept = np.unique(stocks, axis=0)
    while latest.any():
        which, ranks = np.nonzero(latest)
        drawn = latest[which] - np.eye(RANKS, dtype=np.uint8)[ranks]
        latest = drawn[np.unique(drawn.view(f"V{RANKS}"), return_index=True)[1]]
        if len(kept) + len(latest) > room:
            break
        kept = np.concatenate([kept, latest])
    return kept
