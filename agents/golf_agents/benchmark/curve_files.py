"""A learning curve from a CSV file, as loggers and spreadsheets save it."""

import contextlib
import csv
import os
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_env.cards import TABLEAU
from golf_env.encodings import decode, plain_lines

_LARGEST_FILE = 2**26
_HEADER_LINES, _SNIFFED = 50, 1000  # how far down the header may be, and how much shows its dialect
# The usual names of each column, the surest first. Weights & Biases adds a __MIN and a __MAX.
_STEPS = ("steps", "step", r"(.*[^a-z])?(time)?steps?")
_STROKES = ("strokes", r"(?!.*__m(in|ax)$).*strokes.*")
_NOT_LOGGED = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_NOTATIONS = {  # by the decimal mark. The other mark may part the thousands.
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other} '\u2019_]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class _Row(NamedTuple):
    line: int
    steps: str
    score: str


@dataclass(frozen=True)
class CurveFile:
    """A learning curve in a CSV file, with the names of its columns, for `save_html(curves=)`.

    A column that is not named is found by its usual name, such as `steps` or `strokes`.
    TensorBoard's `Value` could be strokes or returns, so it must be named.

    Args:
        path: the file.
        steps: the column of training steps.
        strokes: the column of mean strokes.
        returns: in place of that, a column of mean returns under `reward="cards"`. SB3's
            `progress.csv` has them as `rollout/ep_rew_mean`.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    steps: str | None = None
    strokes: str | None = None
    returns: str | None = None

    def read(self) -> tuple[NDArray[np.float64], bool]:
        """Read the file.

        Returns:
            A row of steps and score for each point, and whether the scores are returns.
        """
        if self.strokes and self.returns:
            raise ValueError("name a column of strokes or one of returns, not both")
        with open(self.path, "rb") as file:
            data = file.read(_LARGEST_FILE + 1)  # a device or a pipe states no size
        if len(data) > _LARGEST_FILE:
            raise ValueError(f"{self.path} is larger than 64 MiB")
        try:
            rows, holds_returns = self._rows(plain_lines(decode(data)))
            return _numbers(rows, "return" if holds_returns else "strokes"), holds_returns
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    def _rows(self, lines: Sequence[str]) -> tuple[list[_Row], bool]:
        top, delimiter = self._header_in(lines[:_HEADER_LINES])
        header = _names(lines[top], delimiter)
        steps = _column(header, self.steps, _STEPS, "steps")
        score = _column(header, self.returns or self.strokes, _STROKES, "strokes")
        rows, reader = [], _reader(lines[top + 1 :], delimiter)
        for cells in reader:
            line = top + 1 + reader.line_num
            if lines[line - 1] == lines[top] or lines[line - 1].startswith("#"):
                continue  # a log that was resumed has its header again
            cells = [cell.strip().lower() for cell in cells] + [""] * len(header)
            if any(cells[len(header) :]):
                raise ValueError(f"line {line} has more cells than the header has names")
            if cells[score] not in _NOT_LOGGED:
                rows.append(_Row(line, cells[steps], cells[score]))
        if not rows:
            raise ValueError(f"the column {header[score]} must have one or more numbers")
        return rows, header[score] == _plain(self.returns or "")

    def _header_in(self, lines: Sequence[str]) -> tuple[int, str]:
        """Its index and delimiter. A title may name the steps too, and has no number beneath."""
        filled = [index for index, line in enumerate(lines) if re.search(r"\w", line)]
        found = []
        for index, following in zip(filled, [*filled[1:], 0], strict=False):
            with contextlib.suppress(csv.Error):
                line = lines[index].lstrip("# ")[:_SNIFFED]
                delimiter = csv.Sniffer().sniff(line, ",;\t| ").delimiter
                has_steps = _matches(_names(lines[index], delimiter), self.steps, _STEPS)
                below = _names(lines[following], delimiter)
                is_data = any(re.fullmatch(r"\d[\d.,e+ ]*", cell) for cell in below)
                found.append((not has_steps, not is_data, index, delimiter))
        if not found:
            raise ValueError("it must have a header, with columns such as steps and strokes")
        return min(found)[2:]


def _reader(lines: Sequence[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _plain(name: str) -> str:
    return name.strip().lower()


def _names(line: str, delimiter: str) -> list[str]:
    return [*map(_plain, next(_reader([line.lstrip("# ").rstrip(delimiter)], delimiter), []))]


def _matches(header: Sequence[str], named: str | None, usual: Sequence[str]) -> list[int]:
    """One name may be given for several files, so a file that lacks it may have the surest."""
    for pattern in (re.escape(_plain(named)), usual[0]) if named else usual:
        if found := [index for index, name in enumerate(header) if re.fullmatch(pattern, name)]:
            return found
    return []


def _column(header: Sequence[str], named: str | None, usual: Sequence[str], what: str) -> int:
    if len(found := _matches(header, named, usual)) == 1:
        return found[0]
    listed = ", ".join(header[index] for index in found or range(len(header)))[:600]
    fault = f"several columns could be the {what}" if found else f"no column is {named or what}"
    returns = ", or a column of returns with --curve-returns" * (what == "strokes")
    raise ValueError(f"{fault} ({listed}): name one with --curve-{what}{returns}")


def _numbers(rows: Sequence[_Row], what: str) -> NDArray[np.float64]:
    """With decimal points or commas, whichever gives whole steps and possible scores throughout.

    Where both do, as for `50.000;11`, the mark parts thousands: whole steps need no decimals.
    """
    readings, faults = {}, []
    for mark in _NOTATIONS:
        points = np.array([[_number(row.steps, mark), _number(row.score, mark)] for row in rows])
        steps, scores = points.T
        are_whole = np.isfinite(steps) & (steps >= 0) & (steps == steps.round())
        if (fit := are_whole & (scores >= 0) & (scores <= TABLEAU)).all():
            readings[mark] = points
            continue
        row = rows[first := int(fit.argmin())]
        fault = f"the {what} must be a number from 0 to {TABLEAU}, not {row.score!r:.30}"
        if not are_whole[first]:
            fault = f"the steps must be a whole number, not {row.steps!r:.30}"
        faults.append((int(fit.sum()), f"line {row.line}: {fault}"))
    if not readings:
        raise ValueError(max(faults, key=lambda fault: fault[0])[1])
    mark = max(readings, key=lambda mark: readings[mark][:, 0].sum())
    if not all(re.search(rf"[{mark}]\d{{3}}$", row.score) for row in rows):  # as "%.3f" writes
        for row in rows:
            if re.fullmatch(rf"[1-9]\d{{0,2}}[{mark}]000", row.steps):
                raise ValueError(
                    f"line {row.line}: the steps {row.steps} look like thousands, and the {what} "
                    "use the same mark for decimals: write the steps without it"
                )
    return readings[mark]


def _number(cell: str, mark: str) -> float:
    """NaN if it is none, with this decimal mark."""
    with contextlib.suppress(ValueError):
        if _NOTATIONS[mark].fullmatch(cell):
            return float(re.sub(rf"[^\de+{mark}-]", "", cell).replace(mark, "."))
    return np.nan
