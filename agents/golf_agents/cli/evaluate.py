"""`golf evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, results_only
from golf_agents.cli.results import deliver


def evaluate(
    policies: options.PlayingPolicies,
    rules: options.RulesIfGiven = None,
    deals: options.Layouts = None,
    boards: options.BoardFiles = None,
    size: options.SizeIfGiven = None,
    objective: options.Objective = "strokes",
    regret: Annotated[
        bool, Option(help="It takes a solve for each layout whose optimum is not known.")
    ] = True,
    table: options.Table = None,
    most_states: Annotated[
        int | None,
        options.number("The most that a policy may reach; 5e7 by default.", 1),
    ] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each layout and figure.")] = None,
    save: options.Save = None,
    trust: options.Trust = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Give policies' exact scores and regret, over every order of the stock: no sampling."""
    from golf_agents.evaluation.passes import MOST_STATES

    inputs = [*options.files_of(policies), table, *(boards or ())]
    options.check_results("evaluation", inputs, csv=csv, save=save)
    with results_only(), Meter() as meter:
        result = golf_agents.evaluate_policies(
            policies, rules, options.deals_or_boards(deals, boards), size=size, objective=objective,
            regret=regret, table=table, most_states=most_states or MOST_STATES, trust=trust,
            workers=workers, cluster=cluster, progress=meter,
        )  # fmt: skip
    deliver(result, json, csv=csv, save=save)
