import runpy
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


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_of_them_is_recorded_as_each_would_be_from_within(mode):
    def in_words(env):
        return TextInterface(RecordHands(env, "within.jsonl"), tries=2)

    vector = gym.make_vec("GolfSmall-v0", 3, "sync", {"autoreset_mode": mode}, [in_words])
    envs = RecordHands(vector, "around.jsonl")
    envs.reset(seed=0)
    for step in range(100):
        envs.step(["Hm.", f"column {step % 7}", "draw"])
    within, around = (Path(f"{name}.jsonl").read_text() for name in ("within", "around"))
    assert within == around
    assert around.count('"fallback_moves"') > 10


def test_exact_rewards_price_each_answer_and_each_fallback():
    env = TextInterface(ExactRewards(RecordHands(gym.make("GolfSmall-v0"), "h.jsonl")), tries=2)
    env.reset(options={"deal": 10_002})
    rewards, terminated = [], False
    while not terminated:
        _, reward, terminated, _, info = env.step("column 3")
        rewards += [] if info["illegal"] else [-reward]
    assert rewards == pytest.approx(review("h.jsonl")[0].losses.tolist(), abs=1e-4)
    assert 0 < info["fallbacks"] < len(rewards)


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
    assert text == env.reset(options={"board": Game.from_observation(seen, rng=1)})[0]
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
