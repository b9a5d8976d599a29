"""`compare`: any policies on the same deals."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from golf_agents._support.deal_lists import BENCHMARK_DEALS, DealList, parse_deals
from golf_agents._support.executors import Progress, open_pool
from golf_agents.benchmark.ceilings import hidden_ceiling, known_ceiling, regret_of
from golf_agents.benchmark.chunks import play_all, require_records
from golf_agents.benchmark.entrants import Entrant, Policies, enter
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.record_files import Recorder, recording
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.starts import DEFAULT_SHUFFLES, Deals, Reshuffles, Starts
from golf_agents.policies.registry import BASELINES
from golf_agents.policies.specs import BuiltIn
from golf_agents.solvers.optima import shipped_optima
from golf_env.checks import integer, one_of
from golf_env.rules import OBJECTIVES, check_rules


def compare(
    policies: Policies,
    rules: str = "strict",
    deals: DealList = BENCHMARK_DEALS,
    seed: int = 0,
    *,
    objective: str = "strokes",
    regret: bool = False,
    shuffles: int = DEFAULT_SHUFFLES,
    ceilings: bool = False,
    record: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play policies on the same numbered deals. `result[label].strokes` has a value for each.

    Args:
        policies: names as `load_policy` takes them, `.jsonl` files of records, `label=NAME`, or
            a dict from labels to names or callables. Policies that share a label, or a list
            under one label, are pooled as seeds.
        deals: deal numbers, or text such as `1-10,42`.
        seed: for stochastic policies.
        objective: `strokes` or `win`; what differences and regret are measured in.
        regret: also play `shuffles` reshuffled stocks of each tabled layout.
        ceilings: also find the best possible results, with the stock hidden and known.
        record: a `.jsonl` file that keeps each hand as it ends. A second call goes on from it.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being played, the hands done and the hands in all.
    """
    check_rules(rules)
    one_of("objective", objective, OBJECTIVES)
    seed, numbers = integer("seed", seed, 0), parse_deals(deals)
    sets: list[Starts] = [Deals(numbers)]
    if regret:
        shipped_optima(rules, objective)
        sets.append(Reshuffles.of_each_layout(shuffles))

    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(open_pool(workers, cluster))
        entrants = enter(policies, rules)
        for entrant in entrants:
            for starts in sets:
                require_records(entrant, starts)
        recorders: dict[int, Recorder] = {}
        if record is not None:
            if not (recorders := _recorders(Path(record), entrants, rules, seed)):
                raise ValueError("there is nothing to record: every policy is a file of records")
            earlier = stack.enter_context(recording(list(recorders.values())))
            for index, recorded in zip(recorders, earlier, strict=True):
                entrants[index] = replace(entrants[index], recorded=recorded)

        results = {}
        for label in dict.fromkeys(entrant.label for entrant in entrants):
            pooled = {i: each for i, each in enumerate(entrants) if each.label == label}
            replicas, *reshuffled = (
                [
                    play_all(entrant, starts, rules, seed, pool, recorders.get(index), progress)
                    for index, entrant in pooled.items()
                ]
                for starts in sets
            )
            specs = [each.spec for each in pooled.values()]
            results[label] = PolicyResult(
                label,
                rules,
                numbers,
                replicas,
                is_baseline=all(isinstance(s, BuiltIn) and s.name in BASELINES for s in specs),
                regret=regret_of(reshuffled[0], rules, objective) if regret else None,
                curves=[spec.folder.curve() for spec in specs if spec.folder],
            )
        best = (
            [hidden_ceiling(rules), known_ceiling(numbers, rules, pool, progress)]
            if ceilings
            else []
        )
    return Comparison(rules, numbers, seed, objective, results, best, shuffles if regret else None)


def _recorders(
    path: Path, entrants: Sequence[Entrant], rules: str, seed: int
) -> dict[int, Recorder]:
    """By index, for the entrants that play. Those that came as records have their own files."""
    return {
        index: Recorder(
            path.absolute(),
            rules,
            {
                "policy": entrant.label,
                "run": entrant.replica,
                "seed": seed,
                "fingerprint": entrant.fingerprint,
            },
        )
        for index, entrant in enumerate(entrants)
        if entrant.can_play
    }
