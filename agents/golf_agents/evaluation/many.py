"""`evaluate_policies`: exact scores and regret, as means over layouts."""

import functools
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golf_agents._support.deal_lists import VALIDATION_DEALS, format_deals
from golf_agents._support.executors import Execution, Progress, one_thread
from golf_agents._support.versions import library_versions
from golf_agents.benchmark.by_label import ByLabel
from golf_agents.benchmark.entrants import Entrant, Policies, by_label, enter
from golf_agents.benchmark.games import warn_of_other_size
from golf_agents.benchmark.starts import Deals, StartList
from golf_agents.display.tables import NOTHING, SOLVER_NOTE, Table, marked
from golf_agents.evaluation.passes import MOST_STATES, Explorer, LevelProgress
from golf_agents.evaluation.probabilities import ExactPolicy
from golf_agents.evaluation.states import Floats
from golf_agents.objectives import Objective, as_objective
from golf_agents.solvers.optima import optima_of, read_tables
from golf_env._native.positions import position_of
from golf_env.cards import TABLEAU
from golf_env.checks import integer
from golf_env.sizes import SizeLike
from golf_env.starts import Start, name_start

EVALUATIONS_FORMAT = 1
DEFAULT_DEALS = VALIDATION_DEALS[:20]
_MOST_LAYOUTS = 100_000
_STROKES = np.arange(TABLEAU + 1)


@dataclass(frozen=True, eq=False)
class PolicyEvaluation:
    """One label's exact results, with a row for each layout. Pooled seeds are averaged."""

    name: str
    distributions: Floats = field(repr=False)  # (layouts, 36): chances, by final strokes
    regret_by_layout: Floats | None = field(repr=False)
    is_solver: bool = field(repr=False)

    @property
    def strokes_by_layout(self) -> Floats:
        """The expected strokes."""
        return self.distributions @ _STROKES

    @property
    def mean_strokes(self) -> float:
        """Over the layouts."""
        return float(self.strokes_by_layout.mean())

    @property
    def win_rate(self) -> float:
        """The chance of holing out, over the layouts."""
        return float(self.distributions[:, 0].mean())

    @property
    def regret(self) -> float | None:
        """How far it falls short of perfect play, in the objective's unit."""
        return None if self.regret_by_layout is None else float(self.regret_by_layout.mean())


@dataclass(frozen=True, eq=False)
class Evaluations(ByLabel[PolicyEvaluation]):
    """What `evaluate_policies` found: a `PolicyEvaluation` for each label."""

    rules: str
    objective: Objective
    layouts: Deals
    policies: Mapping[str, PolicyEvaluation]

    def table(self) -> Table:
        """A row for each label."""
        regret = "z.3%" if self.objective.is_share else "z.4f"
        rows = [
            [
                marked(label, each.is_solver),
                f"{each.mean_strokes:.4f}",
                f"{each.win_rate:.3%}",
                NOTHING if each.regret is None else format(each.regret, regret),
            ]
            for label, each in self.items()
        ]
        notes = ["Each figure is exact for these layouts, over every order of their stocks."]
        notes += [SOLVER_NOTE] * any(each.is_solver for each in self.values())
        header = ["policy", "mean strokes", "holed out", f"regret, in {self.objective.unit}"]
        return Table(header, rows, (), f"{self.rules} rules, {self.layouts.describe()}", notes)

    def as_dict(self) -> dict[str, Any]:
        """What `golf evaluate --json` prints."""
        numbers, size = self.layouts.numbers, str(self.layouts.size)
        return {
            "format": EVALUATIONS_FORMAT,
            "rules": self.rules,
            "objective": self.objective,
            **(
                {"boards": [*map(name_start, self.layouts.starts)]}
                if numbers is None
                else {"deals": format_deals(numbers), "size": size}
            ),
            "versions": library_versions(),
            "policies": [_as_dict(each) for each in self.values()],
        }


def _as_dict(result: PolicyEvaluation) -> dict[str, Any]:
    regrets = result.regret_by_layout
    return {
        "name": result.name,
        "solver": result.is_solver,
        "mean_strokes": result.mean_strokes,
        "win_rate": result.win_rate,
        "regret": result.regret,
        "distribution": result.distributions.mean(axis=0).tolist(),
        "strokes_by_layout": result.strokes_by_layout.tolist(),
        "win_rate_by_layout": result.distributions[:, 0].tolist(),
        "regret_by_layout": None if regrets is None else regrets.tolist(),
    }


def evaluate_policies(
    policies: Policies,
    rules: str = "strict",
    deals: StartList = DEFAULT_DEALS,
    *,
    size: SizeLike = "full",
    objective: str = "strokes",
    regret: bool = True,
    table: str | os.PathLike[str] | None = None,
    most_states: int = MOST_STATES,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Evaluations:
    """`golf evaluate`: each policy's strokes, chance of holing out and regret, with no sampling.

    Args:
        policies: as `compare` takes them, but for records.
        deals: numbers or boards, whose layouts are evaluated over every order of the stock.
        size: of the numbered deals.
        objective: of the regret, and what `optimal` plays for.
        regret: it takes a solve for each layout whose optimum is not shipped, or in `table`.
        table: a file of optima from `golf table`.
        most_states: it stops with a `ValueError` once a policy can reach more on one layout.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.
    """
    objective, execution = as_objective(objective), Execution(workers, cluster, progress)
    most_states, layouts = integer("most_states", most_states, 1), Deals.of(deals, size)
    if len(layouts) > _MOST_LAYOUTS:
        raise ValueError(f"too many layouts to evaluate: the most at once is {_MOST_LAYOUTS:,}")
    starts, known = layouts.starts, read_tables(table) if regret else {}
    entrants = enter(policies, rules, objective)
    for entrant in entrants:
        ExactPolicy(entrant)  # one that cannot be evaluated is refused before any work
        warn_of_other_size(entrant.spec, starts)
    distributions = _distributions(entrants, starts, most_states, execution)
    optima = optima_of(starts, rules, objective, known, execution) if regret else None

    results = {}
    for label, own in by_label(entrants).items():
        pooled, regrets = distributions[own].mean(axis=0), None
        if optima is not None:
            regrets = objective.sign * (pooled @ objective.outcomes(_STROKES) - optima)
        is_solver = any(entrants[index].is_solver for index in own)
        results[label] = PolicyEvaluation(label, pooled, regrets, is_solver)
    return Evaluations(rules, objective, layouts, results)


def _distributions(
    entrants: Sequence[Entrant], starts: Sequence[Start], most_states: int, execution: Execution
) -> Floats:
    """(entrants, layouts, 36). Each tries a layout in turn, so that a refusal comes early."""
    found, done = np.empty((len(starts) * len(entrants), len(_STROKES))), 0

    def report(levels: int = 0, of: int = 1) -> None:
        execution.report("evaluating", 100 * done + 100 * levels // of, 100 * len(found))

    with execution.pool() as pool:
        policies = [ExactPolicy(each.packed() if pool.remote else each) for each in entrants]
        work = functools.partial(_distribution, most_states, None if pool.executor else report)
        report()
        for index, distribution in pool.as_completed(work, itertools.product(starts, policies)):
            found[index], done = distribution, done + 1
            report()
    return found.reshape(len(starts), len(entrants), -1).swapaxes(0, 1)


def _distribution(
    most_states: int, progress: LevelProgress | None, job: tuple[Start, ExactPolicy]
) -> Floats:
    start, policy = job
    explorer = Explorer(policy, position_of(start), most_states, progress)
    with one_thread():
        for _ in explorer.from_root():
            pass  # no level is kept
    return explorer.distribution
