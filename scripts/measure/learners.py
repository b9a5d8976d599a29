"""`sb3_model`'s default settings, for the algorithms that are not the suite's references."""

import json
import time
import zlib

import numpy as np
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO
from stable_baselines3 import A2C

from golf_agents import regret, sb3_model, sb3_vec_env
from golf_agents.sb3.defaults import ALGORITHMS, NETWORKS
from golf_env import __version__
from measure.common import RUNS, markdown

STEPS, SEEDS, ENVS = 262_144, 3, 64


def learners() -> str:
    """Regret on the validation layouts of the small game."""
    rows = []
    for algorithm in (A2C, MaskablePPO, QRDQN, TRPO):
        runs = [kept_run(algorithm, seed) for seed in range(SEEDS)]
        mean, seconds = np.mean(runs, axis=0)
        by_seed = ", ".join(f"{each:.2f}" for each, _ in runs)
        rows.append([algorithm.__name__, f"{mean:.2f}", by_seed, f"{seconds:.0f}"])
    return markdown(["with the card network", "regret", "by seed", "processor seconds"], rows)


def kept_run(algorithm: type, seed: int) -> list[float]:
    """One training's regret and seconds. They stay in `runs/` until its settings change."""
    settings = __version__, STEPS, ENVS, ALGORITHMS[algorithm]["card"], NETWORKS["card"]
    digest = zlib.crc32(repr(settings).encode())
    path = RUNS / f"learner-{algorithm.__name__}-card-{seed}-{digest:08x}.json"
    if not path.exists():
        torch.set_num_threads(1)
        began = time.process_time()
        model = sb3_model(algorithm, sb3_vec_env(ENVS, size="small"), seed=seed)
        model.learn(STEPS)
        seconds = time.process_time() - began
        RUNS.mkdir(exist_ok=True)
        path.write_text(json.dumps([regret(model).mean, seconds]))
    return list(json.loads(path.read_text()))
