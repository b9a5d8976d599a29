"""Handing a comparison or a review to the user: its files, and then its table."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import golf_agents
from golf_agents.cli.errors import MISTAKES, cause_of
from golf_agents.cli.output import Meter, print_json, say, terminal_width

if TYPE_CHECKING:
    from golf_agents import Comparison, Review


def deliver(
    result: "Comparison | Review",
    json: bool,
    *,
    html: Path | None,
    csv: Path | None,
    save: Path | None,
    workers: int | None = None,
    cluster: str | None = None,
) -> None:
    """Every output is tried, and the files come first: the table's reader may have gone."""
    from golf_agents._support.executors import Execution
    from golf_agents.benchmark.comparison import with_ceilings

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
                with attempt(), Meter() as meter:  # the page shows them, so every output does
                    result = with_ceilings(result, Execution(workers, cluster, meter))
        finally:  # also after Ctrl-C, since ceilings and a page can take a while
            for write, path in ((golf_agents.save_csv, csv), (golf_agents.save_json, save)):
                if path:
                    with attempt():
                        write(result, path)
        if html:
            with attempt(), Meter() as meter:
                command = shlex.join(["golf", *sys.argv[1:]])
                golf_agents.save_html(
                    result, html, command=command, workers=workers, cluster=cluster, progress=meter
                )
                say(f"The page is in {html}")
    finally:
        with contextlib.suppress(*[OSError] * bool(failures)):
            show(result, json)
    if failures:
        raise OSError("; ".join(dict.fromkeys(failures)))


def show(result: "Comparison | Review", json: bool, **more: object) -> None:
    from golf_agents.report.saving import as_dict

    if json:
        print_json(as_dict(result) | more)
    else:
        print(result.text(terminal_width()), flush=True)
