"""`golf train` and `golf sweep`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import golf_agents
from golf_agents.cli import options
from golf_agents.cli.output import Meter, print_json, results_only, say
from golf_agents.cli.results import show

if TYPE_CHECKING:
    from golf_agents.learners.folder import CurvePoint

_CONFIG = "A TOML file, or a shipped one, such as small, demo, afterstate-short, ppo or afterstate."


def train(
    config: Annotated[str, Argument(help=_CONFIG)],
    out: Annotated[
        Path | None, Option(help="A new folder; by default a numbered one in runs/.")
    ] = None,
    rules: Annotated[str | None, options.name("strict, queens or wrap, over the config's.")] = None,
    seed: Annotated[int | None, options.number("Over the config's.", 0)] = None,
    size: options.SizeIfGiven = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    deals: options.Deals = "test",
    against: Annotated[
        list[str] | None, Option(metavar="POLICY", help="Compare with this too. May be repeated.")
    ] = None,
    trust: options.Trust = False,
    workers: Annotated[int | None, options.number("Processes for the comparison.", 1)] = None,
    json: options.Json = False,
) -> None:
    """Train an agent, and then compare it with the baselines."""
    from golf_agents.experiments.training import Training

    with results_only():
        training = Training(
            config, out, rules=rules, seed=seed, size=size, resume=resume, deals=deals,
            against=[*golf_agents.BASELINES, *(against or ())], trust=trust,
        )  # fmt: skip
        folder = training.folder

        def watch(done: int, total: int, point: "CurvePoint | None") -> None:
            note = f"{point.strokes:.2f} strokes" if point else ""
            meter(f"training in {folder.path}", done, total, note)

        try:
            with Meter() as meter:
                training.fit(watch)
        except (KeyboardInterrupt, OSError):
            if folder.manifest_file.exists():
                added = ["--out", str(folder.path)] * (out is None) + ["--resume"] * (not resume)
                again = ["golf", *sys.argv[1:], *added]
                say(f"Training stopped. To go on: {shlex.join(again)}")
            raise
        say(f"The agent is in {folder.path}")
        with Meter() as meter:
            comparison = training.measure(workers, meter)
    show(comparison, json, folder=str(folder.path))


def sweep(
    config: Annotated[str, Argument(help="A config whose sweep table lists values to combine.")],
    out: Annotated[Path | None, Option(help="By default runs/sweep-NAME.")] = None,
    seeds: Annotated[int | None, options.number("Use seeds 0 to N-1.", 1, 10_000)] = None,
    deals: options.Deals = "validation",
    size: options.SizeIfGiven = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Train a grid of seeds and settings, and compare with intervals over the seeds.

    Run again, it skips what is finished. It exits with 1 if a training failed.
    """
    with results_only(), Meter() as meter:
        result = golf_agents.sweep(
            config, out, seeds=list(range(seeds)) if seeds else None, deals=deals, size=size,
            workers=workers, cluster=cluster, progress=meter,
        )  # fmt: skip
    say(f"The trainings are in {result.folder}; {result.skipped} were finished already.")
    if json:
        comparisons = [comparison.as_dict() for comparison in result.comparisons]
        fields = {"folder": str(result.folder), "comparisons": comparisons}
        print_json({"format": 1, **result._asdict(), **fields})
    else:
        for comparison in result.comparisons:
            show(comparison, json=False)
    for folder, cause in result.failures.items():
        say(f"failed: {folder}: {cause}")
    if result.failures:
        raise typer.Exit(1)
