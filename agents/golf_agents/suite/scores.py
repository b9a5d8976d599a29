"""From one learner's runs to its scores."""

import functools
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents.benchmark import statistics
from golf_agents.benchmark.samples import Entry, Metric, Sample
from golf_agents.benchmark.statistics import Estimate, json_fields
from golf_agents.suite.stored import Measured
from golf_agents.suite.tasks import TASKS

GREEDY_FILE = Path(__file__).with_name("greedy.json")
SCORE, GAP = Metric("score", 0, 1, sign=-1), Metric("gap", -35, 35)


@functools.cache
def greedy_regrets() -> dict[str, dict[str, list[float]]]:
    """By set of layouts and task: one figure, or one for each layout that a seed may pick."""
    return json.loads(GREEDY_FILE.read_text())


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnerScores(Entry):
    """Its samples are `score`, each task's score by its name, `TASK_regret` and `gap`."""

    runs: Sequence[Measured] = field(repr=False)
    is_reference: bool = False

    @functools.cached_property
    def by_task(self) -> dict[str, list[Measured]]:
        """The runs of each task that it has any of."""
        runs = {task: [run for run in self.runs if run.task == task] for task in TASKS}
        return {task: own for task, own in runs.items() if own}

    @property
    def seeds(self) -> int:
        return max(map(len, self.by_task.values()), default=0)

    @functools.cached_property
    def samples(self) -> Mapping[str, Sample]:
        scores, others = {}, {}
        for task, runs in self.by_task.items():
            regrets = np.array([run.regrets for run in runs])
            metric = Metric.regret("regret", TASKS[task].objective, can_be_lucky=True)
            scores[task] = _cut(1 - regrets / self.greedy(task))
            others[f"{task}_regret"] = Sample(metric, regrets)
            if TASKS[task].seen:
                others["gap"] = _gap(regrets, np.array([run.seen for run in runs]))
        if self.missing:  # a mean over the seeds that did not fail would flatter it
            return scores | others
        # Layout by layout, since tasks share them.
        overall = Sample(SCORE, np.mean([each.values for each in scores.values()], axis=0))
        return {"score": overall} | scores | others

    @property
    def missing(self) -> list[str]:
        """The tasks that lack any of its seeds."""
        seeds = {run.seed for run in self.runs} or {0}
        return [task for task in TASKS if len(self.by_task.get(task, ())) < len(seeds)]

    def seeds_of(self, metric: str) -> list[int]:
        """The seed of each row of that sample."""
        task = {"score": "small", "gap": "few-layouts"}.get(metric, metric.removesuffix("_regret"))
        return [run.seed for run in self.by_task.get(task, ())]

    def with_seeds(self, seeds: Collection[int]) -> "LearnerScores":
        return replace(self, runs=[run for run in self.runs if run.seed in seeds])

    def greedy(self, task: str) -> float:
        """The regret of `greedy` on the same layouts."""
        runs = self.by_task[task]
        known = greedy_regrets()[runs[0].layouts][task]
        return float(np.mean([known[run.seed % len(known)] for run in runs]))

    def curve(self, task: str) -> list[tuple[int, float]]:
        """Steps and regret, as the mean of the seeds, at the checkpoints that they all have."""
        runs = self.by_task[task]
        early = [dict(run.curve) for run in runs]
        shared = [steps for steps in early[0] if all(steps in each for each in early)]
        curve = [(steps, float(np.mean([each[steps] for each in early]))) for steps in shared]
        steps = round(np.mean([run.steps for run in runs]))
        return [*curve, (steps, self.estimate(f"{task}_regret").mean)]

    def seconds(self, task: str) -> float:
        """What one seed's training took."""
        return float(np.mean([run.seconds for run in self.by_task[task]]))

    def facts(self) -> dict[str, Any]:
        return {"seeds": self.seeds, "reference": self.is_reference}

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        overall = self.estimate("score") if "score" in self.samples else None
        fields = {"name": self.name, "score": None, **json_fields(score=overall), **self.facts()}
        fields["tasks"] = {task: self._task_fields(task) for task in self.by_task}
        fields["missing"] = self.missing
        return fields | ({"runs": [run.as_dict() for run in self.runs]} if whole else {})

    def _task_fields(self, task: str) -> dict[str, Any]:
        figures = {"regret": self.estimate(f"{task}_regret"), "score": self.estimate(task)}
        figures |= {"gap": self.estimate("gap")} if TASKS[task].seen else {}
        return json_fields(**figures) | {
            "seeds": len(self.by_task[task]),
            "curve": self.curve(task),
            "regret_by_seed": {run.seed: np.mean(run.regrets) for run in self.by_task[task]},
            "greedy_regret": self.greedy(task),
            "seconds": self.seconds(task),
        }

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        runs = [Measured.of(run) for run in saved["runs"]]
        return {"name": str(saved["name"]), "runs": runs, "is_reference": saved["reference"]}


def _cut(scores: np.ndarray) -> Sample:
    """A score beyond 0 or 1 counts as that. It keeps its spread, unless it is clearly beyond."""
    estimate = Estimate(*np.clip(statistics.mean(scores), 0, 1).tolist())
    spread = (scores - scores.mean()) * (estimate.low < estimate.high)
    return Sample(SCORE, estimate.mean + spread, stated=estimate)


def _gap(unseen: np.ndarray, seen: np.ndarray) -> Sample:
    """The two sets of layouts are independent, and each seed plays both."""
    gaps = unseen - seen.mean(axis=1, keepdims=True)
    of_seen = statistics.mean(seen.mean(axis=0) - seen.mean())
    return Sample(GAP, gaps, stated=statistics.mean(gaps).plus(of_seen))
