"""`golf puzzles make` and `golf puzzles score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, print_json, results_only
from golf_agents.cli.results import deliver

app = Typer(
    help="Single positions for language models, with an exact reward for every answer.",
    no_args_is_help=True,
)


@app.command()
def make(
    context: Context,
    out: Annotated[Path, Option(help="The .jsonl file; the same command goes on from it.")],
    count: Annotated[int, options.number("How many puzzles.", 1)] = 1000,
    size: Annotated[
        str | None,
        options.name("small (default), medium, full, or columns,depth,suits,stock."),
    ] = None,
    rules: options.Rules = "strict",
    seed: Annotated[
        int | None, options.number("Fixes the puzzles. By default the file's, or a fresh one.", 0)
    ] = None,
    test: Annotated[
        bool, Option("--test", help="Write the fixed test set: all three sizes, or --size.")
    ] = False,
    chat: Annotated[bool, Option("--chat", help="Write prompts as chat messages.")] = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Write fresh puzzles for training, or the test set."""
    if test:
        for flag in ("count", "seed", *["rules"] * (rules != "strict")):
            if options.was_given(context, flag):
                raise ValueError(f"the test set is fixed, under strict rules: leave out --{flag}")
        count = golf_agents.write_test_puzzles(out, size, chat=chat)
    else:
        with Meter() as meter:
            seed = golf_agents.make_puzzles(
                out, count, "small" if size is None else size, rules, seed, chat=chat,
                workers=workers, cluster=cluster, progress=meter,
            )  # fmt: skip
    if json:
        print_json({"format": 1, "path": str(out), "puzzles": count, "seed": seed})
    else:
        print(f"{out} has {count:,} puzzle{'s' * (count != 1)}")


@app.command()
def score(
    puzzles: Annotated[Path, Argument(help="What `golf puzzles make` wrote.")],
    answers: Annotated[Path, Argument(help="id and answer, as JSON or CSV, or a batch's output.")],
    against: Annotated[
        list[str] | None,
        Option(
            metavar="POLICY",
            help="Show this policy in place of the shipped agents. Repeat it. '' shows none.",
        ),
    ] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each puzzle and figure.")] = None,
    save: options.Save = None,
    trust: options.Trust = False,
    json: options.Json = False,
) -> None:
    """Score a model's answers, beside cheap habits and the shipped agents."""
    policies = [name for name in against if name] if against else None
    options.check_results("puzzle score", [puzzles, answers], csv=csv, save=save)
    with results_only(), Meter() as meter:
        scores = golf_agents.score_puzzles(puzzles, answers, policies, trust=trust, progress=meter)
    deliver(scores, json, csv=csv, save=save)
