"""`compare`: any policies on the same deals."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Execution, Progress
from golf_agents._support.files import reading
from golf_agents.benchmark.ceilings import measure_ceilings
from golf_agents.benchmark.chunks import play_entrants
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.curves import (
    CurvesByLabel,
    Training,
    pooled,
    saved_curves,
    saved_trainings,
)
from golf_agents.benchmark.entrants import Entrant, Policies
from golf_agents.benchmark.games import other_game
from golf_agents.benchmark.hands import lapses_in
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.regrets import regret_sample, regret_starts
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.starts import Deals, StartList
from golf_agents.policies.registry import BASELINES
from golf_agents.policies.specs import Solver
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS
from golf_agents.solvers.optima import TABLED, optima_of, read_tables
from golf_env.boards import BoardLike
from golf_env.checks import integer
from golf_env.sizes import FULL, SizeLike


def compare(
    policies: Policies,
    rules: str | None = None,
    deals: StartList | None = None,
    seed: int = 0,
    *,
    size: SizeLike | None = None,
    boards: Sequence[BoardLike] | None = None,
    objective: str = "strokes",
    regret: bool = False,
    shuffles: int | None = None,
    layouts: StartList | None = None,
    table: str | os.PathLike[str] | None = None,
    ceilings: bool = False,
    record: str | os.PathLike[str] | None = None,
    trust: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play policies on the same deals.

    Args:
        policies: names as `load_policy` takes them, files of records, `label=NAME`, callables, or
            a dict from labels to those. Policies that share a label, or a list under one label,
            are pooled as seeds.
        rules: by default those that the policies and boards know, or else `strict`.
        deals: `test`, `validation`, deal numbers, or text such as `1-10,42`. A list may also hold
            boards. By default `test`, or the deals of a saved comparison among the policies.
        seed: for stochastic policies.
        size: of the numbered deals; by default the one that the inputs know, or else `full`.
        boards: `Board`s, `Game`s, board texts or `Path`s, in place of `deals`.
        objective: `strokes` or `win`; what differences and regret are measured in.
        regret: also play reshuffled stocks of some layouts, to set against their optima.
        shuffles: the stocks of each layout. By default they make 10,000 hands, with 500 at most.
        layouts: the deals that regret is measured on; by default those that a file of records
            has, or else the first 500 of `deals`.
        table: a file from `golf table`. Optima that neither it nor the package has are solved.
        ceilings: also find the best possible results, with the stock hidden and known.
        record: a `.jsonl` file that keeps each hand as it ends. A second call goes on from it.
        trust: let a zip run its own pickled code.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being played, the hands done and the hands in all.

    Returns:
        A `Comparison`, which maps each label to a `PolicyResult`.
    """
    if boards is not None and deals is not None:
        raise ValueError("give either deals or boards, not both")
    seed, execution = integer("seed", seed, 0), Execution(workers, cluster, progress)
    record, table = (path and os.path.abspath(path) for path in (record, table))  # before user code
    given = deals if boards is None else boards
    contest = Contest.of(policies, rules, size, given, objective, trust, layouts)
    entrants, rules, size, objective, _ = contest
    dealt, stocks = contest.deals or Deals(BENCHMARK_DEALS, size), None
    if layouts is not None or table is not None or regret:
        is_untabled = dealt.numbers and size == FULL and (rules, objective) not in TABLED
        if is_untabled and layouts is None and table is None:
            raise ValueError(
                f"the best chance of holing out is tabled for wrap rules, not {rules}: "
                "name the --layouts to have them solved"
            )
        stocks = regret_starts(dealt, layouts, shuffles, contest.files)
    known = read_tables(table) if stocks else {}
    trainings = [_trainings(entrant, dealt) for entrant in entrants]
    curves = pooled(*map(_own_curves, contest.files))
    played = play_entrants(
        entrants, [dealt, stocks] if stocks else [dealt], seed, record, execution
    )
    optima = optima_of(stocks.layouts.starts, rules, objective, known, execution) if stocks else []

    results = {}
    for own, keywords in contest.labels(dealt):
        reshuffled = [hands for index in own for hands in played[index][1:]]
        if stocks:
            sample = regret_sample(reshuffled, stocks.layouts, optima, objective)
            keywords |= {"measured": {"regret": sample}, "regret_lapses": lapses_in(reshuffled)}
            if sample.estimate.high < -OPTIMAL_LOSS:
                contest.warn_of_sight(own)
        results[keywords["name"]] = PolicyResult(
            rules=rules,
            starts=dealt,
            runs=[played[index][0] for index in own],
            is_baseline=all(entrants[index].is_baseline for index in own),
            is_optimal=all(isinstance(entrants[index].spec, Solver) for index in own),
            trainings=[each for index in own for each in trainings[index]],
            **keywords,
        )
    comparison = Comparison(
        policies=results, rules=rules, objective=objective, starts=dealt, seed=seed,
        reshuffles=stocks, curves=curves,
    )  # fmt: skip
    return with_ceilings(comparison, execution) if ceilings else comparison


def with_ceilings(comparison: Comparison, execution: Execution) -> Comparison:
    """They are measured, unless it has them for its own hands."""
    starts, ceilings = comparison.starts, comparison.ceilings
    if ceilings and all(each.is_for(starts) for each in ceilings):
        return comparison
    perfect = next((each.runs[0].strokes for each in comparison.values() if each.is_optimal), None)
    ceilings = measure_ceilings(starts, comparison.rules, execution, comparison.objective, perfect)
    return replace(comparison, ceilings=ceilings)


def with_scale(comparison: Comparison, execution: Execution) -> Comparison:
    """With the ceilings and every baseline, which its page shows. Only the missing are measured."""
    comparison = with_ceilings(comparison, execution)
    if missing := [name for name in BASELINES if name not in comparison.ladder]:
        baselines = compare(
            missing, comparison.rules, comparison.deals, comparison.seed, size=comparison.size,
            **vars(execution),
        )  # fmt: skip
        return replace(comparison, for_scale=baselines.policies)
    return comparison


def _trainings(entrant: Entrant, dealt: Deals) -> list[Training]:
    """A saved policy has those of all its seeds, so they go with its first."""
    if folder := entrant.spec.folder:
        return [(folder.curve(), other_game(entrant.spec, dealt.shapes))]
    with reading(Path(entrant.spec.name)):
        saved = {each["name"]: each for each in entrant.saved.get("policies", ())}
        policy, replica, *_ = entrant.player
        return [] if replica else saved_trainings(saved.get(policy, {}))


def _own_curves(file: Entrant) -> CurvesByLabel:
    with reading(Path(file.spec.name)):
        return saved_curves(file.saved)
