"""The best possible results on a set of deals: with the stock hidden, and with it known."""

import json
from collections.abc import Mapping, Sequence
from itertools import accumulate, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Execution
from golf_agents._support.files import write_atomically
from golf_agents.benchmark import statistics
from golf_agents.benchmark.policy_result import Ceiling, PolicyResult
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, OBJECTIVES, Objective
from golf_agents.solvers.hidden.plan import seconds
from golf_agents.solvers.many import solve_on
from golf_agents.solvers.optima import optima_of
from golf_env._native.positions import position_of
from golf_env.cards import TABLEAU
from golf_env.checks import check_format
from golf_env.sizes import FULL, Size

ANCHORS_FORMAT = 1
ANCHORS_FILE = Path(__file__).with_name("anchors.json")

_HIDDEN = "best possible, stock hidden"
_SOLVING_SECONDS = 30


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

    def optimum(self, deals: Sequence[int], objective: Objective) -> Estimate:
        strokes = [int(self.strokes[deal - 1], 36) for deal in deals]
        best = statistics.outcome(strokes, objective).plus(self.regret.times(-objective.sign))
        return best._replace(mean=max(best.mean, 0.0)).within(0, objective.most)


def read_anchors() -> dict[str, Anchor]:
    """By `anchor_key`."""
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


def anchor_key(rules: str, objective: Objective, size: Size) -> str:
    return f"{rules} {objective}" + f" {size}" * (size != FULL)


def measure_ceilings(deals: Deals, rules: str, execution: Execution) -> list[Ceiling]:
    hidden = _anchored_ceiling(deals, rules) or _solved_ceiling(deals, rules, execution)
    return [hidden, _known_ceiling(deals, rules, execution)]


def _anchored_ceiling(deals: Deals, rules: str) -> Ceiling | None:
    """On these deals if they are among the benchmark's, and otherwise on all of those."""
    anchors, numbers = read_anchors(), deals.numbers
    for_strokes, for_wins = (
        anchors.get(anchor_key(rules, each, deals.size)) for each in OBJECTIVES
    )
    if numbers is None or for_strokes is None:
        return None
    if not all(deal in BENCHMARK_DEALS for deal in numbers):
        numbers = BENCHMARK_DEALS
    described = Deals(numbers, deals.size).describe()
    return Ceiling(
        _HIDDEN,
        f"{described}, as the score of {for_strokes.policy} less its exact regret",
        for_strokes.optimum(numbers, FEWEST_STROKES),
        for_wins and for_wins.optimum(numbers, HOLING_OUT),
    )


def _solved_ceiling(deals: Deals, rules: str, execution: Execution) -> Ceiling:
    """The mean optimum of as many of the first starts as can be solved in a short while."""
    times = accumulate(seconds(position_of(deals.start(i))[None])[0] for i in range(len(deals)))
    solved = deals.part(0, max(1, len([*takewhile(lambda time: time < _SOLVING_SECONDS, times)])))
    optima = optima_of(solved.starts, rules, FEWEST_STROKES, {}, execution)
    return Ceiling(
        _HIDDEN,
        f"{solved.describe()}, as the mean optimum of their layouts",
        statistics.mean(optima).within(0, TABLEAU),
        None,
    )


def _known_ceiling(deals: Deals, rules: str, execution: Execution) -> Ceiling:
    name, strokes = "best possible, stock known", np.empty(len(deals), np.uint8)
    with execution.pool() as pool:
        for index, solution in enumerate(solve_on(pool, deals.starts, rules)):
            strokes[index] = solution.strokes
            execution.report(name, index + 1, len(deals))
    return Ceiling(
        name,
        deals.describe(),
        statistics.mean(strokes).within(0, TABLEAU),
        statistics.share(strokes == 0),
    )
