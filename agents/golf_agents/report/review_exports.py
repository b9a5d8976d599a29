"""A review as JSON and as CSV."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from golf_agents._support.files import csv_text
from golf_agents._support.versions import library_versions
from golf_agents.benchmark.saved import REVIEW_FORMAT
from golf_agents.report.exports import estimate_fields, text_cell
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.results import PolicyReview, Review
from golf_env.records import Lapses
from golf_env.rules import ACTIONS

CSV_HEADER = (
    "policy", "solver", "seed", "hand", "start", "rules", "objective", "move", "stock_left",
    "action", "best_action", "loss", "kind", "luck", *(f"value_{a}" for a in range(ACTIONS)),
    "format",
)  # fmt: skip


def _format_of(review: Review) -> int:
    return REVIEW_FORMAT if any(any(each.lapses) for each in review.values()) else 1


def as_dict(review: Review, *, per_hand: bool = False) -> dict[str, Any]:
    """What `--json` prints. With `per_hand`, also each hand's record, par, losses and luck."""
    return {
        "format": _format_of(review),
        "rules": review.rules,
        "objective": review.objective,
        "seed": review.seed,
        "played_on": review.starts.describe(),
        "reference": review.reference.name,
        "policies": [_policy(review, each, per_hand) for each in review.values()],
        "versions": library_versions(),
    }


def _policy(review: Review, policy: PolicyReview, per_hand: bool) -> dict[str, Any]:
    fields = {
        "name": policy.name,
        "hands": len(policy.hands),
        "seeds": len(policy.by_seed),
        "solver": policy.is_solver,
        **estimate_fields(regret=policy.regret, difference=review.difference(policy.name)),
        "optimal_share": policy.optimal_share,
        **policy.lapses._asdict(),
        "regret_by_layout": policy.regret_by_layout.tolist(),
        "loss_by_stock_left": policy.loss_by_stock_left.tolist(),
        "loss_by_kind": policy.loss_by_kind,
        "worst_moves": [
            {
                "loss": mistake.loss,
                "start": review.start_of(mistake.hand),
                "move": mistake.move + 1,
                "action": mistake.action,
                "better_action": mistake.better_action,
                "kind": mistake.kind,
                "command": mistake.command,
            }
            for mistake in policy.worst_moves()
        ],
    }
    if per_hand:
        seeds = enumerate(policy.by_seed)
        fields["reviews"] = [_hand(hand) | {"run": run} for run, hands in seeds for hand in hands]
    return fields


def _hand(hand: HandReview) -> dict[str, Any]:
    figures = {"strokes": hand.strokes, "par": hand.par, "luck": hand.luck}
    return hand.record.as_dict() | figures | {"losses": hand.losses.tolist()}


def as_csv(review: Review) -> str:
    """A row for each move."""
    return csv_text(_rows(review))


def _rows(review: Review) -> Iterator[tuple[Any, ...]]:
    version = _format_of(review)
    lapses = Lapses._fields if version > 1 else ()
    yield *CSV_HEADER, *(f"hand_{kind}" for kind in lapses)
    for policy in review.values():
        for seed, hands in enumerate(policy.by_seed):
            for number, hand in enumerate(hands):
                whose = text_cell(policy.name), int(policy.is_solver), seed, number
                where = review.start_of(hand), review.rules, review.objective
                last = version, *hand.record.lapses[: len(lapses)]
                yield from ((*whose, *where, *move, *last) for move in _moves(hand))


def _moves(hand: HandReview) -> Iterator[tuple[Any, ...]]:
    columns = (
        np.arange(1, len(hand.losses) + 1), hand.stock_left, hand.actions, hand.best_actions,
        hand.losses.round(6), hand.kinds, hand.luck_by_move.round(6),
        *np.where(np.isnan(hand.action_values), "", hand.action_values.round(6).astype(str)).T,
    )  # fmt: skip
    return zip(*(column.tolist() for column in columns), strict=True)
