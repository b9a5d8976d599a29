"""Speed. These sections need a quiet machine."""

import functools
import os
import statistics
import tracemalloc
from collections.abc import Callable

import numpy as np

from against_black_hole_solver import race
from golf_agents import compare, review_policies, solve_hidden
from golf_agents.solvers.hidden import memory_needed
from golf_agents.speed.environments import environment_speeds
from golf_agents.speed.training import training_speed
from golf_env import RULES, numbered_deal
from measure.common import markdown, timed


def speed() -> str:
    from golf_agents.speed.with_jax import jax_speed

    rows = [
        [each.name, f"{each.steps_per_second:,.0f}", each.peer, f"{each.ratio:.1f}×"]
        for each in (*environment_speeds(), jax_speed(), training_speed(6))
    ]
    return markdown(["what", "steps a second", "against", "ratio"], rows)


def scaling() -> str:
    def job(name: str, deals: int, workers: int = 1, rules: str = "strict") -> Callable[[], object]:
        return lambda: compare(name, rules, range(1, deals + 1), workers=workers)

    for name in ("longest-chain", "rollouts"):
        job(name, 1)()  # compiles and imports
    job("afterstate-win-v0", 1, rules="wrap")()
    pairs = {
        "`longest-chain`: 50,000 deals against 5,000": (
            job("longest-chain", 50_000),
            job("longest-chain", 5_000),
        ),
        "`rollouts` on 30,000 deals: one worker against two": (
            job("rollouts", 30_000),
            job("rollouts", 30_000, workers=2),
        ),
        "250 deals under `wrap`: `afterstate-win-v0` against `afterstate`": (
            job("afterstate-win-v0", 250, rules="wrap"),
            job("afterstate", 250, rules="wrap"),
        ),
    }
    rows = []
    for name, (slower, faster) in pairs.items():
        least, median, most = sorted(timed(slower) / timed(faster) for _ in range(3))
        rows.append([name, f"{median:.1f}×", f"{least:.1f}–{most:.1f}"])
    return markdown(["time taken", "median ratio", "range of three runs"], rows)


def known_stock() -> str | None:
    if not (program := os.environ.get("BLACK_HOLE_SOLVE")):
        return None
    races = {rules: race(program, rules, range(1, 201)) for rules in RULES}
    rows = [
        [rules, f"{1000 * ours:.2f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.0f}×"]
        for rules, (ours, theirs) in races.items()
    ]
    return markdown(["rules", "ms a deal", "Black Hole Solver", "ratio"], rows)


def hidden_stock() -> str:
    deals, board = range(1, 13), numbered_deal(1)
    late = board._replace(stock=board.stock[-6:])
    solve_hidden(late)  # compiles
    seconds = [timed(functools.partial(solve_hidden, deal)) for deal in deals]
    gigabytes = [memory_needed(deal) / 1e9 for deal in deals]
    rows = [
        [name, f"{pick(seconds):.1f}", f"{pick(gigabytes):.2f}"]
        for name, pick in (("deals 1–12, mean", statistics.mean), ("deals 1–12, most", max))
    ]
    last = f"{timed(lambda: solve_hidden(late)):.2f}", f"{memory_needed(late) / 1e9:.2f}"
    return markdown(["position", "seconds", "GB"], [*rows, ["35 cards, six in the stock", *last]])


def exact_costs() -> str:
    """Time and peak memory as multiples of one solve's, on six validation layouts."""
    tasks: dict[str, Callable[[int], object]] = {
        "one solve": solve_hidden,
        "playing and reviewing 200 hands of `longest-chain`": lambda deal: review_policies(
            "longest-chain", deals=deal, shuffles=200
        ),
        "`optimal` playing one hand": lambda deal: compare("optimal", deals=deal),
    }
    for task in tasks.values():
        task(10_007)  # compiles
    costs = np.array(
        [[_cost(task, deal) for task in tasks.values()] for deal in range(10_001, 10_007)]
    )
    ratios = (costs / costs[:, :1]).transpose(1, 2, 0)  # [task, time or memory, deal]
    rows = [
        [name, *(f"{np.median(each):.2f}× ({each.min():.2f}–{each.max():.2f})" for each in both)]
        for name, both in zip(tasks, ratios, strict=True)
    ]
    return markdown(["against one solve: median and range", "time", "memory"], rows[1:])


def _cost(task: Callable[[int], object], deal: int) -> tuple[float, float]:
    seconds = timed(lambda: task(deal))
    tracemalloc.start()  # it sees NumPy's arrays, and slows Python down
    task(deal)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak
