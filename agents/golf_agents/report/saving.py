"""Saving any result: as a page for people, and as JSON and CSV for programs. And loading it."""

import itertools
import json
import os
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from golf_agents._support.executors import Execution, Progress
from golf_agents._support.files import csv_text, reading
from golf_agents._support.outputs import Kind, check_output, text_of, write_output
from golf_agents.benchmark.comparison import with_scale
from golf_agents.benchmark.curves import Curves
from golf_agents.benchmark.result import RESULT_FORMAT, Result
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.saved import saved_result
from golf_agents.display.tables import text_cell


class _Form(NamedTuple):
    """Where a kind of result has its code, which is imported on use, and how its files start."""

    result: str
    page: str = "report.templates:render_page"  # a function of the result and the command
    csv: str = "seed,unit,metric,value,"
    page_title: str = ""
    before_format_4: str = ""  # its JSON's keys after "rules"


FORMS = {
    "comparison": _Form(
        "benchmark.results:Comparison", "report.comparison_page:page",
        "run,rules,deal,strokes,longest_streak,", "benchmark", '"deals": ',
    ),
    "review": _Form(
        "reviews.results:Review", "report.review_page:page", "solver,seed,hand,start,",
        before_format_4=r'"objective": "\w+",\s*"seed": ',
    ),
    "evaluation": _Form("evaluation.many:Evaluations"),
    "grade": _Form("reviews.labels:Grading"),
    "puzzle score": _Form("puzzles.scores:PuzzleScores"),
    "suite": _Form("suite.results:SuiteScores", "suite.page:page"),
}  # fmt: skip


def output_kinds(kind: str) -> dict[str, Kind]:
    """The files of a kind of result, by the name of their option."""
    form = FORMS[kind]
    older = rf'|"rules": "\w+",\s*{form.before_format_4}' * bool(form.before_format_4)
    openings = {
        "save": (f"a saved {kind}", rf'\{{\s*"format": \d+,\s*("kind": "{kind}"{older})'),
        "csv": (f"this {kind}'s kind of CSV", f"policy,{form.csv}"),
        "html": (f"this {kind}'s kind of page", f".*<title>Golf {form.page_title or kind}: "),
    }
    return {flag: Kind(name, opening.encode()) for flag, (name, opening) in openings.items()}


def _kind(result: Result[Any], flag: str) -> Kind:
    if not isinstance(result, Result):
        raise TypeError(f"only a result, such as that of compare, can be saved: not {result!r:.60}")
    return output_kinds(result.kind)[flag]


def save_json(result: Result[Any], path: str | os.PathLike[str]) -> None:
    """Write all of a result, for `load_results`.

    Args:
        result: of `compare`, `review_policies`, `evaluate_policies` or `score_puzzles`.
        path: a new file, or an earlier one of the same kind.
    """
    kind = _kind(result, "save")
    write_output(path, kind, json.dumps(result.as_dict(whole=True), allow_nan=False) + "\n")


def save_csv(result: Result[Any], path: str | os.PathLike[str]) -> None:
    """Write a row for each hand of a comparison, each move of a review, or else each sample.

    Args:
        result: of `compare`, `review_policies`, `evaluate_policies` or `score_puzzles`.
        path: a new file, or an earlier one of the same kind.
    """
    write_output(path, _kind(result, "csv"), csv_text(_rows(result)))


def _rows(result: Result[Any]) -> Iterator[Any]:
    blocks = ((each, block) for each in result.values() for block in result.columns(each))
    last = {"format": RESULT_FORMAT, **result.setting()}
    for number, (entry, block) in enumerate(blocks):
        columns = {
            "policy": text_cell(entry.name),
            **block,
            **last,
            "trained_on": text_cell(entry.trained_on),
        }
        yield from [columns.keys()] * (number == 0)
        cells = (e if isinstance(e, list) else itertools.repeat(e) for e in columns.values())
        yield from zip(*cells, strict=False)


def save_html(
    result: Result[Any],
    path: str | os.PathLike[str],
    *,
    command: str | None = None,
    curves: Curves | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> None:
    """Write a page that opens offline. A comparison's missing baselines and ceilings are measured.

    Args:
        result: of `compare`, `review_policies`, `evaluate_policies` or `score_puzzles`.
        path: a new file, or an earlier one of the same kind.
        command: shown as the way to make the page again.
        curves: your own learning curves, for a comparison's page. It maps each label to a list of
            `(steps, strokes)`, a CSV file's path, a `CurveFile`, or a list of those for seeds.
        workers: local processes for what is measured.
        cluster: the address of a Dask scheduler for that.
        progress: called with what is being done, how much is done, and how much there is in all.
    """
    check_output(Path(path), kind := _kind(result, "html"))
    if isinstance(result, Comparison):
        result = with_scale(result.with_curves(curves), Execution(workers, cluster, progress))
    elif curves:
        raise ValueError("only a comparison's page has learning curves")
    page = pkgutil.resolve_name(f"golf_agents.{FORMS[result.kind].page}")
    write_output(path, kind, page(result, command))


def load_results(path: str | os.PathLike[str]) -> Result[Any]:
    """Open what `save_json` or `--save` wrote, in any release. Its hands are replayed and checked.

    A review from before format 4 has no action values, so its layouts are solved again.

    Args:
        path: the file.

    Returns:
        The result of that command, such as a `Comparison` or a `Review`.
    """
    saved = saved_result(text_of(path := Path(path)), path, expected=True)
    if not saved:
        raise ValueError(f"{path} is not a saved result: give records to compare or review")
    with reading(path, IndexError, AttributeError):
        kind = pkgutil.resolve_name(f"golf_agents.{FORMS[saved['kind']].result}")
        result: Result[Any] = kind(**kind.keywords(saved))
        result.table()  # so that a fault in its figures shows now, with the file's name
    return result


def load_comparison(path: str | os.PathLike[str]) -> Comparison:
    """`load_results` for a file that must be a comparison.

    Args:
        path: the file.

    Returns:
        The `Comparison`.
    """
    if not isinstance(result := load_results(path), Comparison):
        raise ValueError(f"{path} is not a saved comparison, but a saved {result.kind}")
    return result
