"""The commands, under one app. Each imports what it needs only when it runs."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import golf_env
from golf_agents.cli import dataset, measure, play, puzzles, solve, speed, suite, train, watch


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        try:
            return super().invoke(context)
        except EOFError as error:  # Typer would take it for Ctrl-D, and say only "Aborted."
            raise OSError(f"a file ends too early, so it is empty or damaged: {error}") from error


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)
for panel, commands in {
    "Agents": (train.train, measure.compare, measure.review, measure.evaluate, train.sweep),
    "The game": (play.play, watch.watch),
    "Solvers and speed": (solve.solve, solve.table, dataset.dataset, speed.speed),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(suite.app, name="suite", rich_help_panel="Agents")
app.add_typer(puzzles.app, name="puzzles", rich_help_panel="Agents")


def _print_version(asked: bool) -> None:
    if asked:
        print(golf_env.__version__)
        raise typer.Exit


@app.callback()
def golf(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Golf solitaire for reinforcement learning. Fewer strokes (cards left) is better.

    Start with `golf play`, `golf train demo` or `golf compare deepest rollouts afterstate`.
    """
