"""Smaller games and chosen starts, from the dealer to every command."""

import json
import shlex
from collections import Counter
from pathlib import Path

import gymnasium as gym
import pytest
from scipy.stats import chisquare

import golf_agents
from golf_agents import BASELINES, PolicyError, compare, review_policies
from golf_agents.learners.config import load_config
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.loop import build_learner
from golf_env import Game, Size, numbered_deal, read_board, replay, write_board
from golf_env._native.positions import from_boards
from support import golf, trimmed

SIZES = {"medium": (7, 4, 3, 10), "small": (6, 3, 2, 7), Size(2, 3, 1, 4): (2, 3, 1, 4)}
TINY = {"width": 8, "layers": 1}
AFTERSTATE = TINY | {"learner": "afterstate", "hands": 16, "hands_per_round": 8}
PPO = TINY | {"learner": "ppo", "steps": 128, "envs": 8, "rollout_steps": 8, "batch_size": 64}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("deal", [1, 40_000])
def test_a_sized_deal_is_the_full_one_without_its_last_suits(size, deal):
    columns, depth, suits, stock = SIZES[size]
    full = numbered_deal(deal)
    in_order = [*sum(zip(*full.columns, strict=True), ()), full.waste, *full.stock]
    cards = iter(card for card in in_order if card // 13 < suits)
    rows = [[next(cards) for _ in range(columns)] for _ in range(depth)]
    tableau = (*zip(*rows, strict=True), *[()] * (7 - columns))
    assert numbered_deal(deal, size) == (tableau, next(cards), tuple(cards)[:stock])


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ((7, 5, 3, 16), "take 52 cards, and its suits have 39"),
        ((8, 1, 4, 1), "columns must be from 1 to 7"),
        ((1, 1, 1, -1), "stock must be from 0 to 16"),
        ((2.5, 1, 1, 1), "columns must be an integer"),
        ("tiny", "full, medium, small"),
        ("6,3,2", "6,3,2,7"),
        (5, "full, medium, small"),
    ],
)
def test_a_size_that_cannot_be_dealt_is_refused_with_the_reason(size, cause):
    for door in (
        lambda: gym.make("Golf-v0", size=size),
        lambda: gym.make_vec("Golf-v0", 2, size=size),
        lambda: compare("tips", size=size),
        lambda: load_config(PPO | {"size": size}),
    ):
        with pytest.raises((ValueError, TypeError), match=cause):
            door()


def test_autoreset_and_a_course_keep_the_size():
    envs = gym.make_vec("GolfSmall-v0", 4)
    envs.reset(seed=0)
    most = [envs.step(envs.action_masks().argmax(1))[4]["strokes"].max() for _ in range(100)]
    assert max(most[30:]) == 18
    course = gym.make("GolfCourse-v0", size="medium", holes=2)
    _, info = course.reset(options={"deal": 5})
    while info["hole"] == 1:
        info = course.step(info["action_mask"].argmax())[4]
    assert course.unwrapped.game.board() == numbered_deal(6, "medium")


def test_a_list_of_boards_is_picked_from_and_reshuffled_uniformly():
    boards = [trimmed(1, stock=3), write_board(trimmed(2, stock=3))]
    env, seen = gym.make("Golf-v0", boards=boards, reshuffle=True), Counter()
    env.reset(seed=0)
    for _ in range(1200):
        observation, info = env.reset()
        assert (observation == Game(boards[info["start_index"]]).observation()).all()
        seen[env.unwrapped.game.board()] += 1
    assert len(seen) == 12
    assert chisquare([*seen.values()]).pvalue > 0.01
    assert env.reset(options={"deal": 3})[1]["start_index"] == -1


def test_each_environment_of_a_vector_takes_its_own_start():
    envs = gym.make_vec("GolfSmall-v0", 2)
    for key, starts in (("deal", [3, 4]), ("board", [trimmed(1), write_board(trimmed(2))])):
        games = [
            Game.from_deal(each, size="small") if key == "deal" else Game(each) for each in starts
        ]
        assert (
            envs.reset(options={key: starts})[0] == [each.observation() for each in games]
        ).all()
    with pytest.raises(ValueError, match="or 2 of them, not 3"):
        envs.reset(options={"deal": [1, 2, 3]})


def test_every_baseline_plays_a_small_game_and_optimal_has_no_regret():
    names = [*BASELINES, "optimal"]
    result = compare(names, deals="1-30", size="small", layouts="1-4", shuffles=40, ceilings=True)
    assert result["optimal"].regret.low < 0.05 < result["random"].regret.low
    assert result.ceilings[1].mean_strokes.mean <= result["optimal"].mean_strokes.mean
    record = result["tips"].record(2)
    assert (record["format"], record["deal"], record["size"]) == (4, 3, "small")
    assert [*replay(record)][-1].info["strokes"] == result["tips"].strokes[2]


def test_a_policy_is_never_scored_on_records_of_another_size():
    small = compare("tips", deals="1-5", size="small", record="small.jsonl").best().strokes
    compare("tips", deals="1-5", record="full.jsonl")
    assert (compare("small.jsonl", deals="1-5", size=(6, 3, 2, 7)).best().strokes == small).all()
    with pytest.raises(PolicyError, match="pass --size small"):
        compare("small.jsonl", deals="1-5", size="full")
    with pytest.raises(PolicyError, match="pass --size full"):
        compare("full.jsonl", deals="1-5", size="small")
    compare("tips", boards=[numbered_deal(1, (4, 2, 1, 4))], record="tiny.jsonl")
    for files, size in ((["small.jsonl", "tiny.jsonl"], None), ("small.jsonl", "medium")):
        with pytest.raises(ValueError, match="is not of size"):
            review_policies(files, size=size)
    resumed = compare("tips", deals="1-5", size="small", record="full.jsonl")
    assert (resumed.best().strokes == small).all()


def test_compare_takes_boards_as_well_as_numbers():
    boards = [trimmed(1), write_board(trimmed(2))]
    alone = compare(["tips", "greedy"], boards=boards, ceilings=True)
    mixed = compare("tips", deals=[7, *boards])["tips"].strokes
    assert mixed.tolist() == [compare("tips", deals=7).best().strokes[0], *alone["tips"].strokes]
    assert alone.ceilings[0].mean_strokes == compare("optimal", boards=boards).best().mean_strokes
    golf_agents.save_html(alone, "page.html")
    assert "2 boards" in Path("page.html").read_text()
    assert "<dd>full</dd>" not in Path("page.html").read_text()
    with pytest.raises(ValueError, match="board 2 is the same as deal 7"):
        compare("tips", deals=[7, numbered_deal(7)])


@pytest.mark.slow
def test_the_commands_take_a_size():
    small, board = ("--size", "Small"), numbered_deal(2, "small")
    solved = json.loads(golf("solve", "--deals", 2, *small, "--json").stdout)
    assert [*replay(solved)][-1].info["strokes"] == solved["strokes"] == golf_agents.solve(board)[0]
    assert "deal 2 (small)" in golf("play", "--deal", 2, "--size", "6,3,2,7", stdin="q").stdout
    assert read_board(golf("watch", "tips", "--deal", 2, *small, "--stop-at", 0).stdout) == board

    reviewed = json.loads(golf("review", "random", "--deals", 2, *small, "--json").stdout)
    shown = golf(*shlex.split(reviewed["policies"][0]["worst_moves"][0]["command"])[1:])
    assert "deal 2 (small)" in shown.stdout

    Path("board.txt").write_text(write_board(board))
    by_number, by_file = (
        json.loads(golf("compare", "tips", *start, "--json").stdout)["policies"][0]["mean_strokes"]
        for start in (("--deals", 2, *small), ("--board", "board.txt"))
    )
    assert by_number == by_file
    assert "cannot be dealt" in golf("compare", "tips", "--size", "7,5,1,0", status=2).stderr


@pytest.mark.parametrize("config", [PPO, AFTERSTATE], ids=["ppo", "afterstate"])
def test_a_training_takes_a_size_and_deals(config):
    config = config | {"size": [6, 3, 2, 7], "deals": 20_001}
    learner = build_learner(load_config(config))
    learner.play_and_learn(0, 0.01)
    stocks = learner.hands_in_play().get("stocks", getattr(learner, "_batch", None))
    dealt = from_boards([numbered_deal(20_001, "small")])[1]
    assert (getattr(stocks, "stocks", stocks) == dealt).all()
    manifest = TrainingFolder(golf_agents.train(config, deals="10001-10020")).manifest()
    assert manifest["config"]["size"] == "small"
    assert manifest["result"]["mean_strokes"] <= 18


def test_a_training_refuses_the_benchmarks_deals():
    for deals in ("9000-20000", [20_001, 7], 10_000):
        with pytest.raises(ValueError, match=r"deals = .*the benchmark's"):
            load_config(PPO | {"deals": deals})


def test_a_sweep_compares_each_size_by_itself():
    lines = [f"{key} = {value!r}" for key, value in AFTERSTATE.items()]
    Path("s.toml").write_text("\n".join([*lines, "[sweep]", 'size = ["small", "medium"]']))
    result = golf_agents.sweep("s.toml", seeds=[0], deals="10001-10010")
    assert [str(each.size) for each in result.comparisons] == ["small", "medium"]


def test_a_number_among_boards_has_the_size_and_regret_is_on_the_boards():
    assert gym.make("GolfSmall-v0", boards=[7]).reset()[1]["strokes"] == 18
    result = compare("tips", boards=[1, 2], size="small", regret=True, shuffles=3)
    assert result.reshuffles.describe() == "3 stocks for each layout of deals 1-2 at size small"
