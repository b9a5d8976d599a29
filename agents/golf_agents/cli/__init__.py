"""The `golf` command. It parses, calls and prints; each command imports what it needs."""

import os
import sys
import warnings
from typing import Annotated, Any

import typer

import golf_env
from golf_agents._support.extras import MissingExtra
from golf_agents._support.interrupts import plain_interrupts
from golf_agents.cli import compare, play, review, solve, speed, train, watch

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for panel, commands in {
    "Agents": (train.train, compare.compare, review.review, train.sweep),
    "The game": (play.play, watch.watch),
    "Solvers and speed": (solve.solve, solve.table, review.dataset, speed.speed),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(plain_interrupts()(command))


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


def main() -> None:
    warnings.showwarning = _show_warning
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a terminal may lack the tables' lines
    try:
        app(prog_name="golf")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError, MissingExtra) as error:
        if os.environ.get("GOLF_TRACEBACK"):
            raise
        print(f"error: {_cause(error)}", file=sys.stderr)
        sys.exit(2)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
