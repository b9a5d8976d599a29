"""Handing a comparison or a review to the user: its files, and then its table."""

import contextlib
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
    **for_page: Any,
) -> None:
    """Every output is tried, and the files come first: the table's reader may have gone."""

    def save_page(result: "Comparison | Review", path: Path) -> None:
        with Meter() as meter:
            command = shlex.join(["golf", *sys.argv[1:]])
            golf_agents.save_html(result, path, command=command, progress=meter, **for_page)
        say(f"The page is in {path}")

    failures = []
    try:
        for write, path in (
            (golf_agents.save_csv, csv),
            (golf_agents.save_json, save),
            (save_page, html),
        ):
            try:
                if path:
                    write(result, path)
            except MISTAKES as error:
                failures.append(cause_of(error))
    finally:  # also after Ctrl-C, since a page can take a while
        with contextlib.suppress(*[OSError] * bool(failures)):
            show(result, json)
    if failures:
        raise OSError("; ".join(failures))


def show(result: "Comparison | Review", json: bool, **more: object) -> None:
    from golf_agents.report.saving import as_dict

    if json:
        print_json(as_dict(result) | more)
    else:
        print(result.text(terminal_width()), flush=True)
