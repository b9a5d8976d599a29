"""`golf compare`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, results_only, say
from golf_agents.cli.results import deliver


def _column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


def compare(
    policies: options.Policies,
    rules: options.RulesIfGiven = None,
    deals: Annotated[
        str | None, Option(help="test (1-10000, the default), validation, or such as 1-10,42.")
    ] = None,
    boards: options.BoardFiles = None,
    size: options.SizeIfGiven = None,
    seed: options.Seed = 0,
    objective: options.Objective = "strokes",
    regret: Annotated[
        bool, Option("--regret", help="Measure the distance from best play with the stock hidden.")
    ] = False,
    shuffles: Annotated[
        int | None, options.number("Stocks for each layout of --regret.", 1)
    ] = None,
    layouts: Annotated[
        str | None,
        Option(help="Of --regret, as --deals takes them. By default its first 500."),
    ] = None,
    table: options.Table = None,
    ceilings: Annotated[
        bool, Option("--ceilings", help="Show the solvers' best results too.")
    ] = False,
    record: options.Record = None,
    html: Annotated[Path | None, Option(help="Write a report, as one page.")] = None,
    curve: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL=FILE",
            help="For --html or --save: your own learning curve, as a CSV file of steps and "
            "strokes. Curves that share a label are its seeds.",
        ),
    ] = None,
    curve_steps: Annotated[str | None, _column("The curves' column of steps.")] = None,
    curve_strokes: Annotated[str | None, _column("The curves' column of strokes.")] = None,
    curve_returns: Annotated[
        str | None, _column("Or their column of returns, such as SB3's rollout/ep_rew_mean.")
    ] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each hand.")] = None,
    save: options.Save = None,
    trust: options.Trust = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Play policies on the same deals, and give their scores with 95% intervals."""
    from golf_agents.benchmark.curve_files import CurveFile
    from golf_agents.benchmark.curves import as_curves

    if curve and not (html or save):
        raise ValueError("--curve goes into the report: add --html FILE")
    if (curve_steps or curve_strokes or curve_returns) and not curve:
        raise ValueError("a curve's column is named, and no curve: add --curve FILE")
    labelled = [*map(_labelled_file, curve or ())]
    curve_files: dict[str, list[CurveFile]] = {label: [] for label, _ in labelled}
    for label, file in labelled:
        curve_files[label].append(
            CurveFile(file, steps=curve_steps, strokes=curve_strokes, returns=curve_returns)
        )
    curves = as_curves(curve_files)
    inputs = [*options.files_of(policies), table, *(boards or ()), *(file for _, file in labelled)]
    options.check_results("comparison", inputs, record=record, html=html, csv=csv, save=save)
    if record and record.is_file() and record.stat().st_size:
        say(f"{record} exists: hands that it holds are checked, and not played again")
    with results_only(), Meter() as meter:
        comparison = golf_agents.compare(
            policies, rules, options.deals_or_boards(deals, boards), seed, size=size,
            objective=objective, regret=regret, shuffles=shuffles, layouts=layouts, table=table,
            ceilings=ceilings, record=record, trust=trust, workers=workers, cluster=cluster,
            progress=meter,
        )  # fmt: skip
    comparison = comparison.with_curves(curves)
    deliver(comparison, json, html=html, csv=csv, save=save, workers=workers, cluster=cluster)


def _labelled_file(text: str) -> tuple[str, str]:
    label, _, file = text.partition("=")
    return (label, file) if label and file and not os.path.exists(text) else (Path(text).stem, text)
