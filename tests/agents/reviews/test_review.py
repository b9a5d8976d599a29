import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golf_agents import (
    PolicyError,
    action_values,
    load_policy,
    review,
    review_policies,
    save_csv,
    solve_hidden,
    write_dataset,
)
from golf_agents.reviews import kept, pricing
from golf_env import replay
from golf_env._views.render import table_text
from golf_env.records import Record
from support import any_rules, boards, golf, random_hand, trimmed

# The 9 goes only if the 8 comes second, so par is half a stroke.
COIN = "Talon: 4 8\nWaste: K\n9 5" + "\n:" * 6
# Playing the 4 and then the 3 holes out. The 6 leads nowhere.
FORK = "Talon: 7\nWaste: 5\n3 4\n6" + "\n:" * 5


def record(board, *actions):
    return {"format": 1, "rules": "strict", "board": board, "actions": list(actions)}


def write_hands(path="hands.jsonl", deals=(1, 2), shuffles=3):
    hands = [random_hand(trimmed(deal), seed=seed) for deal in deals for seed in range(shuffles)]
    Path(path).write_text("".join(json.dumps(hand) + "\n" for hand in hands))
    return hands


@pytest.fixture
def keeping_all(monkeypatch):
    monkeypatch.setattr(kept, "BRIEF_SECONDS", 0)


def test_hands_that_can_be_worked_by_hand():
    lucky, wrong, hasty = review([record(COIN, 7, 0, 7, 0), record(FORK, 1, 7), record(FORK, 7, 1)])
    assert (lucky.par, lucky.loss, lucky.luck, lucky.strokes) == (0.5, 0, -0.5, 0)
    assert (wrong.par, wrong.losses.tolist(), wrong.kinds[0]) == (0, [2, 0], "wrong card")
    assert (hasty.losses.tolist(), hasty.kinds[0], hasty.best_actions[0]) == (
        [2, 0],
        "needless draw",
        0,
    )
    assert (lucky.stock_left.tolist(), lucky.had_choice.tolist()) == ([2, 1, 1, 0], [0, 1, 0, 0])


@given(
    st.lists(st.tuples(boards(3, 6), any_rules), max_size=3), st.sampled_from(["strokes", "win"])
)
def test_the_score_is_par_plus_losses_plus_luck(starts, objective):
    records = [random_hand(board, rules, seed) for seed in (0, 1) for board, rules in starts]
    for played, hand in zip(records, review(records, objective), strict=True):
        first, *_, last = [*Record.parse(played).games()] * 2
        assert (hand.strokes, len(hand.losses)) == (last.strokes, len(played["actions"]))
        assert hand.par == pytest.approx(
            solve_hidden(first.board(), first.rules, objective).value, abs=1e-5
        )
        if objective == "win":
            assert hand.par - sum(hand.losses) + hand.luck == pytest.approx(
                float(last.holed_out), abs=1e-4
            )
        else:
            assert hand.par + sum(hand.losses) + hand.luck == pytest.approx(last.strokes, abs=1e-4)


def test_one_solve_serves_every_policy_and_summed_losses_estimate_regret(solves):
    write_hands(deals=[3], shuffles=200)
    result = review_policies(["hands.jsonl", "greedy", "optimal"])
    assert len(solves) == 1
    greedy, perfect = result["greedy"], result["optimal"]
    by_score = np.array([hand.strokes - hand.par for hand in greedy.hands])
    assert greedy.regret.mean == pytest.approx(by_score.mean(), abs=3 * by_score.std() / 14)
    assert 0 < greedy.regret.low < greedy.regret.mean
    assert greedy.loss_by_stock_left.sum() == pytest.approx(greedy.regret.mean)
    assert sum(greedy.loss_by_kind.values()) == pytest.approx(greedy.regret.mean, abs=1e-3)
    assert greedy.loss_by_kind["needless draw"] == 0 < greedy.loss_by_kind["missed draw"]
    assert (perfect.regret.mean, perfect.optimal_share) == (pytest.approx(0, abs=1e-4), 1)
    assert result.difference("greedy", "optimal") == pytest.approx(greedy.regret, abs=1e-3)
    assert "† optimal" in str(result)


def test_optimal_plays_in_a_review_as_it_does_alone(monkeypatch):
    monkeypatch.setattr(pricing, "_TABLE_BYTES", 1)  # a solve for each hand
    write_hands()
    policy = load_policy("optimal")
    for hand in review_policies(["hands.jsonl", "optimal"])["optimal"].hands:
        steps = list(replay(hand.record.as_dict()))
        observations = np.array([step.observation for step in steps])
        assert policy(observations, ~np.isnan(hand.action_values)).tolist() == hand.actions.tolist()
        assert action_values(observations, "strict") == pytest.approx(
            hand.action_values, abs=2e-5, nan_ok=True
        )


@pytest.mark.parametrize("keep", ["file", "file/solved"])
@pytest.mark.parametrize("size", ["small", "full"])
def test_a_bad_folder_for_solves_fails_before_any_play(keep, size):
    Path("file").touch()
    with pytest.raises(ValueError, match=f"cannot keep solves in .*{keep}"):
        review_policies(lambda observations, masks: 1 / 0, deals=1, size=size, keep=keep)


def test_a_long_job_of_brief_solves_goes_on_where_it_stopped(solves):
    def interrupt(task, done, total):
        if task == "solving" and done >= total / 2:
            raise KeyboardInterrupt

    review_policies("deepest", deals=1, size="small", keep="solved")
    assert not Path("solved").exists()  # that job was brief as a whole
    job = {"count": 120, "shuffles": 1, "size": "small", "keep": "solved"}
    with pytest.raises(KeyboardInterrupt):
        write_dataset("deepest", "data.npz", progress=interrupt, **job)
    files = len([*Path("solved").iterdir()])
    solves.clear()
    write_dataset("deepest", "data.npz", **job)
    assert 50 < files == 120 - len(solves) < 70


@pytest.mark.usefixtures("keeping_all")
def test_an_interrupted_review_goes_on_and_other_policies_are_solved_anew(solves):
    def interrupt(task, done, total):
        if task == "solving" and len(solves) == 2:
            raise KeyboardInterrupt

    def regrets(*more, **keywords):
        result = review_policies(["hands.jsonl", "optimal", *more], **keywords)
        return [each.regret_by_layout.tolist() for each in result.values()]

    write_hands(deals=(1, 2, 3))
    with pytest.raises(KeyboardInterrupt):
        regrets(keep="kept", progress=interrupt)
    resumed = regrets(keep="kept")
    assert len(solves) == 4
    assert regrets(keep="kept") == resumed
    assert len(solves) == 4
    next(Path("kept").iterdir()).write_bytes(b"rubbish")
    assert regrets("random", keep="kept") == regrets("random", workers=2)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([record(FORK, 1, 7), record(FORK, 1)], r"number 2\) is unfinished"),
        ([record(FORK, 2)], "illegal action at move 1"),
        ([record(FORK, 1, 7), {}], "record 2: "),
        ("absent.jsonl", "no file"),
    ],
)
def test_a_faulty_record_is_refused_before_any_solve(records, cause, solves):
    with pytest.raises((ValueError, PolicyError), match=cause):
        review(records)
    assert solves == []


def test_the_csv_has_every_move_and_keeps_names_as_text():
    hands = write_hands()
    result = review_policies({"=1+1": "hands.jsonl"})
    save_csv(result, "moves.csv")
    rows = list(csv.DictReader(Path("moves.csv").read_text().splitlines()))
    assert [int(row["action"]) for row in rows] == [a for hand in hands for a in hand["actions"]]
    assert {row["policy"] for row in rows} == {"'=1+1"}
    for row in rows:
        gap = float(row[f"value_{row['action']}"]) - float(row[f"value_{row['best_action']}"])
        assert gap == pytest.approx(float(row["loss"]), abs=1e-4)


def test_the_command_gives_a_command_that_shows_the_worst_position():
    write_hands()
    printed = json.loads(golf("review", "hands.jsonl", "deepest", "--json").stdout)["policies"]
    assert [(each["name"], each["hands"]) for each in printed] == [
        ("hands.jsonl", 6),
        ("deepest", 6),
    ]
    (worst,) = review_policies("hands.jsonl")["hands.jsonl"].worst_moves(1)
    position = list(worst.hand.record.games())[worst.move]
    shown = golf(*shlex.split(printed[0]["worst_moves"][0]["command"])[1:]).stdout
    assert table_text(position).rpartition("streak")[0] in shown


def test_the_table_gives_exact_hints_and_reviews_the_hand():
    printed = golf(
        "play", "--board", FORK, "--hint", "optimal", "--review", stdin="? c h 1 u h 1 d"
    )
    assert printed.stderr.count("Solving") == 1
    for expected in (
        "nothing goes on a King", "undo a move", "Unseen: 7", "column 0   0.000  best",
        "column 1   2.000  loses 2.000", "Your 2 = par 0.00, mistakes +2.00, luck +0.00",
        "Move 1 lost 2.000: you chose to play column 1, and the best was to play column 0",
    ):  # fmt: skip
        assert expected in printed.stdout
