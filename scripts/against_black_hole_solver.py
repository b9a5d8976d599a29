"""Time the known-stock solver beside Black Hole Solver on one core, and check that they agree.

python scripts/against_black_hole_solver.py PATH/TO/black-hole-solve [--deals 1-200]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from golf_agents import solve
from golf_agents._support.deal_lists import parse_deals
from golf_env import RULES, write_board

FLAGS = {"strict": [], "queens": ["--queens-on-kings"], "wrap": ["--wrap-ranks"]}


class Race(NamedTuple):
    ours: float  # seconds a deal
    theirs: float


def race(program: str, rules: str, deals: Sequence[int]) -> Race:
    """Black Hole Solver's time includes starting it for each deal, which takes a millisecond."""
    solve(deals[0], rules)  # compiles
    began = time.perf_counter()
    solutions = [solve(deal, rules) for deal in deals]
    ours, theirs = time.perf_counter() - began, 0.0
    with tempfile.TemporaryDirectory() as folder:
        board = Path(folder, "board.txt")
        for deal, solution in zip(deals, solutions, strict=True):
            board.write_text(write_board(deal, "black-hole-solver"))
            began = time.perf_counter()
            command = [program, "--game", "golf", *FLAGS[rules], str(board)]
            verdict = subprocess.run(command, capture_output=True, text=True).stdout[:20]
            theirs += time.perf_counter() - began
            if not verdict.startswith("Unsolved!" if solution.strokes else "Solved!"):
                raise SystemExit(
                    f"{rules} deal {deal}: we leave {solution.strokes}, and it says {verdict!r}"
                )
    return Race(ours / len(deals), theirs / len(deals))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", help="the path of black-hole-solve")
    parser.add_argument("--deals", type=parse_deals, default=range(1, 201))
    parser.add_argument("--rules", choices=RULES, nargs="+", default=RULES)
    arguments = parser.parse_args()
    if not shutil.which(arguments.program):
        parser.error(f"cannot run {arguments.program}")
    for rules in arguments.rules:
        ours, theirs = race(arguments.program, rules, arguments.deals)
        print(
            f"{rules}: the verdicts agree; {1000 * ours:.2f} ms a deal against "
            f"{1000 * theirs:.0f} ms, {theirs / ours:.0f}× as fast"
        )


if __name__ == "__main__":
    main()
