"""`golf dataset`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import golf_agents
from golf_agents._support import outputs
from golf_agents.cli import options
from golf_agents.cli.output import Meter, print_json, results_only
from golf_agents.display.words import counted
from golf_agents.objectives import as_objective


def dataset(
    context: Context,
    policy: Annotated[str, Argument(help="Who plays, by the names that `golf compare` takes.")],
    out: Annotated[Path, Option(help="The .npz file to write.")],
    count: Annotated[int, options.number("Fresh layouts, at one solve each.", 1)] = 10,
    deals: Annotated[
        str | None, Option(help="Numbered deals such as 20001-20010, in place of fresh layouts.")
    ] = None,
    boards: options.BoardFiles = None,
    shuffles: Annotated[int, options.number("Hands on each layout.", 1)] = 20,
    rules: options.RulesIfGiven = None,
    size: options.SizeIfGiven = None,
    seed: Annotated[
        int | None, options.number("Fixes layouts, stocks and sampled moves; fresh by default.", 0)
    ] = None,
    objective: options.Objective = "strokes",
    solve: Annotated[bool, Option(help="Write the exact value of every action.")] = True,
    keep: options.Keep = options.KEEP,
    trust: options.Trust = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Write hands with their probabilities and exact action values, for learning offline."""
    inputs = [*options.files_of([policy]), *(boards or ())]
    options.check_outputs([(out, outputs.DATASET)], inputs)
    chosen = options.deals_or_boards(deals, boards)
    if chosen is not None and options.was_given(context, "count"):
        raise ValueError("give either --count, for fresh layouts, or --deals or --board")
    with results_only(), Meter() as meter:
        written = golf_agents.write_dataset(
            policy, out, count, shuffles, rules, seed, deals=chosen, solve=solve, size=size,
            objective=objective, keep=keep, trust=trust, workers=workers, cluster=cluster,
            progress=meter,
        )  # fmt: skip
    if json:
        print_json({"format": 1, **written._asdict(), "path": str(out)})
    else:
        figures = [f"{written.mean_strokes:.2f} strokes a hand"]
        if written.regret is not None:
            figures.append(f"regret {as_objective(objective).text(written.regret)}")
        moves, hands = counted(written.moves, "move"), counted(written.hands, "hand")
        layouts = counted(written.layouts, "layout")
        print(f"{out} has {moves} from {hands} on {layouts}: {', '.join(figures)}")
