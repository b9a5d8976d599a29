"""The offline review page: which hands go on its board, and the tables beneath."""

import itertools
from collections import Counter
from typing import Any, NamedTuple

from golf_agents._support.versions import library_versions
from golf_agents.benchmark.starts import hand_key
from golf_agents.display.words import describe_lapses
from golf_agents.report.frames import MARKS, hand_frames
from golf_agents.report.templates import render
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.results import PolicyReview, Review
from golf_env import Board

_MOST_HANDS = 400  # on one page, at about 10 kB each
_WORST_MOVES = 5

_Deal = tuple[Board, int]  # the cards, and how often the same seed had played them before


class _Played(NamedTuple):
    deal: _Deal
    seed: int


def page(review: Review, command: str | None) -> str:
    objective = review.objective
    played = {label: _deals_played(each) for label, each in review.items()}
    deals = _chosen_deals(review, played)
    shown = {
        label: [hand for hand, (deal, _) in hands.items() if deal in deals]
        for label, hands in played.items()
    }
    policies = [
        {
            "name": review[label].title,
            "shown": _how_many(hands, review[label]),
            "hands": [_hand(review, hand, played[label][hand], deals) for hand in hands],
        }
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
        marks=[(name, objective.text(least)) for name, least in MARKS[objective].items()],
        command=command,
        versions=library_versions(),
    )


def _deals_played(policy: PolicyReview) -> dict[HandReview, _Played]:
    played = {}
    for seed, hands in enumerate(policy.by_seed):
        times = Counter[Board]()
        for hand in hands:
            cards = hand_key(hand.record.start)
            played[hand] = _Played((cards, times[cards]), seed)
            times[cards] += 1
    return played


def _chosen_deals(review: Review, played: dict[str, dict[HandReview, _Played]]) -> dict[_Deal, int]:
    """A number for each deal on the board, where every policy that played it will have it.

    They are the deals with the worst moves, and then each policy's costliest in turn.
    """
    hands_on = Counter(each.deal for hands in played.values() for each in hands.values())
    costliest = [
        [hands[hand].deal for hand in sorted(hands, key=lambda hand: -hand.loss)]
        for hands in played.values()
    ]
    chosen = dict.fromkeys(
        played[label][mistake.hand].deal
        for label, each in review.items()
        for mistake in each.worst_moves(_WORST_MOVES)
    ) | dict.fromkeys(deals[0] for deals in costliest)
    room = _MOST_HANDS - sum(hands_on[deal] for deal in chosen)
    for deal in itertools.chain.from_iterable(itertools.zip_longest(*costliest)):
        if deal and deal not in chosen and hands_on[deal] <= room:
            chosen[deal] = None
            room -= hands_on[deal]
    return {deal: number for number, deal in enumerate(chosen)}


def _how_many(shown: list[HandReview], policy: PolicyReview) -> str:
    total, unfinished = len(policy.hands), sum(h.record.lapses.unfinished for h in policy.hands)
    hands = f"{total:,} hand" + "s" * (total > 1)
    if len(shown) < total:
        hands = f"{len(shown):,} of {hands} shown, on the costliest deals. The tables count all"
    return f"{hands}." + f" {unfinished:,} unfinished." * bool(unfinished)


def _bars(review: Review, policy: PolicyReview, costliest: float) -> list[tuple[int, float, str]]:
    losses, objective = policy.loss_by_stock_left, review.objective
    return [
        (left, round(100 * losses[left] / costliest, 1), objective.text(losses[left]))
        for left in range(review.largest_stock, -1, -1)
    ]


def _hand(
    review: Review, hand: HandReview, played: _Played, deals: dict[_Deal, int]
) -> dict[str, Any]:
    lost = f"{100 * hand.loss:.1f} points" if hand.objective.is_share else f"{hand.loss:.2f}"
    parts = review.name_of(hand), f"lost {lost}", describe_lapses(hand.record.lapses)
    name = " · ".join(filter(None, parts))
    return {"name": name, "deal": deals[played.deal], "seed": played.seed} | hand_frames(hand)
