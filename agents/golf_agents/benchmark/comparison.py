"""`compare`: any policies on the same deals."""

import contextlib
import functools
import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Execution, Progress
from golf_agents._support.files import reading
from golf_agents.benchmark import statistics
from golf_agents.benchmark.ceilings import measure_ceilings, on_these_hands
from golf_agents.benchmark.chunks import play_all
from golf_agents.benchmark.curves import CurvesByLabel, pooled, saved_curves
from golf_agents.benchmark.entrants import (
    Entrant,
    Policies,
    by_label,
    choose_deals,
    enter,
    saved_among,
)
from golf_agents.benchmark.forecast import Forecast
from golf_agents.benchmark.games import other_game, warn_of_other_size
from golf_agents.benchmark.hands import Hands, lapses_in
from golf_agents.benchmark.matching import require_records
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.record_files import Recorder, recording
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.saved import Training, saved_trainings
from golf_agents.benchmark.starts import DEFAULT_SHUFFLES, Deals, Reshuffles, StartList, Starts
from golf_agents.benchmark.statistics import Estimate
from golf_agents.objectives import Objective, as_objective
from golf_agents.policies.registry import BASELINES
from golf_agents.policies.specs import Solver
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS
from golf_agents.solvers.optima import LAYOUTS, TABLED, optima_of, read_tables
from golf_env.boards import BoardLike, as_boards
from golf_env.checks import integer
from golf_env.rules import check_rules
from golf_env.sizes import FULL, SizeLike


def compare(
    policies: Policies,
    rules: str = "strict",
    deals: StartList = BENCHMARK_DEALS,
    seed: int = 0,
    *,
    size: SizeLike | None = None,
    boards: Sequence[BoardLike] | None = None,
    objective: str = "strokes",
    regret: bool = False,
    shuffles: int = DEFAULT_SHUFFLES,
    layouts: StartList | None = None,
    table: str | os.PathLike[str] | None = None,
    ceilings: bool = False,
    record: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play policies on the same deals. `result[label].strokes` has a value for each.

    Args:
        policies: names as `load_policy` takes them, `.jsonl` files of records, `label=NAME`, or
            a dict from labels to names or callables. Policies that share a label, or a list
            under one label, are pooled as seeds.
        deals: deal numbers, or text such as `1-10,42`. A list may also hold boards. By default
            1-10000, or the deals of a saved comparison among the policies.
        seed: for stochastic policies.
        size: of the numbered deals and layouts; by default that of the files, or else full.
        boards: `Board`s, board texts or `Path`s, in place of `deals`.
        objective: `strokes` or `win`; what differences and regret are measured in.
        regret: also play `shuffles` reshuffled stocks of each layout.
        layouts: the deals whose layouts regret is measured on; by default 1-48, or the boards.
        table: a file from `golf table`. Optima that neither it nor the package has are solved.
        ceilings: also find the best possible results, with the stock hidden and known.
        record: a `.jsonl` file that keeps each hand as it ends. A second call goes on from it.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being played, the hands done and the hands in all.
    """
    check_rules(rules)
    objective = as_objective(objective)
    if boards is not None and deals is not BENCHMARK_DEALS:
        raise ValueError("give either deals or boards, not both")
    seed = integer("seed", seed, 0)
    execution = Execution(workers, cluster, progress)
    if boards is not None:
        deals = as_boards(boards, FULL if size is None else size)
    record, table = (path and os.path.abspath(path) for path in (record, table))  # before user code
    entrants = enter(policies, rules, objective)
    dealt = choose_deals(entrants, None if deals is BENCHMARK_DEALS else deals, size, deals)
    if layouts is None and regret and dealt.numbers is None:
        layouts = cast(StartList, dealt.deals)
    sets: list[Starts] = [dealt]
    untabled = dealt.size == FULL and (rules, objective) not in TABLED
    if regret and untabled and layouts is None and table is None:
        raise ValueError(
            f"the best chance of holing out is tabled for wrap rules, not {rules}: "
            "name the --layouts to have them solved"
        )
    regret = regret or layouts is not None or table is not None
    solved = Deals.of(LAYOUTS if layouts is None else layouts, dealt.size) if regret else Deals(())
    if regret:
        sets.append(Reshuffles.of(solved, shuffles))
    known = read_tables(table) if regret else {}
    for entrant in entrants:
        warn_of_other_size(entrant.spec, dealt.starts)
    trainings, curves = _learning_curves(entrants, dealt)
    played = play_entrants(entrants, sets, seed, record, execution)
    optima = optima_of(solved.starts, rules, objective, known, execution)

    results = {}
    for label, own in by_label(entrants).items():
        specs = [entrants[index].spec for index in own]
        reshuffled = [hands for index in own for hands in played[index][1:]]
        results[label] = PolicyResult(
            label,
            rules,
            dealt.deals,
            [played[index][0] for index in own],
            is_baseline=all(entrants[index].is_baseline for index in own),
            regret=_regret(reshuffled, optima, objective) if regret else None,
            curves=[curve for index in own for curve, _ in trainings[index]],
            curve_games=[game for index in own for _, game in trainings[index]],
            regret_by_layout=_regrets(reshuffled, optima, objective).mean(0) if regret else None,
            is_solver=any(entrants[index].is_solver for index in own),
            size=dealt.size,
            regret_lapses=lapses_in(reshuffled),
            is_optimal=all(isinstance(spec, Solver) for spec in specs),
        )
        if (
            (found := results[label].regret)
            and found.high < -OPTIMAL_LOSS
            and not all(spec.is_ours for spec in specs)
        ):
            warn_of_sight(label)
    comparison = Comparison(
        rules, dealt.deals, seed, objective, results, (), shuffles if regret else None,
        solved.deals if regret else None, dealt.size, curves,
    )  # fmt: skip
    return with_ceilings(comparison, execution) if ceilings else comparison


def with_ceilings(comparison: Comparison, execution: Execution) -> Comparison:
    """They are measured, unless it has them for its own hands."""
    starts, ceilings = comparison.starts, comparison.ceilings
    if ceilings and len(on_these_hands(ceilings, starts)) == len(ceilings):
        return comparison
    perfect = next((each.runs[0].strokes for each in comparison.values() if each.is_optimal), None)
    ceilings = measure_ceilings(starts, comparison.rules, execution, comparison.objective, perfect)
    return replace(comparison, ceilings=ceilings)


def ladder_of(comparison: Comparison, execution: Execution) -> Comparison:
    """The comparison with every baseline and the ceilings, which give its figures a scale."""
    if missing := [name for name in BASELINES if name not in comparison]:
        context = compare(
            missing, comparison.rules, comparison.deals, comparison.seed, size=comparison.size,
            **vars(execution),
        )  # fmt: skip
        comparison = replace(comparison, policies={**context, **comparison})
    return with_ceilings(comparison, execution)


def _learning_curves(
    entrants: Sequence[Entrant], dealt: Deals
) -> tuple[list[list[Training]], CurvesByLabel]:
    """Each entrant's curves with their games, and the user's own ones in any saved comparison."""
    saved: dict[tuple[Path, str, int], list[Training]] = {}  # under each policy's first seed
    own = []
    for path, fields in saved_among(entrants).items():
        with reading(path):
            saved |= {(path, each["name"], 0): saved_trainings(each) for each in fields["policies"]}
            own.append(saved_curves(fields))

    def trainings(entrant: Entrant) -> list[Training]:
        spec, player = entrant.spec, entrant.player
        if spec.folder:
            return [(spec.folder.curve(), other_game(spec, dealt.starts))]
        return [] if entrant.can_play else saved.get((spec.files[0], *player[:2]), [])

    return [*map(trainings, entrants)], pooled(*own)


def warn_of_sight(label: str) -> None:
    warnings.warn(
        f"{label} scores better than perfect play with the stock hidden. Beyond chance, that needs "
        "sight of the stock, such as the known-stock solver has, or a copy of the environment",
        stacklevel=3,
    )


def play_entrants(
    entrants: Sequence[Entrant],
    sets: Sequence[Starts],
    seed: int,
    record: str | os.PathLike[str] | None,
    execution: Execution,
) -> list[list[Hands]]:
    """Each entrant's hands on each set. Those that `record` holds are not played again."""
    matched = [require_records(entrant, sets) for entrant in entrants]
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(execution.pool())
        recorders: dict[int, Recorder] = {}
        if record is not None:
            if not (recorders := _recorders(Path(record), entrants, seed)):
                raise ValueError("there is nothing to record: no policy has a hand to play")
            earlier = stack.enter_context(recording(list(recorders.values())))
            for index, records in zip(recorders, earlier, strict=True):
                matched[index] = require_records(replace(entrants[index], records=records), sets)
        to_play = [sum(own.count(None) for own in by_set) for by_set in matched]
        (forecast := Forecast(entrants, to_play, sets, pool)).try_out()
        return [
            [
                play_all(
                    entrant, starts, own, seed, pool, recorders.get(index), execution.report,
                    functools.partial(forecast.hear, index),
                )
                for starts, own in zip(sets, matched[index], strict=True)
            ]
            for index, entrant in enumerate(entrants)
        ]  # fmt: skip


def _regret(replicas: Sequence[Hands], optima: Sequence[float], objective: Objective) -> Estimate:
    """Its interval is over the layouts or, if there is only one, over that layout's stocks."""
    if len(optima) > 1:
        regret = statistics.mean(_regrets(replicas, optima, objective))
    else:
        score = statistics.outcome([hands.strokes for hands in replicas], objective)
        regret = score.plus(Estimate.around(-optima[0])).times(objective.sign)
    return regret.within(-objective.most, objective.most)


def _regrets(
    replicas: Sequence[Hands], optima: Sequence[float], objective: Objective
) -> np.ndarray:
    """(replicas, layouts): how far the hands on `Reshuffles` fall short of each optimum.

    Each layout has its own shuffles, so the spread between these holds the noise of the shuffles
    as well as the layouts' true differences.
    """
    strokes = np.array([hands.strokes for hands in replicas]).reshape(
        len(replicas), -1, len(optima)
    )
    return objective.sign * (objective.outcomes(strokes).mean(axis=1) - np.array(optima))


def _recorders(path: Path, entrants: Sequence[Entrant], seed: int) -> dict[int, Recorder]:
    """By index, for the entrants that play. Those that came as records have their own files."""
    return {
        index: Recorder(
            path.absolute(),
            entrant.spec.rules,
            {
                "policy": entrant.label,
                "run": entrant.replica,
                "seed": seed,
                "fingerprint": entrant.fingerprint,
                **({"solver": True} if entrant.is_solver else {}),
            },
        )
        for index, entrant in enumerate(entrants)
        if entrant.can_play
    }
