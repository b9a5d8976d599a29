"""What training costs, and what it gives."""

import functools
import tempfile

from golf_agents import compare, regret, train
from golf_agents.learners.config import load_config
from golf_agents.learners.folder import TrainingFolder
from golf_agents.pretrained import SHIPPED, shipped_folder
from golf_agents.speed.training import times_to_pass_deepest
from golf_env import RULES
from measure.common import LEARNERS, WORKERS, markdown, timed


def training_costs() -> str:
    rows = []
    for name in LEARNERS:
        for rules in RULES:
            manifest = TrainingFolder(shipped_folder(name, rules)).manifest()
            config, cost = manifest["config"], manifest["cost"]
            shape = f"{config['width']} × {config['layers']}"
            counts = f"{cost['hands']:,}", f"{cost['steps']:,}"
            start = config.get("start_from", "")
            start = start if start.partition("/")[0] in SHIPPED else "–"  # a stage of its own
            time = config.get("cores", 1), f"{cost['seconds'] / 60:.0f}"
            rows.append([f"{name}, {rules}", start, shape, *counts, *time])
    header = ["agent", "starts from", "width × layers", "hands", "steps", "cores", "minutes"]
    return markdown(header, rows)


def short_trainings() -> str:
    rows = []
    for name in ("small", "demo", "afterstate-short"):
        with tempfile.TemporaryDirectory() as folder:
            seconds = timed(functools.partial(train, name, folder, deals=None))
            size = load_config(name).size
            pair = compare([folder, "longest-chain"], size=size, workers=WORKERS)
            figures = regret(folder, deals="test").text(), pair.difference(folder).text(signed=True)
        rows.append([f"`{name}`", size, f"{seconds:.0f}", *figures])
    return markdown(["config", "size", "seconds", "regret", "vs longest-chain"], rows)


def passing() -> str:
    rows = [
        [each.name, "yes" if each.passed else "no", f"{each.seconds:.0f}", f"{each.strokes:.2f}"]
        for each in times_to_pass_deepest(limit=120)
    ]
    return markdown(["trainer", "passed", "seconds", "strokes then"], rows)
