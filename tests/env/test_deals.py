import re

import numpy as np
import pytest
from pysol_cards.cards import CardRenderer
from pysol_cards.deal_game import Game as PysolGame
from pysol_cards.random_base import RandomBase
from scipy.stats import chisquare

from golf_agents._support.deal_lists import format_deals, parse_deals
from golf_env import Game, GolfEnv, numbered_deal, read_board, write_board
from golf_env.deals import Dealer, _mix
from support import ROOT

SOLVER_LOGS = ROOT.parent / "shared" / "data" / "black-hole-solver"
needs_logs = pytest.mark.skipif(not SOLVER_LOGS.is_dir(), reason="the solver's logs are absent")


@pytest.mark.parametrize("first", [1, 31_980, 2**31 - 20, 2**32 - 20, 2**64 - 20, 10**20 - 39])
def test_numbered_deals_equal_pysol_cards(first):
    for number in range(first, first + 40):
        theirs = PysolGame("golf", number, RandomBase.DEALS_PYSOLFC).calc_layout_string(
            CardRenderer(True)
        )
        assert write_board(numbered_deal(number)).split() == theirs.split()


def test_seed_0_is_pinned():
    env, talons = GolfEnv(), []
    for seed in (0, None, None):
        env.reset(seed=seed)
        talons.append(write_board(env.game.board()).splitlines()[0])
    assert talons == [
        "Talon: 7C AD 6H 4S JC AH 9C AC 7D JH 8S 7H 2C 4H TH 8D",
        "Talon: 4H 6D 5C JC 6H JS KC 2S 2C 5D 8C 4S KS QH 9H 3H",
        "Talon: QC 2C 8S 4S 6S 3S 9D AH 3H AC QH 5H 4D JS 7H AD",
    ]


def test_the_stream_is_splitmix64():
    gamma = 0x9E3779B97F4A7C15
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [_mix(i * gamma % 2**64) for i in (1, 2, 3)] == published


def test_every_card_is_equally_likely_in_every_place():
    dealer, counts = Dealer(key=1), np.zeros((52, 52))
    for _ in range(10_000):
        columns, waste, stock = dealer.deal()
        counts[np.arange(52), [*sum(columns, ()), waste, *stock]] += 1
    assert chisquare(counts.ravel(), ddof=102).pvalue > 0.001


def logged_actions(log):
    moves = re.findall(r"from stack (\d)|Deal talon", log)
    return [int(column) if column else 7 for column in moves]


@needs_logs
def test_black_hole_solvers_solutions_clear_the_tableau():
    many = re.split(r"(?=Solved!|Unsolved!)", (SOLVER_LOGS / "golf-1to20.sol.txt").read_text())[1:]
    logs = [(deal, "wrap", log) for deal, log in enumerate(many, start=1) if deal != 11]
    logs.append((2, "strict", (SOLVER_LOGS / "2.golf.sol.txt").read_text()))
    logs.append((906, "wrap", (SOLVER_LOGS / "906.golf.solution.txt").read_text()))
    assert len(logs) == 21
    for deal, rules, log in logs:
        game = Game.from_deal(deal, rules)
        for action in logged_actions(log):
            game.step(action)
        assert game.holed_out


@needs_logs
def test_black_hole_solvers_mid_hand_boards_are_ours():
    log = (SOLVER_LOGS / "906.golf.solution.txt").read_text()
    blocks = re.findall(r"\[START BOARD\].*?\[END BOARD\]", log, re.DOTALL)
    game = Game.from_deal(906, "wrap")
    assert len(blocks) > 40
    for block, action in zip(blocks, logged_actions(log), strict=False):
        assert read_board(block) == game.board()
        game.step(action)


@pytest.mark.parametrize(
    ("text", "deals"), [("7", [7]), ("1-3,42", [1, 2, 3, 42]), ("9,2-3", [9, 2, 3])]
)
def test_deal_lists_read_and_write(text, deals):
    assert list(parse_deals(text)) == deals
    assert format_deals(deals) == text


@pytest.mark.parametrize(
    ("deals", "cause"),
    [
        ("", "cannot read"),
        ("0", "from 1"),
        ("5-3", "backwards"),
        ("1-5,3", "deal 3 is listed twice"),
        ("1-10,000", "cannot read"),
        ("1-99999999999999999999", "too many"),
        ([], "empty"),
    ],
)
def test_bad_deal_lists(deals, cause):
    with pytest.raises(ValueError, match=cause):
        parse_deals(deals)
