import csv
import hashlib
import io
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from golf_agents import load_policy, make_puzzles, puzzle_reward, score_puzzles, write_test_puzzles
from golf_agents.benchmark import statistics
from golf_agents.puzzles.choosing import Layout
from golf_agents.puzzles.files import TEST_FILE
from golf_env import Game, numbered_deal, prompt_for, read_board
from golf_env.cards import layout_of
from golf_env.sizes import SIZES
from support import DATA, golf, plain_action_values

STORED = DATA / "puzzles.jsonl"


def rows_in(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def columns_of(rows):
    return {key: [row[key] for row in rows] for key in rows[0]}


def best_answers(rows):
    return {row["id"]: f"Move: {row['losses'].index(0)}" for row in rows}


def comes_from(position, board):
    """Each column is the bottom of the board's, and the stock is a part of its stock."""
    whole = layout_of(board)
    columns = zip(position.columns, whole.columns, strict=True)
    fits = all(column[: len(part)] == part for part, column in columns)
    return fits and Counter(position.stock) <= Counter(whole.stock)


@pytest.fixture(scope="module")
def test_set(tmp_path_factory):
    write_test_puzzles(path := tmp_path_factory.mktemp("puzzles") / "test.jsonl")
    return path


@pytest.mark.parametrize(
    ("size", "rules"), [("small", "strict"), ("small", "wrap"), ("4,3,2,4", "queens")]
)
def test_a_puzzle_has_exact_losses_a_clear_best_move_and_no_stock_order(size, rules):
    make_puzzles("p.jsonl", 12, size, rules, seed=1)
    assert len({row["id"] for row in rows_in("p.jsonl")}) == 12
    for row in rows_in("p.jsonl"):
        board = read_board(row["position"])
        assert board == layout_of(board)
        assert row["prompt"] == prompt_for(row["position"], rules)
        best, values = plain_action_values(board, rules, float, hidden=True)
        expected = [values[action] - best if action in values else None for action in range(8)]
        assert row["losses"] == pytest.approx(expected, abs=1e-4)
        _, second, *_ = ranked = sorted(loss for loss in row["losses"] if loss is not None)
        assert second >= 0.1
        assert ranked[-1] >= 0.5
        assert row["difficulty"] == ["hard", "medium", "easy"][(second >= 0.5) + (second >= 1)]


def test_it_goes_on_from_wherever_it_stopped_and_workers_change_nothing():
    make_puzzles("whole.jsonl", 14, seed=0, workers=2)
    whole = Path("whole.jsonl").read_bytes()
    first = whole.index(b"\n")
    for kept in (0, 5, 400, first, first + 1, len(whole) // 2, len(whole) - 1, len(whole)):
        Path("p.jsonl").write_bytes(whole[:kept])
        make_puzzles("p.jsonl", 14, seed=None if kept > first else 0)
        assert Path("p.jsonl").read_bytes() == whole


def test_with_no_seed_each_file_has_its_own_and_keeps_it_through_an_interruption(caplog):
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_puzzles("train.jsonl", 12, progress=stop)
    printed = int(caplog.text.split()[-1])
    assert make_puzzles("train.jsonl", 6) == make_puzzles("train.jsonl", 12) == printed
    assert make_puzzles("val.jsonl", 6) != printed
    make_puzzles("again.jsonl", 12, seed=printed)
    train, val, again = (rows_in(f"{name}.jsonl") for name in ("train", "val", "again"))
    assert train == again
    assert not {row["position"] for row in train} & {row["position"] for row in val}
    assert not [*Path().glob(".*.seed")]


def test_a_stored_file_goes_on_with_its_own_seed():
    first = rows_in(STORED)[0]
    Path("p.jsonl").write_text(lines_of([first]))
    make_puzzles(
        "p.jsonl", 2, first["size"], first["rules"], chat=isinstance(first["prompt"], list)
    )
    assert [row["position"] for row in rows_in("p.jsonl")] == [
        row["position"] for row in rows_in(STORED)[:2]
    ]


def test_a_file_of_anything_else_is_left_as_it_is():
    make_puzzles("p.jsonl", 3, seed=1)
    Path("notes.jsonl").write_text('{"id": "mine"}')
    before = [Path(name).read_bytes() for name in ("p.jsonl", "notes.jsonl")]
    for keywords in ({"seed": 11}, {"size": "medium"}, {"rules": "wrap"}, {"chat": True}):
        with pytest.raises(ValueError, match=r"line 1: .* choose a new name"):
            make_puzzles("p.jsonl", 5, **{"seed": 1} | keywords)
    with pytest.raises(ValueError, match="3 puzzles already"):
        make_puzzles("p.jsonl", 2, seed=1)
    for name in ("p.jsonl", "notes.jsonl"):
        with pytest.raises(ValueError, match="choose a new name"):
            write_test_puzzles(name)
    assert [Path(name).read_bytes() for name in ("p.jsonl", "notes.jsonl")] == before


def test_neither_answers_nor_a_last_line_are_lost_to_a_refused_command():
    write_test_puzzles("t.jsonl", "small")
    row = rows_in("t.jsonl")[0]
    for answer in ({"id": row["id"], "answer": "draw"}, row | {"answer": "draw"}):
        Path("a.jsonl").write_text(lines_of([answer]))
        with pytest.raises(ValueError, match="choose a new name"):
            write_test_puzzles("a.jsonl")
        assert rows_in("a.jsonl") == [answer]
    make_puzzles("p.jsonl", 3)
    Path("p.jsonl").write_text(Path("p.jsonl").read_text().rstrip())
    with pytest.raises(ValueError, match="puzzles already"):
        make_puzzles("p.jsonl", 1)
    assert len(rows_in("p.jsonl")) == 3


def test_a_game_without_real_choices_is_refused(monkeypatch):
    monkeypatch.setattr("golf_agents.puzzles.making._MOST_BARREN_LAYOUTS", 20)
    with pytest.raises(ValueError, match="too few real choices"):
        make_puzzles("p.jsonl", 1, "1,3,1,2")


def test_the_test_set_is_fixed_and_comes_from_the_benchmarks_deals(test_set):
    """A change of its prompts or puzzles would make published scores incomparable."""
    assert hashlib.sha256(TEST_FILE.read_bytes()).hexdigest()[:16] == "e4e7e72d93424443"
    assert hashlib.sha256(test_set.read_bytes()).hexdigest()[:16] == "b3a48587b60cdf52"
    assert TEST_FILE.stat().st_size < 10**6
    rows = rows_in(test_set)
    assert Counter(row["size"] for row in rows) == dict.fromkeys(SIZES, 500)
    for row in rows:
        deal = int(row["layout"].rpartition("-")[2])
        assert 1 <= deal <= 10_000
        assert comes_from(read_board(row["position"]), numbered_deal(deal, row["size"]))


@pytest.mark.parametrize("size", ["small", "medium"])
def test_the_code_still_makes_the_test_set(test_set, size):
    name = next(row["layout"] for row in rows_in(test_set) if row["size"] == size)
    board = numbered_deal(int(name.rpartition("-")[2]), size)
    made = Layout(name, board, SIZES[size], "strict", most=6).solve(1, None)
    shipped = [row for row in rows_in(test_set) if row["layout"] == name]
    for puzzle, row in zip(made, shipped, strict=True):
        assert puzzle.as_dict() == row | {"losses": pytest.approx(row["losses"], abs=2e-4)}


def test_fresh_puzzles_do_not_come_from_numbered_deals():
    make_puzzles("p.jsonl", 12, seed=0)
    deals = [layout_of(numbered_deal(deal, "small")) for deal in range(1, 1001)]
    for row in rows_in("p.jsonl")[::3]:
        position = read_board(row["position"])
        assert not any(comes_from(position, deal) for deal in deals)


def test_no_habit_does_well_and_the_best_moves_lose_nothing(test_set):
    rows = rows_in(test_set)
    scores = score_puzzles(test_set, best_answers(rows), against=())
    printed = scores.as_dict()
    assert [printed[key] for key in ("loss", "optimal_share", "no_move_share")] == [0, 1, 0]
    assert len(printed["others"]) == 6
    for habit in printed["others"]:
        for figures in habit["by_size"].values():
            assert figures["optimal_share"] < 0.42, habit["name"]

    games = [Game(row["position"]) for row in rows]
    chain = load_policy("longest-chain")(
        np.stack([game.observation() for game in games]), [game.action_mask() for game in games]
    )
    for name, actions in {"always draw": [7] * len(rows), "longest-chain": chain}.items():
        rewards = puzzle_reward([*map(str, actions)], **columns_of(rows))
        assert scores.score(name).loss.mean == pytest.approx(-np.mean(rewards))


def test_a_player_that_leaves_its_move_to_chance_scores_its_expectation():
    losses = [[x for x in row["losses"] if x is not None] for row in rows_in(STORED)]
    scores = score_puzzles(STORED, {}, ["deepest+50%random", "random+exact0"])
    random, deepest = scores.score("random"), scores.score("deepest")
    assert scores.score("random+exact0").loss.mean == pytest.approx(random.loss.mean)
    assert random.loss.mean == pytest.approx(np.mean([np.mean(each) for each in losses]))
    assert random.optimal_share.mean == pytest.approx(np.mean([1 / len(each) for each in losses]))
    assert scores.score("deepest+50%random").loss.mean == pytest.approx(
        (random.loss.mean + deepest.loss.mean) / 2
    )


def test_the_reward_takes_text_or_chats_and_never_favours_silence():
    row = {"position": "Talon: K\nWaste: 5\n4\n6\n9\n:\n:\n:\n:", "rules": "strict"}
    row["losses"] = [0, 1.5, *[None] * 5, 2]
    parts = [{"type": "reasoning", "text": "Move: draw"}, {"type": "text", "text": "the 6"}]
    rewards = {
        0: ["column 0", [{"role": "assistant", "content": "Move: column 0"}]],
        -1.5: [[{"role": "assistant", "content": parts}, {"role": "user", "content": "draw"}]],
        -3: [
            "",
            "One idea.\nMove: column 0\nThat keeps the",
            "column 2",
            "<think>Move: column 0",
            [],
            [{"role": "assistant", "content": None}],
        ],
    }
    for reward, answers in rewards.items():
        columns = columns_of([row] * len(answers))
        assert puzzle_reward(answers, trainer_state=None, **columns) == [reward] * len(answers)
    with pytest.raises(ValueError, match='column "position"'):
        puzzle_reward(["draw"])
    with pytest.raises(ValueError, match="an item for each completion"):
        puzzle_reward(["draw", "draw"], **columns_of([row]))
    with pytest.raises(ValueError, match="a loss for each legal action"):
        puzzle_reward(["draw"], **columns_of([row | {"losses": [0] * 8}]))


def as_csv(answers, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([("ID", "Answer"), *answers.items()])
    return text.getvalue()


def test_answers_are_read_as_people_save_them():
    answers = best_answers(rows_in(STORED))
    answers = {name: f'I see\u2028a "é", so;\n{text}' for name, text in answers.items()}
    rows = [{"id": name, "answer": text} for name, text in answers.items()]
    chats = [{"id": name, "completion": [{"content": text}]} for name, text in answers.items()]
    for data in (
        lines_of(rows[::-1]).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode("utf-16"),
        json.dumps(rows, indent=2).encode(),
        lines_of(chats).encode(),
        lines_of({"id": name, "answer": int(text[-1])} for name, text in answers.items()).encode(),
        as_csv(answers).encode(),
        as_csv(answers, delimiter=";").encode("utf-8-sig"),
    ):
        Path("answers").write_bytes(data)
        assert score_puzzles(STORED, "answers", ()).score().optimal_share.mean == 1, data


@pytest.mark.parametrize(
    ("third_line", "cause"),
    [
        ('{"id": "other", "answer": "draw"}', "no puzzle has the id 'other'"),
        ('{"id": "FIRST", "answer": "draw"}', "is repeated: it is also on line 1"),
        ('{"id": "FIRST"}', 'needs "id" and "answer"'),
        ('{"id": "FIRST", "answer": [1]}', "text or chat messages"),
        ('{"id": "FIRST", "answer": "dr', "not valid JSON"),
    ],
)
def test_a_bad_answer_is_refused_by_line(third_line, cause):
    text = '{"id": "FIRST", "answer": "draw"}\n\n' + third_line
    Path("a.jsonl").write_text(text.replace("FIRST", rows_in(STORED)[0]["id"]))
    with pytest.raises(ValueError, match=f"a.jsonl, line 3: .*{cause}"):
        score_puzzles(STORED, "a.jsonl", ())


def test_a_newer_format_is_refused():
    Path("p.jsonl").write_text(lines_of([rows_in(STORED)[0] | {"format": 2}]))
    with pytest.raises(ValueError, match="needs a newer golf-env"):
        score_puzzles("p.jsonl", {}, ())


def test_the_intervals_cover_the_truth_where_a_layouts_puzzles_are_alike():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        layouts = np.repeat(np.arange(60), rng.choice([3, 6, 12], 60))
        values = rng.normal(size=60)[layouts] + rng.normal(size=len(layouts))
        mean, share = statistics.mean(values, layouts), statistics.share(values > 0, layouts)
        covered.append((mean.low < 0 < mean.high, share.low < 0.5 < share.high))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_the_commands_make_and_score_and_a_missing_answer_is_no_move():
    golf("puzzles", "make", "--out", "p.jsonl", "--count", 4, "--seed", 0)
    *answered, left = rows_in("p.jsonl")
    answers = ({"id": name, "answer": text} for name, text in best_answers(answered).items())
    Path("a.jsonl").write_text(lines_of(answers))
    printed = golf("puzzles", "score", "p.jsonl", "a.jsonl", "--against", "optimal", "--json")
    scores = json.loads(printed.stdout)
    assert [scores[key] for key in ("puzzles", "optimal_share", "no_move_share")] == [4, 0.75, 0.25]
    assert scores["loss"] == pytest.approx((max(filter(None, left["losses"])) + 1) / 4)
    assert (scores["others"][-1]["name"], scores["others"][-1]["loss"]) == ("optimal", 0)
    refused = golf("puzzles", "make", "--out", "t.jsonl", "--test", "--count", 5, status=2)
    assert "leave out --count" in refused.stderr
