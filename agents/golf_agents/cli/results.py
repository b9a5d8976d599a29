"""Handing a comparison or a review to the user: its files, and then its table."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import golf_agents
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
    if csv:
        golf_agents.save_csv(result, csv)
    if save:
        golf_agents.save_json(result, save)
    if html:
        with Meter() as meter:
            command = shlex.join(["golf", *sys.argv[1:]])
            golf_agents.save_html(
                result, html, command=command, workers=workers, cluster=cluster, progress=meter
            )
        say(f"The page is in {html}")
    show(result, json)


def show(result: "Comparison | Review", json: bool, **more: object) -> None:
    from golf_agents.report.saving import as_dict

    if json:
        print_json(as_dict(result) | more)
    else:
        print(result.text(terminal_width()), flush=True)
