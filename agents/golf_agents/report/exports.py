"""A comparison as JSON and as CSV."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from golf_agents._support.deal_lists import format_deals
from golf_agents._support.files import csv_text
from golf_agents._support.versions import library_versions
from golf_agents.benchmark.curves import Curve
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.saved import RESULT_FORMAT
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.words import inline_board
from golf_env import write_board
from golf_env.records import Lapses
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK
from golf_env.sizes import FULL
from golf_env.starts import Start


def format_of(comparison: Comparison) -> int:
    has_lapses = any(any(each.lapses) or any(each.regret_lapses) for each in comparison.values())
    if has_lapses or not all(each.mean_strokes for each in comparison.ceilings):
        return RESULT_FORMAT
    numbered = all(
        Deals(each or ()).numbers is not None for each in (comparison.deals, comparison.layouts)
    )
    return 1 if numbered and comparison.size == FULL else 2


def as_dict(comparison: Comparison, *, per_hand: bool = False) -> dict[str, Any]:
    """What `--json` prints. With `per_hand`, also every hand's strokes and actions."""
    curves = {label: [*map(Curve.as_fields, seeds)] for label, seeds in comparison.curves.items()}
    return {
        "format": format_of(comparison),
        "rules": comparison.rules,
        "deals": listing(comparison.deals),
        "size": str(comparison.size),
        "seed": comparison.seed,
        "objective": comparison.objective,
        "shuffles": comparison.shuffles,
        "layouts": comparison.layouts and listing(comparison.layouts),
        "reference": comparison.reference.name,
        "policies": [_policy(comparison, result, per_hand) for result in comparison.values()],
        "ceilings": [
            {
                "name": ceiling.name,
                "measured_on": ceiling.measured_on,
                **estimate_fields(mean_strokes=ceiling.mean_strokes, win_rate=ceiling.win_rate),
            }
            for ceiling in comparison.ceilings
        ],
        **({"own_curves": curves} if per_hand and curves else {}),
        "versions": library_versions(),
    }


def listing(deals: Sequence[Start]) -> str | list[int | str]:
    """Numbers as `--deals` takes them. With a board among them, a list that has its text."""
    if (numbers := Deals(deals).numbers) is not None:
        return format_deals(numbers)
    return [deal if isinstance(deal, int) else write_board(deal) for deal in deals]


def _policy(comparison: Comparison, result: PolicyResult, per_hand: bool) -> dict[str, Any]:
    fields = {
        "name": result.name,
        "hands": len(result.deals) * len(result.runs),
        "seeds": len(result.runs),
        "solver": result.is_solver,
        "baseline": result.is_baseline,
        **estimate_fields(
            mean_strokes=result.mean_strokes,
            win_rate=result.win_rate,
            nine_hole_score=result.nine_hole_score,
            iqm_strokes=result.iqm_strokes if len(result.runs) > 1 else None,
            difference=comparison.difference(result.name),
            regret=result.regret,
            streak_of_6_rate=result.streak_rate(STRONG_STREAK),
            streak_of_10_rate=result.streak_rate(EXCEPTIONAL_STREAK),
        ),
        **result.lapses._asdict(),
        "voluntary_draw_rate": result.voluntary_draw_rate,
        "mean_strokes_by_seed": result.by_run("strokes").mean(axis=1).tolist(),
    }
    if result.regret_by_layout is not None:
        fields["regret_by_layout"] = result.regret_by_layout.tolist()
        fields["regret_lapses"] = result.regret_lapses._asdict()
    if per_hand:
        fields["curves"] = result.curves
        fields["curve_games"] = list(result.curve_games)
        fields["strokes"] = result.by_run("strokes").tolist()
        fields["actions"] = [
            [action_text(result, index, run) for index in range(len(result.deals))]
            for run in range(len(result.runs))
        ]
        fields["lapses"] = [
            {"run": run, "hand": hand, **Lapses(*hands.lapses[hand].tolist()).as_fields()}
            for run, hands in enumerate(result.runs)
            for hand in np.flatnonzero(hands.lapses.any(axis=1)).tolist()
        ]
    return fields


def action_text(result: PolicyResult, index: int, run: int = 0) -> str:
    """A digit for each action, as `golf watch --actions` takes them."""
    return "".join(map(str, result.record(index, run)["actions"]))


def estimate_fields(**estimates: Estimate | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, estimate in estimates.items():
        if estimate:
            fields |= {name: estimate.mean, f"{name}_interval": estimate.interval}
    return fields


def text_cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text.lstrip()[:1] in ("=", "+", "-", "@", "") else text


def as_csv(comparison: Comparison) -> str:
    """A row for each hand."""
    columns = ["strokes", "longest_streak", "declined"]
    version = format_of(comparison)
    last = {"format": version} | ({"size": comparison.size} if version > 1 else {})
    lapses = Lapses._fields if version > 2 else ()
    header = ["policy", "run", "rules", "deal", *columns[:2], "voluntary_draws", *last, *lapses]
    rows: list[Any] = [header]
    deals = [deal if isinstance(deal, int) else inline_board(deal) for deal in comparison.deals]
    for label, result in comparison.items():
        cell = text_cell(label)
        for run, hands in enumerate(result.runs):
            values = zip(deals, *(getattr(hands, c).tolist() for c in columns), strict=True)
            for row, counts in zip(values, hands.lapses[:, : len(lapses)].tolist(), strict=True):
                rows.append((cell, run, result.rules, *row, *last.values(), *counts))
    return csv_text(rows)
