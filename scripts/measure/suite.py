"""The suite's constants and reference runs, and whether each task tests what it claims."""

import functools
import json
from collections.abc import Sequence

import numpy as np

from golf_agents import compare, evaluate_policies
from golf_agents._support.executors import Execution
from golf_agents.suite.learner import REFERENCES, Learner
from golf_agents.suite.results import REFERENCE_RUNS, read_folders
from golf_agents.suite.running import run_suite
from golf_agents.suite.scores import GREEDY_FILE
from golf_agents.suite.stored import RunFolder
from golf_agents.suite.tasks import LAYOUT_SETS, TASKS, Task
from golf_env.sizes import FULL, Size
from measure.common import WORKERS

SEEDS = 5


def write_greedy_regrets() -> None:
    regrets = {
        layouts: {name: _greedy_regrets(task, layouts) for name, task in TASKS.items()}
        for layouts in LAYOUT_SETS
    }
    GREEDY_FILE.write_text(json.dumps(regrets, indent=1) + "\n")


def _greedy_regrets(task: Task, layouts: str) -> list[float]:
    deals = task.picks[layouts] if task.picks else LAYOUT_SETS[layouts]
    regrets = _by_layout(deals, task.rules, task.size, task.objective)
    return np.round(regrets if task.picks else [np.mean(regrets)], 4).tolist()


@functools.cache
def _by_layout(deals: Sequence[int], rules: str, size: Size, objective: str) -> np.ndarray:
    """Exact in the small game. In the full one, `greedy` reaches too many states for that."""
    game = {"rules": rules, "deals": deals, "size": size, "objective": objective}
    if size == FULL:
        return compare("greedy", regret=True, shuffles=400, **game)["greedy"].regret_by_layout
    return evaluate_policies("greedy", **game)["greedy"].regret_by_layout


def run_references(names: Sequence[str] = REFERENCES) -> None:
    """As `golf suite run` with and without `--test`, but each training is measured on both."""
    for name in names:
        learner, folder = Learner.named(name), RunFolder(REFERENCE_RUNS / name)
        own = ["memory"] if name == "recurrent-ppo" else TASKS
        with folder.held_by(learner):
            chosen = [TASKS[task] for task in own]
            for failure in run_suite(
                learner, folder, chosen, SEEDS, [*LAYOUT_SETS], Execution(WORKERS)
            ):
                raise SystemExit(failure)
        (folder.path / ".lock").unlink(missing_ok=True)


def suite() -> str:
    """It makes only the runs that `reference_runs` lacks, so delete those to train them again."""
    write_greedy_regrets()
    run_references()
    return read_folders((), "test").table().markdown(escaped=False)
