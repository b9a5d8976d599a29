"""Running a learner on tasks and seeds: here, on workers or on a cluster."""

import contextlib
import importlib
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from golf_agents._support.executors import Execution, one_thread
from golf_agents.policies.user_code import USER_FAULTS, describe
from golf_agents.suite.learner import Learner
from golf_agents.suite.run import RunError, seed_globally, train
from golf_agents.suite.stored import Measured, RunFolder
from golf_agents.suite.tasks import Task


class _Job(NamedTuple):
    learner: Learner
    task: Task
    seed: int
    layout_sets: tuple[str, ...]  # that one training is measured on
    remote: bool


def run_suite(
    learner: Learner,
    folder: RunFolder,
    tasks: Sequence[Task],
    seeds: int,
    layout_sets: Sequence[str],
    execution: Execution,
) -> Iterator[str]:
    """Make the runs that a held folder lacks, and yield a line for each one that fails."""
    done = {(run.task, run.seed, name) for name in layout_sets for run in folder.runs(name)}
    jobs = []
    for seed in range(seeds):
        for task in tasks:
            missing = tuple(name for name in layout_sets if (task.name, seed, name) not in done)
            together = [(name,) for name in missing] if task.picks else [missing]
            remote = execution.cluster is not None
            jobs += [_Job(learner, task, seed, sets, remote) for sets in together if sets]
    if jobs:
        execution.report("runs", 0, len(jobs))
    for count, (job, outcome) in enumerate(execution.apart(_attempt, jobs), start=1):
        if isinstance(outcome, str):
            yield f"{learner.label} on {job.task.name}, seed {job.seed}: {outcome}"
        else:
            for run in outcome:
                run.learner, run.fingerprint = learner.label, learner.fingerprint
                folder.add(run)
        execution.report("runs", count, len(jobs))


def _attempt(job: _Job) -> list[Measured] | str:
    """What the run scored, or why it failed."""
    try:
        if job.learner.may_use_torch:  # only then can it be seeded, and held to one thread
            with contextlib.suppress(ImportError):
                importlib.import_module("torch")
        seed_globally(job.seed)  # for what its modules draw as they load
        with job.learner.loaded(job.remote) as learn, one_thread():
            return train(learn, job.task, job.seed, job.layout_sets)
    except RunError as error:
        return str(error)
    except USER_FAULTS as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = {file.name for file, _ in job.learner.code.values()}
        frame = next((f for f in reversed(frames) if Path(f.filename).name in own), frames[-1])
        return f"{' '.join(describe(error).split())} ({frame.filename}, line {frame.lineno})"
