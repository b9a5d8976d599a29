"""What a comparison found."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from golf_agents.benchmark.ceilings import Ceiling, ceiling_notes
from golf_agents.benchmark.charts import charts
from golf_agents.benchmark.curves import (
    Curve,
    Curves,
    CurvesByLabel,
    as_curves,
    pooled,
    saved_curves,
)
from golf_agents.benchmark.hands import Hands, score_records
from golf_agents.benchmark.policy_result import NINE_HOLES, STROKES, WINS, PolicyResult
from golf_agents.benchmark.record_files import parsed_record
from golf_agents.benchmark.regrets import regret_metric
from golf_agents.benchmark.result import OnDeals, saved_deals
from golf_agents.benchmark.samples import Sample
from golf_agents.benchmark.saved import hands_in
from golf_agents.benchmark.starts import Deals, Reshuffles
from golf_agents.benchmark.statistics import Estimate, estimate_in, json_fields
from golf_agents.display.charts import Chart
from golf_agents.display.tables import NOTHING, marked
from golf_agents.display.words import inline_board
from golf_env.course import HOLES
from golf_env.records import Lapses
from golf_env.starts import Start

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(OnDeals[PolicyResult]):
    """What `compare` found: a `PolicyResult` for each label, in the order given."""

    kind = "comparison"

    seed: int
    reshuffles: Reshuffles | None = None  # the hands that regret was measured on
    ceilings: Sequence[Ceiling] = ()
    curves: CurvesByLabel = field(default_factory=dict)  # the user's own
    for_scale: Mapping[str, PolicyResult] = field(default_factory=dict)  # baselines, for the page

    @property
    def deals(self) -> Sequence[Start]:
        """The numbers or boards that were played."""
        return self.starts.deals

    @property
    def layouts(self) -> Sequence[Start] | None:
        """The numbers or boards on whose layouts regret was measured, if it was."""
        return self.reshuffles.layouts.deals if self.reshuffles else None

    @property
    def main_metric(self) -> str:
        return self.objective.metric

    def best(self, among: Sequence[PolicyResult] = ()) -> PolicyResult:
        """The best by the objective. A tie goes by strokes and then by name.

        Args:
            among: the results to choose from; by default all.

        Returns:
            Its `PolicyResult`.
        """
        return min(
            among or self.values(),
            key=lambda each: (self._cost(each), each.mean_strokes.mean, each.name),
        )

    @functools.cached_property
    def reference(self) -> PolicyResult:
        """The best baseline that took part or, if none did, the best policy."""
        return self.best([each for each in self.values() if each.is_baseline])

    @functools.cached_property
    def ladder(self) -> "Comparison":
        """With the baselines that were measured for its page."""
        return replace(self, policies={**self.for_scale, **self})

    def with_curves(self, curves: Curves | None) -> "Comparison":
        """Add your own learning curves, so that `save_json` keeps them.

        Args:
            curves: as `save_html` takes them.

        Returns:
            A copy that has them.
        """
        return replace(self, curves=pooled(self.curves, as_curves(curves)))

    def charts(self) -> dict[str, Chart]:
        """What each chart shows, by name."""
        return charts(self, self.ladder, self.ceilings, self.curves)

    def figures(self, curves: Curves | None = None) -> "dict[str, Figure]":
        """The report's plots.

        Args:
            curves: your own learning curves, as `save_html` takes them.

        Returns:
            Matplotlib figures by name: `ladder` and `strokes` and, where there is anything to
            draw, `regret`, `nine_holes` and `curves`. A training in another game gets a figure of
            its own, such as `curves (strict rules, size small)`.
        """
        from golf_agents.display.plots import draw  # Matplotlib takes a second to import

        return {name: draw(chart) for name, chart in self.with_curves(curves).charts().items()}

    def notes(self) -> list[str]:
        unit = self.objective.unit
        notes = [f"Brackets are 95% intervals. Differences are in {unit}, paired by deal."]
        if self.reshuffles:
            hands = self.reshuffles.describe()
            notes.append(
                f"Regret is the shortfall from best play with the stock hidden, on {hands}."
            )
        if any(any(each.regret_lapses) for each in self.values()):
            notes.append("The counts in the last columns include the hands on those stocks.")
        return notes + ceiling_notes(self.ceilings, self.objective)

    def footer(self) -> list[dict[str, str]]:
        def cells(strokes: Estimate | None, wins: Estimate | None) -> dict[str, str]:
            figures = {STROKES: strokes, WINS: wins, NINE_HOLES: strokes and strokes.times(HOLES)}
            return {kind.title: kind.text(e) if e else NOTHING for kind, e in figures.items()}

        return [{"policy": marked(name), **cells(*scores)} for name, _, *scores in self.ceilings]

    def setting(self) -> dict[str, Any]:
        layouts = self.reshuffles.layouts.span if self.reshuffles else None
        return super().setting() | {"layouts": layouts}

    def columns(self, entry: PolicyResult) -> Iterator[dict[str, Any]]:
        """A row for each hand."""
        deals = [deal if isinstance(deal, int) else inline_board(deal) for deal in self.deals]
        for run, hands in enumerate(entry.runs):
            yield {
                "run": run,
                "rules": self.rules,
                "deal": deals,
                "strokes": hands.strokes.tolist(),
                "longest_streak": hands.longest_streak.tolist(),
                "voluntary_draws": hands.declined.tolist(),
                **dict(zip(Lapses._fields, hands.lapses.T.tolist(), strict=True)),
            }

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields = super().as_dict(whole=whole) | {
            "deals": self.starts.listing(),
            "seed": self.seed,
            "shuffles": self.reshuffles and self.reshuffles.stocks,
            "layouts": self.reshuffles and self.reshuffles.layouts.listing(),
            "ceilings": [
                {
                    "name": name,
                    "measured_on": hands,
                    **json_fields(mean_strokes=mean, win_rate=wins),
                }
                for name, hands, mean, wins in self.ceilings
            ],
        }
        curves = {label: [*map(Curve.as_fields, seeds)] for label, seeds in self.curves.items()}
        return fields | ({"own_curves": curves} if whole else {})

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        """Every hand is replayed and checked. Regret and the ceilings are as the file has them."""
        game, reshuffles = cls.game_in(saved), None
        if saved["shuffles"]:  # the first release had these layouts alone, and did not name them
            layouts = saved_deals({"layouts": "1-48", **saved}, "layouts")
            reshuffles = Reshuffles.of(layouts, saved["shuffles"])
        policies = {}
        for each in saved["policies"]:
            own = PolicyResult.keywords(each)
            own |= {"runs": _replayed(saved, each, game["starts"])}
            if reshuffles and "samples" not in each:  # before format 4, seeds were not kept apart
                metric = regret_metric(reshuffles.layouts, game["objective"])
                values = np.array([each.get("regret_by_layout", [])])
                own["measured"] = {
                    "regret": Sample(metric, values, None, estimate_in(each, "regret"))
                }
            policies[own["name"]] = PolicyResult(rules=game["rules"], starts=game["starts"], **own)
        ceilings = [
            Ceiling(
                str(each["name"]), str(each["measured_on"]), estimate_in(each, "mean_strokes"),
                estimate_in(each, "win_rate"),
            )
            for each in saved["ceilings"]
        ]  # fmt: skip
        extras = {"seed": saved["seed"], "ceilings": ceilings, "curves": saved_curves(saved)}
        return game | extras | {"policies": policies, "reshuffles": reshuffles}


def _replayed(saved: Mapping[str, Any], policy: Mapping[str, Any], deals: Deals) -> list[Hands]:
    hands, name = enumerate(hands_in(saved, policy), start=1), policy["name"]
    records, runs = [parsed_record(each, f"hand {number}")[0] for number, each in hands], []
    for first, strokes in zip(range(0, len(records), len(deals)), policy["strokes"], strict=True):
        runs.append(score_records(records[first : first + len(deals)], name, deals.name))
        if (wrong := np.flatnonzero(runs[-1].strokes != strokes)).size:
            raise ValueError(
                f"policy {name}: the saved strokes of {deals.name(wrong[0])} are not what its "
                "actions give"
            )
    return runs
