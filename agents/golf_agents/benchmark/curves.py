"""Users' own learning curves, for the report."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env.cards import TABLEAU
from golf_env.encodings import decode

Curve = NDArray[np.float64]  # (points, 2): steps and mean strokes
Curves = Mapping[str, ArrayLike | os.PathLike[str]]

_COLUMNS = ("steps", "strokes")
_LARGEST_FILE = 2**26


def as_curves(curves: Curves | None) -> dict[str, Curve]:
    """Each is a list of `(steps, strokes)`, or a CSV file that has those two columns."""
    if not isinstance(curves, Mapping | None):
        raise TypeError("curves must be a dict from labels to curves")
    checked = {}
    for label, curve in (curves or {}).items():
        try:
            checked[label] = _checked(
                _read(curve) if isinstance(curve, str | os.PathLike) else curve
            )
        except (ValueError, TypeError, csv.Error) as error:
            raise ValueError(f"the learning curve {label}: {error}") from None
    return checked


def _checked(curve: ArrayLike) -> Curve:
    points = np.asarray(curve, float)
    if points.ndim != 2 or points.shape[1] != len(_COLUMNS) or not len(points):
        raise ValueError("it must be one or more pairs of steps and strokes")
    if not ((points >= 0) & (points <= [np.finfo(float).max, TABLEAU])).all():
        raise ValueError(f"steps must be at least 0, and strokes from 0 to {TABLEAU}")
    return points[points[:, 0].argsort(kind="stable")]


def _read(path: str | os.PathLike[str]) -> list[list[float]]:
    if os.path.getsize(path) > _LARGEST_FILE:
        raise ValueError(f"{path} is larger than 64 MiB")
    text = decode(Path(path).read_bytes())
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    lines = enumerate(csv.reader(text.splitlines(), delimiter=delimiter), start=1)
    rows = [(number, row) for number, row in lines if "".join(row).strip()]
    header = [cell.strip().lower() for cell in rows[0][1]] if rows else []
    if not set(_COLUMNS) <= set(header):
        raise ValueError(f"{path} must start with the columns steps and strokes")
    points = []
    for number, row in rows[1:]:
        try:
            cells = dict(zip(header, row, strict=True))
            points.append([float(cells[column]) for column in _COLUMNS])
        except ValueError:
            raise ValueError(f"{path}, line {number}: expected a number in each column") from None
    return points
