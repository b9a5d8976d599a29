"""`golf solve` and `golf table`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import golf_agents
from golf_agents._support.deal_lists import layouts_of
from golf_agents.cli import options
from golf_agents.cli.output import Meter, print_json, say
from golf_agents.display.words import strokes_text
from golf_agents.objectives import Objective, as_objective
from golf_env.records import Record
from golf_env.rules import DRAW, check_rules
from golf_env.sizes import as_size
from golf_env.starts import Start, describe_start

if TYPE_CHECKING:
    from golf_agents import Optimum


def solve(
    files: Annotated[
        list[str] | None, Argument(metavar="FILE", help="Board files; - is standard input.")
    ] = None,
    deals: Annotated[str | None, Option(help="test, validation, or such as 1-10,42.")] = None,
    rules: options.Rules = "strict",
    size: options.Size = "full",
    hidden: Annotated[
        bool,
        Option("--hidden", help="Hide the stock's order: seconds and about 1 GB for each deal."),
    ] = False,
    objective: options.Objective = "strokes",
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Find the best play exactly, with the stock's order known or hidden."""
    check_rules(rules)
    objective = as_objective(objective)
    files = files or []
    starts = options.many_starts(files, deals, size)

    def title(index: int) -> str:
        return str(files[index]) if index < len(files) else describe_start(starts[index])

    with Meter() as meter:
        if hidden:
            optima = golf_agents.solve_hidden_many(
                starts, rules, objective, workers=workers, cluster=cluster, progress=meter
            )
            for index, optimum in enumerate(optima):
                if json:
                    print_json(_optimum_fields(starts[index], rules, objective, optimum))
                else:
                    print(f"{title(index)}: {_optimum_text(objective, optimum)}", flush=True)
            return
        total = cleared = 0
        solutions = golf_agents.solve_many(starts, rules, workers=workers, cluster=cluster)
        for index, (strokes, actions) in enumerate(solutions):
            meter("solving", index + 1, len(starts))
            total, cleared = total + strokes, cleared + (strokes == 0)
            if json:
                print_json(Record(rules, starts[index], actions).as_dict() | {"strokes": strokes})
            else:
                digits = "".join(map(str, actions)) or "(none)"
                print(f"{title(index)}: {strokes_text(strokes)}, by actions {digits}")
    if len(starts) > 1:
        say(f"mean {total / len(starts):.3f} strokes; {cleared / len(starts):.1%} can be holed out")


def _optimum_fields(
    start: Start, rules: str, objective: Objective, optimum: "Optimum"
) -> dict[str, Any]:
    return {
        **Record(rules, start, ()).heading(),
        objective.value_key: round(optimum.value, 5),
        "best_action": optimum.best_action,
        "action_values": {a: round(value, 5) for a, value in optimum.action_values.items()},
    }


def _optimum_text(objective: Objective, optimum: "Optimum") -> str:
    lines = [f"{optimum.value:.5f} {objective.value_name}"]
    for action, value in optimum.action_values.items():
        name = "draw" if action == DRAW else f"column {action}"
        lines.append(f"  {name:<9}{value:9.5f}" + "  best" * (action == optimum.best_action))
    return "\n".join(lines)


def table(
    file: Annotated[Path, Argument(help="The CSV file to fill. The same command goes on from it.")],
    deals: options.Deals = "validation",
    size: options.Size = "full",
    rules: Annotated[str | None, options.name("Only for these rules.")] = None,
    objective: Annotated[str | None, options.name("Only for strokes, or only for win.")] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Compute the table of hidden-stock optima that regret is measured against."""
    from golf_agents._support.executors import Execution
    from golf_agents.solvers.optima import compute_table

    with Meter() as meter:
        execution = Execution(workers, cluster, meter)
        optima = compute_table(file, layouts_of(deals), rules, objective, execution, as_size(size))
    say(f"{file} holds {len(optima)} optima")
