"""What every kind of result shares."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from golf_agents import (
    compare,
    evaluate_policies,
    load_results,
    review_policies,
    save_csv,
    save_html,
    save_json,
    score_puzzles,
)
from golf_agents._support import outputs
from golf_agents.benchmark import hands, record_files
from golf_agents.benchmark.samples import Metric, Sample
from support import DATA, golf

POLICIES = {"=a": ["deepest", "tips"], "b": "longest-chain"}
GAME = {"deals": "10001-10006", "size": "small"}
MAKERS = {
    "comparison": lambda: compare(POLICIES, regret=True, shuffles=3, **GAME),
    "review": lambda: review_policies(POLICIES, shuffles=2, **GAME),
    "evaluation": lambda: evaluate_policies(POLICIES, **GAME),
    "puzzle score": lambda: score_puzzles(DATA / "puzzles.jsonl", {}, POLICIES),
}


@pytest.fixture(scope="module", params=MAKERS)
def result(request):
    return MAKERS[request.param]()


def test_it_has_rows_differences_and_tables(result):
    rows, metric = {row["policy"]: row for row in result.rows()}, result.main_metric
    assert (rows["=a"]["seeds"], rows["b"]["seeds"]) == (2, 1)
    gap = result.difference("=a", "b")
    assert gap.mean == pytest.approx(rows["=a"][metric] - rows["b"][metric])
    assert result.difference("b", "=a") == pytest.approx(gap.times(-1), nan_ok=True)
    for text in (str(result), result.markdown(), result.latex()):
        assert result.metric().text(result["b"].estimate(metric)) in text


def test_it_opens_as_it_was_saved_with_no_solve(result, solves):
    save_json(result, "saved.json")
    again = load_results("saved.json")
    assert (type(again), str(again), solves) == (type(result), str(result), [])
    np.testing.assert_equal(again.rows(), result.rows())
    assert again.as_dict(whole=True) == result.as_dict(whole=True)
    for each, name in ((result, "first.csv"), (again, "again.csv")):
        save_csv(each, name)
    assert Path("first.csv").read_text() == Path("again.csv").read_text()
    assert "'=a" in {
        row["policy"] for row in csv.DictReader(Path("again.csv").read_text().splitlines())
    }


def test_its_files_replace_only_their_own_kind(result):
    for save in (save_json, save_csv, save_html):
        save(result, save.__name__), save(result, save.__name__)
        Path("mine").write_text('{"format": 4, "policies": []}')
        with pytest.raises(ValueError, match="cannot write"):
            save(result, "mine")


@pytest.mark.parametrize("key", ["policies", "kind", "format"])
def test_a_damaged_file_is_named(result, key):
    Path("saved.json").write_text(json.dumps(result.as_dict(whole=True) | {key: [{}]}))
    with pytest.raises(ValueError, match=r"saved\.json"):
        load_results("saved.json")


def test_an_evaluation_has_intervals_over_layouts_and_over_seeds():
    result = evaluate_policies({**POLICIES, "c": "deepest"}, **GAME)
    b, c = result["b"].regret_by_layout, result["c"].regret_by_layout
    assert result.difference("c", "b")[1:] == pytest.approx(
        stats.ttest_rel(c, b).confidence_interval()
    )
    assert result["b"].estimate("regret").high == pytest.approx(
        stats.ttest_1samp(b, 0).confidence_interval().high
    )
    alone = stats.ttest_1samp(result["=a"].regret_by_layout, 0).confidence_interval()
    assert result["=a"].estimate("regret").high > alone.high


def test_the_command_evaluate_saves():
    printed = golf(
        "evaluate", "tips", "--size", "small", "--deals", "1-2", "--save", "e.json"
    ).stdout
    assert printed.strip() == str(load_results("e.json"))


def test_samples_are_paired_on_the_units_that_they_share():
    first = Sample(Metric(), np.array([[1.0, 2, 4, 9]]), [*"abcd"])
    second = Sample(Metric(), np.array([[3.0, 1, 7, 1]]), [*"cbea"])
    expected = stats.ttest_rel([1, 2, 4], [1, 1, 3]).confidence_interval()
    assert first.minus(second)[1:] == pytest.approx(expected)
    assert first.minus(Sample(Metric(), np.ones((1, 1)), ["z"])) is None


def test_a_file_is_parsed_once_and_a_reviewed_hand_is_replayed_once(monkeypatch):
    save_json(compare("tips", **GAME), "saved.json")
    reads, replayed, start = [], [], hands.Batch.starting_from
    monkeypatch.setattr(
        record_files, "text_of", lambda path: reads.append(path) or outputs.text_of(path)
    )
    monkeypatch.setattr(
        hands.Batch,
        "starting_from",
        lambda boards, rules: replayed.extend(boards) or start(boards, rules),
    )
    review_policies("saved.json")
    assert (len(reads), len(replayed)) == (1, 6)
