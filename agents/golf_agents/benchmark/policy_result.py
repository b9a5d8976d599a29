"""One policy's hands in a comparison, and the figures that follow from them; and the ceilings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark import statistics
from golf_agents.benchmark.hands import Hands, lapses_in
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.tables import marked
from golf_agents.learners.folder import CurvePoint
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective, as_objective
from golf_env.cards import TABLEAU
from golf_env.course import HOLES
from golf_env.records import Lapses
from golf_env.sizes import FULL, Size
from golf_env.starts import Start, sized


@dataclass(frozen=True)
class Ceiling:
    """The best possible result. It is no policy, and is never ranked among them."""

    name: str
    measured_on: str
    mean_strokes: Estimate | None
    win_rate: Estimate | None

    def score(self, objective: Objective) -> Estimate | None:
        return self.win_rate if objective.is_share else self.mean_strokes


@dataclass(frozen=True, eq=False)
class PolicyResult:
    """One label's hands.

    Policies that share the label are pooled as seeds. In this class a "run" is one of them, as in
    "a training run", and not a run of cards.
    """

    name: str
    rules: str
    deals: Sequence[Start] = field(repr=False)
    runs: Sequence[Hands] = field(repr=False)
    is_baseline: bool = False
    regret: Estimate | None = None
    curves: Sequence[Sequence[CurvePoint]] = field(default=(), repr=False)
    regret_by_layout: NDArray[np.float64] | None = field(default=None, repr=False)
    is_solver: bool = False
    size: Size = FULL
    regret_lapses: Lapses = field(default_factory=Lapses)  # on the reshuffled stocks
    curve_games: Sequence[str] = field(default=(), repr=False)  # by curve; empty for this game
    is_optimal: bool = field(default=False, repr=False)  # whether `optimal` itself played

    @property
    def title(self) -> str:
        """The name as tables show it, with a mark if it is a solver."""
        return marked(self.name, self.is_solver)

    @property
    def lapses(self) -> Lapses:
        """Its `unfinished` hands, `illegal_moves`, `fallback_moves`, `hints` and `undos`."""
        return lapses_in(self.runs)

    def by_run(self, column: str) -> NDArray[np.int64]:
        """`strokes` or `longest_streak`, shaped (runs, deals)."""
        return np.array([getattr(hands, column) for hands in self.runs], np.int64)

    @property
    def strokes(self) -> NDArray[Any]:
        """A value for each deal: its strokes, or their mean over several runs."""
        strokes = self.by_run("strokes")
        return strokes[0] if len(strokes) == 1 else strokes.mean(axis=0)

    def scores(self, objective: str) -> NDArray[np.int64]:
        return as_objective(objective).outcomes(self.by_run("strokes"))

    def score(self, objective: Objective) -> Estimate:
        return statistics.outcome(self.by_run("strokes"), objective)

    @property
    def mean_strokes(self) -> Estimate:
        return self.score(FEWEST_STROKES)

    @property
    def iqm_strokes(self) -> Estimate:
        """The interquartile mean over runs."""
        return statistics.interquartile_mean(self.by_run("strokes")).within(0, TABLEAU)

    @property
    def win_rate(self) -> Estimate:
        return self.score(HOLING_OUT)

    @property
    def nine_hole_score(self) -> Estimate:
        return self.mean_strokes.times(HOLES)

    def streak_rate(self, length: int) -> Estimate:
        """The share of hands with a streak at least this long."""
        return statistics.share(self.by_run("longest_streak") >= length)

    @property
    def voluntary_draw_rate(self) -> float:
        """Of the turns on which it could either play or draw, the share on which it drew."""
        return float(
            self.by_run("declined").sum() / max(1, self.by_run("chances_to_decline").sum())
        )

    def record(self, index: int, run: int = 0) -> dict[str, Any]:
        """The record of the `index`-th deal, for `golf_env.replay`."""
        start = sized(self.deals[index], self.size)
        return self.runs[run].record(index, self.rules, start).as_dict()
