"""Close calls between afterstates, with their exact costs.

A solve's time doubles with each card in the stock, so most hands are solved late and a few early.
From there a hand branches into many orders of its stock, and the one solve prices them all.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from golf_agents.networks.afterstate_value import costs_at_choices
from golf_agents.objectives import Objective
from golf_agents.solvers.hidden.afterstates import Costs, solve_afterstates
from golf_agents.solvers.hidden.plan import seconds
from golf_env._native.positions import ROW, STOCK_LEFT, WASTE, Bytes, Ints, after_moving, unseen
from golf_env._native.runs import Runs
from golf_env.cards import RANKS
from golf_env.rules import DRAW, adjacency

Guide = Callable[[Bytes], Costs]  # a quick estimate of each afterstate's cost

_BRIEFEST, _LONGEST, _TAIL = 0.006, 1.5, 0.8  # the seconds for a solve have a Pareto distribution
_BRANCHES, _GROWTH = 5, 0.6  # of the briefest solve, and their power of its time
_TURNS = 7  # of a branch: later ones come more cheaply from other hands


class Lessons(NamedTuple):
    """Choice `i` is between the rows `bounds[i]:bounds[i + 1]`."""

    afterstates: Bytes
    costs: Costs
    guesses: Costs  # the guide's
    bounds: Ints


def exact_lessons(
    positions: Bytes, guide: Guide, rules: str, objective: Objective, rng: np.random.Generator
) -> Lessons:
    """The guide plays these fresh hands, and every choice on their branches is a lesson."""
    allowed = np.minimum(_BRIEFEST * (1 + rng.pareto(_TAIL, len(positions))), _LONGEST)
    roots = positions.copy()
    while (dear := (seconds(roots, rules) > allowed) & (roots[:, STOCK_LEFT] > 0)).any():
        roots[dear] = _after_a_turn(*_guessed(roots[dear], guide, rules), rng)

    branches = _BRANCHES * (seconds(roots, rules) / _BRIEFEST) ** _GROWTH
    hands = np.arange(len(roots)).repeat(np.ceil(branches).astype(int))
    positions, turns = roots[hands], []
    positions[:, WASTE] = rng.integers(RANKS, size=len(hands))  # the solve serves any waste
    for _ in range(_TURNS):
        runs, guesses = _guessed(positions, guide, rules)
        is_new = np.zeros(len(hands), bool)
        is_new[np.unique(positions.view(f"V{ROW}"), return_index=True)[1]] = True
        rows = (is_new & (np.diff(runs.bounds) > 1) & (positions[:, STOCK_LEFT] > 0))[runs.owners]
        is_first = runs.first_actions[rows] == DRAW
        turns.append((hands[runs.owners[rows]], runs.afterstates[rows], guesses[rows], is_first))
        positions = _after_a_turn(runs, guesses, rng)

    columns = [np.concatenate(column) for column in zip(*turns, strict=True)]
    order = columns[0].argsort(kind="stable")
    hands, afterstates, guesses, is_first = (column[order] for column in columns)
    costs, edges = np.empty(len(hands)), hands.searchsorted(np.arange(len(roots) + 1))
    for root, (first, stop) in zip(roots, itertools.pairwise(edges), strict=True):
        if len(own := afterstates[first:stop]):
            solved, _ = solve_afterstates(root, rules, objective, afterstates=own, threads=1)
            costs[first:stop] = solved(own)
    return Lessons(afterstates, costs, guesses, np.append(np.flatnonzero(is_first), len(costs)))


def _guessed(positions: Bytes, guide: Guide, rules: str) -> tuple[Runs, Costs]:
    runs = Runs.of(positions, adjacency(rules))
    return runs, costs_at_choices(runs, guide)


def _after_a_turn(runs: Runs, guesses: Costs, rng: np.random.Generator) -> Bytes:
    """The cheapest run, and then a draw of any unseen card, if there is one."""
    positions = runs.afterstates[runs.cheapest(guesses)]
    left = positions[:, STOCK_LEFT]
    ranks = (unseen(positions).cumsum(axis=1) <= (rng.random(len(left)) * left)[:, None]).sum(1)
    positions[left > 0] = after_moving(positions[left > 0], DRAW, ranks[left > 0])
    return positions
