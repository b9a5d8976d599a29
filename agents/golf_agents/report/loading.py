"""Opening a saved comparison again."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents._support.files import reading
from golf_agents._support.outputs import COMPARISON_JSON, text_of
from golf_agents.benchmark.curves import saved_curves
from golf_agents.benchmark.hands import score_records
from golf_agents.benchmark.policy_result import Ceiling, PolicyResult
from golf_agents.benchmark.record_files import read_records
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.saved import saved_result, saved_starts, saved_trainings
from golf_agents.benchmark.starts import Deals
from golf_agents.benchmark.statistics import Estimate
from golf_agents.objectives import as_objective
from golf_agents.policies.registry import BASELINES
from golf_env.records import Lapses, Record


def load_comparison(path: str | os.PathLike[str]) -> Comparison:
    """The comparison that `save_json` or `--save` wrote. Every hand is replayed and checked.

    Regret and the ceilings are as the file states them, since their hands are not in it.
    """
    found = saved_result(text_of(Path(path)), Path(path), expected=True)
    if not found or found.kind != COMPARISON_JSON:
        raise ValueError(
            f"{path} is not a saved comparison: give records to compare, and a saved review to "
            "review_policies"
        )
    saved = found.fields
    played = {
        (player.policy, player.replica): records
        for player, records in read_records(Path(path), saved.get("rules", "")).items()
    }
    with reading(Path(path)):
        deals = saved_starts(saved)
        return Comparison(
            saved["rules"],
            deals.deals,
            saved["seed"],
            as_objective(saved["objective"]),
            {
                each["name"]: _result(each, saved["rules"], deals, played)
                for each in saved["policies"]
            },
            [_ceiling(each) for each in saved["ceilings"]],
            saved["shuffles"],
            saved_starts(saved, "layouts").deals if saved.get("layouts") else None,
            deals.size,
            saved_curves(saved),
        )


def _result(
    fields: dict[str, Any], rules: str, deals: Deals, played: dict[tuple[str, int], list[Record]]
) -> PolicyResult:
    name, runs = fields["name"], []
    for run, strokes in enumerate(fields["strokes"]):
        runs.append(hands := score_records(played[name, run], name, deals.name))
        if (wrong := np.flatnonzero(hands.strokes != strokes)).size:
            raise ValueError(
                f"policy {name}: the saved strokes of {deals.name(wrong[0])} are not what its "
                "actions give"
            )
    by_layout, trainings = fields.get("regret_by_layout"), saved_trainings(fields)
    return PolicyResult(
        name,
        rules,
        deals.deals,
        runs,
        is_baseline=fields.get("baseline", name in BASELINES),
        regret=_estimate(fields, "regret"),
        curves=[curve for curve, _ in trainings],
        curve_games=[game for _, game in trainings],
        regret_by_layout=None if by_layout is None else np.array(by_layout),
        is_solver=fields.get("solver", False),
        size=deals.size,
        regret_lapses=Lapses(**fields.get("regret_lapses", {})),
    )


def _ceiling(fields: dict[str, Any]) -> Ceiling:
    scores = (_estimate(fields, key) for key in ("mean_strokes", "win_rate"))
    return Ceiling(fields["name"], str(fields["measured_on"]), *scores)


def _estimate(fields: dict[str, Any], key: str) -> Estimate | None:
    if key not in fields:
        return None
    return Estimate(fields[key], *fields[f"{key}_interval"] or (math.nan, math.nan))
