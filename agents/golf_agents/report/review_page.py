"""The review page's content: every position, value and verdict, ready to be shown.

`review.js` only draws these frames, so the rules stay in Python.
"""

import heapq
from typing import Any

import numpy as np

from golf_agents._support.versions import library_versions
from golf_agents.display.words import describe_action, score_split, unseen_counts
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_agents.report.templates import render
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.results import PolicyReview, Review
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, action_losses, best_values
from golf_env import DRAW, Game
from golf_env._views.render import card_face
from golf_env.cards import Card

_MOST_HANDS = 400  # on one page, at about 10 kB each
_WORST_MOVES = 5
_MARKS = {  # the least loss for each
    FEWEST_STROKES: {"blunder": 1.0, "mistake": 0.3, "inaccuracy": OPTIMAL_LOSS},
    HOLING_OUT: {"blunder": 0.15, "mistake": 0.05, "inaccuracy": OPTIMAL_LOSS},
}


def page(review: Review, command: str | None) -> str:
    objective = review.objective
    shown = {label: _chosen(each, _MOST_HANDS // len(review)) for label, each in review.items()}
    policies = [
        {"name": review[label].title, "hands": [_hand(review, hand) for hand in hands]}
        for label, hands in shown.items()
    ]
    costliest = max(each.loss_by_stock_left.max() for each in review.values()) or 1.0
    return render(
        "review.html",
        review=review,
        policies=policies,
        summary=review.table(),
        losses=review.loss_table(),
        bars={each.title: _bars(review, each, costliest) for each in review.values()},
        worst={
            review[label].title: [
                (f"#{index}/{hands.index(mistake.hand)}/{mistake.move}", review.describe(mistake))
                for mistake in review[label].worst_moves(_WORST_MOVES)
            ]
            for index, (label, hands) in enumerate(shown.items())
        },
        is_partial=any(len(hands) < len(review[label].hands) for label, hands in shown.items()),
        marks=[(name, objective.text(least)) for name, least in _MARKS[objective].items()],
        command=command,
        versions=library_versions(),
    )


def _chosen(policy: PolicyReview, count: int) -> list[HandReview]:
    """The hands with its worst moves, and then its costliest, in the order played."""
    chosen = {mistake.hand for mistake in policy.worst_moves(_WORST_MOVES)}
    chosen.update(heapq.nlargest(count, policy.hands, key=lambda hand: hand.loss))
    return [hand for hand in policy.hands if hand in chosen]


def _bars(review: Review, policy: PolicyReview, costliest: float) -> list[tuple[int, float, str]]:
    losses, objective = policy.loss_by_stock_left, review.objective
    return [
        (left, round(100 * losses[left] / costliest, 1), objective.text(losses[left]))
        for left in range(review.largest_stock, -1, -1)
    ]


def _hand(review: Review, hand: HandReview) -> dict[str, Any]:
    games, objective = list(hand.record.games()), hand.objective
    expected = [*best_values(hand.action_values, objective).tolist(), hand.outcome]
    frames = [
        _position(game) | {"expected": round(value, 4), "expectedText": objective.text(value)}
        for game, value in zip(games, expected, strict=True)
    ]
    for move, frame in enumerate(frames[:-1]):
        frame |= _decision(hand, move, games[move + 1].waste)
    frames[-1]["verdict"] = "Holed out!" if games[-1].holed_out else "No moves left."
    return {
        "name": f"{review.name_of(hand)} · lost {objective.text(hand.loss)}",
        "columns": [[*map(card_face, column)] for column in games[0].columns],
        "split": score_split(hand.outcome, hand.par, hand.loss, hand.luck, objective),
        "frames": frames,
    }


def _position(game: Game) -> dict[str, Any]:
    return {
        "heights": [*map(len, game.columns)],
        "waste": card_face(game.waste),
        "stock": game.stock_left,
        "unseen": "".join(map(str, unseen_counts(game))),
    }


def _decision(hand: HandReview, move: int, turned_up: Card) -> dict[str, Any]:
    objective, action, values = hand.objective, hand.record.actions[move], hand.action_values[move]
    losses, legal = action_losses(values, objective), np.flatnonzero(~np.isnan(values)).tolist()
    loss, luck = float(hand.losses[move]), float(hand.luck_by_move[move])
    mark = next((name for name, least in _MARKS[objective].items() if loss >= least), "")
    verdict = "The best move." if len(legal) > 1 else "The only move."
    if mark:
        better = describe_action(int(hand.best_actions[move]))
        verdict = f"{hand.kinds[move].capitalize()}: it loses {_loss_text(loss, objective)}. "
        verdict += f"The best was to {better}."
    if action == DRAW:
        verdict += f" Luck of the draw: {objective.text(luck, signed=True)}."
    return {
        "played": action,
        "move": ("draw " if action == DRAW else "") + card_face(turned_up),
        "mark": mark,
        "loss": _loss_text(loss, objective) if mark else "",
        "verdict": verdict,
        "options": [
            [each, objective.text(values[each]), _loss_text(losses[each], objective)]
            for each in legal
        ],
    }


def _loss_text(loss: float, objective: Objective) -> str:
    """Empty for an optimal action. A small loss must not round to nothing."""
    if loss < OPTIMAL_LOSS:
        return ""
    if objective.is_share:
        return f"{loss:.2%}" if loss < 0.001 else f"{loss:.1%}"
    return f"{loss:.1g}" if loss < 0.01 else f"{loss:.2f}"
