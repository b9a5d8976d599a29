"""The smaller games: their ladders, and what training on them teaches about the full one."""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np

from golf_agents import BASELINES, compare, train
from golf_agents.benchmark import statistics
from golf_agents.display import plots
from golf_agents.learners.config import load_config
from golf_agents.learners.folder import TrainingFolder
from measure.common import DOCS, LEARNERS, RUNS, WORKERS, kept_review, markdown, recorded_comparison
from measure.ladders import with_ceilings

_SEEDS = range(3)
# The hands of each stage, chosen so that both take about the same time.
_CURRICULA = {
    "full alone": {"full": 15_000},
    "small, then full": {"small": 30_000, "full": 10_000},
}
_NAMED_SIZES = ["small", "medium", "full"]
# The size and the hands of each training, chosen so that all take about the same number of steps.
_CARRIED = {"small": ("small", 20_000), "full": ("full", 9_000), "a mix": (_NAMED_SIZES, 12_500)}


def sized_ladder(size: str) -> str:
    names = [*BASELINES, *LEARNERS]
    reviewed = kept_review(names, "strict", range(1, 501), shuffles=4, size=size)
    comparison = recorded_comparison(names, "strict", size=size)
    return with_ceilings(comparison, "afterstate", reviewed, show_regret=True).markdown()


def carrying_over() -> str:
    RUNS.mkdir(exist_ok=True)
    agents: dict[str, list[Path]] = {name: [] for name in _CARRIED}
    for (name, (size, hands)), seed in itertools.product(_CARRIED.items(), _SEEDS):
        config = load_config("small", size=size, hands=hands, seed=seed)
        agents[name].append(train(config, tempfile.mkdtemp(prefix="sizes-", dir=RUNS), deals=None))
    players = agents | {name: name for name in ("longest-chain", "random")}
    played = [compare(players, deals="1-2000", size=size) for size in _NAMED_SIZES]

    def row(name: str) -> list[str]:
        strokes = [each[name].mean_strokes.text() for each in played]
        if name not in agents:
            return [f"`{name}`", "–", *strokes]
        steps = np.mean([TrainingFolder(each).manifest()["cost"]["steps"] for each in agents[name]])
        return [f"trained on {name}", f"{steps:,.0f}", *strokes]

    return markdown(["agent", "steps", *_NAMED_SIZES], map(row, players))


def curriculum() -> str:
    """The cost is processor time of one core, so a busy machine favours neither."""
    figure, axes = plots.canvas(7.0, 4.0)
    rows, scores = [], []
    for (name, stages), colour in zip(_CURRICULA.items(), (plots.GREEN, plots.GOLD), strict=True):
        folders, seconds, curves = zip(*(_staged(stages, seed) for seed in _SEEDS), strict=True)
        axes.plot(*np.mean(curves, axis=0).T, color=colour, label=name)
        result = compare({name: folders}, workers=WORKERS)[name]
        scores.append(result.by_run("strokes"))
        gap = statistics.paired_difference(scores[-1], scores[0]).text(signed=True)
        figures = f"{np.mean(seconds):.0f}", result.mean_strokes.text(), gap if rows else "–"
        rows.append([name, *figures])
    axes.set(xlabel="seconds of training, both stages counted", xlim=(0, None), ylim=(5, 9))
    axes.set(ylabel="mean strokes in full training hands")
    axes.legend(frameon=False)
    (DOCS / "curriculum.png").write_bytes(plots.png(figure))
    return markdown(["training", "seconds", "strokes", "difference"], rows)


def _staged(stages: dict[str, int], seed: int) -> tuple[Path, float, np.ndarray]:
    """The last stage's folder, the cost of all, and the last one's curve over that cost."""
    RUNS.mkdir(exist_ok=True)
    earlier, times, began = "", {}, time.process_time()

    def note_time(done: int, total: int, point: object) -> None:
        times[point] = times.get(point) or time.process_time() - began

    for size, hands in stages.items():
        config = load_config("small", size=size, hands=hands, start_from=earlier, seed=seed)
        out = tempfile.mkdtemp(prefix="curriculum-", dir=RUNS)
        earlier = str(train(config, out, watch=note_time, deals=None))
    curve = np.array([(times[each], each.strokes) for each in TrainingFolder(earlier).curve()])
    smoothed = [part.mean(axis=0) for part in np.array_split(curve, 15)]
    return Path(earlier), curve[-1, 0], np.array(smoothed)
