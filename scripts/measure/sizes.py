"""The smaller games: their ladders, and what training on them teaches about the full one."""

import itertools
import tempfile
from pathlib import Path

import numpy as np

from golf_agents import BASELINES, compare, train
from golf_agents.learners.config import load_config
from golf_agents.learners.folder import TrainingFolder
from measure.common import LEARNERS, RUNS, kept_review, markdown, recorded_comparison
from measure.ladders import with_ceilings

_SEEDS = range(3)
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
