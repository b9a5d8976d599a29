"""A comparison as rows of text, for the terminal, the report and the docs."""

import io
import textwrap
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.statistics import Estimate
from golf_agents.deal_lists import format_deals
from golf_agents.solvers.table import LAYOUTS
from golf_env.course import HOLES

CEILING_MARK = "†"
NOTHING = "–"


class Summary(NamedTuple):
    title: str
    header: list[str]
    policies: list[list[str]]
    ceilings: list[list[str]]
    notes: list[str]


def in_objective(estimate: Estimate, objective: str, *, signed: bool = False) -> str:
    win = objective == "win"
    return estimate.text(1 if win else 2, signed=signed, percent=win)


def summarise(comparison: Comparison) -> Summary:
    reference, objective = comparison.reference, comparison.objective
    pooled = any(len(result.runs) > 1 for result in comparison.values())
    header = ["policy", "strokes", "holed out", "nine holes", f"vs {reference.name}"]
    header += ["seeds", "interquartile mean"] * pooled + ["regret"] * bool(comparison.shuffles)
    policies = []
    for label, result in comparison.items():
        difference = in_objective(comparison.difference(label), objective, signed=True)
        row = [label, *_scores(result.mean_strokes, result.win_rate)]
        row.append(NOTHING if result is reference else difference)
        if pooled:
            row += [str(len(result.runs)), result.iqm_strokes.text()]
        if result.regret:
            row.append(in_objective(result.regret, objective))
        policies.append(row)
    ceilings = [
        [f"{CEILING_MARK} {each.name}", *_scores(each.mean_strokes, each.win_rate)]
        + [""] * (len(header) - 4)
        for each in comparison.ceilings
    ]

    unit = "the share holed out" if objective == "win" else "strokes"
    notes = [f"Brackets are 95% intervals. Differences are in {unit}, paired by deal."]
    if pooled:
        notes.append("Where there are several seeds, intervals count both seeds and deals.")
    if comparison.shuffles:
        notes.append(
            "Regret is the shortfall from best play with the stock hidden, on "
            f"{comparison.shuffles} stocks for each layout of deals {format_deals(LAYOUTS)}."
        )
    notes += [
        f"{CEILING_MARK} {each.name}: a solver's ceiling, measured on {each.measured_on}."
        for each in comparison.ceilings
    ]
    deals = textwrap.shorten(format_deals(comparison.deals).replace(",", ", "), 60)
    return Summary(f"{comparison.rules} rules, deals {deals}", header, policies, ceilings, notes)


def _scores(strokes: Estimate, wins: Estimate | None) -> list[str]:
    return [
        strokes.text(),
        wins.text(1, percent=True) if wins else NOTHING,
        strokes.times(HOLES).text(1),
    ]


def as_text(comparison: Comparison, width: int = 10_000) -> str:
    """In a narrow terminal, each interval goes under its mean. Nothing is ever cut off."""
    summary = summarise(comparison)
    table = draw_table(summary.header, summary.policies, summary.ceilings)
    if max(map(len, table.splitlines())) > width:
        policies, ceilings = (
            [
                [textwrap.fill(row[0], 18), *(cell.replace(" [", "\n[") for cell in row[1:])]
                for row in rows
            ]
            for rows in (summary.policies, summary.ceilings)
        )
        table = draw_table([textwrap.fill(h, 16) for h in summary.header], policies, ceilings)
    notes = [textwrap.fill(note, min(width, 120)) for note in summary.notes]
    return "\n".join([summary.title, table, *notes])


def draw_table(header: list[str], *sections: list[list[str]]) -> str:
    table = Table(box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        table.add_column(Text(title), justify="right" if index else "left")
    for rows in sections:
        for row in rows:
            table.add_row(*map(Text, row))  # as `Text`, so that a name is never read as markup
        table.add_section()
    console = Console(file=io.StringIO(), width=10_000, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
