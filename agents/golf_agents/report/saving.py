"""Saving a comparison or a review: as a page for people, and as JSON and CSV for programs."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from golf_agents._support import outputs
from golf_agents._support.executors import Execution, Progress
from golf_agents._support.outputs import Kind, check_output, write_output
from golf_agents.benchmark.comparison import ladder_of
from golf_agents.benchmark.curves import Curves, as_curves
from golf_agents.benchmark.results import Comparison
from golf_agents.report import exports, review_exports, review_page
from golf_agents.reviews.results import Review


class _Forms(NamedTuple):
    """How one type of result is written, and the kinds of file that it makes."""

    as_dict: Callable[..., dict[str, Any]]
    as_csv: Callable[[Any], str]
    as_page: Callable[[Any, str | None, Curves, Execution], str]
    json: Kind
    csv: Kind
    page: Kind


def _comparison_page(
    comparison: Comparison, command: str | None, curves: Curves, execution: Execution
) -> str:
    from golf_agents.report.comparison_page import page  # its libraries are slow to import

    return page(comparison.with_curves(curves), ladder_of(comparison, execution), command)


def _review_page(review: Review, command: str | None, curves: Curves, _: Execution) -> str:
    if curves:
        raise ValueError("a review's page has no learning curves: a comparison's has")
    return review_page.page(review, command)


def _forms_of(result: Comparison | Review) -> _Forms:
    if isinstance(result, Review):
        kinds = outputs.REVIEW_JSON, outputs.REVIEW_CSV, outputs.REVIEW_PAGE
        return _Forms(review_exports.as_dict, review_exports.as_csv, _review_page, *kinds)
    kinds = outputs.COMPARISON_JSON, outputs.COMPARISON_CSV, outputs.COMPARISON_PAGE
    return _Forms(exports.as_dict, exports.as_csv, _comparison_page, *kinds)


def as_dict(result: Comparison | Review, *, per_hand: bool = False) -> dict[str, Any]:
    return _forms_of(result).as_dict(result, per_hand=per_hand)


def save_json(comparison: Comparison | Review, path: str | os.PathLike[str]) -> None:
    """Everything, with each hand's strokes and actions."""
    text = json.dumps(as_dict(comparison, per_hand=True), allow_nan=False)
    write_output(path, _forms_of(comparison).json, text + "\n")


def save_csv(comparison: Comparison | Review, path: str | os.PathLike[str]) -> None:
    """A row for each hand of a comparison, or for each move of a review."""
    forms = _forms_of(comparison)
    write_output(path, forms.csv, forms.as_csv(comparison))


def save_html(
    comparison: Comparison | Review,
    path: str | os.PathLike[str],
    *,
    command: str | None = None,
    curves: Curves | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> None:
    """One page that opens offline. A comparison's missing baselines and ceilings are measured.

    `curves` adds your own learning curves to a comparison's page. It maps each label to a list of
    `(steps, strokes)`, to a CSV file's path, to a `CurveFile`, or to a list of those for seeds.
    """
    forms, execution = _forms_of(comparison), Execution(workers, cluster, progress)
    check_output(Path(path), forms.page)
    write_output(path, forms.page, forms.as_page(comparison, command, as_curves(curves), execution))
