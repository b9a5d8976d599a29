"""`golf compare`, `golf review` and `golf evaluate`: each option is a function's keyword."""

import os
from collections.abc import Callable, Mapping, Sequence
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
    given = {name: value for name, value in locals().items() if not name.startswith("curve")}
    if curve and not (html or save):
        raise ValueError("--curve goes into the report: add --html FILE")
    if (curve_steps or curve_strokes or curve_returns) and not curve:
        raise ValueError("a curve's column is named, and no curve: add --curve FILE")
    curves: dict[str, list[golf_agents.CurveFile]] = {}
    for label, path in map(_labelled_file, curve or ()):
        file = golf_agents.CurveFile(
            path, steps=curve_steps, strokes=curve_strokes, returns=curve_returns
        )
        curves.setdefault(label, []).append(file)
    _measure("comparison", golf_agents.compare, curves, **given)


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
    _measure("review", golf_agents.review_policies, {}, **locals())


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
    _measure("evaluation", golf_agents.evaluate_policies, {}, **locals())


def _measure(
    kind: str,
    function: Callable[..., Any],
    curves: "Mapping[str, Sequence[golf_agents.CurveFile]]",
    *,
    policies: Sequence[str],
    deals: str | None,
    boards: Sequence[str] | None,
    json: bool,
    **given: Any,
) -> None:
    """Check the outputs, call `function` with the other options, and deliver its result."""
    from golf_agents.benchmark.curves import as_curves

    outputs = {flag: given.pop(flag, None) for flag in ("html", "csv", "save")}
    record, checked_curves = given.get("record"), as_curves(curves)
    inputs = [*options.files_of(policies), given.get("table"), *(boards or ())]
    inputs += [Path(file.path) for seeds in curves.values() for file in seeds]
    options.check_results(kind, inputs, record=record, **outputs)
    if record and record.is_file() and record.stat().st_size:
        say(f"{record} exists: hands that it holds are checked, and not played again")
    keywords = {name: value for name, value in given.items() if value is not None}
    with results_only(), Meter() as meter:
        starts = options.deals_or_boards(deals, boards)
        result = function(policies, deals=starts, progress=meter, **keywords)
    result = result.with_curves(checked_curves) if curves else result
    deliver(result, json, workers=given["workers"], cluster=given["cluster"], **outputs)


def _labelled_file(text: str) -> tuple[str, str]:
    label, _, file = text.partition("=")
    return (label, file) if label and file and not os.path.exists(text) else (Path(text).stem, text)
