"""For each task of the suite, a change to a learner that should help there and not on `small`."""

from stable_baselines3 import DQN

from golf_agents import sb3_model
from golf_agents._support.executors import Execution
from golf_agents.suite.learner import Learner
from golf_agents.suite.results import REFERENCE_RUNS, SuiteScores
from golf_agents.suite.run import Run
from golf_agents.suite.running import run_suite
from golf_agents.suite.scores import LearnerScores
from golf_agents.suite.stored import RunFolder
from golf_agents.suite.tasks import TASKS
from measure.common import RUNS, WORKERS, markdown
from measure.suite import SEEDS

# By task: the change in words, and the learner before and after it.
CONTRASTS = {
    "full": ("PPO for DQN", "dqn", "ppo"),
    "one-layout": ("DQN for PPO", "ppo", "dqn"),
    "few-layouts": ("PPO for DQN", "dqn", "ppo"),
    "delayed": ("three-step returns for one-step", "dqn", "three_step"),
    "noisy": ("one-step returns for three-step", "three_step", "dqn"),
    "sparse": ("PPO for DQN", "dqn", "ppo"),
    "memory": ("an LSTM in PPO", "ppo", "recurrent-ppo"),
}


def three_step(run: Run) -> None:
    model = sb3_model(DQN, run.sb3_vec_env(128, dtype="int8"), seed=run.seed, n_steps=3)
    run.watch(model)
    model.learn(run.steps)


def suite_contrasts() -> str:
    rows = []
    for task, (change, before, after) in CONTRASTS.items():
        pair = {name: _scores(name, ["small", task]) for name in (before, after)}
        scores = SuiteScores(policies=pair, layouts="validation")
        gains = (scores.difference(after, before, each) for each in (task, "small"))
        rows.append([f"`{task}`", change, *(gain.text(signed=True) for gain in gains if gain)])
    return markdown(["task", "change", "there", "on `small`"], rows)


def _scores(name: str, tasks: list[str]) -> LearnerScores:
    """What the references do not ship is trained once, and stays in `runs/`."""
    shipped = RunFolder(REFERENCE_RUNS / name).runs("validation")
    missing = [TASKS[task] for task in tasks if all(run.task != task for run in shipped)]
    learner = Learner(name, __name__, name, {}) if name in globals() else Learner.named(name)
    with (folder := RunFolder(RUNS / f"contrast-{name}")).held_by(learner):
        for failure in run_suite(
            learner, folder, missing, SEEDS, ["validation"], Execution(WORKERS)
        ):
            raise SystemExit(failure)
    return LearnerScores(name=name, runs=shipped + folder.runs("validation"))
