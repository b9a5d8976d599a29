"""Saving a comparison or a review: as a page for people, and as JSON and CSV for programs."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from golf_agents._support import outputs
from golf_agents._support.executors import Progress
from golf_agents._support.outputs import check_output, write_output
from golf_agents.benchmark.comparison import compare
from golf_agents.benchmark.curves import Curves, as_curves
from golf_agents.benchmark.results import Comparison
from golf_agents.policies.registry import BASELINES
from golf_agents.report import exports, review_exports, review_page
from golf_agents.reviews.results import Review


def as_dict(result: Comparison | Review, *, per_hand: bool = False) -> dict[str, Any]:
    if isinstance(result, Review):
        return review_exports.as_dict(result, per_hand=per_hand)
    return exports.as_dict(result, per_hand=per_hand)


def save_json(comparison: Comparison | Review, path: str | os.PathLike[str]) -> None:
    """Everything, with each hand's strokes and actions."""
    text = json.dumps(as_dict(comparison, per_hand=True), allow_nan=False)
    kind = outputs.REVIEW_JSON if isinstance(comparison, Review) else outputs.COMPARISON_JSON
    write_output(path, kind, text + "\n")


def save_csv(comparison: Comparison | Review, path: str | os.PathLike[str]) -> None:
    """A row for each hand of a comparison, or for each move of a review."""
    if isinstance(comparison, Review):
        write_output(path, outputs.REVIEW_CSV, review_exports.as_csv(comparison))
    else:
        write_output(path, outputs.COMPARISON_CSV, exports.as_csv(comparison))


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
    `(steps, strokes)`, or to a CSV file that has those two columns.
    """
    own_curves = as_curves(curves)
    if isinstance(comparison, Review):
        if own_curves:
            raise ValueError("a review's page has no learning curves: a comparison's has")
        write_output(path, outputs.REVIEW_PAGE, review_page.page(comparison, command))
        return
    from golf_agents.report.comparison_page import page  # Matplotlib takes a second to import

    check_output(Path(path), outputs.COMPARISON_PAGE)
    missing = [name for name in BASELINES if name not in comparison]
    context = compare(
        missing or BASELINES[:1], comparison.rules, comparison.deals, comparison.seed,
        size=comparison.size, ceilings=not comparison.ceilings, workers=workers, cluster=cluster,
        progress=progress,
    )  # fmt: skip
    ladder = replace(
        comparison,
        policies={**context, **comparison},
        ceilings=comparison.ceilings or context.ceilings,
    )
    write_output(path, outputs.COMPARISON_PAGE, page(comparison, ladder, command, own_curves))
