"""Recording any loop, and what is made of the records: each hand counts, and counts once."""

import csv
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from golf_agents import (
    PolicyError,
    compare,
    load_comparison,
    regret_boards,
    review,
    review_policies,
    save_csv,
    save_json,
)
from golf_env import RecordHands, Size, TextInterface, numbered_deal, replay
from golf_env.records import Fallback, Lapses, Record
from support import DATA, random_legal

MODES = ["NextStep", "SameStep", "Disabled"]
TINY = Size(4, 3, 2, 3)  # its stock has six orders


def vector(kind, mode, **keywords):
    if kind == "native":
        return gym.make_vec("Golf-v0", 3, autoreset_mode=mode, **keywords)
    return gym.make_vec("Golf-v0", 3, "sync", {"autoreset_mode": mode}, **keywords)


def records(path="hands.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write(hands, path="hands.jsonl"):
    Path(path).write_text("".join(json.dumps(hand) + "\n" for hand in hands))


def final_strokes(record):
    *_, last = replay(record)
    assert last.terminated != record.get("unfinished", False)
    return last.info["strokes"]


def play_out(env, deal):
    (_, info), done = env.reset(options={"deal": deal}), False
    while not done:
        _, _, done, _, info = env.step(info["action_mask"].argmax())


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["native", "sync"])
@pytest.mark.parametrize("starts", [{}, {"deals": [5, 6]}, {"deals": [5], "reshuffle": True}])
def test_a_vector_records_each_hand_that_ends_and_no_other(kind, mode, starts):
    envs = RecordHands(
        vector(kind, mode, size="small", max_episode_steps=16, **starts), "hands.jsonl"
    )
    rng, expected, cut_short = np.random.default_rng(0), [], 0
    envs.reset(seed=0, options={"deal": 9})
    for _ in range(150):
        masks = np.array(envs.unwrapped.call("action_masks")) | (rng.random((3, 8)) < 0.05)
        _, _, terminated, truncated, infos = envs.step(random_legal(rng, masks))
        expected += infos.get("final_info", infos)["strokes"][terminated | truncated].tolist()
        cut_short += (truncated & ~terminated).sum()
        if mode == "Disabled" and (terminated | truncated).any():
            envs.reset(options={"reset_mask": terminated | truncated})
    assert cut_short > 0
    assert [final_strokes(each) for each in records()] == expected
    assert sum(each.get("unfinished", 0) for each in records()) == cut_short
    later = {each.get("deal") for each in records()[3:]}
    assert later == {5, 6} if starts == {"deals": [5, 6]} else None in later


@pytest.mark.parametrize("in_vector", [False, True])
def test_a_course_records_each_hole(in_vector):
    make = (lambda *a, **k: gym.make_vec(*a, 1, **k)) if in_vector else gym.make
    env = RecordHands(make("GolfCourse-v0", holes=3, rules="wrap"), "hands.jsonl", policy="me")
    (_, info), done = env.reset(options={"deal": 4}), False
    while not done:
        _, _, done, _, info = env.step(info["action_mask"].argmax(axis=-1))
    assert [(each["deal"], each["policy"]) for each in records()] == [(n, "me") for n in (4, 5, 6)]
    scorecard = info["scorecard"][0] if in_vector else info["scorecard"]
    assert compare("hands.jsonl", "wrap", "4-6").best().strokes.tolist() == list(scorecard)


def test_a_native_vectors_records_give_the_regret_of_its_policy():
    single = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")
    (_, info), done = single.reset(options={"deal": 1}), False
    while not done:
        _, _, done, _, info = single.step(info["action_mask"].argmax())
    boards = regret_boards(3, layouts="1-2", size="small")
    envs, playing = RecordHands(gym.make_vec("Golf-v0", 6), "hands.jsonl"), np.ones(6, bool)
    _, infos = envs.reset(options={"board": boards})
    while playing.any():
        _, _, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        playing &= ~terminated
    policies = {"file": "hands.jsonl", "code": lambda observations, masks: masks.argmax(axis=1)}
    result = compare(policies, deals=1, size="small", layouts="1-2", shuffles=3)
    assert result["file"].regret == result["code"].regret


def test_recording_never_spoils_another_kind_of_file():
    Path("notes.txt").write_text("my notes")
    with pytest.raises(ValueError, match="something other than"):
        RecordHands(gym.make("Golf-v0"), "notes.txt")
    assert Path("notes.txt").read_text() == "my notes"
    with pytest.raises(FileNotFoundError):
        RecordHands(gym.make("Golf-v0"), "nowhere/hands.jsonl")


def test_hands_are_recorded_through_a_wrapper_that_resets_by_itself():
    env, expected = RecordHands(gym.wrappers.Autoreset(gym.make("GolfSmall-v0")), "hands.jsonl"), []
    _, info = env.reset(seed=0)
    for _ in range(200):
        _, _, terminated, _, info = env.step(info["action_mask"].argmax())
        expected += [info["strokes"]] * terminated
    assert len(expected) > 5
    assert [final_strokes(each) for each in records()] == expected


@pytest.mark.parametrize("deals", ["10001-10006", "10002"])
def test_each_hand_of_a_stock_that_repeats_counts_once(deals):
    options = {"size": TINY, "deals": deals, "shuffles": 30}
    first, again = (review_policies("random", record="hands.jsonl", **options) for _ in range(2))
    losses = [hand.loss for hand in first["random"].hands]
    assert first["random"].regret.mean == pytest.approx(np.mean(losses))
    assert [hand.loss for hand in again["random"].hands] == losses
    for file in (review_policies("hands.jsonl", **options), review_policies("hands.jsonl")):
        assert file.reference.regret == pytest.approx(first["random"].regret)


def test_regret_from_records_counts_each_hand_of_a_stock_that_repeats():
    options = {"size": TINY, "deals": "1-6", "layouts": "1-6", "shuffles": 30}
    fresh = compare("random", **options).best()
    for policy, record in (("random", "h.jsonl"), ("random", "h.jsonl"), ("h.jsonl", None)):
        result = compare(policy, record=record, **options).best()
        assert (result.regret, result.strokes.tolist()) == (fresh.regret, fresh.strokes.tolist())
    write(records("h.jsonl")[::2], "h.jsonl")  # as an interruption leaves it
    compare("random", record="h.jsonl", **options)
    assert len(records("h.jsonl")) == 6 + 6 * 30


@pytest.mark.parametrize("objective", ["strokes", "win"])
def test_a_player_that_gives_up_is_scored_on_every_hand(objective):
    env, left = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl"), []
    for deal in range(1, 7):
        (_, info), done = env.reset(options={"deal": deal}), False
        while not done and (deal > 4 or info["stock_left"] > 5):
            _, _, done, _, info = env.step(info["action_mask"].argmax())
        while deal <= 2 and not done:  # until it is truncated; 3 and 4 are given up by a reset
            _, _, _, done, info = env.step(6)
        left.append(info["strokes"])
    expected = Lapses(unfinished=4, illegal_moves=200)
    assert [each["format"] for each in records()] == [4] * 6

    compared = compare(["hands.jsonl", "deepest"], deals="1-6", objective=objective)
    reviewed = review_policies(["hands.jsonl", "deepest"], objective=objective)
    assert compared["hands.jsonl"].strokes.tolist() == left
    sign = reviewed.objective.sign
    for hand, strokes in zip(reviewed["hands.jsonl"].hands, left, strict=True):
        outcome = strokes if objective == "strokes" else int(strokes == 0)
        assert hand.par + sign * hand.loss + hand.luck == pytest.approx(outcome, abs=1e-4)
    for result in (compared, reviewed):
        assert [each.lapses for each in result.values()] == [expected, Lapses()]
        assert result.table().header[-2:] == ["unfinished", "illegal moves"]
        assert result.table().rows[0][-2:] == ["4", "200"]
        assert result.as_dict()["policies"][0]["unfinished"] == result.rows()[0]["unfinished"] == 4
        save_json(result, saved := f"{type(result).__name__}.json")
        assert review_policies(saved)[f"{saved}:hands.jsonl"].lapses == expected
    assert str(load_comparison("Comparison.json")) == str(compared)
    save_csv(compared, "hands.csv")
    rows = csv.DictReader(Path("hands.csv").read_text().splitlines())
    assert sum(int(row["unfinished"]) for row in rows) == 4


def test_giving_up_at_once_loses_all_that_was_to_be_had():
    (hand,) = review([Record("strict", numbered_deal(1, "small"), [], Lapses(1)).as_dict()])
    assert (hand.strokes, hand.kinds.tolist()) == (18, ["gave up"])
    assert hand.loss == pytest.approx(18 - hand.par)


def test_a_second_try_never_replaces_a_hand_that_was_given_up():
    env = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")
    env.reset(options={"deal": 1})
    env.step(7)
    play_out(env, 1)
    with pytest.warns(UserWarning, match="only the first try"):
        assert compare("hands.jsonl", deals=1).best().strokes.tolist() == [18]


def test_a_hand_in_play_at_the_close_is_kept_only_if_its_start_was_chosen():
    for options in (None, {"deal": 3}):
        env = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")
        env.reset(options=options)
        env.step(7)
        env.close()
    assert [(each["deal"], each["unfinished"]) for each in records()] == [(3, True)]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_of_text_environments_is_recorded(mode):
    envs = RecordHands(vector("sync", mode, size="small", wrappers=[TextInterface]), "hands.jsonl")
    (_, infos), expected = envs.reset(seed=0), []
    for turn in range(60):
        moves = infos["action_mask"].argmax(axis=1)
        answers = ["draw" if move == 7 else f"column {move}" for move in moves]
        _, _, done, _, infos = envs.step(["no idea"] * 3 if turn == 0 else answers)
        expected += infos.get("final_info", infos)["strokes"][done].tolist()
    assert [final_strokes(each) for each in records()] == expected
    assert [each.get("illegal_moves", 0) for each in records()[:4]] == [1, 1, 1, 0]


def test_fallbacks_hints_and_undos_are_counted_in_the_tables():
    env = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")
    env.reset(options={"deal": 1})
    (_, _, done, _, info) = env.step(Fallback(7))
    while not done:
        _, _, done, _, info = env.step(info["action_mask"].argmax())
    write([records()[0] | {"hints": 2, "undos": 3}])
    for result in (compare("hands.jsonl", deals=1), review_policies("hands.jsonl")):
        table = result.table()
        assert table.header[-4:] == ["illegal moves", "fallback moves", "hints", "undos"]
        assert table.rows[0][-4:] == ["1", "1", "2", "3"]
    assert "1 fallback move, 2 hints, 3 undos" in review("hands.jsonl")[0].table().title


def test_only_format_3_can_say_that_a_hand_is_unfinished():
    whole = compare("deepest", deals=2).best().record(0) | {"format": 1}
    assert Record.parse(whole | {"unfinished": "?", "hints": ["mine"]}).lapses == Lapses()
    for fields, cause in (
        ({"unfinished": True, "actions": [7]}, 'unfinished after 1 moves.*"format": 3'),
        ({"format": 3, "unfinished": True}, "marked as unfinished, and the hand has ended"),
        ({"format": 3, "unfinished": "no"}, '"unfinished" cannot be'),
        ({"format": 3, "illegal_moves": -1}, '"illegal_moves" cannot be -1'),
    ):
        with pytest.raises(ValueError, match=cause):
            review([whole | fields])


def test_stored_records_and_results_of_format_3_open():
    stored = DATA / "format-3"
    fresh = compare(f"mine={stored / 'hands.jsonl'}", deals="1-3")["mine"]
    saved = load_comparison(stored / "result.json")["mine"]
    reviewed = review_policies(stored / "review.json").reference
    assert fresh.lapses == saved.lapses == reviewed.lapses == Lapses(1, 3, 1, 2, 1)
    assert fresh.strokes.tolist() == saved.strokes.tolist() == [h.strokes for h in reviewed.hands]


@pytest.mark.parametrize("kept", [4, 30])
@pytest.mark.parametrize("next_writer_saw_it", [True, False])
def test_a_torn_line_loses_only_its_own_hand(kept, next_writer_saw_it):
    env = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")
    play_out(env, 1)
    line = Path("hands.jsonl").read_text()
    if next_writer_saw_it:
        Path("hands.jsonl").write_text(line[:kept])
        play_out(RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl"), 1)
    else:
        Path("hands.jsonl").write_text(line[:kept] + line)
    play_out(env, 2)
    with pytest.warns(UserWarning, match="line 1: a record is cut short"):
        assert [hand.record.start.number for hand in review("hands.jsonl")] == [1, 2]


def test_a_line_with_another_fault_is_not_taken_for_a_torn_one():
    Path("hands.jsonl").write_text(json.dumps(compare("tips", deals=1).best().record(0)) + ",")
    with pytest.raises(ValueError, match="line 1: not valid JSON"):
        review("hands.jsonl")


def test_a_hand_that_is_missing_from_a_stock_that_repeats_is_not_filled_in():
    options = {"size": TINY, "deals": "1-2", "shuffles": 20}
    review_policies("random", record="hands.jsonl", **options)
    write(records()[1:])
    with pytest.raises(PolicyError, match="is missing from its records"):
        review_policies("hands.jsonl", **options)
