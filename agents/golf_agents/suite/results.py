"""The suite's result: some learners beside the references, on one set of layouts."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents._support.deal_lists import format_deals
from golf_agents.benchmark import statistics
from golf_agents.benchmark.result import Result
from golf_agents.benchmark.samples import Metric
from golf_agents.benchmark.statistics import Estimate, json_fields
from golf_agents.display.charts import Bar, Bars, Lines
from golf_agents.display.tables import NOTHING, Table, marked
from golf_agents.suite.learner import REFERENCES
from golf_agents.suite.scores import SCORE, LearnerScores
from golf_agents.suite.stored import Measured, RunFolder
from golf_agents.suite.tasks import LAYOUT_SETS, TASKS, TASKS_VERSION

REFERENCE_RUNS = Path(__file__).with_name("reference_runs")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SuiteScores(Result[LearnerScores]):
    """Each learner's scores, by its name. The user's come first, and then the references."""

    kind, entry_type = "suite", LearnerScores
    main_metric = "score"

    layouts: str  # validation or test

    @classmethod
    def of(cls, folders: Mapping[Path, tuple[str, list[Measured]]], layouts: str) -> "SuiteScores":
        """From each folder's label and runs. Where a label is taken, the folder is named too."""
        taken = Counter([*REFERENCES, *(label for label, _ in folders.values())])
        learners = [
            LearnerScores(name=label + f" ({path})" * (taken[label] > 1), runs=runs)
            for path, (label, runs) in folders.items()
        ]
        for name in REFERENCES:
            runs = RunFolder(REFERENCE_RUNS / name).runs(layouts)
            learners.append(LearnerScores(name=name, runs=runs, is_reference=True))
        return cls(policies={each.name: each for each in learners}, layouts=layouts)

    @functools.cached_property
    def reference(self) -> LearnerScores:
        """The learner that differences are from by default: `ppo`."""
        return self[REFERENCES[0]]

    def metric(self, name: str | None = None) -> Metric:
        return super().metric(name) if name else SCORE

    def difference(
        self, label: str, other: str | None = None, metric: str | None = None
    ) -> Estimate | None:
        """One learner's score less another's, paired by layout and, where they have the same, seed.

        Args:
            label: whose score comes first.
            other: whose score is taken from it; by default that of `ppo`.
            metric: a task's name, or `TASK_regret`; by default the score over all tasks.

        Returns:
            The difference with its 95% interval, or `None` if either has not run that.
        """
        first, second = self[label], self.reference if other is None else self[other]
        metric = metric or "score"
        if metric == "score" or metric.startswith("one-layout"):  # there a seed picks the layout
            shared = set(first.seeds_of(metric)) & set(second.seeds_of(metric))
            first, second = first.with_seeds(shared), second.with_seeds(shared)
        if metric not in first.samples or metric not in second.samples:
            return None
        own, others = first.samples[metric], second.samples[metric]
        if first.seeds_of(metric) != second.seeds_of(metric):
            return own.minus(others)
        span = own.metric.most - own.metric.least
        return statistics.mean(own.values - others.values).within(-span, span)

    def setting(self) -> dict[str, Any]:
        return {"layouts": self.layouts, "tasks_version": TASKS_VERSION}

    def caption(self) -> str:
        deals = format_deals(LAYOUT_SETS[self.layouts])
        return f"{self.layouts} layouts (deals {deals}), version {TASKS_VERSION} of the tasks"

    def table(self) -> Table:
        """Scores by task."""
        notes = [
            "A score is the share of the way from greedy, at 0, to perfect play, at 1. Brackets "
            "are 95% intervals over seeds and layouts. There is no overall score while a "
            "task is missing, or lacks a seed that another has."
        ]
        if single := [each.title for each in self.values() if 1 in map(len, each.by_task.values())]:
            notes.append(f"With one seed, as {single[0]} has, they count only the layouts.")
        footer = [self._row("score", self._figure), self._row("seeds", _seeds)]
        return self._by_task("Scores", self._figure, footer, notes)

    def regret_table(self) -> Table:
        def regret(each: LearnerScores, task: str) -> str:
            return self._figure(each, f"{task}_regret")

        note = (
            "Regret is in strokes a hand, and for sparse in the chance of holing out. The gap is "
            "the regret of few-layouts on unseen layouts, less that on those it trained on."
        )
        return self._by_task("Regret", regret, [self._row("gap", self._figure)], [note])

    def time_table(self) -> Table:
        def seconds(each: LearnerScores, task: str) -> str:
            return f"{each.seconds(task):,.0f}" if task in each.by_task else NOTHING

        note = "It is processor time, without the measuring. The references' are from our machine."
        return self._by_task("Seconds of training for one seed", seconds, [], [note])

    def difference_tables(self) -> list[Table]:
        """Each of the user's learners against the others by task, and then every pair overall."""
        tables = []
        for own in (each for each in self.values() if not each.is_reference and each.runs):
            others = [each for each in self.values() if each is not own]
            rows = [
                [metric, *(self._signed(own, other, metric) for other in others)]
                for metric in own.by_task
            ]
            header = [own.title, *(f"vs {other.title}" for other in others)]
            tables.append(Table(header, rows, title=self._on("Paired differences by task")))
        scored = [each for each in self.values() if "score" in each.samples]
        rows = [[a.title, *(self._signed(a, b, "score") for b in scored)] for a in scored]
        header = ["learner", *(f"vs {each.title}" for each in scored)]
        return [*tables, Table(header, rows, title=self._on("Paired differences overall"))]

    def tables(self) -> list[Table]:
        return [self.table(), self.regret_table(), *self.difference_tables(), self.time_table()]

    def text(self, width: int = 10_000) -> str:
        """The tables for a terminal of this `width`. The scores come last, to stay in sight."""
        scores, *others = self.tables()
        return "\n\n".join(table.text(width) for table in [*others, scores])

    def markdown(self) -> str:
        """Each table, under its title."""
        return "\n\n".join(f"{table.title}\n\n{table.markdown()}" for table in self.tables())

    def latex(self) -> str:
        """A `tabular` of the booktabs package for each table, under a comment that names it."""
        return "\n\n".join(f"% {table.title}\n{table.latex()}" for table in self.tables())

    def bars(self, name: str | None = None) -> Bars:
        name, metric = name or "score", self.metric(name)
        bars = [
            Bar(each.title, each.estimate(name)) for each in self.values() if name in each.samples
        ]
        bars += [Bar(marked("perfect play"), (1, math.nan, math.nan), True)] * (metric == SCORE)
        return Bars.ranked(metric.title, bars, metric.is_percent, -metric.sign)

    def curves(self, task: str) -> Lines:
        """Regret against steps, as each learner's mean over its seeds."""
        lines = {
            each.title: [np.array(each.curve(task))] if task in each.by_task else []
            for each in self.values()
        }
        first = next(each for each in self.values() if task in each.by_task)
        levels = {"greedy": first.greedy(task), "perfect play": 0.0}
        return Lines(lines, levels, figure=f"regret in {TASKS[task].objective.unit}")

    def columns(self, entry: LearnerScores) -> Iterator[dict[str, Any]]:
        """Each run's final regret by deal."""
        for run in entry.runs:
            deals = list(TASKS[run.task].measured(run.layouts, run.seed))
            yield {"seed": run.seed, "unit": deals, "metric": run.task, "value": run.regrets}

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields = super().as_dict(whole=whole)
        fields["learners"] = fields.pop("policies")
        fields["differences"] = [
            {"learner": first, "other": second, "task": None if metric == "score" else metric}
            | json_fields(difference=difference)
            for (first, second), metric in itertools.product(
                itertools.combinations(self, 2), ["score", *TASKS]
            )
            if (difference := self.difference(first, second, metric))
        ]
        return fields

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        return super().keywords({"policies": saved["learners"]}) | {"layouts": saved["layouts"]}

    def _by_task(
        self,
        title: str,
        cell: Callable[[LearnerScores, str], str],
        footer: Sequence[Sequence[str]],
        notes: Sequence[str],
    ) -> Table:
        header = ["task", *(each.title for each in self.values())]
        return Table(
            header, [self._row(task, cell) for task in TASKS], footer, self._on(title), notes
        )

    def _on(self, title: str) -> str:
        return f"{title}, on {self.caption()}"

    def _row(self, name: str, cell: Callable[[LearnerScores, str], str]) -> list[str]:
        return [name, *(cell(each, name) for each in self.values())]

    def _figure(self, learner: LearnerScores, metric: str) -> str:
        if sample := learner.samples.get(metric):
            return sample.metric.text(sample.estimate)
        return "missing" if metric in TASKS and not learner.is_reference else NOTHING

    def _signed(self, first: LearnerScores, second: LearnerScores, metric: str) -> str:
        difference = first is not second and self.difference(first.name, second.name, metric)
        return SCORE.text(difference, signed=True) if difference else NOTHING


def _seeds(learner: LearnerScores, _: str) -> str:
    counts = sorted(map(len, learner.by_task.values())) or [0]
    return f"{counts[0]}" + f" to {counts[-1]}" * (counts[-1] > counts[0])


def read_folders(paths: Iterable[Path], layouts: str) -> SuiteScores:
    folders = {}
    for path in paths:
        if runs := RunFolder(path).runs(layouts):
            folders[path] = runs[-1].learner, runs
        elif other := [name for name in LAYOUT_SETS if RunFolder(path).runs(name)]:
            advice = (
                "pass --test" if other == ["test"] else "leave out --test, or run with it first"
            )
            raise ValueError(f"{path} has runs on the {other[0]} layouts only: {advice}")
        else:
            raise ValueError(f"{path} is no folder that `golf suite run` has stored a run in")
    return SuiteScores.of(folders, layouts)
