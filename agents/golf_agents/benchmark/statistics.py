"""Means with 95% intervals, for samples shaped (replicas, hands).

Replicas are policies that share a label, such as one training's seeds.
With several, the uncertainty from the hands and that from the seeds are independent,
so their half-widths add in quadrature.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from golf_agents.objectives import Objective

_QUANTILE = 0.975

Clusters = NDArray[np.intp] | None  # from 0, by hand: those that share a number are not independent


class Estimate(NamedTuple):
    """A mean and its 95% interval. One sample gives no interval, and the ends are then NaN."""

    mean: float
    low: float
    high: float

    @classmethod
    def around(cls, mean: float, *half_widths: float) -> "Estimate":
        half = math.hypot(*half_widths)
        return cls(float(mean), float(mean - half), float(mean + half))

    def times(self, factor: float) -> "Estimate":
        """The estimate of `factor` times the same figure."""
        ends = factor * self.low, factor * self.high
        return Estimate(factor * self.mean, *(ends if factor >= 0 else ends[::-1]))

    def plus(self, other: "Estimate") -> "Estimate":
        """The sum of two independent estimates."""
        mean = self.mean + other.mean
        below = math.hypot(self.mean - self.low, other.mean - other.low)
        above = math.hypot(self.high - self.mean, other.high - other.mean)
        return Estimate(mean, mean - below, mean + above)

    def within(self, least: float, most: float) -> "Estimate":
        """With the interval cut to what is possible. It still holds the mean."""
        ends = np.clip([self.low, self.high], min(least, self.mean), max(most, self.mean))
        return Estimate(self.mean, *ends.tolist())

    @property
    def interval(self) -> list[float] | None:
        """For JSON, which has no NaN."""
        return None if math.isnan(self.low) else [self.low, self.high]

    def text(self, decimals: int = 2, *, signed: bool = False, percent: bool = False) -> str:
        """Write it as in `4.20 [4.10, 4.30]`.

        Args:
            decimals: places after the point.
            signed: write a plus sign too.
            percent: write a share as a percentage.

        Returns:
            The mean, and the interval if there is one.
        """
        scale, unit = (100, "%") if percent else (1, "")
        mean, low, high = (f"{scale * v:{'+' * signed}z.{decimals}f}" for v in self)
        return f"{mean}{unit}" + (f" [{low}, {high}]" if self.interval else "")


def flat_fields(**estimates: Estimate | None) -> dict[str, float]:
    """Each estimate as three columns: `name`, `name_low` and `name_high`."""
    return {
        name + suffix: value
        for name, estimate in estimates.items()
        for suffix, value in zip(("", "_low", "_high"), estimate or (), strict=False)
    }


def json_fields(**estimates: Estimate | None) -> dict[str, Any]:
    """Each estimate as two keys: `name` and `name_interval`."""
    fields: dict[str, Any] = {}
    for name, estimate in estimates.items():
        if estimate:
            fields |= {name: estimate.mean, f"{name}_interval": estimate.interval}
    return fields


def estimate_in(fields: Mapping[str, Any], name: str) -> Estimate | None:
    """What `json_fields` wrote."""
    if name not in fields:
        return None
    return Estimate(fields[name], *fields[f"{name}_interval"] or (math.nan, math.nan))


def _half_width(values: np.ndarray, clusters: Clusters = None) -> float:
    """Student's t."""
    if clusters is not None:
        excess = np.bincount(clusters, values - values.mean())
        values = excess * len(excess) / len(values)
    if len(values) < 2:
        return math.nan
    return float(stdtrit(len(values) - 1, _QUANTILE) * values.std(ddof=1) / len(values) ** 0.5)


def _between_replicas(sample: np.ndarray) -> float:
    return _half_width(sample.mean(axis=1)) if len(sample) > 1 else 0.0


def mean(sample: ArrayLike, clusters: Clusters = None) -> Estimate:
    values = np.atleast_2d(sample)
    hands = _half_width(values.mean(axis=0), clusters)
    return Estimate.around(values.mean(), hands, _between_replicas(values))


def share(sample: ArrayLike, clusters: Clusters = None) -> Estimate:
    """Wilson's interval, which stays honest when the event is rare or never seen.

    Clusters count as fewer hands, by as much as they widen the interval of a mean.
    """
    values = np.atleast_2d(sample)
    rate, hands, z = float(values.mean()), float(values.shape[1]), float(ndtri(_QUANTILE))
    if clusters is not None:  # a single one gives NaN
        apart, together = (_half_width(values.mean(axis=0), each) for each in (None, clusters))
        hands /= np.maximum(1, together / (apart or 1)) ** 2
    centre = (rate + z**2 / (2 * hands)) / (1 + z**2 / hands)
    half = z * math.sqrt(rate * (1 - rate) / hands + z**2 / (4 * hands**2)) / (1 + z**2 / hands)
    seeds = Estimate.around(0, _between_replicas(values))
    return Estimate(rate, centre - half, centre + half).plus(seeds).within(0, 1)


def outcome(strokes: ArrayLike, objective: Objective) -> Estimate:
    """The mean strokes, or the share holed out."""
    estimate = share if objective.is_share else mean
    return estimate(objective.outcomes(strokes)).within(0, objective.most)


def paired_difference(sample: ArrayLike, other: ArrayLike, clusters: Clusters = None) -> Estimate:
    """`sample` minus `other`, hand by hand, so that the luck of the deals cancels."""
    first, second = np.atleast_2d(sample), np.atleast_2d(other)
    by_hand = first.mean(axis=0) - second.mean(axis=0)
    seeds = _between_replicas(first), _between_replicas(second)
    return Estimate.around(by_hand.mean(), _half_width(by_hand, clusters), *seeds)


def paired_share_difference(sample: ArrayLike, other: ArrayLike) -> Estimate:
    """The same for wins and losses, by Bonett and Price's interval for paired proportions.

    It adds one hand that only each side wins, so that it stays honest when wins are rare.
    """
    first, second = np.atleast_2d(sample), np.atleast_2d(other)
    by_hand = first.mean(axis=0) - second.mean(axis=0)
    padded, difference = np.append(by_hand, [1, -1]), float(by_hand.mean())
    half = float(ndtri(_QUANTILE) * padded.std() / len(padded) ** 0.5)
    hands = Estimate(difference, padded.mean() - half, padded.mean() + half)
    seeds = Estimate.around(0, _between_replicas(first), _between_replicas(second))
    return hands.within(-1, 1).plus(seeds).within(-1, 1)


def interquartile_mean(sample: ArrayLike) -> Estimate:
    """The mean of the middle half of the replicas, with Yuen's interval for a trimmed mean."""
    values = np.atleast_2d(sample)
    replicas = np.sort(values.mean(axis=1))
    cut = len(replicas) // 4
    middle = replicas[cut : len(replicas) - cut]
    seeds = 0.0
    if len(replicas) > 1:
        kept, winsorised = len(middle), replicas.clip(middle[0], middle[-1])
        error = math.sqrt(len(replicas) * winsorised.var() / (kept * (kept - 1)))
        # On a handful of replicas Yuen's alone covers only 94%.
        seeds = max(float(stdtrit(kept - 1, _QUANTILE) * error), _half_width(replicas))
    return Estimate.around(middle.mean(), _half_width(values.mean(axis=0)), seeds)
