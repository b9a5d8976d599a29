"""`golf compare`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, print_json, results_only, say, terminal_width

if TYPE_CHECKING:
    from golf_agents import Comparison

_POLICIES = (
    "random, greedy, deepest, longest-chain, tips, rollouts, ppo, afterstate, afterstate-search, "
    "afterstate-win, a training folder, an SB3 .zip, module:name, file.py:name, or a .jsonl of "
    "records. label=POLICY names one, and policies that share a label are pooled as seeds."
)


def compare(
    policies: Annotated[list[str], Argument(metavar="POLICY", help=_POLICIES)],
    rules: options.Rules = "strict",
    deals: options.Deals = "1-10000",
    seed: options.Seed = 0,
    objective: options.Objective = "strokes",
    regret: Annotated[
        bool, Option("--regret", help="Measure the distance from best play with the stock hidden.")
    ] = False,
    shuffles: Annotated[int, Option(min=1, help="Stocks for each layout, for --regret.")] = 500,
    ceilings: Annotated[
        bool, Option("--ceilings", help="Show the solvers' best results too.")
    ] = False,
    record: Annotated[
        Path | None,
        Option(help="Keep each hand in this .jsonl file; a second run goes on from it."),
    ] = None,
    html: Annotated[Path | None, Option(help="Write a report, as one page.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each hand.")] = None,
    save: Annotated[Path | None, Option(help="Write everything as JSON, each hand too.")] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Play policies on the same deals, and give their scores with 95% intervals."""
    options.check_outputs([record, html, csv, save], options.files_of(policies, rules))
    if record and record.is_file() and record.stat().st_size:
        say(f"{record} exists: hands that it holds are checked, and not played again")
    with results_only(), Meter() as meter:
        comparison = golf_agents.compare(
            policies, rules, deals, seed, objective=objective, regret=regret, shuffles=shuffles,
            ceilings=ceilings, record=record, workers=workers, cluster=cluster, progress=meter,
        )  # fmt: skip
    show(comparison, json)
    if csv:
        golf_agents.save_csv(comparison, csv)
    if save:
        golf_agents.save_json(comparison, save)
    if html:
        with Meter() as meter:
            command = shlex.join(["golf", *sys.argv[1:]])
            golf_agents.save_html(
                comparison, html, command=command, workers=workers, cluster=cluster, progress=meter
            )
        say(f"The report is in {html}")


def show(comparison: "Comparison", json: bool, **more: object) -> None:
    from golf_agents.report.exports import as_dict

    if json:
        print_json(as_dict(comparison) | more)
    else:
        print(comparison.table().text(terminal_width()), flush=True)
