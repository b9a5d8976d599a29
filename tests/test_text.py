import runpy

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from golf_agents import compare
from golf_env import Game, HideCounts, RecordHands, TextInterface
from golf_env.language.answers import read_move
from support import ROOT, any_rules, boards

DEAL_1 = Game(1)  # it shows 4 A 4 7 3 10 4, and the waste a 10


def text_env(**keywords):
    return TextInterface(gym.make("Golf-v0", **keywords))


@pytest.mark.parametrize(
    ("action", "answers"),
    [
        (
            3,
            [
                "3",
                " 3.\n",
                "Column 3",
                "play 3",
                "col. #3",
                "**Move:** `column 3`",
                "COLUMN\u00a03",
            ],
        ),
        (3, ["I'll play the 7 from column 3.", "Column 3 (7) onto the 8", "play the 7 on the 8"]),
        (
            3,
            ["Column 1 or draw? No.\n\nFinal answer:\ncolumn 3\nThen I will draw.", r"$\boxed{3}$"],
        ),
        (3, ["<think>column 2? Move: draw</think>3", "<answer>3</answer>", '{"move": 3}']),
        (1, ["the Ace", "Play the A onto the King", "My move is column 1"]),
        (7, ["draw", "7", "Draw!", "I draw, since the 5 fits nowhere", '{"action": "draw"}']),
        (3, ["Move: column 3\nThis move is good: it avoids a draw.", "3 because it uncovers 5"]),
        (3, ['{"action": 3, "why": "column 5"}', "<answer>3</answer> column 5", r"\boxed{3} or 2"]),
        (3, ["Move: 7 of hearts", "Move: 7♥", "7 from column 3", r"\boxed{\text{column 3}}"]),
        (7, ["I can't play, so I draw", "I can't play column 2.\nMove: draw a card"]),
    ],
)
def test_a_move_is_read_as_a_model_would_write_it(action, answers):
    assert [read_move(answer, DEAL_1) for answer in answers] == [action] * len(answers)


@pytest.mark.parametrize(
    ("reason", "answers"),
    [
        ("no move", ["", "pass", "withdraw", "the Queen", "3rd", "Move:", "8", "-1", "2.5", "35"]),
        ("several", ["1 2", "column 1 or 2", "3 or draw", "columns 0, 2, and 6", "play the 4"]),
        ("several", ["Move: column 3, then draw", "3, which frees column 5"]),
        ("no column", ["column 7", "column -1", "Move: column 12"]),
        ("what not to do", ["Do not draw", "No draw", "don't play column 3"]),
        ("longer than", ["draw " * 20_000]),
    ],
)
def test_an_answer_with_no_move_or_several_is_illegal_and_gets_the_reason(reason, answers):
    env = text_env()
    before, _ = env.reset(options={"deal": 1})
    for answer in answers:
        text, reward, terminated, _, info = env.step(answer)
        assert reason in info["reason"], answer
        assert text == f"Your answer was refused: {info['reason']}.\n{before}"
        assert (reward, terminated, info["illegal"], info["action"]) == (0, False, True, -1)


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
    assert "wrap around" in env.get_wrapper_attr("prompt")
    assert "a 4 does not go on a 10" in env.step("column 0")[4]["reason"]
    assert env.step("draw")[4]["stock_left"] == 15


def test_a_script_that_reads_only_the_text_scores_exactly_as_deepest():
    example = runpy.run_path(str(ROOT / "examples" / "language_model.py"))
    example["play"](example["ask"], range(1, 41), "text.jsonl", size="full")
    script, deepest = compare(["text.jsonl", "deepest"], deals="1-40").values()
    assert (script.runs[0].actions == deepest.runs[0].actions).all()
