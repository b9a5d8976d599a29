import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golf_agents import (
    BASELINES,
    RulesWarning,
    compare,
    load_policy,
    review_policies,
    solve,
    solve_hidden,
)
from golf_agents.policies.registry import BUILT_IN, parse_policy
from golf_agents.policies.rollouts import Rollouts
from golf_agents.policies.tips import TERMS
from golf_agents.pretrained import SHIPPED, shipped_folder
from golf_env import DRAW, RULES, Board, Game, GolfEnv, numbered_deal, write_board
from golf_env._native import positions
from golf_env._native.positions import STROKES
from support import any_rules, assert_same, boards, rows_of, trimmed

AGENTS = [name for name in BUILT_IN if name != "optimal"]  # which has its own, smaller tests


def choice(policy, game):
    return int(policy(game.observation()[None], game.action_mask()[None])[0])


@pytest.mark.parametrize(
    "row", rows_of("baselines.csv"), ids=lambda row: row["policy"] + row["rules"]
)
def test_deterministic_baselines_give_the_reference_totals(row):
    strokes = compare(row["policy"], row["rules"], row["deals"])[row["policy"]].strokes
    assert (strokes.sum(), (strokes == 0).sum()) == (int(row["total_strokes"]), int(row["wins"]))


@given(boards(), any_rules, st.randoms())
def test_the_environment_shows_the_stocks_order_nowhere_until_a_draw(board, rules, rng):
    def until_a_draw(start):
        env = GolfEnv(rules, "cards", "raise", render_mode="ansi")
        seen = [(*env.reset(options={"board": write_board(start)}), env.render())]
        while columns := [action for action in env.game.legal_actions() if action != DRAW]:
            seen.append((*env.step(columns[0]), env.render()))
        return seen

    reordered = board._replace(stock=tuple(rng.sample(board.stock, len(board.stock))))
    assert_same(until_a_draw(board), until_a_draw(reordered))


def plays_by_the_stocks_order(actions_on):
    """Whether a hand's moves, up to a draw, depend on the cards that are still to be drawn."""
    for deal in range(20_001, 20_007):
        board, drawn = numbered_deal(deal, (6, 3, 2, 5)), deal % 3
        reordered = board._replace(stock=board.stock[:drawn] + board.stock[drawn:][::-1])
        ours, theirs = (
            "".join(map(str, actions_on(each))).split(str(DRAW))[: drawn + 1]
            for each in (board, reordered)
        )
        if ours != theirs:
            return True
    return False


@pytest.mark.parametrize("name", [*BUILT_IN, "deepest+exact4"])
def test_no_policy_learns_the_stocks_order_from_the_benchmark(name):
    """Here the whole deal is in the process, and could reach a policy or its seed."""
    assert not plays_by_the_stocks_order(
        lambda board: compare(name, "wrap", [board])[name].record(0)["actions"]
    )


def test_optimal_does_not_learn_the_stocks_order_from_a_review():
    """There its moves are made by the code that holds the deal, and not from observations."""
    assert not plays_by_the_stocks_order(
        lambda board: review_policies("optimal", "wrap", [board])["optimal"].hands[0].actions
    )


def test_the_solver_that_knows_the_stock_is_caught_using_it():
    assert plays_by_the_stocks_order(lambda board: solve(board, "wrap").actions)


@pytest.mark.parametrize("name", [name for name in AGENTS if name not in ("random", "greedy")])
def test_rows_may_come_in_any_order(name):
    size = "small" if name in ("afterstate-deep", "afterstate-win") else "full"  # they search far
    games = [Game(numbered_deal(deal, size), "wrap") for deal in range(20_001, 20_021)]
    observations = np.array([game.observation() for game in games])
    masks = np.array([game.action_mask() for game in games])
    together = load_policy(name, "wrap")(observations, masks)
    policy = load_policy(name, "wrap")
    assert [choice(policy, game) for game in reversed(games)] == together[::-1].tolist()
    assert policy(observations[:0], masks[:0]).shape == (0,)


@pytest.mark.parametrize(("name", "chosen"), [("random", [0, 3, 7]), ("greedy", [0, 3])])
def test_random_choices_are_uniform(name, chosen):
    masks = np.tile(np.isin(range(8), [0, 3, 7]), (6000, 1))
    counts = np.bincount(load_policy(name)(np.zeros((6000, 481), np.float32), masks), minlength=8)
    assert np.flatnonzero(counts).tolist() == chosen
    assert counts[chosen] == pytest.approx(6000 / len(chosen), rel=0.07)


@given(boards(), any_rules)
def test_a_playout_is_deepests_play(board, rules):
    rollouts, stock = Rollouts(rules, shuffles=1), sorted(board.stock, key=lambda card: card % 13)
    order = rollouts._orders[len(stock), 0, : len(stock)]
    game = Game(board._replace(stock=tuple(stock[place] for place in order)), rules)
    if DRAW in game.legal_actions():
        game.step(DRAW)
        while not game.is_over:
            game.step(choice(load_policy("deepest"), game))
    assert rollouts._play_out(positions.from_boards([board])[0]).tolist() == [game.strokes]


@pytest.mark.parametrize("term", TERMS)
def test_each_term_of_tips_changes_its_play(term):
    rules = "wrap" if term == "use-the-wrap" else "strict"
    full, reduced = compare(["tips", f"tips-without-{term}"], rules, "20001-20250").values()
    assert (full.runs[0].actions != reduced.runs[0].actions).any()
    assert full.voluntary_draw_rate == 0


@given(boards())
def test_a_mirrored_position_is_that_of_the_mirrored_cards(board):
    def flip(cards):
        return tuple(card - card % 13 + 12 - card % 13 for card in cards)

    mirror = Board(tuple(map(flip, board.columns)), *flip([board.waste]), flip(board.stock))
    both = positions.from_boards([board, mirror])[0]
    assert_same(positions.mirrored(both), both[::-1])


@pytest.mark.parametrize("rules", RULES)
def test_looking_ahead_is_exact_with_one_card_in_the_stock(rules):
    policy = load_policy("afterstate-deep", rules)
    for deal in range(20_001, 20_011):
        game = Game.from_deal(deal, rules)
        while game.stock_left > 1:
            game.step(DRAW)
        ends = positions.from_boards([game.board()])[0]
        exact = solve_hidden(game.board(), rules).action_values[DRAW]
        for depth in (1, 2, 3):
            assert policy._expectimax(depth, ends).tolist() == [pytest.approx(exact)]


def test_each_further_draw_brings_the_estimate_nearer_to_the_exact_value():
    policy, boards = (
        load_policy("afterstate-deep"),
        [trimmed(d, 3, 5) for d in range(20_001, 20_041)],
    )
    exact = [solve_hidden(board).action_values[DRAW] for board in boards]
    ends = positions.from_boards(boards)[0]
    errors = [np.abs(estimate(ends) - exact).mean() for estimate in policy._after_draws]
    assert (np.diff(errors) < 0).all()


def test_a_stretched_correction_never_outbids_holing_out():
    policy = load_policy("afterstate-search")
    policy._learned = lambda ends: 0.1 * ends[:, STROKES]
    policy._after_draws = [policy._learned, *[lambda ends: np.zeros(len(ends))] * 2]
    game = Game.from_text("Talon: 2C 3C 4C 9C TC JC QC\nFoundations: 5C\n6C\n" + ":\n" * 6)
    assert choice(policy, game) == 0


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_agent_carries_its_story(name, rules):
    manifest = json.loads((shipped_folder(name, rules) / "manifest.json").read_text())
    assert manifest["config"]["rules"] == ("wrap" if "-win" in name else rules)
    assert manifest["cost"]["seconds"] > 0
    assert manifest["result"]["deals"] == "1-10000"


def test_an_agent_says_when_the_rules_are_not_its_own():
    with pytest.warns(RulesWarning, match="trained for wrap rules"):
        load_policy("afterstate-win", "strict")


def test_a_users_class_is_built_with_rules_and_seed(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Mine:\n"
        "    def __init__(self, rules, seed): self.given = rules, seed\n"
        "    def __call__(self, observations, masks): return masks.argmax(1)\n"
    )
    for name in ("mine.py:Mine", "mine:Mine"):
        assert load_policy(name, "wrap", 5).given == ("wrap", 5)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("deepst", "unknown policy.*" + ", ".join(BASELINES)),
        ("absent.py:f", "cannot import"),
        ("math:nothing", "has no 'nothing'"),
        ("math:pi", "not callable"),
        ("absent.zip", "no file"),
        (".", "not a training folder"),
        (".+search", r"may end in .*\+depth"),
        ("tips-without-luck", "a term of tips"),
    ],
)
def test_a_bad_name_gives_its_cause(name, cause):
    with pytest.raises(ValueError, match=cause):
        load_policy(name)


@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("afterstate-deep+depth0", "afterstate"),
        ("afterstate+depth1", "afterstate-search"),
        ("Afterstate+Depth3", "afterstate-deep"),
        ("afterstate-win+depth1", "afterstate-win-v0"),
        (f"{shipped_folder('afterstate', 'wrap')}+depth3", "afterstate-win"),
    ],
)
def test_a_depth_gives_the_search_of_the_named_agent(name, same):
    ours, theirs = (load_policy(each, "wrap") for each in (name, same))
    assert (type(ours), ours._objective) == (type(theirs), theirs._objective)
    assert getattr(ours, "_search", None) == getattr(theirs, "_search", None)


def test_each_depth_has_its_own_fingerprint_and_the_second_looks_two_draws_ahead():
    specs = [parse_policy(f"afterstate+depth{depth}", "strict")[1] for depth in range(4)]
    assert len({spec.fingerprint() for spec in specs}) == 4
    starts = [numbered_deal(deal, (7, 3, 2, 2)) for deal in range(20_001, 20_021)]
    reviewed = review_policies(specs[2].name, deals=starts)  # two draws end these hands
    assert reviewed[specs[2].name].regret.mean < 0.01


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("afterstate+depth4", "from 0 to 3"),
        ("afterstate+depth", "from 0 to 3"),
        ("ppo+depth1", "after an afterstate agent"),
        ("tips+depth1", "after an afterstate agent"),
        ("afterstate+5%random+depth1", "straight after"),
    ],
)
def test_a_depth_that_cannot_be_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        load_policy(name)
