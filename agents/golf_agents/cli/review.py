"""`golf review`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, results_only
from golf_agents.cli.results import deliver


def review(
    policies: options.Policies,
    rules: options.RulesIfGiven = None,
    deals: options.Layouts = None,
    boards: options.BoardFiles = None,
    size: options.SizeIfGiven = None,
    shuffles: Annotated[
        int | None, options.number("Reshuffled stocks for each deal, in place of its own.", 1)
    ] = None,
    seed: options.Seed = 0,
    objective: options.Objective = "strokes",
    html: Annotated[Path | None, Option(help="Write an analysis board, as one page.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each move.")] = None,
    save: options.Save = None,
    record: options.Record = None,
    keep: options.Keep = options.KEEP,
    trust: options.Trust = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Price every move against perfect play, with one solve for each layout."""
    inputs = [*options.files_of(policies), *(boards or ())]
    options.check_results("review", inputs, record=record, html=html, csv=csv, save=save)
    with results_only(), Meter() as meter:
        result = golf_agents.review_policies(
            policies, rules, options.deals_or_boards(deals, boards), seed, size=size,
            shuffles=shuffles, objective=objective, record=record, keep=keep, trust=trust,
            workers=workers, cluster=cluster, progress=meter,
        )  # fmt: skip
    deliver(result, json, html=html, csv=csv, save=save)
