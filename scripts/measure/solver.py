"""The hidden-stock solver against that of an earlier release. It needs a quiet machine.

    git worktree add ../released 1a5d9e5
    RELEASED=../released python scripts/results.py solver_gains

Each version solves in a process of its own, which runs this file, and the two take turns.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil

from golf_agents import solve_hidden
from golf_env import numbered_deal

DEALS = range(10_001, 10_021)
GAMES = (
    ("full", "strict"), ("full", "queens"), ("full", "wrap"),
    ("medium", "strict"), ("medium", "wrap"), ("small", "strict"), ("small", "wrap"),
)  # fmt: skip

Solver = Callable[[int, str, str], list[float]]  # it gives what `_serve` prints


def solver_gains() -> str | None:
    from measure.common import markdown  # the release's process must import nothing of today's

    if not (released := os.environ.get("RELEASED")):
        return None
    rows = []
    with _solver(Path(released).resolve()) as old, _solver(Path(__file__).parents[2]) as new:
        for size, rules in GAMES:
            found = np.array([[solve(deal, size, rules) for solve in (old, new)] for deal in DEALS])
            if (gap := np.ptp(found[..., 0], axis=1).max()) >= 1e-4:
                raise SystemExit(f"the two solvers differ by {gap} on {size} {rules} layouts")
            before, now = found[..., 1:].mean(axis=0)
            ratios = (f"{ratio:.1f}×" for ratio in before / now)
            rows.append([f"{size}, {rules}", f"{now[0]:.2g}", f"{now[2] / 1e6:,.1f}", *ratios])
            print(*rows[-1], f"(values differ by {gap:.0e} at most)", flush=True)
    gains = ["as fast", "in CPU time", "less memory", "with Python's own"]
    return markdown(["game", "seconds", "MB", *gains], rows)


@contextlib.contextmanager
def _solver(checkout: Path) -> Iterator[Solver]:
    if not (checkout / "agents" / "golf_agents").is_dir():
        raise SystemExit(f"{checkout} is no checkout of golf-env")
    paths = os.pathsep.join([str(checkout), str(checkout / "agents")])
    with subprocess.Popen(
        [sys.executable, "-P", __file__], env=os.environ | {"PYTHONPATH": paths},
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
    ) as process:  # fmt: skip

        def solve(deal: int, size: str, rules: str) -> list[float]:
            assert process.stdout
            print(deal, size, rules, file=process.stdin, flush=True)
            return list(json.loads(process.stdout.readline()))

        yield solve


def _serve() -> None:
    """For each line: the value, seconds, CPU seconds, peak bytes, and those with the process's."""
    solve_hidden(numbered_deal(1, "small"))  # compiles
    at_rest = psutil.Process().memory_info().rss
    for line in sys.stdin:
        deal, size, rules = line.split()
        board = numbered_deal(int(deal), size)
        if size == "full":  # tracing sees NumPy's arrays; it would slow only a brief solve down
            tracemalloc.start()
        began, cpu = time.perf_counter(), time.process_time()
        value = solve_hidden(board, rules).value
        times = time.perf_counter() - began, time.process_time() - cpu
        if not tracemalloc.is_tracing():
            tracemalloc.start()
            solve_hidden(board, rules)
        peak = tracemalloc.get_traced_memory()[1]
        print(json.dumps([value, *times, peak, peak + at_rest]), flush=True)
        tracemalloc.stop()


if __name__ == "__main__":
    _serve()
