"""`golf evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, print_json, results_only, terminal_width


def evaluate(
    context: Context,
    policies: options.PlayingPolicies,
    rules: options.Rules = "strict",
    deals: options.Deals = "10001-10020",
    boards: options.BoardFiles = None,
    size: options.Size = "full",
    objective: options.Objective = "strokes",
    regret: Annotated[
        bool, Option(help="It takes a solve for each layout whose optimum is not known.")
    ] = True,
    table: Annotated[
        Path | None, Option(help="Optima from `golf table`, for layouts that are not shipped.")
    ] = None,
    most_states: Annotated[
        int | None,
        options.number("The most that a policy may reach; 5e7 by default.", 1),
    ] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Give policies' exact scores and regret, over every order of the stock: no sampling."""
    from golf_agents.evaluation.passes import MOST_STATES

    starts = options.deals_or_boards(deals if options.was_given(context, "deals") else None, boards)
    with results_only(), Meter() as meter:
        result = golf_agents.evaluate_policies(
            policies, rules, deals if starts is None else starts, size=size, objective=objective,
            regret=regret, table=table, most_states=most_states or MOST_STATES, workers=workers,
            cluster=cluster, progress=meter,
        )  # fmt: skip
    if json:
        print_json(result.as_dict())
    else:
        print(result.text(terminal_width()), flush=True)
