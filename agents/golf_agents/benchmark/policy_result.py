"""One label's hands in a comparison, and the figures that follow from them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark import statistics
from golf_agents.benchmark.curves import Training, saved_trainings
from golf_agents.benchmark.hands import Hands, lapses_in, unpad
from golf_agents.benchmark.samples import Entry, Metric, Sample
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.words import lapse_cells
from golf_agents.policies.registry import BASELINES
from golf_env.cards import TABLEAU
from golf_env.course import HOLES
from golf_env.records import Lapses
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK
from golf_env.starts import Start

STROKES, WINS = Metric("strokes"), Metric.share("holed out")
NINE_HOLES = Metric("nine holes", most=HOLES * TABLEAU, decimals=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class PolicyResult(Entry):
    """One label's hands in a `Comparison`.

    Policies that share the label are pooled as seeds. In this class a "run" is one of them, as in
    "a training run", and not a run of cards.
    """

    rules: str
    starts: Deals = field(repr=False)
    runs: Sequence[Hands] = field(repr=False)
    is_baseline: bool = False
    is_optimal: bool = field(default=False, repr=False)  # whether `optimal` itself played
    trainings: Sequence[Training] = field(default=(), repr=False)
    regret_lapses: Lapses = field(default_factory=Lapses, repr=False)  # on the reshuffled stocks

    @functools.cached_property
    def samples(self) -> Mapping[str, Sample]:
        strokes, streaks = self.by_run("strokes"), self.by_run("longest_streak")
        samples = {
            "mean_strokes": Sample(STROKES, strokes),
            "win_rate": Sample(WINS, strokes == 0),
            "nine_hole_score": Sample(NINE_HOLES, HOLES * strokes),
            "streak_of_6_rate": Sample(Metric.share(), streaks >= STRONG_STREAK),
            "streak_of_10_rate": Sample(Metric.share(), streaks >= EXCEPTIONAL_STREAK),
        }
        if len(strokes) > 1:
            middle = statistics.interquartile_mean(strokes)
            metric = Metric("strokes, interquartile mean")
            samples["iqm_strokes"] = Sample(metric, strokes, stated=middle)
        return samples | dict(self.measured)

    @property
    def deals(self) -> Sequence[Start]:
        """The numbers or boards that it played."""
        return self.starts.deals

    @property
    def lapses(self) -> Lapses:
        """Its `unfinished` hands, `illegal_moves`, `fallback_moves`, `hints` and `undos`."""
        return lapses_in(self.runs)

    def by_run(self, column: str) -> NDArray[np.int64]:
        """A figure of every hand.

        Args:
            column: `strokes` or `longest_streak`.

        Returns:
            An array shaped (runs, deals).
        """
        return np.array([getattr(hands, column) for hands in self.runs], np.int64)

    @property
    def strokes(self) -> NDArray[Any]:
        """A value for each deal: its strokes, or their mean over several runs."""
        strokes = self.by_run("strokes")
        return strokes[0] if len(strokes) == 1 else strokes.mean(axis=0)

    @property
    def mean_strokes(self) -> Estimate:
        """Over the deals and the seeds."""
        return self.estimate("mean_strokes")

    @property
    def win_rate(self) -> Estimate:
        """The share of hands holed out."""
        return self.estimate("win_rate")

    @property
    def regret(self) -> Estimate | None:
        """In the objective's unit, if it was measured."""
        return self.estimate("regret") if self.measured else None

    @property
    def voluntary_draw_rate(self) -> float:
        """Of the turns on which it could either play or draw, the share on which it drew."""
        chances = self.by_run("chances_to_decline").sum()
        return float(self.by_run("declined").sum() / max(1, chances))

    def record(self, index: int, run: int = 0) -> dict[str, Any]:
        """One of its hands.

        Args:
            index: the place of the deal among those that were played, from 0.
            run: which of the pooled policies, from 0.

        Returns:
            The record, for `golf_env.replay`.
        """
        return self.runs[run].record(index, self.rules, self.starts.start(index)).as_dict()

    def cells(self) -> dict[str, str]:
        return super().cells() | lapse_cells(Lapses.total([self.lapses, self.regret_lapses]))

    def facts(self) -> dict[str, Any]:
        own = {"baseline": self.is_baseline, "voluntary_draw_rate": self.voluntary_draw_rate}
        hands = len(self.starts) * len(self.runs)
        return {"hands": hands} | super().facts() | own | self.lapses._asdict()

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields, strokes = super().as_dict(whole=whole), self.by_run("strokes")
        fields["mean_strokes_by_seed"] = strokes.mean(axis=1).tolist()
        if self.regret_by_layout is not None:
            fields["regret_by_layout"] = self.regret_by_layout.tolist()
            fields["regret_lapses"] = self.regret_lapses._asdict()
        if whole:
            fields["curves"] = [curve for curve, _ in self.trainings]
            fields["curve_games"] = [game for _, game in self.trainings]
            fields["strokes"] = strokes.tolist()
            fields["actions"] = [
                ["".join(map(str, unpad(row))) for row in hands.actions] for hands in self.runs
            ]
            fields["lapses"] = [
                {"run": run, "hand": hand, **Lapses(*hands.lapses[hand].tolist()).as_fields()}
                for run, hands in enumerate(self.runs)
                for hand in np.flatnonzero(hands.lapses.any(axis=1)).tolist()
            ]
        return fields

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        return super().keywords(saved) | {
            "is_baseline": saved.get("baseline", saved["name"] in BASELINES),
            "trainings": saved_trainings(saved),
            "regret_lapses": Lapses(**saved.get("regret_lapses", {})),
        }
