import json
import runpy
from functools import partial
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from golf_agents import ExactRewards, compare, review
from golf_env import Game, HideCounts, RecordHands, TextInterface, prompt_for, write_board
from support import ROOT, any_rules, boards


def text_env(tries=None, **keywords):
    return TextInterface(gym.make("Golf-v0", **keywords), tries)


@pytest.mark.parametrize(
    ("answer", "action", "reason"),
    [("pass", -1, "names no move"), ("column 0", 0, "a 4 does not go on a 10")],
)
def test_a_refused_answer_is_illegal_and_gets_the_reason(answer, action, reason):
    env = text_env()
    before, first = env.reset(options={"deal": 1})
    text, reward, terminated, _, info = env.step(answer)
    assert reason in info["reason"]
    assert text == f"Your answer was refused: {info['reason']}.\n{before}"
    assert (reward, terminated, info["illegal"], info["action"]) == (0, False, True, action)
    assert info.keys() == first.keys()


@given(boards(), any_rules)
def test_the_wrapper_shows_what_prompt_for_gives_for_any_form_of_the_position(board, rules):
    env, game = text_env(rules=rules), Game(board)
    text, _ = env.reset(options={"board": board})
    seen = game.observation()
    forms = board, game.reshuffled(0), write_board(board), seen, seen.reshape(37, 13), seen.tolist()
    assert {prompt_for(form, rules) for form in forms} == {f"{env.prompt}\n\n{text}"}


@pytest.mark.parametrize("answer", ["hm", "column 6"])
def test_with_tries_a_player_who_never_moves_finishes_on_counted_fallbacks(answer):
    env = text_env(tries=20, size="small")  # more refusals than would truncate a hand
    _, info = env.reset(options={"deal": 10_002})
    game, terminated = Game.from_deal(10_002, size="small"), False
    while not terminated:
        for _ in range(19):
            *_, truncated, info = env.step(answer)
            assert (info["illegal"], info["fallback"], truncated) == (True, False, False)
        text, _, terminated, _, info = env.step(answer)
        assert info["action"] == (7 if game.stock_left else game.legal_actions()[0])
        assert (info["illegal"], info["fallback"]) == (False, True)
        assert info["reason"] in text
        game.step(info["action"])
    assert game.is_over
    assert info["fallbacks"] == 7 + 18 - game.strokes
    assert env.reset()[1]["fallbacks"] == 0


@pytest.mark.parametrize("play_forced", [False, True])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_of_them_is_recorded_as_each_would_be_from_within(mode, play_forced):
    def in_words(env):
        return TextInterface(RecordHands(env, "within.jsonl"), 2, play_forced)

    vector = gym.make_vec("GolfSmall-v0", 3, "sync", {"autoreset_mode": mode}, [in_words])
    envs = RecordHands(vector, "around.jsonl")
    envs.reset(seed=0)
    for step in range(100):
        envs.step(["Hm.", f"column {step % 7}", "draw"])
    within, around = (Path(f"{name}.jsonl").read_text() for name in ("within", "around"))
    assert within == around
    assert around.count('"fallback_moves"') > 10


def test_a_fallback_is_paid_as_a_refusal_and_its_loss_is_the_reviews():
    env = TextInterface(ExactRewards(RecordHands(gym.make("GolfSmall-v0"), "h.jsonl")), tries=2)
    outer = ExactRewards(text_env(tries=2, size="small"))
    vector = ExactRewards(
        gym.make_vec("GolfSmall-v0", 1, "sync", {}, [partial(TextInterface, tries=2)])
    )
    for each in (env, outer, vector):
        each.reset(options={"deal": 10_002})
    rewards, losses, terminated = [], [], False
    while not terminated:
        _, reward, terminated, _, info = env.step("column 3")
        assert outer.step("column 3")[1] == vector.step(["column 3"])[1][0] == reward
        assert not info["fallback"] or reward == rewards[-1] <= -1 - info["loss"]
        rewards.append(reward)
        losses += [] if info["illegal"] else [info["loss"]]
    assert losses == pytest.approx(review("h.jsonl")[0].losses.tolist(), abs=1e-4)
    assert 0 < info["fallbacks"] < len(losses)


def last_legal(text):
    return text.rpartition("Legal moves: ")[2].split(", ")[-2:][0]


def hands_in(name):
    lines = map(json.loads, Path(f"{name}.jsonl").read_text().splitlines())
    return [{key: line[key] for key in line if key != "launch"} for line in lines]


@pytest.mark.parametrize("size", ["small", "2,2,1,3"])
@pytest.mark.parametrize("name", ["Golf-v0", "GolfCourse-v0"])
def test_playing_forced_moves_changes_no_record_and_no_return(name, size):
    def play(env):
        total, asked = 0, []
        for deal in range(10_001, 10_061, 10):
            env.reset(options={"deal": deal})  # a hand that was only dealt has no record
            (text, _), terminated = env.reset(options={"deal": deal}), False
            while not terminated:
                asked.append(text)
                text, reward, terminated, _, _ = env.step(last_legal(text))
                total += reward
        return total, asked

    plain = RecordHands(gym.make(name, size=size), "plain.jsonl")
    forced = TextInterface(RecordHands(gym.make(name, size=size), "in.jsonl"), play_forced=True)
    (total, every), (same, asked) = (
        play(TextInterface(plain)),
        play(RecordHands(forced, "out.jsonl")),
    )
    assert total == same
    assert hands_in("in") == hands_in("out") == hands_in("plain")
    choices = [text for text in asked if ", " in text.rpartition("\n")[2]]
    assert len(choices) == sum(", " in text.rpartition("\n")[2] for text in every)
    assert len(asked) < len(every)
    assert size != "small" or len(asked) - len(choices) <= 1


def test_with_forced_moves_exact_rewards_add_up_to_the_regret_for_one_solve(solves):
    inner = TextInterface(ExactRewards(gym.make("GolfSmall-v0")), play_forced=True)
    outer = ExactRewards(TextInterface(gym.make("GolfSmall-v0"), play_forced=True))
    outer, total, forced = RecordHands(outer, "h.jsonl"), 0, 0
    (text, _), _ = (env.reset(options={"deal": 10_002}) for env in (inner, outer))
    terminated = False
    while not terminated:
        paid = outer.step(last_legal(text))[1]
        text, reward, terminated, _, info = inner.step(last_legal(text))
        assert paid == reward == -info["loss"]
        total, forced = total - reward, forced + info["forced"]
    assert len(solves) == 2
    assert forced > 0
    assert total == pytest.approx(review("h.jsonl")[0].loss, abs=1e-4)


@pytest.mark.parametrize("copy", [True, False])
def test_the_asynchronous_vector_gives_the_same_texts(copy):
    ours, theirs = (
        gym.make_vec("GolfSmall-v0", 2, kind, {"copy": copy}, [TextInterface])
        for kind in ("async", "sync")
    )
    try:
        assert tuple(ours.reset(seed=0)[0]) == theirs.reset(seed=0)[0]
        assert tuple(ours.step(["draw", "é"])[0]) == theirs.step(["draw", "é"])[0]
    finally:
        ours.close()


def test_a_legal_answer_restores_the_tries():
    env = text_env(tries=2)
    env.reset(options={"deal": 1})
    fell_back = [env.step(answer)[4]["fallback"] for answer in ("?", "draw", "?", "?", "?")]
    assert fell_back == [False, False, False, True, False]
    with pytest.raises(ValueError, match="tries must be at least 1"):
        text_env(tries=0)
    with pytest.raises(ValueError, match='tries needs illegal="ignore"'):
        text_env(tries=2, illegal="terminate")


def test_no_move_follows_the_illegal_keyword_even_where_all_eight_actions_are_legal():
    start = {"board": "Talon: K\nWaste: 5\n4\n4\n4\n4\n6\n6\n6"}
    ignoring, ending, raising = (
        text_env(illegal=each) for each in ("ignore", "terminate", "raise")
    )
    for env in (ignoring, ending, raising):
        assert env.reset(options=start)[1]["action_mask"].all()
    assert [ignoring.step("hm")[3] for _ in range(100)] == [False] * 99 + [True]
    assert ending.step("hm")[2]
    with pytest.raises(ValueError, match="names no move"):
        raising.step("hm")
    with pytest.raises(TypeError, match="must be text"):
        raising.step(3)


@given(boards(), any_rules, st.text())
def test_the_text_tells_what_the_tensor_tells_and_no_more(board, rules, answer):
    env, seen = text_env(rules=rules), Game(board).observation()
    text, _ = env.reset(options={"board": board})
    assert text == env.reset(options={"board": Game.from_observation(seen, rules, rng=1)})[0]
    lines = dict(line.split(": ") for line in text.replace("empty", "").splitlines())
    columns = "\n".join(": " + lines[f"Column {column}"] for column in range(7))
    talon = lines["Unseen cards, in no order"].replace("none", "")
    read = Game.from_text(f"Talon: {talon}\nWaste: {lines['Waste']}\n{columns}")
    assert (read.observation() == seen).all()
    assert env.step(answer)[0] in env.observation_space


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped")
def test_it_passes_gymnasiums_checker_and_goes_with_the_other_wrappers():
    check_env(text_env(), skip_render_check=True)
    env = RecordHands(TextInterface(HideCounts(gym.make("GolfWrap-v0"))), "hands.jsonl")
    text, _ = env.reset(options={"deal": 1})
    assert "Unseen" not in text
    assert "a King or a 2 goes on an Ace" in env.get_wrapper_attr("prompt")
    assert "a 4 does not go on a 10" in env.step("column 0")[4]["reason"]
    assert env.step("draw")[4]["stock_left"] == 15


def test_a_script_that_reads_only_the_text_scores_exactly_as_deepest():
    example = runpy.run_path(str(ROOT / "examples" / "language_model.py"))
    example["play"](example["ask"], range(1, 41), "text.jsonl", size="full")
    script, deepest = compare(["text.jsonl", "deepest"], deals="1-40").values()
    assert (script.runs[0].actions == deepest.runs[0].actions).all()
