"""What was measured of one label: for each metric, a value by seed and unit."""

import functools
import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark import statistics
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.tables import marked, printable
from golf_agents.objectives import Objective
from golf_env.cards import TABLEAU


class Metric(NamedTuple):
    """How a kind of figure is estimated and written. The defaults are those of strokes."""

    title: str = ""  # of its column; one without a title is left out of the tables
    least: float = 0
    most: float = TABLEAU
    decimals: int = 2
    is_percent: bool = False
    is_event: bool = False  # whether each value is 0 or 1
    sign: int = 1  # or -1, if more is better

    @classmethod
    def share(cls, title: str = "", *, is_event: bool = True, sign: int = -1) -> Self:
        return cls(title, 0, 1, 1, is_percent=True, is_event=is_event, sign=sign)

    @classmethod
    def regret(cls, title: str, objective: Objective, *, can_be_lucky: bool = False) -> Self:
        """Only one that comes from scores can be lucky, and so below zero."""
        most, is_share = objective.most, objective.is_share
        return cls(title, -most * can_be_lucky, most, 1 if is_share else 2, is_share)

    def text(self, estimate: Estimate, *, signed: bool = False) -> str:
        return estimate.text(self.decimals, signed=signed, percent=self.is_percent)


@dataclass(frozen=True, eq=False)
class Sample:
    """One metric's values, shaped (seeds, n).

    `units` names what each of the n is from, such as a layout. Values that share a unit are not
    independent. Without `units`, each value is its own.
    """

    metric: Metric
    values: NDArray[Any]
    units: Sequence[Hashable] | None = None
    stated: Estimate | None = None  # where it does not follow from `values`

    @functools.cached_property
    def _unit_numbers(self) -> NDArray[np.intp]:
        numbers: dict[Hashable, int] = {}
        return np.array([numbers.setdefault(each, len(numbers)) for each in self.units or ()], int)

    @property
    def _clusters(self) -> statistics.Clusters:
        numbers = self._unit_numbers
        return numbers if numbers.max(initial=0) < len(numbers) - 1 else None

    @functools.cached_property
    def estimate(self) -> Estimate:
        estimator = statistics.share if self.metric.is_event else statistics.mean
        found = self.stated or estimator(self.values, self._clusters)
        return found.within(self.metric.least, self.metric.most)

    def by_unit(self) -> NDArray[np.float64]:
        """The mean of each unit, in the order of their first values."""
        means, numbers = self.values.mean(axis=0), self._unit_numbers
        return np.bincount(numbers, means) / np.bincount(numbers) if self.units else means

    def part(self, chosen: Sequence[bool]) -> "Sample":
        units = self.units and [*itertools.compress(self.units, chosen)]
        return Sample(self.metric, self.values[:, chosen], units)

    def minus(self, other: "Sample") -> Estimate | None:
        """The paired difference, on the units that both have. `None` if they share none."""
        if other is self:
            return Estimate(0.0, 0.0, 0.0)
        first, second, clusters = self.values, other.values, self._clusters
        if self.units and other.units and self.units != other.units:
            places = {unit: place for place, unit in enumerate(other.units)}
            first = self.part([unit in places for unit in self.units]).values
            second = second[:, [places[unit] for unit in self.units if unit in places]]
            clusters = None
        if not first.size:
            return None
        if self.metric.is_event and clusters is None:
            return statistics.paired_share_difference(first, second)
        span = self.metric.most - self.metric.least
        return statistics.paired_difference(first, second, clusters).within(-span, span)

    def as_dict(self) -> dict[str, Any]:
        own = {"values": self.values.tolist(), "units": self.units and list(self.units)}
        return own | {"metric": self.metric._asdict(), **statistics.json_fields(stated=self.stated)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        stated = statistics.estimate_in(saved, "stated")
        return cls(Metric(**saved["metric"]), np.array(saved["values"]), saved["units"], stated)


@dataclass(frozen=True, eq=False, kw_only=True)
class Entry:
    """One label's part of a result. Policies that share the label are pooled as its seeds."""

    name: str
    measured: Mapping[str, Sample] = field(default_factory=dict, repr=False)  # saved as they are
    is_solver: bool = False
    is_solver_taught: bool = False  # its weights learnt from exact values
    trained_on: str = ""  # its own game in words, if it was measured on another
    seed_names: Sequence[str] = field(default=(), repr=False)  # such as each one's folder

    @property
    def samples(self) -> Mapping[str, Sample]:
        """By metric, with any that follow from its hands."""
        return self.measured

    @property
    def title(self) -> str:
        """The name as tables show it, with a mark if it is a solver."""
        return marked(self.name, self.is_solver)

    @property
    def seeds(self) -> int:
        """How many policies share the label."""
        return max(len(sample.values) for sample in self.samples.values())

    @property
    def regret_by_layout(self) -> NDArray[np.float64] | None:
        """In the order of the layouts and in the objective's unit, if it was measured."""
        return self.samples["regret"].by_unit() if "regret" in self.samples else None

    def player(self, seed: int) -> str:
        """Words that tell its `seed`-th policy from the others, if it has others."""
        if self.seeds == 1:
            return ""
        if len(set(self.seed_names)) == self.seeds:
            return f", by {printable(self.seed_names[seed])}"
        return f", by number {seed + 1} of its {self.seeds} policies"

    def estimate(self, metric: str) -> Estimate:
        """One of its figures.

        Args:
            metric: the name that `rows()` has for it, such as `regret`.

        Returns:
            The mean and its 95% interval.
        """
        return self.samples[metric].estimate

    def cells(self) -> dict[str, str]:
        """Its row of the table, by column."""
        shown = [each for each in self.samples.values() if each.metric.title]
        cells = {each.metric.title: each.metric.text(each.estimate) for each in shown}
        about = {
            "seeds": str(self.seeds) * (self.seeds > 1),
            "trained on": printable(self.trained_on),
        }
        return cells | {title: text for title, text in about.items() if text}

    def facts(self) -> dict[str, Any]:
        """Its numbers and words that have no interval, for rows and JSON."""
        marks = {"solver": self.is_solver, "solver_taught": self.is_solver_taught}
        return {"seeds": self.seeds, **marks, "trained_on": self.trained_on}

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        """For JSON. With `whole`, all that `keywords` needs."""
        estimates = {name: sample.estimate for name, sample in self.samples.items()}
        fields = {"name": self.name, **self.facts(), **statistics.json_fields(**estimates)}
        if whole:
            fields["seed_names"] = list(self.seed_names)
            fields["samples"] = {name: sample.as_dict() for name, sample in self.measured.items()}
        return fields

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        """Those that make it again, from what any release `saved`."""
        samples = dict(saved.get("samples", {}))
        return {
            "name": str(saved["name"]),
            "measured": {name: Sample.from_dict(each) for name, each in samples.items()},
            "is_solver": bool(saved.get("solver")),
            "is_solver_taught": bool(saved.get("solver_taught")),
            "trained_on": str(saved.get("trained_on", "")),
            "seed_names": [*map(str, saved.get("seed_names", ()))],
        }
