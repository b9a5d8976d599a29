"""Measure the figures of docs/results.md again, and write them between its markers.

python scripts/results.py [SECTION...]

With no section named it does them all. The timed ones need a quiet machine. Set
BLACK_HOLE_SOLVE to that solver's program to time it too, and WORKERS to use fewer cores.
"""

import functools
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from against_black_hole_solver import race

import golf_agents
from golf_agents import BASELINES, Comparison, compare, solve_hidden, train
from golf_agents._support.machine import cores
from golf_agents.benchmark.statistics import share
from golf_agents.display import plots
from golf_agents.display.tables import Table
from golf_agents.experiments.training import headline
from golf_agents.learners.folder import TrainingFolder
from golf_agents.play.single import play_one
from golf_agents.policies.tips import TERMS
from golf_agents.pretrained import shipped_folder
from golf_agents.report.gif import gif
from golf_agents.report.page import ladder_figure
from golf_agents.solvers.hidden import memory_needed
from golf_agents.speed.environments import environment_speeds
from golf_agents.speed.training import times_to_pass_deepest, training_speed
from golf_env import DRAW, RULES, numbered_deal
from golf_env.records import Record

DOCS = Path(__file__).parents[1] / "docs"
RUNS = DOCS.parent / "runs"
WORKERS = int(os.environ.get("WORKERS", cores()))
LEARNERS = ("ppo", "afterstate")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return Table(header, [[*map(str, row)] for row in rows]).markdown()


def measure(section: str, names: list[str], rules: str, **options: Any) -> Comparison:
    """A long comparison, recorded until it ends so that an interruption loses nothing."""
    RUNS.mkdir(exist_ok=True)
    record = RUNS / f"results-{section}.jsonl"
    comparison = compare(names, rules, record=record, workers=WORKERS, **options)
    record.unlink()
    return comparison


def ladder(rules: str) -> str:
    strict = rules == "strict"
    names = [*BASELINES, *LEARNERS, *(["afterstate-search"] if strict else [])]
    comparison = measure(rules, names, rules, regret=strict, ceilings=True)
    for name in LEARNERS:
        TrainingFolder(shipped_folder(name, rules)).note(
            result=headline(comparison[name], comparison.objective)
        )
    if strict:
        search_result = headline(comparison["afterstate-search"], comparison.objective)
        TrainingFolder(shipped_folder("afterstate", rules)).note(search_result=search_result)
        (DOCS / "ladder.png").write_bytes(plots.png(ladder_figure(comparison)))
    return comparison.table().markdown()


def holing_out() -> str:
    name = "afterstate-win"
    comparison = measure(
        "win", [name], "wrap", objective="win", regret=True, shuffles=100, ceilings=True
    )
    TrainingFolder(shipped_folder(name, "wrap")).note(
        win_result=headline(comparison[name], comparison.objective)
    )
    return comparison.table().markdown()


def training_costs() -> str:
    rows = []
    for name in LEARNERS:
        for rules in RULES:
            manifest = TrainingFolder(shipped_folder(name, rules)).manifest()
            config, cost = manifest["config"], manifest["cost"]
            shape = f"{config['width']} × {config['layers']}"
            counts = f"{cost['hands']:,}", f"{cost['steps']:,}", f"{cost['seconds'] / 60:.0f}"
            rows.append([f"{name}, {rules}", shape, *counts])
    return markdown(["agent", "width × layers", "hands", "steps", "minutes"], rows)


def seeds() -> str:
    """The agents for queens rules, which are the cheapest to train again."""
    rows = []
    for name in LEARNERS:
        config = TrainingFolder(shipped_folder(name, "queens")).config()
        out = RUNS / f"{name}-queens-seed-1"
        train(config, out, seed=1, resume=out.exists(), deals=None)
        pair = compare({"0": name, "1": out}, "queens", workers=WORKERS)
        difference = pair.difference("1", "0").text(signed=True)
        rows.append(
            [name, *(f"{each.mean_strokes.mean:.2f}" for each in pair.values()), difference]
        )
    return markdown(
        ["agent, queens rules", "seed 0 (shipped)", "seed 1", "paired difference"], rows
    )


def tips() -> str:
    names = {term: f"tips-without-{term}" for term in TERMS}
    columns = []
    for rules in ("strict", "wrap"):
        result = compare({"all": "tips", "chain": "longest-chain", **names}, rules, workers=WORKERS)
        columns.append(
            [result.difference(off, "all").text(3, signed=True) for off in [*names, "chain"]]
        )
    labels = [*(f"`{term}`" for term in TERMS), "all of it, against the policy `longest-chain`"]
    return markdown(["term", "worth, strict", "worth, wrap"], zip(labels, *columns, strict=True))


def drawing(sample: int = 250) -> str:
    """Turns from strong play on which both a play and a draw were legal, each solved exactly."""
    played = compare("afterstate", deals="1-250").best()
    games = (game for i in range(250) for game in Record.parse(played.record(i)).games())
    turns = [game for game in games if DRAW in game.legal_actions()[1:]]
    gains = []
    for index in np.random.default_rng(0).choice(len(turns), sample, replace=False):
        values = solve_hidden(turns[index].board(), threads=WORKERS).action_values
        by_drawing = values.pop(DRAW)
        gains.append(min(values.values()) - by_drawing)
    better = np.array(gains) > 1e-4  # the solver's precision
    rows = [
        ["drawing is strictly best", share(better).text(1, percent=True)],
        ["strokes that it then saves, on average", f"{np.array(gains)[better].mean():.2f}"],
        ["`afterstate` draws", f"{played.voluntary_draw_rate:.1%}"],
    ]
    return markdown([f"on {sample} such turns", "figure"], rows)


def speed() -> str:
    rows = [
        [each.name, f"{each.steps_per_second:,.0f}", each.peer, f"{each.ratio:.1f}×"]
        for each in (*environment_speeds(), training_speed(6))
    ]
    return markdown(["what", "steps a second", "against", "ratio"], rows)


def passing() -> str:
    rows = [
        [each.name, "yes" if each.passed else "no", f"{each.seconds:.0f}", f"{each.strokes:.2f}"]
        for each in times_to_pass_deepest(limit=120)
    ]
    return markdown(["trainer", "passed", "seconds", "strokes then"], rows)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def short_trainings() -> str:
    rows = []
    for name in ("demo", "afterstate-short"):
        with tempfile.TemporaryDirectory() as folder:
            seconds = timed(functools.partial(train, name, folder, deals=None))
            strokes = compare(folder, workers=WORKERS).best().mean_strokes
        rows.append([f"`{name}`", f"{seconds:.0f}", strokes.text()])
    return markdown(["config", "seconds", "strokes"], rows)


def scaling() -> str:
    def job(name: str, deals: int, workers: int = 1, rules: str = "strict") -> Callable[[], object]:
        return lambda: compare(name, rules, range(1, deals + 1), workers=workers)

    for name in ("longest-chain", "rollouts", "afterstate-search"):
        job(name, 1)()  # compiles and imports
    pairs = {
        "`longest-chain`: 50,000 deals against 5,000": (
            job("longest-chain", 50_000),
            job("longest-chain", 5_000),
        ),
        "`rollouts` on 30,000 deals: one worker against two": (
            job("rollouts", 30_000),
            job("rollouts", 30_000, workers=2),
        ),
        "250 deals: `afterstate-search` against `afterstate`": (
            job("afterstate-search", 250),
            job("afterstate", 250),
        ),
        "the same under `wrap`, for `afterstate-win`": (
            job("afterstate-win", 250, rules="wrap"),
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
        [name, f"{pick(seconds):.1f}", f"{pick(gigabytes):.1f}"]
        for name, pick in (("deals 1–12, mean", statistics.mean), ("deals 1–12, most", max))
    ]
    last = f"{timed(lambda: solve_hidden(late)):.2f}", f"{memory_needed(late) / 1e9:.2f}"
    return markdown(["position", "seconds", "GB"], [*rows, ["35 cards, six in the stock", *last]])


def animation() -> None:
    record = play_one(golf_agents.load_policy("afterstate"), "afterstate", 2, "strict")
    (DOCS / "hand.gif").write_bytes(gif(list(record.games()), "afterstate, deal 2", 0.45))


SECTIONS: dict[str, Callable[[], str | None]] = {
    **{rules: functools.partial(ladder, rules) for rules in RULES},
    **{
        section.__name__: section
        for section in (
            holing_out, training_costs, seeds, tips, drawing, speed, passing, short_trainings,
            scaling, known_stock, hidden_stock, animation,
        )
    },
}  # fmt: skip


def main(names: list[str]) -> None:
    if unknown := set(names) - SECTIONS.keys():
        raise SystemExit(f"unknown section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    for name in names or SECTIONS:
        print(f"measuring {name}", flush=True)
        if table := SECTIONS[name]():
            print(table, flush=True)
            page = DOCS / "results.md"
            before, _, after = re.split(f"(?s)(<!-- {name} -->.*?<!-- end -->)", page.read_text())
            page.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- end -->{after}")


if __name__ == "__main__":
    main(sys.argv[1:])
