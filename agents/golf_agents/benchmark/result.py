"""The one table of samples that every result is: by label, metric, seed and unit."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from golf_agents._support.versions import library_versions
from golf_agents.benchmark.samples import Entry, Metric
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate, flat_fields, json_fields
from golf_agents.display.charts import Bar, Bars
from golf_agents.display.tables import NOTHING, SOLVER_NOTE, Table, Tabular, printable, text_cell
from golf_agents.objectives import Objective, as_objective
from golf_env.rules import check_rules
from golf_env.sizes import Size

# Format 2 adds sizes and boards, and format 3 lapses. Format 4 adds the kind and the samples, what
# each agent was trained on, and a review's action values.
RESULT_FORMAT = 4

E = TypeVar("E", bound=Entry, covariant=True)

_LAST_COLUMNS = {  # in their order, each with its note
    "seeds": "Where there are several seeds, the intervals count them too.",
    "trained on": "An agent that was trained on another game says which.",
    "unfinished": "An unfinished hand scores the cards that were left where it stopped.",
    "illegal moves": "Illegal moves changed nothing.",
    "fallback moves": "Fallback moves were played for a player whose tries had run out.",
    "hints": "Hints were advice from a policy or the solver, so that play is not the player's own.",
    "undos": "An undo takes a move back, so the player may have seen the stock's next cards.",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Mapping[str, E], Tabular, Generic[E]):
    """A mapping from each label to its figures, in the order given.

    A kind of result adds its own fields, and extends `caption`, `notes` and `setting`. To be saved
    and loaded, it extends `as_dict` and `keywords`, and has a row in `report/saving.py`.
    """

    kind: ClassVar[str]
    entry_type: ClassVar[type[Entry]] = Entry

    policies: Mapping[str, E]

    def __getitem__(self, label: str) -> E:
        return self.policies[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.policies)

    def __len__(self) -> int:
        return len(self.policies)

    def __repr__(self) -> str:
        return self.text()

    @property
    def main_metric(self) -> str:
        """The name of the metric that labels are ranked and compared by."""
        return next(iter(next(iter(self.values())).samples))

    def _cost(self, entry: Entry) -> float:
        sample = entry.samples[self.main_metric]
        return sample.metric.sign * sample.estimate.mean

    @functools.cached_property
    def reference(self) -> E:
        """The label that differences are from: the best one that is no solver."""
        return min(self.values(), key=lambda each: (each.is_solver, self._cost(each), each.name))

    def difference(
        self, label: str, other: str | None = None, metric: str | None = None
    ) -> Estimate | None:
        """One label less another, paired by deal, layout or puzzle.

        Args:
            label: whose figure comes first.
            other: whose figure is taken from it; by default the `reference`.
            metric: a figure's name in `rows()`; by default the `main_metric`.

        Returns:
            The difference with its 95% interval, or `None` if they share no layout.
        """
        first, second = self[label], self.reference if other is None else self[other]
        metric = metric or self.main_metric
        return first.samples[metric].minus(second.samples[metric])

    def difference_text(self, label: str, other: str) -> str:
        """The `difference` of `label` from `other`, as a table's cell."""
        difference = label != other and self.difference(label, other)
        return self.metric().text(difference, signed=True) if difference else NOTHING

    def metric(self, name: str | None = None) -> Metric:
        """How the figure of this `name`, by default the main one, is estimated and written."""
        return self.reference.samples[name or self.main_metric].metric

    def caption(self) -> str:
        """What was measured, in a line."""
        return ""

    def notes(self) -> list[str]:
        """The lines beneath the table."""
        return []

    def setting(self) -> dict[str, Any]:
        """What was measured, as plain numbers and words that every row and file repeats."""
        return {}

    def footer(self) -> list[dict[str, str]]:
        """Rows of the table that are no label's, by column."""
        return []

    def cells(self, entry: Entry) -> dict[str, str]:
        """The row of the table for this `entry`, by column."""
        cells, reference = {"policy": entry.title}, self.reference
        for title, text in entry.cells().items():
            cells[title] = text
            if len(self) > 1 and title == entry.samples[self.main_metric].metric.title:
                cells[f"vs {reference.title}"] = self.difference_text(entry.name, reference.name)
        return cells

    def table(self) -> Table:
        """The figures as text, with a row for each label."""
        rows = [*map(self.cells, self.values())]
        titles = dict.fromkeys(itertools.chain(*rows))
        last = [title for title in _LAST_COLUMNS if title in titles]
        header = [*(title for title in titles if title not in last), *last]
        notes = [*self.notes(), " ".join(_LAST_COLUMNS[title] for title in last)]
        notes += [SOLVER_NOTE] * any(each.is_solver for each in self.values())
        if taught := [printable(each.name) for each in self.values() if each.is_solver_taught]:
            notes.append(f"Weights that a solver taught: {', '.join(taught)}.")
        return Table(
            header,
            [[row.get(title, NOTHING) for title in header] for row in rows],
            [[row.get(title, "") for title in header] for row in self.footer()],
            self.caption(),
            [*filter(None, notes)],
        )

    def text(self, width: int = 10_000) -> str:
        """The table as `print` shows it.

        Args:
            width: of the terminal. In a narrow one, each interval goes under its mean.

        Returns:
            The table, with its caption and notes.
        """
        return self.table().text(width)

    def bars(self, name: str | None = None) -> Bars:
        """A chart of the metric of this `name`, by default the main one, with the worst first."""
        name, metric = name or self.main_metric, self.metric(name)
        bars = [Bar(each.title, each.estimate(name), each.is_solver) for each in self.values()]
        return Bars.ranked(metric.title, bars, metric.is_percent, metric.sign)

    def rows(self) -> list[dict[str, Any]]:
        """The figures as `pandas.DataFrame` takes them.

        Returns:
            A flat dict for each label. An estimate is `NAME`, `NAME_low` and `NAME_high`.
        """
        return [
            {"policy": label, **each.facts()}
            | flat_fields(**{name: each.estimate(name) for name in each.samples})
            | flat_fields(difference=self.difference(label))
            | self.setting()
            for label, each in self.items()
        ]

    def columns(self, entry: Any) -> Iterator[dict[str, Any]]:
        """The CSV file's rows for this `entry`, in blocks: by column, a list or a single value."""
        for name, sample in entry.samples.items():
            for seed, values in enumerate(sample.values.astype(float).tolist()):
                units = [*map(text_cell, map(str, sample.units or range(len(values))))]
                yield {"seed": seed, "unit": units, "metric": name, "value": values}

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        """The result as plain data.

        Args:
            whole: add what `load_results` needs, such as every hand.

        Returns:
            What `--json` prints or, with `whole`, what `--save` writes.
        """
        policies = [
            each.as_dict(whole=whole) | json_fields(difference=self.difference(label))
            for label, each in self.items()
        ]
        heading = {"format": RESULT_FORMAT, "kind": self.kind, **self.setting()}
        figures = {"reference": self.reference.name, "policies": policies}
        return heading | figures | {"versions": library_versions()}

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        """Those that make it again, from what any release `saved`."""
        entries = [cls.entry_type(**cls.entry_type.keywords(each)) for each in saved["policies"]]
        return {"policies": {each.name: each for each in entries}}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OnDeals(Result[E]):
    """A result on some deals or boards of one game."""

    rules: str
    objective: Objective
    starts: Deals

    @property
    def size(self) -> Size:
        """That of the numbered deals."""
        return self.starts.size

    def caption(self) -> str:
        size = f"size {self.starts.size_name}, " * bool(self.starts.size_name)
        return f"{self.rules} rules, {size}{self.starts.span}"

    def setting(self) -> dict[str, Any]:
        return {"rules": self.rules, "size": self.starts.size_name, "objective": self.objective}

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        return super().as_dict(whole=whole) | ({"deals": self.starts.listing()} if whole else {})

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        return cls.game_in(saved) | super().keywords(saved)

    @staticmethod
    def game_in(saved: Mapping[str, Any]) -> dict[str, Any]:
        """The `rules`, `objective` and `starts` of what any release `saved`."""
        game = {"rules": check_rules(saved["rules"]), "objective": as_objective(saved["objective"])}
        return game | {"starts": saved_deals(saved)}


def saved_deals(saved: Mapping[str, Any], key: str = "deals") -> Deals:
    return Deals.of(saved[key], saved.get("size") or "full")
