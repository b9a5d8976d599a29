"""What a comparison found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from golf_agents.benchmark import statistics
from golf_agents.benchmark.by_label import ByLabel, with_lapses
from golf_agents.benchmark.ceilings import ceiling_notes, on_these_hands
from golf_agents.benchmark.charts import charts
from golf_agents.benchmark.curves import Curves, CurvesByLabel, as_curves, pooled
from golf_agents.benchmark.policy_result import Ceiling, PolicyResult
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate, flat_fields
from golf_agents.display.tables import NOTHING, SOLVER_NOTE, Table, marked
from golf_agents.objectives import Objective
from golf_agents.solvers.optima import LAYOUTS
from golf_env.cards import TABLEAU
from golf_env.course import HOLES
from golf_env.records import Lapses
from golf_env.sizes import FULL, Size
from golf_env.starts import Start

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Comparison(ByLabel[PolicyResult]):
    """Results by label, in the order given."""

    rules: str
    deals: Sequence[Start]  # numbers, or boards
    seed: int
    objective: Objective
    policies: Mapping[str, PolicyResult]
    ceilings: Sequence[Ceiling] = ()
    shuffles: int | None = None  # of each layout, if regret was measured
    layouts: Sequence[Start] | None = None  # those that it was measured on
    size: Size = FULL
    curves: CurvesByLabel = field(default_factory=dict, repr=False)  # the user's own

    @property
    def starts(self) -> Deals:
        return Deals(self.deals, self.size)

    def best(self, among: Sequence[PolicyResult] = ()) -> PolicyResult:
        """By the objective. A tie goes by strokes and then by name, never by the order given."""
        sign = self.objective.sign
        return min(
            among or self.values(),
            key=lambda each: (
                sign * each.scores(self.objective).mean(),
                each.by_run("strokes").mean(),
                each.name,
            ),
        )

    @property
    def reference(self) -> PolicyResult:
        """The best baseline that took part or, if none did, the best policy."""
        return self.best([each for each in self.values() if each.is_baseline])

    def difference(self, label: str, other: str | None = None) -> Estimate:
        """The paired difference in the objective from `other`, by default the reference."""
        first, second = self[label], self.reference if other is None else self[other]
        if first is second:
            return Estimate(0.0, 0.0, 0.0)
        scores = first.scores(self.objective), second.scores(self.objective)
        if self.objective.is_share:
            return statistics.paired_share_difference(*scores)
        return statistics.paired_difference(*scores).within(-TABLEAU, TABLEAU)

    def table(self) -> Table:
        """The figures as text: a row for each policy, and the ceilings beneath."""
        reference, objective = self.reference, self.objective
        has_seeds = any(len(result.runs) > 1 for result in self.values())
        header = ["policy", "strokes", "holed out", "nine holes", f"vs {reference.title}"]
        header += ["seeds", "interquartile mean"] * has_seeds + ["regret"] * bool(self.shuffles)
        rows = []
        for label, result in self.items():
            difference = self.difference(label).in_units(objective, signed=True)
            row = [result.title, *_scores(result.mean_strokes, result.win_rate)]
            row.append(NOTHING if result is reference else difference)
            if has_seeds:
                row += [str(len(result.runs)), result.iqm_strokes.text()]
            if result.regret:
                row.append(result.regret.in_units(objective))
            rows.append(row)
        ceilings = [
            [marked(each.name), *_scores(each.mean_strokes, each.win_rate)]
            + [""] * (len(header) - 4)
            for each in self.ceilings
        ]
        title = f"{self.rules} rules, {self.starts.describe()}"
        lapses = [Lapses.total([each.lapses, each.regret_lapses]) for each in self.values()]
        return with_lapses(Table(header, rows, ceilings, title, self._notes(has_seeds)), lapses)

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict of numbers for each policy, as `pandas.DataFrame` takes them."""
        return [
            {"policy": label, "hands": len(self.deals) * len(each.runs), "seeds": len(each.runs)}
            | {"solver": each.is_solver}
            | flat_fields(
                mean_strokes=each.mean_strokes,
                win_rate=each.win_rate,
                difference=self.difference(label),
                regret=each.regret,
            )
            | each.lapses._asdict()
            for label, each in self.items()
        ]

    def with_curves(self, curves: Curves | None) -> "Comparison":
        """With your own learning curves, as `save_html` takes them. `save_json` then keeps them."""
        return replace(self, curves=pooled(self.curves, as_curves(curves)))

    def figures(self, curves: Curves | None = None) -> "dict[str, Figure]":
        """The report's plots, as Matplotlib figures.

        They are `ladder` and `strokes` and, where there is anything to draw, `regret`,
        `nine_holes` and `curves`. A training in another game gets a figure of its own, such as
        `curves (strict rules, size small)`. `curves` adds your own, as `save_html` does.
        """
        from golf_agents.display.plots import draw  # Matplotlib takes a second to import

        ceilings = on_these_hands(self.ceilings, self.starts)
        made = charts(self, self, ceilings, self.with_curves(curves).curves)
        return {name: draw(chart) for name, chart in made.items()}

    def _notes(self, has_seeds: bool) -> list[str]:
        unit = self.objective.unit
        notes = [f"Brackets are 95% intervals. Differences are in {unit}, paired by deal."]
        if has_seeds:
            notes.append("Where there are several seeds, intervals count both seeds and deals.")
        if self.shuffles:
            notes.append(
                f"Regret is the shortfall from best play with the stock hidden, on {self.shuffles} "
                f"stocks for each layout of {Deals(self.layouts or LAYOUTS, self.size).describe()}."
            )
        if any(any(each.regret_lapses) for each in self.values()):
            notes.append("The counts in the last columns include the hands on those stocks.")
        notes += [SOLVER_NOTE] * any(result.is_solver for result in self.values())
        return notes + ceiling_notes(self.ceilings, self.objective)


def _scores(strokes: Estimate | None, wins: Estimate | None) -> list[str]:
    return [
        strokes.text() if strokes else NOTHING,
        wins.text(1, percent=True) if wins else NOTHING,
        strokes.times(HOLES).text(1) if strokes else NOTHING,
    ]
