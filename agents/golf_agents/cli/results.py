"""Handing a result to the user: its files, and then its table."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import golf_agents
from golf_agents.cli.errors import MISTAKES, cause_of
from golf_agents.cli.output import Meter, print_json, say, terminal_width

if TYPE_CHECKING:
    from golf_agents.benchmark.result import Result


def deliver(
    result: "Result[Any]",
    json: bool,
    *,
    html: Path | None = None,
    csv: Path | None = None,
    save: Path | None = None,
    text: str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> None:
    """Every output is tried, and the files come first: the table's reader may have gone.

    `text` is printed in place of the table.
    """
    from golf_agents._support.executors import Execution
    from golf_agents.benchmark.comparison import with_scale

    failures: list[str] = []

    @contextlib.contextmanager
    def attempt() -> Iterator[None]:
        try:
            yield
        except MISTAKES as error:
            failures.append(cause_of(error))

    try:
        try:
            if html and isinstance(result, golf_agents.Comparison):
                with attempt(), Meter() as meter:  # every output then has the ceilings
                    result = with_scale(result, Execution(workers, cluster, meter))
        finally:  # also after Ctrl-C, since those can take a while
            for write, path in ((golf_agents.save_csv, csv), (golf_agents.save_json, save)):
                if path:
                    with attempt():
                        write(result, path)
        if html:
            with attempt():
                golf_agents.save_html(result, html, command=shlex.join(["golf", *sys.argv[1:]]))
                say(f"The page is in {html}")
    finally:
        with contextlib.suppress(*[OSError] * bool(failures)):
            show(result, json, text)
    if failures:
        raise OSError("; ".join(dict.fromkeys(failures)))


def show(result: "Result[Any]", json: bool, text: str | None = None, **more: object) -> None:
    if json:
        print_json(result.as_dict() | more)
    else:
        print(text or result.text(terminal_width()), flush=True)
