"""`evaluate_policies`: exact scores and regret, as means over layouts."""

import functools
import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golf_agents._support.executors import Execution, Progress, one_thread
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.entrants import Entrant, Policies
from golf_agents.benchmark.result import OnDeals
from golf_agents.benchmark.samples import Entry, Metric, Sample
from golf_agents.benchmark.starts import StartList, as_layouts
from golf_agents.evaluation.passes import MOST_STATES, Explorer, LevelProgress
from golf_agents.evaluation.probabilities import ExactPolicy
from golf_agents.evaluation.states import Floats
from golf_agents.solvers.optima import optima_of, read_tables
from golf_env._native.positions import position_of
from golf_env.cards import TABLEAU
from golf_env.checks import integer
from golf_env.sizes import SizeLike
from golf_env.starts import Start, name_start

_MOST_LAYOUTS = 100_000
_STROKES = np.arange(TABLEAU + 1)
_MEAN = Metric("mean strokes", decimals=4)
_WINS = Metric.share("holed out", is_event=False)._replace(decimals=3)


@dataclass(frozen=True, eq=False, kw_only=True)
class PolicyEvaluation(Entry):
    """One label's figures in `Evaluations`. They are exact; `estimate` gives intervals."""

    distribution: Sequence[float] = field(repr=False)  # 36 chances, by final strokes

    @property
    def strokes_by_layout(self) -> Floats:
        """The expected strokes."""
        return self.samples["mean_strokes"].by_unit()

    @property
    def mean_strokes(self) -> float:
        """Over the layouts."""
        return self.estimate("mean_strokes").mean

    @property
    def win_rate(self) -> float:
        """The chance of holing out, over the layouts."""
        return self.estimate("win_rate").mean

    @property
    def regret(self) -> float | None:
        """How far it falls short of perfect play, if that was measured."""
        return self.estimate("regret").mean if "regret" in self.samples else None

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        by_layout = {
            f"{name.removeprefix('mean_')}_by_layout": sample.by_unit().tolist()
            for name, sample in self.samples.items()
        }
        own = {"regret": self.regret, "regret_by_layout": None, "distribution": self.distribution}
        return super().as_dict(whole=whole) | own | by_layout

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        return super().keywords(saved) | {"distribution": saved["distribution"]}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluations(OnDeals[PolicyEvaluation]):
    """What `evaluate_policies` found: a `PolicyEvaluation` for each label."""

    kind, entry_type = "evaluation", PolicyEvaluation

    @property
    def main_metric(self) -> str:
        return "regret" if "regret" in next(iter(self.values())).samples else self.objective.metric

    def notes(self) -> list[str]:
        return [
            "Each figure is exact for these layouts, over every order of their stocks. Brackets "
            "are 95% intervals for layouts like them.",
            f"Differences are in {self.main_metric.replace('_', ' ')}, paired by layout.",
        ]

    def setting(self) -> dict[str, Any]:
        return super().setting() | {"layouts": self.starts.span}

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields = super().as_dict(whole=whole) | {"deals": self.starts.listing()}
        if self.starts.numbers is None:
            fields["boards"] = [*map(name_start, self.starts.starts)]
        return fields


def evaluate_policies(
    policies: Policies,
    rules: str | None = None,
    deals: StartList | None = None,
    *,
    size: SizeLike | None = None,
    objective: str = "strokes",
    regret: bool = True,
    table: str | os.PathLike[str] | None = None,
    most_states: int = MOST_STATES,
    trust: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Evaluations:
    """`golf evaluate`: each policy's strokes, chance of holing out and regret, with no sampling.

    Args:
        policies: as `compare` takes them, but for records.
        rules: by default those that the policies and boards know, or else `strict`.
        deals: numbers or boards, whose layouts are evaluated over every order of the stock. `test`
            and `validation` stand for their first 500. By default `validation` in the small game,
            and its first 20 in larger ones.
        size: of the numbered deals; by default the one that the inputs know, or else `full`.
        objective: of the regret, and what `optimal` plays for.
        regret: it takes a solve for each layout whose optimum is not shipped, or in `table`.
        table: a file of optima from `golf table`.
        most_states: it stops with a `ValueError` once a policy can reach more on one layout.
        trust: let a zip run its own pickled code.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        An `Evaluations`, which maps each label to a `PolicyEvaluation`.
    """
    most_states = integer("most_states", most_states, 1)
    known = read_tables(table) if regret else {}
    execution = Execution(workers, cluster, progress)
    contest = Contest.of(policies, rules, size, as_layouts(deals), objective, trust)
    rules, objective, layouts = contest.rules, contest.objective, contest.layouts
    if len(layouts) > _MOST_LAYOUTS:
        raise ValueError(f"too many layouts to evaluate: the most at once is {_MOST_LAYOUTS:,}")
    for entrant in contest.entrants:
        ExactPolicy(entrant)  # one that cannot be evaluated is refused before any work
    distributions = _distributions(contest.entrants, layouts.starts, most_states, execution)
    optima = optima_of(layouts.starts, rules, objective, known, execution) if regret else None

    results, units = {}, layouts.numbers
    for own, keywords in contest.labels(layouts):
        chances = distributions[own]
        measured = {
            "mean_strokes": Sample(_MEAN, chances @ _STROKES, units),
            "win_rate": Sample(_WINS, chances[..., 0], units),
        }
        if optima is not None:
            metric = Metric.regret(f"regret, {layouts.span}", objective)
            regrets = objective.sign * (measured[objective.metric].values - optima)
            measured["regret"] = Sample(
                metric._replace(decimals=metric.decimals + 2), regrets, units
            )
        results[keywords["name"]] = PolicyEvaluation(
            measured=measured, distribution=chances.mean(axis=(0, 1)).tolist(), **keywords
        )
    return Evaluations(policies=results, rules=rules, objective=objective, starts=layouts)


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
