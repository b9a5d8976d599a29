"""The report's content. `comparison.html` has its words and layout."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from golf_agents.benchmark.ceilings import ceiling_notes
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Comparison
from golf_agents.display.tables import Table
from golf_agents.display.words import describe_lapses, watch_command
from golf_agents.report.templates import render_page
from golf_env import Game
from golf_env._views.picture import picture
from golf_env.course import HOLES

_WORST_DEALS = 3
_STREAKS = {"streak_of_6_rate": "six", "streak_of_10_rate": "ten"}


def page(comparison: Comparison, command: str | None) -> str:
    titles = [each.title for each in comparison.values()]
    differences = [
        [each.title, *(comparison.difference_text(label, other) for other in comparison)]
        for label, each in comparison.items()
    ]
    habits = ["policy", *(f"hands with a streak of {length}" for length in _STREAKS.values())]
    return render_page(
        comparison,
        command,
        "comparison.html",
        charts=comparison.charts(),
        ceiling_notes=ceiling_notes(comparison.ceilings, comparison.objective),
        differences=Table(["", *titles], differences),
        courses=len(comparison.deals) // HOLES,
        habits=Table(
            [*habits, "draws although it could play"], [*map(_habits, comparison.values())]
        ),
        worst=[_worst(each, comparison) for each in comparison.values()],
    )


def _habits(result: PolicyResult) -> list[str]:
    rates = [result.estimate(name).text(1, percent=True) for name in _STREAKS]
    return [result.title, *rates, f"{result.voluntary_draw_rate:.1%}"]


def _worst(result: PolicyResult, comparison: Comparison) -> dict[str, Any]:
    """Its rival is the best other policy or, if it played alone, the best baseline."""
    field, objective = (
        comparison if len(comparison) > 1 else comparison.ladder,
        comparison.objective,
    )
    rival = field.best([each for each in field.values() if each.name != result.name])
    own, theirs = (each.samples[objective.metric].by_unit() for each in (result, rival))
    shortfall, strokes = objective.sign * (own - theirs), result.strokes
    if fell_short := bool((shortfall > 0).any()):
        order = np.lexsort((rival.strokes - strokes, -shortfall))
        order = order[shortfall[order] > 0]
    else:
        order = np.argsort(-strokes, kind="stable")[: np.count_nonzero(strokes)]
    deals = [
        {
            "name": (name := comparison.starts.name(index)).capitalize(),
            "picture": _picture(Game(comparison.starts.start(index), result.rules), name),
            "own": _hand(result, index, np.argmax),
            "rivals": _hand(rival, index, np.argmin),
        }
        for index in order[:_WORST_DEALS].tolist()
    ]
    return {"title": result.title, "rival": rival.title, "fell_short": fell_short, "deals": deals}


def _hand(result: PolicyResult, index: int, choose: Any) -> dict[str, Any]:
    """The hand of whichever of the pooled seeds `choose` picks by its strokes."""
    seed = int(choose(strokes := [int(hands.strokes[index]) for hands in result.runs]))
    record = result.runs[seed].record(index, result.rules, result.starts.start(index))
    about = result.player(seed) + f", {describe_lapses(record.lapses)}" * any(record.lapses)
    return {"about": about, "strokes": strokes[seed], "watch": watch_command(record)}


def _picture(game: Game, caption: str) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture(game, caption)).save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
