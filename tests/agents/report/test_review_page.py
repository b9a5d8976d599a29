"""What the review page is given to show. tests/browser has the page itself."""

import json
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golf_agents import review, review_policies
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, OBJECTIVES
from golf_agents.report import frames, review_page
from support import random_hand, trimmed


def policies_on(result):
    page = review_page.page(result, None)
    return json.loads(re.search('application/json">(.*?)</script>', page)[1]), page


def figure(text):
    return Decimal(text.rstrip("%").replace("−", "-"))


def test_a_page_that_leaves_hands_out_has_the_same_deals_for_every_policy(monkeypatch):
    monkeypatch.setattr(review_page, "_MOST_HANDS", 45)
    names = ["deepest", "pooled=random", "pooled=greedy"]
    result = review_policies(names, deals="10001-10008", shuffles=4, size="small")
    (one, pooled), page = policies_on(result)
    deals = [hand["name"].partition(" · ")[0] for hand in one["hands"]]
    assert [hand["name"].partition(",")[0] for hand in pooled["hands"]] == deals * 2
    assert [hand["deal"] for hand in pooled["hands"]] == [hand["deal"] for hand in one["hands"]] * 2
    assert len({hand["name"].partition(" · ")[0] for hand in pooled["hands"]}) == 30
    assert one["shown"].startswith("15 of 32 hands")
    assert pooled["shown"].startswith("30 of 64 hands")
    links = re.findall(r'href="#(\d+)/(\d+)/(\d+)">([\d.]+) lost', page)
    assert len(links) == 10
    for policy, hand, move, lost in links:
        assert (one, pooled)[int(policy)]["hands"][int(hand)]["frames"][int(move)]["loss"] == lost


@pytest.mark.parametrize("loss", [1 - 6e-8, 1.0, 1 + 1e-7, 0.996])
def test_a_loss_that_reads_as_one_stroke_is_a_blunder(loss):
    assert frames.loss_text(loss, FEWEST_STROKES) == "1.00"
    assert frames.mark_of(loss, FEWEST_STROKES) == "blunder"
    assert frames.mark_of(loss - 0.01, FEWEST_STROKES) == "mistake"


@given(st.sampled_from(OBJECTIVES), st.floats(0.1, 0.9), st.floats(-5, -1))
def test_a_worse_action_never_reads_as_the_best_one_does(objective, best, exponent):
    values = np.array([best, best + objective.sign * 10**exponent, *[np.nan] * 6])
    (_, shown_best, _), (_, shown, loss) = frames.options_of(values, objective)
    if exponent > -3.99:
        assert objective.sign * figure(shown) > objective.sign * figure(shown_best)
        assert objective.sign * figure(loss) > 0
    elif exponent < -4.01:
        assert loss == ""


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_score_line_adds_up_as_it_is_shown(objective):
    records = [random_hand(trimmed(deal, 2, 7), "wrap", deal) for deal in range(1, 30)]
    notes = set()
    for hand in review(records, objective):
        shown = frames.hand_frames(hand)
        score, *terms = (figure(text) for _, text in shown["split"])
        assert score == sum(terms)
        assert bool(shown["note"]) == (objective == HOLING_OUT and -terms[1] > terms[0])
        notes.add(shown["note"])
    assert len(notes) == 1 + (objective == HOLING_OUT)


def test_an_unfinished_hand_ends_in_giving_up_and_is_counted():
    whole = random_hand(trimmed(2))
    left = random_hand(trimmed(3)) | {"format": 3, "unfinished": True, "actions": [7], "hints": 2}
    Path("hands.jsonl").write_text(f"{json.dumps(whole)}\n{json.dumps(left)}\n")
    (policy,), _ = policies_on(review_policies("hands.jsonl"))
    assert policy["shown"] == "2 hands. 1 unfinished."
    hand = policy["hands"][1]
    assert hand["name"].endswith("unfinished, 2 hints")
    _, giving_up, end = hand["frames"]
    assert (giving_up["move"], giving_up["mark"]) == ("give up", "blunder")
    assert (end["verdict"], end["heights"]) == ("Unfinished.", giving_up["heights"])


def test_one_stroke_is_no_plural():
    records = [random_hand(trimmed(deal, 1, 6)) for deal in range(1, 20)]
    names = {hand.strokes: frames.split_of(hand)[0][0] for hand in review(records)}
    assert (names[1], names[2]) == ("stroke", "strokes")
