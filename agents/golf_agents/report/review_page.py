"""The offline review page: which hands go on its board, and the tables beneath."""

import itertools
from collections import Counter
from typing import Any

from golf_agents.display.words import counted, describe_lapses
from golf_agents.report.frames import MARKS, hand_frames
from golf_agents.report.templates import render_page
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.policy_review import Deal, Mistake, PolicyReview
from golf_agents.reviews.results import Review

_MOST_HANDS = 400  # on one page, at about 10 kB each
_WORST_MOVES = 5


def page(review: Review, command: str | None) -> str:
    worst = {each: each.worst_moves(_WORST_MOVES) for each in review.values()}
    deals, policies, links = _chosen_deals(worst), [], {}
    for number, (policy, mistakes) in enumerate(worst.items()):
        shown = {
            hand: _hand(review, hand) | {"deal": deals[policy.deal_of[hand]], "seed": seed}
            for seed, hands in enumerate(policy.by_seed)
            for hand in hands
            if policy.deal_of[hand] in deals
        }
        about = {"name": policy.title, "shown": _how_many(len(shown), policy)}
        policies.append(about | {"hands": [*shown.values()]})
        links[policy] = [
            (f"#{number}/{[*shown].index(each.hand)}/{each.move}", review.describe(each))
            for each in mistakes
        ]
    costliest = max(each.loss_by_stock_left.max() for each in worst) or 1.0
    values = {"policies": policies, "worst": links, "marks": MARKS[review.objective]}
    return render_page(review, command, "review.html", costliest=costliest, **values)


def _chosen_deals(worst: dict[PolicyReview, list[Mistake]]) -> dict[Deal, int]:
    """A number for each deal on the board, where every policy that played it will have it.

    They are the deals with the worst moves, and then each policy's costliest in turn.
    """
    hands_on = Counter(deal for each in worst for deal in each.deal_of.values())
    costliest = [
        [each.deal_of[hand] for hand in sorted(each.hands, key=lambda hand: -hand.loss)]
        for each in worst
    ]
    firsts = [each.deal_of[mistake.hand] for each, own in worst.items() for mistake in own]
    chosen = dict.fromkeys([*firsts, *(deals[0] for deals in costliest)])
    room = _MOST_HANDS - sum(hands_on[deal] for deal in chosen)
    for deal in itertools.chain.from_iterable(itertools.zip_longest(*costliest)):
        if deal and deal not in chosen and hands_on[deal] <= room:
            chosen[deal] = None
            room -= hands_on[deal]
    return {deal: number for number, deal in enumerate(chosen)}


def _how_many(shown: int, policy: PolicyReview) -> str:
    hands, unfinished = counted(len(policy.hands), "hand"), policy.lapses.unfinished
    if shown < len(policy.hands):
        hands = f"{shown:,} of {hands} shown, on the costliest deals. The tables count all"
    return f"{hands}." + f" {unfinished:,} unfinished." * bool(unfinished)


def _hand(review: Review, hand: HandReview) -> dict[str, Any]:
    lost = f"{100 * hand.loss:.1f} points" if hand.objective.is_share else f"{hand.loss:.2f}"
    parts = review.name_of(hand), f"lost {lost}", describe_lapses(hand.record.lapses)
    return {"name": " · ".join(filter(None, parts))} | hand_frames(hand)
