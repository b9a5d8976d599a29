"""The report's content. `comparison.html` has its words and layout."""

import base64
import io
import warnings
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from golf_agents._support.versions import library_versions
from golf_agents.benchmark.curves import Curves
from golf_agents.benchmark.figures import figures
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.starts import Deals
from golf_agents.display import plots
from golf_agents.display.tables import NOTHING
from golf_agents.display.words import watch_command
from golf_agents.report.exports import listing
from golf_agents.report.templates import render
from golf_env import Game
from golf_env._views.picture import picture
from golf_env.course import HOLES
from golf_env.records import Record
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK

_WORST_DEALS = 3


def page(comparison: Comparison, ladder: Comparison, command: str | None, curves: Curves) -> str:
    """`ladder` is the comparison with every baseline and both ceilings added."""
    best, drawn = comparison.best(), figures(comparison, ladder, ladder.ceilings, curves)
    return render(
        "comparison.html",
        comparison=comparison,
        summary=comparison.table(),
        best=best.title,
        charts={name: _chart(each) for name, each in drawn.items()},
        ceilings=ladder.ceilings,
        added=[label for label in ladder if label not in comparison],
        differences=[
            [each.title, *_differences(comparison, label)] for label, each in comparison.items()
        ],
        courses=len(comparison.deals) // HOLES,
        habits=[_habits(result) for result in comparison.values()],
        worst={
            each.title: _worst(each, best, comparison.starts)
            for each in comparison.values()
            if each is not best
        },
        command=command,
        deals=listing(comparison.deals),
        versions=library_versions(),
    )


def _differences(comparison: Comparison, label: str) -> list[str]:
    return [
        NOTHING
        if other == label
        else comparison.difference(label, other).in_units(comparison.objective, signed=True)
        for other in comparison
    ]


def _habits(result: PolicyResult) -> list[str]:
    streaks = (result.streak_rate(length) for length in (STRONG_STREAK, EXCEPTIONAL_STREAK))
    rates = [streak.text(1, percent=True) for streak in streaks]
    return [result.title, *rates, f"{result.voluntary_draw_rate:.1%}"]


def _worst(result: PolicyResult, best: PolicyResult, deals: Deals) -> list[dict[str, Any]]:
    own, theirs = result.by_run("strokes")[0], best.by_run("strokes")[0]
    return [
        {
            "name": deals.name(index).capitalize(),
            "strokes": own[index],
            "best_strokes": theirs[index],
            "picture": _picture(Game(deals.start(index), result.rules), deals.name(index)),
            "watch": watch_command(Record.parse(result.record(index))),
            "watch_best": watch_command(Record.parse(best.record(index))),
        }
        for index in np.argsort(theirs - own, kind="stable")[:_WORST_DEALS].tolist()
        if own[index] > theirs[index]
    ]


def _picture(game: Game, caption: str) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture(game, caption)).save(buffer, "JPEG", quality=80)
    return _data_url("image/jpeg", buffer.getvalue())


def _chart(figure: Figure) -> str:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # glyphs a font lacks
        return _data_url("image/svg+xml", plots.svg(figure))


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
