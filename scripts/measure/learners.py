"""SB3's algorithms with `sb3_model`'s default settings."""

import json
import time
import zlib

import numpy as np
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO
from stable_baselines3 import A2C, DQN, PPO

from golf_agents import regret, sb3_model, sb3_vec_env
from golf_agents.sb3.defaults import ALGORITHMS, NETWORKS
from golf_env import __version__
from measure.common import RUNS, markdown

STEPS, SEEDS, ENVS = 262_144, 3, 64
ROWS = [(each, "card") for each in (PPO, DQN, A2C, MaskablePPO, QRDQN, TRPO)]
ROWS += [(PPO, "mlp"), (DQN, "mlp")]


def learners() -> str:
    """Regret on the validation layouts of the small game."""
    rows = []
    for algorithm, network in ROWS:
        runs = [kept_run(algorithm, network, seed) for seed in range(SEEDS)]
        mean, seconds = np.mean(runs, axis=0)
        by_seed = ", ".join(f"{each:.2f}" for each, _ in runs)
        rows.append([algorithm.__name__, network, f"{mean:.2f}", by_seed, f"{seconds:.0f}"])
    return markdown(["algorithm", "network", "regret", "by seed", "processor seconds"], rows)


def kept_run(algorithm: type, network: str, seed: int) -> list[float]:
    """One training's regret and seconds. They stay in `runs/` until its settings change."""
    settings = __version__, STEPS, ENVS, ALGORITHMS[algorithm][network], NETWORKS[network]
    digest = zlib.crc32(repr(settings).encode())
    path = RUNS / f"learner-{algorithm.__name__}-{network}-{seed}-{digest:08x}.json"
    if not path.exists():
        torch.set_num_threads(1)
        began = time.process_time()
        model = sb3_model(algorithm, sb3_vec_env(ENVS, size="small"), network, seed=seed)
        model.learn(STEPS)
        seconds = time.process_time() - began
        RUNS.mkdir(exist_ok=True)
        path.write_text(json.dumps([regret(model).mean, seconds]))
    return list(json.loads(path.read_text()))
