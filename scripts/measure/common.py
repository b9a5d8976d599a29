"""What the sections share."""

import os
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from golf_agents import Comparison, Review, compare, review_policies
from golf_agents._support.machine import cores
from golf_agents.display.tables import Table
from golf_agents.policies.registry import parse_policy
from golf_agents.solvers.many import OptimumJob
from golf_agents.solvers.optima import SHIPPED_TABLE, read_table, write_table

DOCS = Path(__file__).parents[2] / "docs"
RUNS = DOCS.parent / "runs"
WORKERS = int(os.environ.get("WORKERS", cores()))
LEARNERS = ("ppo", "afterstate")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return Table(header, [[*map(str, row)] for row in rows]).markdown(escaped=False)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def recorded_comparison(
    names: Sequence[str], rules: str, objective: str = "strokes", size: str = "full"
) -> Comparison:
    """On the benchmark's deals. Each policy's hands stay in `runs/`, so none is played twice."""
    RUNS.mkdir(exist_ok=True)
    results: dict[str, Any] = {}
    for name in names:
        version = parse_policy(name, rules)[1].fingerprint()
        record = RUNS / f"results-{rules}-{size}-{name}-{version}.jsonl"
        alone = compare(name, rules, size=size, objective=objective, record=record, workers=WORKERS)
        results |= alone
    return replace(alone, policies=results)


def kept_review(names: Sequence[str], rules: str, deals: range, **options: Any) -> Review:
    """Its hands and solves stay in `runs/`, so that an interruption loses nothing."""
    RUNS.mkdir(exist_ok=True)
    versions = [parse_policy(name, rules)[1].fingerprint() for name in names]
    digest = zlib.crc32(repr((names, versions, deals, options)).encode())
    kept = {"record": RUNS / f"review-{rules}-{digest:08x}.jsonl", "keep": RUNS / "solved"}
    return review_policies(names, rules, deals, workers=WORKERS, **kept | options)


def table_pars(reviewed: Review, deals: range) -> None:
    """A layout's par is its optimum, so a review saves `golf table` the same solves.

    It stops if an optimum that ships already comes out differently.
    """
    hands, shipped = zip(deals, reviewed.reference.hands, strict=False), read_table(SHIPPED_TABLE)
    pars = {OptimumJob(deal, reviewed.rules, reviewed.objective): hand.par for deal, hand in hands}
    if gaps := {job: abs(pars[job] - shipped[job]) for job in pars.keys() & shipped.keys()}:
        print(f"{len(gaps)} shipped optima solved again moved by {max(gaps.values()):.0e} at most")
    if moved := [job for job, gap in gaps.items() if gap >= 1e-4]:
        raise SystemExit(f"{moved[0]} ships as {shipped[moved[0]]}, and is now {pars[moved[0]]}")
    write_table(SHIPPED_TABLE, pars | shipped)
