"""The best possible results on a set of deals: with the stock hidden, and with it known."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Pool, Progress, open_pool
from golf_agents._support.files import write_atomically
from golf_agents.benchmark import statistics
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Ceiling
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.solvers.many import solve_on
from golf_env.cards import TABLEAU
from golf_env.checks import check_format

ANCHORS_FORMAT = 1
ANCHORS_FILE = Path(__file__).with_name("anchors.json")


class Anchor(NamedTuple):
    """A strong policy whose regret is known closely, and its strokes on the benchmark's deals.

    The optimum on those very deals is the anchor's score less its regret. The mean optimum of a
    few hundred layouts would be far less certain, because layouts differ so much in difficulty.
    """

    policy: str
    regret: Estimate
    strokes: str  # a digit in base 36 for each deal

    @classmethod
    def of(cls, result: PolicyResult, regret: Estimate) -> "Anchor":
        return cls(result.name, regret, "".join(np.base_repr(each, 36) for each in result.strokes))

    def optimum(self, deals: Sequence[int], objective: str) -> Estimate:
        strokes = np.array([int(self.strokes[deal - 1], 36) for deal in deals])
        if objective == "win":
            return statistics.share(strokes == 0).plus(self.regret).within(0, 1)
        best = statistics.mean(strokes).plus(self.regret.times(-1))
        return best._replace(mean=max(best.mean, 0.0)).within(0, TABLEAU)


def read_anchors() -> dict[str, Anchor]:
    """By rules and objective, such as "wrap win"."""
    stored = json.loads(ANCHORS_FILE.read_bytes())
    check_format(ANCHORS_FILE, stored.pop("format"), ANCHORS_FORMAT)
    return {
        key: Anchor(name, Estimate(*regret), strokes)
        for key, (name, regret, strokes) in stored.items()
    }


def write_anchors(anchors: Mapping[str, Anchor]) -> None:
    write_atomically(
        ANCHORS_FILE, json.dumps({"format": ANCHORS_FORMAT, **anchors}, indent=1) + "\n"
    )


def measure_ceilings(
    deals: Sequence[int],
    rules: str,
    workers: int | None,
    cluster: str | None,
    progress: Progress | None,
) -> list[Ceiling]:
    with open_pool(workers, cluster) as pool:
        return [_hidden_ceiling(deals, rules), _known_ceiling(deals, rules, pool, progress)]


def _hidden_ceiling(deals: Sequence[int], rules: str) -> Ceiling:
    """On these deals if they are among the benchmark's, and otherwise on all of those."""
    if not all(deal in BENCHMARK_DEALS for deal in deals):
        deals = BENCHMARK_DEALS
    anchors = read_anchors()
    for_strokes, for_wins = anchors[f"{rules} strokes"], anchors.get(f"{rules} win")
    return Ceiling(
        "best possible, stock hidden",
        f"{Deals(deals).describe()}, as the score of {for_strokes.policy} less its exact regret",
        for_strokes.optimum(deals, "strokes"),
        for_wins and for_wins.optimum(deals, "win"),
    )


def _known_ceiling(
    deals: Sequence[int], rules: str, pool: Pool, progress: Progress | None
) -> Ceiling:
    name, strokes = "best possible, stock known", np.empty(len(deals), np.uint8)
    for index, solution in enumerate(solve_on(pool, deals, rules)):
        strokes[index] = solution.strokes
        if progress:
            progress(name, index + 1, len(deals))
    return Ceiling(
        name,
        Deals(deals).describe(),
        statistics.mean(strokes).within(0, TABLEAU),
        statistics.share(strokes == 0),
    )
