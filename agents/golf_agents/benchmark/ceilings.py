"""Measuring against the solvers: the two ceilings, and regret."""

from collections.abc import Sequence

import numpy as np

from golf_agents._support.deal_lists import format_deals
from golf_agents._support.executors import Pool, Progress
from golf_agents.benchmark import statistics
from golf_agents.benchmark.hands import Hands
from golf_agents.benchmark.results import Ceiling
from golf_agents.solvers.many import solve_on
from golf_agents.solvers.optima import LAYOUTS, TABLED, shipped_optima


def regret_of(replicas: Sequence[Hands], rules: str, objective: str) -> statistics.Estimate:
    """How far the hands on `Reshuffles` fall short of the optimum.

    The layouts are the sample. Each has its own shuffles, so the spread between their regrets
    holds the noise of the shuffles as well as the layouts' true differences.
    """
    strokes = np.array([hands.strokes for hands in replicas]).reshape(
        len(replicas), -1, len(LAYOUTS)
    )
    optima = np.array(shipped_optima(rules, objective))
    if objective == "win":
        return statistics.mean(optima - (strokes == 0).mean(axis=1))
    return statistics.mean(strokes.mean(axis=1) - optima)


def hidden_ceiling(rules: str) -> Ceiling:
    wins = statistics.mean(shipped_optima(rules, "win")) if (rules, "win") in TABLED else None
    return Ceiling(
        "best possible, stock hidden",
        f"the layouts of deals {format_deals(LAYOUTS)}, every stock order",
        statistics.mean(shipped_optima(rules, "strokes")),
        wins,
    )


def known_ceiling(
    deals: Sequence[int], rules: str, pool: Pool, progress: Progress | None
) -> Ceiling:
    name, strokes = "best possible, stock known", np.empty(len(deals), np.uint8)
    for index, solution in enumerate(solve_on(pool, deals, rules)):
        strokes[index] = solution.strokes
        if progress:
            progress(name, index + 1, len(deals))
    return Ceiling(
        name,
        f"deals {format_deals(deals)}",
        statistics.mean(strokes),
        statistics.share(strokes == 0),
    )
