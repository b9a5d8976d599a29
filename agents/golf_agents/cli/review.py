"""`golf review`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import golf_agents
from golf_agents._support import outputs
from golf_agents.cli import options
from golf_agents.cli.dataset import dataset as dataset
from golf_agents.cli.output import Meter, results_only
from golf_agents.cli.results import deliver


def review(
    policies: options.Policies,
    rules: options.Rules = "strict",
    deals: Annotated[
        str | None,
        Option(help="Such as 7 or 1-10,42. By default a file's own hands, or else 10001-10020."),
    ] = None,
    boards: options.BoardFiles = None,
    size: options.SizeIfGiven = None,
    shuffles: Annotated[
        int | None, options.number("Reshuffled stocks for each deal, in place of its own.", 1)
    ] = None,
    seed: options.Seed = 0,
    objective: options.Objective = "strokes",
    html: Annotated[Path | None, Option(help="Write an analysis board, as one page.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each move.")] = None,
    save: Annotated[Path | None, Option(help="Write everything as JSON, each hand too.")] = None,
    record: options.Record = None,
    keep: options.Keep = options.KEEP,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Price every move against perfect play, with one solve for each layout."""
    options.check_outputs(
        [
            (record, outputs.RECORDS),
            (html, outputs.REVIEW_PAGE),
            (csv, outputs.REVIEW_CSV),
            (save, outputs.REVIEW_JSON),
        ],
        [*options.files_of(policies, rules), *(boards or ())],
    )
    with results_only(), Meter() as meter:
        result = golf_agents.review_policies(
            policies, rules, options.deals_or_boards(deals, boards), seed, size=size,
            shuffles=shuffles, objective=objective, record=record, keep=keep, workers=workers,
            cluster=cluster, progress=meter,
        )  # fmt: skip
    deliver(result, json, html=html, csv=csv, save=save)
