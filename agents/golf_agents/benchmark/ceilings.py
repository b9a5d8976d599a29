"""The best possible results on a set of deals: with the stock hidden, and with it known."""

import json
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Execution
from golf_agents._support.files import write_atomically
from golf_agents.benchmark import statistics
from golf_agents.benchmark.chunks import play_entrants
from golf_agents.benchmark.entrants import one_entrant
from golf_agents.benchmark.hands import PolicyError
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.tables import marked
from golf_agents.objectives import FEWEST_STROKES, OBJECTIVES, Objective
from golf_agents.solvers.hidden.plan import seconds
from golf_agents.solvers.many import solve_on
from golf_env._native.positions import Bytes, position_of
from golf_env.checks import check_format
from golf_env.sizes import FULL, Size

ANCHORS_FORMAT = 1
ANCHORS_FILE = Path(__file__).with_name("anchors.json")

_HIDDEN = "best possible, stock hidden"
_SOLVING_SECONDS = 60  # of one core


class Ceiling(NamedTuple):
    """The best possible result. It is no policy, and is never ranked among them."""

    name: str
    measured_on: str
    mean_strokes: Estimate | None
    win_rate: Estimate | None

    def score(self, objective: Objective) -> Estimate | None:
        return self.win_rate if objective.is_share else self.mean_strokes

    def is_for(self, deals: Deals) -> bool:
        """A saved comparison may hold one that is for other hands."""
        hands = self.measured_on.partition(", as ")[0]
        return hands.replace("deals", "deal") == deals.describe().replace("deals", "deal")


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


def measure_ceilings(
    deals: Deals,
    rules: str,
    execution: Execution,
    objective: Objective = FEWEST_STROKES,
    perfect: ArrayLike | None = None,
) -> list[Ceiling]:
    """On these very hands. The hidden-stock one is left out if it would take too long.

    `perfect` is the strokes of `optimal` for this objective, if it has played them already.
    """
    known, anchors = _known_ceiling(deals, rules, execution), read_anchors()
    is_anchored = deals.numbers and all(deal in BENCHMARK_DEALS for deal in deals.numbers)
    best: dict[Objective, Estimate] = {}
    methods: dict[str, None] = {}
    for goal in sorted(OBJECTIVES, key=lambda goal: goal != objective):
        anchor = anchors.get(anchor_key(rules, goal, deals.size)) if is_anchored else None
        strokes = perfect if goal == objective else None
        if strokes is None and not anchor and goal in (objective, FEWEST_STROKES):
            strokes = _play_perfectly(deals, rules, goal, execution)
        if strokes is not None:
            best[goal], method = statistics.outcome(strokes, goal), "the score of optimal"
        elif anchor and deals.numbers:
            best[goal] = anchor.optimum(deals.numbers, goal)
            change = "less" if goal.sign > 0 else "plus"
            method = f"the score of {anchor.policy} {change} its exact regret"
        else:
            continue
        # On a few deals an anchor's mean regret can be more than it had to lose.
        if (bound := known.score(goal)) and goal.sign * best[goal].mean < goal.sign * bound.mean:
            best[goal], method = bound, f"{method}, limited to what a known stock allows"
        methods[method] = None
    words = f"{deals.describe()}, as " + "; its other score as ".join(methods)
    return [Ceiling(_HIDDEN, words, *map(best.get, OBJECTIVES)), known] if best else [known]


def ceiling_notes(ceilings: Sequence[Ceiling], objective: Objective) -> list[str]:
    notes = [
        f"{marked(each.name)}: a solver's ceiling, measured on {each.measured_on}."
        for each in ceilings
    ]
    if any(each.name == _HIDDEN and each.score(objective) for each in ceilings):
        notes.append(
            "With the stock hidden, best possible means best on average: on a few hands, a policy "
            "can beat it by luck."
        )
    elif ceilings:
        notes.append(
            f"The ceiling in {objective.unit} with the stock hidden is left out, because solving "
            "these hands takes too much time or memory. To get it, add the policy optimal, or "
            "take fewer hands."
        )
    return notes


def _play_perfectly(
    deals: Deals, rules: str, objective: Objective, execution: Execution
) -> Bytes | None:
    """The strokes of `optimal` on each hand, if that is affordable.

    The layouts' mean optimum would not do: it is over other stocks than the ones that were dealt.
    """
    roots = (position_of(deals.start(index))[None] for index in range(len(deals)))
    times = accumulate(seconds(root, rules)[0] for root in roots)
    if any(time > _SOLVING_SECONDS for time in times):
        return None
    solver = one_entrant(f"{_HIDDEN}=optimal", rules, objective)
    try:
        ((hands,),) = play_entrants([solver], [deals], 0, None, execution)
    except PolicyError as error:
        if MemoryError.__name__ not in str(error):  # a worker's error comes without its cause
            raise
        return None
    return hands.strokes


def _known_ceiling(deals: Deals, rules: str, execution: Execution) -> Ceiling:
    name, strokes = "best possible, stock known", np.empty(len(deals), np.uint8)
    with execution.pool() as pool:
        for index, solution in enumerate(solve_on(pool, deals.starts, rules)):
            strokes[index] = solution.strokes
            execution.report(name, index + 1, len(deals))
    return Ceiling(name, deals.describe(), *(statistics.outcome(strokes, e) for e in OBJECTIVES))
