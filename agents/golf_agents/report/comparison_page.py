"""The report's content. `comparison.html` has its words and layout."""

import base64
import io
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from golf_agents._support.versions import library_versions
from golf_agents.benchmark.ceilings import ceiling_notes
from golf_agents.benchmark.charts import charts
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Comparison
from golf_agents.display.tables import NOTHING, Table, printable
from golf_agents.display.words import describe_lapses, watch_command
from golf_agents.report.comparison_charts import laid_out
from golf_agents.report.exports import listing
from golf_agents.report.templates import render
from golf_env import Game
from golf_env._views.picture import picture
from golf_env.course import HOLES
from golf_env.records import Record
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK

_WORST_DEALS = 3
_MOST_COLUMNS = 7  # beside the names; more would not fit on paper


def page(comparison: Comparison, ladder: Comparison, command: str | None) -> str:
    """`ladder` is the comparison with every baseline and the ceilings added."""
    comparison = replace(comparison, ceilings=ladder.ceilings)
    made = charts(comparison, ladder, ladder.ceilings, comparison.curves)
    summary = comparison.table()
    differences = Table(
        ["", *(each.title for each in comparison.values())],
        [[each.title, *_differences(comparison, label)] for label, each in comparison.items()],
    )
    return render(
        "comparison.html",
        comparison=comparison,
        summary=summary,
        scores=_in_parts(summary),
        charts={name: laid_out(each) for name, each in made.items()},
        ceiling_notes=ceiling_notes(ladder.ceilings, comparison.objective),
        added=[label for label in ladder if label not in comparison],
        differences=_in_parts(differences),
        courses=len(comparison.deals) // HOLES,
        habits=[_habits(result) for result in comparison.values()],
        worst=[_worst(each, comparison, ladder) for each in comparison.values()],
        command=command and printable(command),
        deals=listing(comparison.deals),
        has_numbered_deals=any(isinstance(deal, int) for deal in comparison.deals),
        versions=library_versions(),
    )


def _in_parts(table: Table) -> list[Table]:
    """A wide table as several of about one width, each with the names."""
    columns, parts = np.arange(1, len(table.header)), []
    for some in np.array_split(columns, -(-len(columns) // _MOST_COLUMNS)):
        header, *rows = (
            [row[0], *(row[column] for column in some)]
            for row in (table.header, *table.rows, *table.footer)
        )
        parts.append(Table(header, [row for row in rows if any(row[1:])]))
    return parts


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


def _worst(result: PolicyResult, comparison: Comparison, ladder: Comparison) -> dict[str, Any]:
    """Its rival is the best other policy or, if it played alone, the best baseline."""
    field = comparison if len(comparison) > 1 else ladder
    rival = field.best([each for each in field.values() if each.name != result.name])
    objective = comparison.objective
    own, theirs = (each.scores(objective).mean(axis=0) for each in (result, rival))
    shortfall, strokes = objective.sign * (own - theirs), result.strokes
    if fell_short := bool((shortfall > 0).any()):
        order = np.lexsort((rival.strokes - strokes, -shortfall))
        order = order[shortfall[order] > 0]
    else:
        order = np.argsort(-strokes, kind="stable")[: np.count_nonzero(strokes)]
    hands = [_hand(result, rival, comparison, index) for index in order[:_WORST_DEALS].tolist()]
    return {"title": result.title, "rival": rival.title, "fell_short": fell_short, "hands": hands}


def _hand(
    result: PolicyResult, rival: PolicyResult, comparison: Comparison, index: int
) -> dict[str, Any]:
    """Of pooled seeds, the policy's worst on this deal and the rival's best."""
    own, theirs = ([hands.strokes[index] for hands in each.runs] for each in (result, rival))
    seed, name = int(np.argmax(own)), comparison.starts.name(index)
    record = Record.parse(result.record(index, seed))
    about = [name.capitalize(), f"seed {seed + 1}" * (len(own) > 1), describe_lapses(record.lapses)]
    return {
        "name": ", ".join(filter(None, about)),
        "strokes": own[seed],
        "rivals_strokes": min(theirs),
        "picture": _picture(Game(comparison.starts.start(index), result.rules), name),
        "watch": watch_command(record),
        "watch_rival": watch_command(Record.parse(rival.record(index, int(np.argmin(theirs))))),
    }


def _picture(game: Game, caption: str) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture(game, caption)).save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
