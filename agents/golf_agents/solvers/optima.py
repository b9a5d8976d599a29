"""The table of hidden-stock optima that regret is measured against."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from golf_agents._support.executors import Progress
from golf_agents._support.files import check_writable, write_atomically
from golf_env.checks import check_format
from golf_env.rules import RULES

TABLE_FORMAT = 1
SHIPPED_TABLE = Path(__file__).with_name("optima.csv")
LAYOUTS = range(1, 49)
TABLED = (*((rules, "strokes") for rules in RULES), ("wrap", "win"))

Optima = dict[tuple[int, str, str], float]  # by deal, rules and objective

_HEADER = ["format", "deal", "rules", "objective", "optimum"]


def shipped_optima(rules: str, objective: str) -> list[float]:
    """The optimum for each of `LAYOUTS`."""
    if (rules, objective) not in TABLED:
        raise ValueError(f"the best chance of holing out is tabled for wrap rules, not {rules}")
    table = read_table(SHIPPED_TABLE)
    return [table[deal, rules, objective] for deal in LAYOUTS]


def read_table(path: Path) -> Optima:
    try:
        header, *rows = csv.reader(path.read_text().splitlines())
        if header != _HEADER:
            raise ValueError(f"its first line is not {','.join(_HEADER)}")
        check_format("it", max((int(row[0]) for row in rows), default=1), TABLE_FORMAT)
        return {(int(deal), rules, goal): float(value) for _, deal, rules, goal, value in rows}
    except (ValueError, IndexError, csv.Error) as error:
        raise ValueError(f"cannot read {path} as a table of optima: {error}") from None


def compute_table(
    path: Path,
    deals: Sequence[int] = LAYOUTS,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Optima:
    """Solve whatever the file lacks, saving after each solve."""
    from golf_agents.solvers.many import solve_hidden_tasks  # reading a table needs no Numba

    check_writable(path)
    table = read_table(path) if path.exists() and path.stat().st_size else {}
    missing = [(deal, *column) for column in TABLED for deal in deals]
    missing = [key for key in missing if key not in table]
    optima = solve_hidden_tasks(missing, workers, cluster, progress)
    for key, optimum in zip(missing, optima, strict=True):
        table[key] = round(optimum.value, 5)
        text = io.StringIO()
        rows = [(TABLE_FORMAT, *key, f"{value:.5f}") for key, value in table.items()]
        csv.writer(text, lineterminator="\n").writerows([_HEADER, *rows])
        write_atomically(path, text.getvalue())
    return table
