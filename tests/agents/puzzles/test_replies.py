"""Answers in the envelopes that services return them in."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from golf_agents import score_puzzles
from support import DATA

REPLIES = DATA / "replies"
PUZZLE, ID = REPLIES / "puzzle.jsonl", "test-small-5-1"  # where a draw is best
MESSAGE = {"role": "assistant", "content": "Move: draw"}


def chat(finish_reason="stop", **message):
    return {"choices": [{"finish_reason": finish_reason, "message": MESSAGE | message}]}


def responses(status, *texts):
    parts = ([{"type": "output_text", "text": text}] for text in texts)
    messages = [MESSAGE | {"type": "message", "content": each} for each in parts]
    thinking = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "column 1"}]}
    return {"object": "response", "status": status, "error": None, "output": [thinking, *messages]}


def batch(body, status_code=200):
    response = {"status_code": status_code, "body": body}
    return {"id": "batch_req_1", "custom_id": ID, "response": response, "error": None}


EXPIRED = batch(None) | {"response": None, "error": {"code": "batch_expired"}}


def outcome(answers):
    printed = score_puzzles(PUZZLE, answers, ()).as_dict()
    whys = [why for why in ("missing", "failed", "cut_off") if printed[why]]
    assert printed["optimal_share"] + printed["no_move_share"] == 1
    return "best" if printed["optimal_share"] else " ".join(whys) or "no move"


def saved(*lines):
    Path("a.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return "a.jsonl"


@pytest.mark.parametrize("path", sorted(REPLIES.glob("*/*.jsonl")), ids=lambda path: path.stem)
def test_each_stored_reply_has_its_folders_result(path):
    if path.parent.name == "best-move-or-refused":
        with pytest.raises(ValueError, match=r"line 1: .*(Chat Completions|2 choices)"):
            outcome(path)
    else:
        assert outcome(path) == {"best-move": "best", "no-move": "cut_off"}[path.parent.name]


OUTCOMES = {
    "best": [
        chat(), json.dumps(chat()), responses("completed", "Move: column 1", "Move: draw"), 7,
        MESSAGE | {"role": "model"}, MESSAGE | {"content": ["Move: draw"]}, {"Final_Move": "draw"},
        '{"choices": ["column 1", "draw"], "move": "draw"}',
    ],
    "no move": [chat(content=None), responses("completed"), "", [MESSAGE | {"role": "user"}]],
    "cut_off": [
        chat("length"), chat("length", content=None), chat("content_filter"),
        responses("incomplete", "Move: draw"), MESSAGE | {"stop_reason": "max_tokens"},
        MESSAGE | {"response_metadata": {"finish_reason": "length"}},
    ],
    "failed": [None, {"error": {"message": "Try again"}}, responses("failed"), chat("error")],
}  # fmt: skip


@pytest.mark.parametrize("expected", OUTCOMES)
def test_a_reply_is_read_alike_in_a_dict_a_file_and_a_batch(expected):
    for reply in OUTCOMES[expected]:
        assert outcome({ID: reply}) == expected, reply
        assert outcome(saved({"id": ID, "response": reply})) == expected, reply
        assert isinstance(reply, str) or outcome(saved(batch(reply))) == expected, reply


def test_what_stands_beside_an_answer_counts():
    assert outcome(saved({"id": ID, "answer": "draw", "finish_reason": "length"})) == "cut_off"
    assert outcome(saved({"id": ID, "answer": "", "error": "timed out"})) == "failed"
    assert outcome(saved(responses("completed", "draw") | {"id": ID})) == "best"
    assert outcome({ID: np.int64(7)}) == "best"
    with Path("a.csv").open("w") as file:
        csv.writer(file).writerows([("id", "response"), (ID, json.dumps(chat("length")))])
    assert outcome("a.csv") == "cut_off"


def test_a_batchs_failures_are_counted_and_may_be_tried_again():
    assert outcome({}) == "missing"
    assert outcome(saved(batch(chat(), "200"))) == "best"
    assert outcome(saved(EXPIRED)) == outcome(saved(batch({"detail": "Bad"}, 400))) == "failed"
    assert outcome(saved(EXPIRED, batch(chat()), EXPIRED)) == "best"
    assert "1 of the puzzles had a request that failed" in str(
        score_puzzles(PUZZLE, {ID: None}, ())
    )


@pytest.mark.parametrize(
    "line",
    [
        {"id": ID, "response": {"role": "model", "parts": [{"text": "Move: draw"}]}},
        {"id": ID, "response": {"choices": [{"text": "Move: draw"}]}},
        {"id": ID, "response": {"output": {"message": MESSAGE}}},
        {"id": ID, "response": {"text": "Move: draw"}},
        {"id": ID, "response": '{"candidates": []}'},
        {"custom_id": ID, "result": {"type": "succeeded", "message": MESSAGE}},
    ],
)
def test_any_other_envelope_is_refused_by_its_line(line):
    with pytest.raises(ValueError, match=r"a.jsonl, line 2: an answer .*a batch's output"):
        outcome(saved(EXPIRED, line))
