"""What a comparison found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark import statistics
from golf_agents.benchmark.hands import Hands, unpad
from golf_agents.benchmark.statistics import Estimate
from golf_agents.learners.folder import CurvePoint
from golf_env.course import HOLES
from golf_env.records import Record


@dataclass(frozen=True, eq=False)
class PolicyResult:
    """One label's hands. Policies that share the label are its runs, pooled as seeds."""

    name: str
    rules: str
    deals: Sequence[int] = field(repr=False)
    runs: Sequence[Hands] = field(repr=False)
    is_baseline: bool = False
    regret: Estimate | None = None
    curves: Sequence[Sequence[CurvePoint]] = field(default=(), repr=False)

    def by_run(self, column: str) -> NDArray[np.int64]:
        """`strokes` or `longest_streak`, shaped (runs, deals)."""
        return np.array([getattr(hands, column) for hands in self.runs], np.int64)

    @property
    def strokes(self) -> NDArray[Any]:
        """A value for each deal: its strokes, or their mean over several runs."""
        strokes = self.by_run("strokes")
        return strokes[0] if len(strokes) == 1 else strokes.mean(axis=0)

    def scores(self, objective: str) -> NDArray[np.int64]:
        strokes = self.by_run("strokes")
        return (strokes == 0).astype(np.int64) if objective == "win" else strokes

    @property
    def mean_strokes(self) -> Estimate:
        return statistics.mean(self.by_run("strokes"))

    @property
    def iqm_strokes(self) -> Estimate:
        """The interquartile mean over runs."""
        return statistics.interquartile_mean(self.by_run("strokes"))

    @property
    def win_rate(self) -> Estimate:
        return statistics.share(self.scores("win"))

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
        return Record(self.rules, self.deals[index], unpad(self.runs[run].actions[index])).as_dict()


@dataclass(frozen=True)
class Ceiling:
    """The best possible result. It is no policy, and is never ranked among them."""

    name: str
    measured_on: str
    mean_strokes: Estimate
    win_rate: Estimate | None


@dataclass(frozen=True, eq=False)
class Comparison(Mapping[str, PolicyResult]):
    """Results by label, in the order given."""

    rules: str
    deals: Sequence[int]
    seed: int
    objective: str
    policies: Mapping[str, PolicyResult]
    ceilings: Sequence[Ceiling] = ()
    shuffles: int | None = None  # of each layout, if regret was measured

    def __getitem__(self, label: str) -> PolicyResult:
        return self.policies[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.policies)

    def __len__(self) -> int:
        return len(self.policies)

    def __str__(self) -> str:
        from golf_agents.benchmark.tables import as_text  # it imports this module

        return as_text(self)

    def best(self, among: Sequence[PolicyResult] = ()) -> PolicyResult:
        sign = -1 if self.objective == "win" else 1
        return min(
            among or self.values(), key=lambda each: sign * each.scores(self.objective).mean()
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
        return statistics.paired_difference(
            first.scores(self.objective), second.scores(self.objective)
        )
