"""Regret is one number, and every route estimates it."""

import json
from pathlib import Path

import pytest

from golf_agents import compare, evaluate_policies, regret, regret_boards, review_policies
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.starts import as_layouts
from golf_env import Game
from golf_env.records import Record

SMALL = {"size": "small", "deals": "10001-10030"}


def leftmost(observations, masks):
    return masks.argmax(axis=1)


def record_of(start, size="small"):
    game, actions = Game.from_deal(start, size=size) if isinstance(start, int) else Game(start), []
    board = game.board()
    while not game.is_over:
        actions.append(game.legal_actions()[0])
        game.step(actions[-1])
    return json.dumps(Record("strict", board, actions).as_dict()) + "\n"


def test_every_route_estimates_the_exact_regret_and_names_its_layouts(solves):
    exact = evaluate_policies("longest-chain", **SMALL)
    compared, bare = (
        compare("longest-chain", regret=True, **SMALL),
        regret("longest-chain", **SMALL),
    )
    assert solves == []
    reviewed = review_policies("longest-chain", shuffles=20, **SMALL)
    assert bare == compared.best().regret
    for result in (exact, compared, reviewed):
        found = result["longest-chain"]
        assert found.estimate("regret").mean == pytest.approx(exact.reference.regret, abs=0.15)
        assert found.regret_by_layout == pytest.approx(exact.reference.regret_by_layout, abs=2)
        assert "regret, deals 10001-10030" in result.markdown()
        assert result.rows()[0]["layouts"] == "deals 10001-10030"


@pytest.mark.parametrize(
    ("deals", "first"), [("test", 1), ("validation", 10_001), ("10001-12000", 10_001)]
)
def test_regret_is_on_the_first_500_of_the_deals_that_are_measured_on(deals, first, solves):
    result = compare("deepest", deals=deals, size="small", regret=True, shuffles=1)
    assert (result.layouts, solves) == (range(first, first + 500), [])


@pytest.mark.parametrize(
    ("size", "deals", "layouts"),
    [
        ("small", None, range(10_001, 10_501)),
        ("medium", None, range(10_001, 10_021)),
        ("full", "test", range(1, 501)),
        ("full", "1-600", range(1, 601)),
    ],
)
def test_where_each_layout_costs_a_solve_there_are_fewer(size, deals, layouts):
    contest = Contest.of("deepest", None, size, as_layouts(deals), "strokes", False)
    assert contest.layouts.deals == layouts


def test_layouts_that_must_be_solved_are_reviewed_with_one_solve_each(solves):
    options = {"rules": "strict", "size": "3,2,1,4", "deals": "20001-20005"}
    found = regret(leftmost, **options)
    assert len(solves) == 5
    assert found.mean == pytest.approx(
        evaluate_policies(leftmost, **options)["leftmost"].regret, abs=0.1
    )
    assert regret("optimal", **options) == pytest.approx((0, 0, 0), abs=1e-4)


@pytest.mark.filterwarnings("ignore:.*distinct starts")
@pytest.mark.parametrize("each_start_once", [False, True])
def test_records_bring_their_own_layouts_and_stocks(each_start_once):
    boards = regret_boards(500, layouts="2-3", size="small")
    lines = [*map(record_of, boards)]
    assert len(set(lines)) < len(lines)
    kept = {
        json.dumps([card % 13 for card in each.stock]): line
        for each, line in zip(boards, lines, strict=True)
    }
    Path("hands.jsonl").write_text(
        "".join([record_of(10_001), *(kept.values() if each_start_once else lines)])
    )
    result = compare(["hands.jsonl", leftmost], deals=10_001, regret=True)
    assert result.reshuffles.describe() == "500 stocks for each layout of deals 2-3 at size small"
    assert result["hands.jsonl"].regret == result["leftmost"].regret


def test_records_of_both_sets_give_the_layouts_of_the_deals_that_are_measured_on():
    options = {"size": "small", "regret": True, "shuffles": 1}
    for deals in ("1-9", "10001-10003"):
        compare("deepest", deals=deals, record="hands.jsonl", **options)
    assert list(compare("hands.jsonl", deals="10001-10003", **options).layouts) == [
        *range(10_001, 10_004)
    ]


@pytest.mark.parametrize("name", ["afterstate", "deepest+exact1"])
def test_a_quick_policy_is_scored_and_no_layout_is_solved(name, monkeypatch):
    monkeypatch.setattr("golf_agents.reviews.regret.play_and_price", None)
    options = {"deals": 10_001, "size": "small"}
    assert regret(name, **options) == compare(name, regret=True, **options).best().regret
