"""`golf suite run` and `golf suite report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from golf_agents.cli import options
from golf_agents.cli.output import Meter, results_only, say
from golf_agents.cli.results import deliver

app = Typer(
    help="Score a learning algorithm on eight tasks, against perfect play.", no_args_is_help=True
)

_MOST_SEEDS = 100

_Test = Annotated[
    bool, Option("--test", help="Use the test layouts, for the final figure, and not validation's.")
]
_Html = Annotated[Path | None, Option(help="Write the report as one offline page.")]


@app.command()
def run(
    learner: Annotated[
        str,
        Argument(
            metavar="LEARNER",
            help="file.py:name, module:name, ppo, dqn, ppo-mlp, dqn-mlp or recurrent-ppo. "
            "label=LEARNER names it.",
        ),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="Keep the runs here; the same command goes on from them.")
    ],
    tasks: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Some of small, full, one-layout, few-layouts, delayed, noisy, sparse and memory.",
        ),
    ] = None,
    seeds: Annotated[int, options.number("Runs of each task.", 1, _MOST_SEEDS)] = 5,
    test: _Test = False,
    html: _Html = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Train a learner on each task with each seed, and set it beside the references."""
    from golf_agents._support.executors import Execution
    from golf_agents.suite.learner import Learner
    from golf_agents.suite.results import SuiteScores
    from golf_agents.suite.running import run_suite
    from golf_agents.suite.stored import RunFolder
    from golf_agents.suite.tasks import parse_tasks

    chosen, layouts, failures = parse_tasks(tasks), "test" if test else "validation", 0
    folder = RunFolder(out.absolute())
    with results_only(), Meter() as meter:
        execution, page = Execution(workers, cluster, meter), html and html.absolute()
        named = Learner.named(learner)
        with folder.held_by(named):
            options.check_results("suite", html=page)  # it may lie in the new folder
            for failure in run_suite(named, folder, chosen, seeds, [layouts], execution):
                say(f"error: {failure}")
                failures += 1
    if (runs := folder.runs(layouts)) or json:
        deliver(SuiteScores.of({out: (named.label, runs)}, layouts), json, html=html)
    if failures:
        say(f"{failures} {'run' if failures == 1 else 'runs'} failed")
        raise Exit(1)


@app.command()
def report(
    folders: Annotated[
        list[Path] | None, Argument(metavar="DIR", help="What `golf suite run` stored.")
    ] = None,
    test: _Test = False,
    html: _Html = None,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Write each figure here as a PDF, for a paper.")
    ] = None,
    csv: Annotated[Path | None, Option(help="Write every sample as a row.")] = None,
    save: Annotated[Path | None, Option(help="Write JSON that load_results opens.")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print the tables as Markdown.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print the tables as LaTeX.")] = False,
    json: options.Json = False,
) -> None:
    """Report on stored runs, beside the references."""
    from golf_agents.suite.results import read_folders

    if markdown + latex + json > 1:
        raise ValueError("give only one of --markdown, --latex and --json")
    options.check_results("suite", html=html, csv=csv, save=save)
    scores = read_folders(folders or (), "test" if test else "validation")
    if figures:
        from golf_agents.suite.figures import save_figures

        save_figures(scores, figures)
    text = scores.markdown() if markdown else scores.latex() if latex else None
    deliver(scores, json, html=html, csv=csv, save=save, text=text)
