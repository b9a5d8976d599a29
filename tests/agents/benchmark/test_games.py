"""A call plays the game that its inputs know."""

import json
import shutil
import warnings
from pathlib import Path

import pytest

from golf_agents import (
    RulesWarning,
    compare,
    evaluate_policies,
    grade,
    load_results,
    regret,
    review_policies,
    save_csv,
    save_html,
    save_json,
)
from golf_agents.reviews import labels
from golf_env import Game, numbered_deal, write_board
from support import DATA, trimmed

MEASURES = [compare, review_policies, evaluate_policies]


def folder_for(rules, size, name="run"):
    folder = Path(shutil.copytree(DATA / "format-1" / "afterstate", name))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["config"] |= {"rules": rules, "size": size}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return name


def game(result):
    return result.rules, result.as_dict()["size"]


@pytest.mark.parametrize("measure", MEASURES)
def test_a_folder_a_game_and_a_fresh_board_each_give_their_game(measure):
    small = numbered_deal(10_002, "small")
    named = measure([folder_for("wrap", "small"), "deepest"], "wrap", 10_002, size="small")
    assert str(measure(["run", "deepest"], deals=10_002)) == str(named)
    assert not named["run"].trained_on
    assert game(measure("deepest", deals=[Game(small, "queens")])) == ("queens", "small")
    assert game(measure("deepest", deals=[write_board(small)])) == ("strict", "small")
    assert game(measure("deepest", "wrap", [Game(small, "queens")])) == ("wrap", "small")
    assert game(measure("deepest", deals=[trimmed(1, 2, 3)])) == ("strict", None)


@pytest.mark.parametrize("file", ["hands.jsonl", "saved.json"])
def test_records_and_a_saved_result_give_their_game(file):
    first = compare("tips", "wrap", "1-3", size="small", record="hands.jsonl")
    save_json(first, "saved.json")
    again = compare([file, "tips"], deals="1-3")
    assert again["tips"].strokes.tolist() == first["tips"].strokes.tolist()
    assert game(again) == game(review_policies(file)) == ("wrap", "small")


@pytest.mark.parametrize("measure", MEASURES)
def test_inputs_that_disagree_are_refused_with_both_names(measure):
    folder_for("wrap", "small", "a"), folder_for("wrap", "medium", "b")
    with pytest.raises(ValueError, match=r"a has size small, and b has size medium.*--size"):
        measure(["a", "b"], deals=1)
    with pytest.raises(ValueError, match="a has rules wrap, and a Game has rules strict"):
        measure("a", deals=[Game.from_deal(1, size="small")])
    with pytest.raises(ValueError, match="a has size small, and board 1 has size full"):
        measure("a", deals=[numbered_deal(1)])


@pytest.mark.parametrize("measure", MEASURES)
def test_in_a_game_that_is_named_every_output_says_what_an_agent_was_trained_on(measure):
    own = "wrap rules, size medium"
    with warnings.catch_warnings(action="error", category=RulesWarning):
        result = measure([folder_for("wrap", "medium"), "ppo"], "strict", 10_001, size="small")
    assert [row["trained_on"] for row in result.rows()] == [own, ""]
    for save, name in ((save_json, "a.json"), (save_csv, "a.csv"), (save_html, "a.html")):
        save(result, name)
        assert own in Path(name).read_text()
    for text in (str(result), result.markdown(), result.latex(), str(load_results("a.json"))):
        assert own in text
    if measure is not evaluate_policies:
        assert review_policies("a.json")["a.json:run"].trained_on == own


def test_a_grade_is_on_the_agents_own_game_and_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(labels, "LABELLED_DEALS", labels.LABELLED_DEALS[:3])
    graded = grade(folder_for("wrap", "small"))
    assert graded == grade("run", size="small", rules="wrap")
    assert "wrap rules, size small, deals 10001-10003" in str(graded)
    loss = graded.result["run"].estimate("loss")
    assert loss.low < graded.loss == pytest.approx(loss.mean)


def test_a_bare_regret_needs_a_callables_game_and_warns_of_an_agent_in_another():
    for keywords in ({}, {"rules": "strict"}, {"size": "small"}):
        with pytest.raises(TypeError, match="pass both"):
            regret(lambda observations, masks: masks.argmax(1), **keywords)
    with pytest.warns(RulesWarning, match="trained on wrap rules, size small"):
        regret(folder_for("wrap", "small"), "strict", deals=10_001)


def test_a_shipped_agent_with_no_network_for_these_rules_says_so():
    result = compare(["afterstate-win-v0", "afterstate"], deals=1, size="small")
    assert [each.trained_on for each in result.values()] == ["wrap rules", ""]


def test_records_keep_what_their_agent_was_trained_on():
    compare([folder_for("wrap", "small"), "tips"], "strict", "1-2", record="hands.jsonl")
    for result in (compare("hands.jsonl", deals="1-2"), review_policies("hands.jsonl")):
        assert [each.trained_on for each in result.values()] == ["wrap rules, size small", ""]
