"""The table of hidden-stock optima that regret is measured against."""

import csv
import functools
import os
import time
from collections.abc import Sequence
from pathlib import Path

from golf_agents._support.executors import Execution
from golf_agents._support.files import csv_text, write_atomically
from golf_agents._support.outputs import OPTIMA, check_output
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective, as_objective
from golf_agents.solvers.hidden.jobs import solve_all
from golf_agents.solvers.many import OptimumJob
from golf_env.checks import check_format
from golf_env.encodings import decode
from golf_env.rules import RULES, check_rules
from golf_env.sizes import FULL, Size, as_size
from golf_env.starts import Start, name_start, size_of, sized

TABLE_FORMAT = 2  # format 1 has no size
SHIPPED_TABLE = Path(__file__).with_name("optima.csv")
TABLED = (*((rules, FEWEST_STROKES) for rules in RULES), ("wrap", HOLING_OUT))

Optima = dict[OptimumJob, float]

_MOST_LAYOUTS = 100_000
_HEADER = ["format", "deal", "rules", "objective", "optimum", "size"]
_SECONDS_BETWEEN_SAVES = 1


def optima_of(
    deals: Sequence[Start], rules: str, objective: Objective, known: Optima, execution: Execution
) -> list[float]:
    """Each layout's optimum. Those that are not `known` are solved, and added to it."""
    jobs = [OptimumJob(deal, rules, objective) for deal in deals]
    missing = [job for job in jobs if job not in known]
    for index, optimum in solve_all(missing, len(missing), execution):
        known[missing[index]] = optimum.value
    return [known[job] for job in jobs]


def read_tables(own: str | os.PathLike[str] | None = None) -> Optima:
    """The shipped optima, and those of the user's `own` table."""
    return _shipped() | ({} if own is None else read_table(Path(own)))


@functools.cache
def _shipped() -> Optima:
    return read_table(SHIPPED_TABLE)


def read_table(path: Path) -> Optima:
    try:
        header, *rows = filter(any, csv.reader(decode(path.read_bytes()).splitlines()))
        if header not in (_HEADER, _HEADER[:-1]):
            raise ValueError(f"its first line is not {','.join(_HEADER)}")
        check_format("it", max((int(row[0]) for row in rows), default=1), TABLE_FORMAT)
        if short := [row for row in rows if len(row) != len(header)]:
            raise ValueError(f"the row {','.join(short[0])!r:.60} does not fit its first line")
        return dict(_entry(*row[1:]) for row in rows)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"cannot read {path} as a table of optima: {error}") from None


def _entry(
    deal: str, rules: str, objective: str, optimum: str, size: str = "full"
) -> tuple[OptimumJob, float]:
    if not 0 <= float(optimum) <= as_objective(objective).most:
        raise ValueError(f"the optimum of deal {deal} cannot be {optimum}")
    start = sized(int(deal), as_size(size))
    return OptimumJob(start, check_rules(rules), as_objective(objective)), float(optimum)


def write_table(path: Path, optima: Optima) -> None:
    rows = [
        (TABLE_FORMAT, name_start(start)["deal"], *goal, f"{optimum:.5f}", str(size_of(start)))
        for (start, *goal), optimum in optima.items()
    ]
    rows.sort(key=lambda row: (row[5], row[3], RULES.index(row[2]), row[1]))
    write_atomically(path, csv_text([_HEADER, *rows], "\n"))


def compute_table(
    path: Path,
    deals: Sequence[int],
    rules: str | None = None,
    objective: str | None = None,
    execution: Execution = Execution(),
    size: Size = FULL,
) -> Optima:
    """Solve whatever the file lacks, saving as it goes.

    Without `rules` or `objective`, that is for each pair of them in `TABLED`.
    """
    check_output(path, OPTIMA)
    if len(deals) > _MOST_LAYOUTS:
        raise ValueError(f"too many deals: a table holds {_MOST_LAYOUTS:,} at most")
    goals = TABLED
    if rules or objective:
        goals = ((check_rules(rules or "strict"), as_objective(objective or "strokes")),)
    optima = read_table(path) if path.exists() and path.stat().st_size else {}
    jobs = (OptimumJob(sized(deal, size), *goal) for goal in goals for deal in deals)
    missing = [job for job in jobs if job not in optima]
    unsaved, next_save = False, 0.0
    try:
        for index, optimum in solve_all(missing, len(missing), execution):
            optima[missing[index]], unsaved = round(optimum.value, 5), True
            if time.monotonic() >= next_save:
                write_table(path, optima)
                unsaved, next_save = False, time.monotonic() + _SECONDS_BETWEEN_SAVES
    finally:
        if unsaved:
            write_table(path, optima)
    return optima
