"""Users' own learning curves, for the report."""

import csv
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_agents.benchmark.curve_files import CurveFile
from golf_agents.learners.folder import CurvePoint
from golf_env.cards import TABLEAU


class Curve(NamedTuple):
    points: NDArray[np.float64]  # (n, 2): steps in order, and mean strokes or returns
    holds_returns: bool = False

    def in_strokes(self, cards: float, label: str) -> NDArray[np.float64]:
        """`cards` is the tableau at a hand's start."""
        if not self.holds_returns:
            return self.points
        steps, returns = self.points.T
        if returns.max() > cards:
            raise ValueError(
                f"the learning curve {label} has a return of {returns.max():g}, and these hands "
                f"have {cards:g} cards to play: it is from another game, so check --size"
            )
        return np.column_stack([steps, cards - returns])

    def as_fields(self) -> dict[str, Any]:
        return {"points": self.points.tolist(), "holds_returns": self.holds_returns}


Training = tuple[list[CurvePoint], str]  # a training's curve, and its game if that is another

_Source = ArrayLike | os.PathLike[str] | CurveFile | Curve
Curves = Mapping[str, _Source | Sequence[_Source]]
CurvesByLabel = Mapping[str, Sequence[Curve]]  # those that share a label are its seeds


def as_curves(curves: Curves | None) -> CurvesByLabel:
    """Each is a list of `(steps, strokes)` or a file. Several seeds are a list of those."""
    if not isinstance(curves, Mapping | None):
        raise TypeError("curves must be a dict from labels to curves")
    checked = {}
    for label, given in (curves or {}).items():
        try:
            checked[str(label)] = [*map(_as_curve, _seeds_in(given))]
        except (ValueError, TypeError, csv.Error) as error:
            raise ValueError(f"the learning curve {label}: {error}") from None
    return checked


def saved_curves(saved: Mapping[str, Any]) -> CurvesByLabel:
    """From the fields of a saved comparison."""
    stored = dict(saved.get("own_curves", {}))
    return as_curves({label: [Curve(**each) for each in seeds] for label, seeds in stored.items()})


def saved_trainings(policy: Mapping[str, Any]) -> list[Training]:
    """From the fields of one of its policies."""
    curves = [
        [CurvePoint(int(a), int(b), *map(float, rest)) for a, b, *rest in curve]
        for curve in policy.get("curves", ())
    ]
    games = policy.get("curve_games") or [""] * len(curves)
    return list(zip(curves, map(str, games), strict=True))


def pooled(*groups: CurvesByLabel) -> CurvesByLabel:
    """A curve that an earlier group has under the same label is not added again."""
    merged: dict[str, list[Curve]] = {}
    for group in groups:
        for label, seeds in group.items():
            known = [each.as_fields() for each in merged.setdefault(label, [])]
            merged[label] += [each for each in seeds if each.as_fields() not in known]
    return merged


def _seeds_in(given: Any) -> Sequence[Any]:
    def is_curve(each: Any) -> bool:
        return isinstance(each, str | os.PathLike | CurveFile | Curve) or np.ndim(each) == 2

    several = isinstance(given, list | tuple) and not isinstance(given, Curve)
    return given if several and given and is_curve(given[0]) else [given]


def _as_curve(source: Any) -> Curve:
    if isinstance(source, str | os.PathLike):
        source = CurveFile(source)
    if isinstance(source, CurveFile):
        source = Curve(*source.read())
    given, holds_returns = source if isinstance(source, Curve) else (source, False)
    points = np.asarray(given, float)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise ValueError("it must be one or more pairs of steps and strokes")
    if not ((points >= 0) & (points <= [2.0**63, TABLEAU])).all():
        raise ValueError(f"steps must be at least 0, and strokes from 0 to {TABLEAU}")
    if holds_returns and points[:, 1].max() <= 1:
        raise ValueError('its returns are never above 1, as under reward="win": log the strokes')
    return Curve(points[points[:, 0].argsort(kind="stable")], bool(holds_returns))
