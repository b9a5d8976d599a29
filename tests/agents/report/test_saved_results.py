"""Results in notebooks and papers, and opened again."""

import io
import json
import re
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from PIL import Image

from golf_agents import compare, load_comparison, review, review_policies, save_html, save_json
from golf_env import Game
from support import golf, trimmed

ODD_NAME = r"<b>a|b_$1$ & 5% \x"


@pytest.fixture(scope="module")
def comparison():
    policies = {ODD_NAME: ["greedy", "greedy"], "tips": "tips"}
    return compare(policies, deals="1-20", size="small", layouts="1-3", shuffles=4, ceilings=True)


def test_a_name_stays_text_in_markdown_latex_and_a_notebook(comparison):
    rows = comparison.markdown().splitlines()
    assert len({len(re.split(r"(?<!\\)\|", row)) for row in rows}) == 1
    assert r"\<b\>a\|b\_\$1\$ \& 5% \\x" in rows[2]
    latex = comparison.latex()
    assert r"\textless{}b\textgreater{}a\textbar{}b\_\$1\$ \& 5\% \textbackslash{}x" in latex
    assert latex.isascii()
    assert len({line.count(" & ") for line in latex.splitlines() if line.endswith(r"\\")}) == 1
    reviewed = review_policies({ODD_NAME: "greedy"}, deals="1-2", size="small")
    for result in (comparison, reviewed):
        assert "<td>&lt;b&gt;a|b" in result._repr_html_()
    hand = reviewed[ODD_NAME].hands[0]
    assert hand._repr_html_().count("<tr>") == 1 + hand.is_mistake.sum()


def test_a_game_shows_as_its_picture():
    assert Image.open(io.BytesIO(Game(1)._repr_png_())).size == (640, 432)


def test_the_figures_hold_the_results_and_a_users_own_curve(comparison):
    Path("curve.csv").write_text("Strokes; steps\r\n9.5;200\r\n\r\n12;1e2\r\n", "utf-16")
    figures = comparison.figures(curves={"mine": "curve.csv"})
    assert figures.keys() == {"ladder", "regret", "strokes", "nine_holes", "curves"}
    assert all(isinstance(each, Figure) for each in figures.values())
    bars = [bar.get_width() for bar in figures["ladder"].axes[0].patches]
    assert comparison["tips"].mean_strokes.mean in bars
    assert figures["curves"].axes[0].lines[0].get_xydata().tolist() == [[100, 12], [200, 9.5]]
    save_html(comparison, "page.html", curves={"mine": [(0, 20), (10, 9)]})
    assert "Learning curves" in Path("page.html").read_text()


def test_latex_has_a_command_for_a_greek_letter():
    latex = compare({"ε-greedy, λ≤1": "greedy"}, deals=1).latex()
    assert latex.isascii()
    assert r"\ensuremath{\varepsilon}-greedy" in latex


@pytest.mark.parametrize("share", [0.1, 0.5, 0.999])
def test_a_save_that_is_cut_short_is_called_so(comparison, share):
    for result in (review_policies("tips", deals=1, size="small"), comparison):
        text = json.dumps(result.as_dict(whole=True))
        Path("saved.json").write_text(text[: int(share * len(text))])
        for open_it in (load_comparison, compare, review):
            with pytest.raises(ValueError, match=r"saved\.json .*cut short"):
                open_it("saved.json")
    Path("saved.json").write_text(text[:9])
    with pytest.raises(ValueError, match="cut short"):
        load_comparison("saved.json")


def test_a_saved_comparison_opens_whole(comparison):
    on_boards = compare("tips", "wrap", [3, trimmed(1)], objective="win")
    for result in (comparison, on_boards):
        save_json(result, "saved.json")
        again = load_comparison("saved.json")
        assert again.as_dict(whole=True) == result.as_dict(whole=True)
        assert str(again) == str(result)


def test_the_command_compares_a_saved_result_with_new_policies(comparison):
    save_json(comparison, "saved.json")
    printed = json.loads(golf("compare", "saved.json", "tips", "--json").stdout)
    assert (printed["deals"], printed["size"]) == ("1-20", "small")
    odd, saved, fresh = printed["policies"]
    assert (odd["seeds"], saved["name"]) == (2, "saved.json:tips")
    assert saved["mean_strokes"] == fresh["mean_strokes"]


@pytest.mark.parametrize("file", ["saved.json", "hands.jsonl"])
def test_a_comparison_and_a_review_both_take_their_size_from_a_file(file):
    save_json(compare("tips", deals="1-5", size="small", record="hands.jsonl"), "saved.json")
    (reviewed,) = review_policies(file, deals="1-3").values()
    expected = compare("tips", deals="1-3", size="small").best().strokes.tolist()
    assert [hand.strokes for hand in reviewed.hands] == expected
    assert compare(file, deals="1-3").best().strokes.tolist() == expected


def test_a_saved_result_is_known_whatever_the_order_of_its_keys(comparison):
    Path("saved").write_text(json.dumps(comparison.as_dict(whole=True), sort_keys=True))
    assert len(compare("saved")) == 2
    with pytest.raises(ValueError, match="cannot write"):
        save_json(review_policies("tips", deals=1, size="small"), "saved")


def test_a_saved_review_is_priced_again():
    first = review_policies(["greedy", "tips"], deals="1-3", shuffles=2, size="small")
    save_json(first, "review.json")
    again = review_policies("review.json")
    assert again["review.json:greedy"].regret == pytest.approx(first["greedy"].regret)
    assert len(review("review.json")) == 12
    with pytest.raises(ValueError, match="not a saved comparison"):
        load_comparison("review.json")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda policy: policy["strokes"][0].__setitem__(1, 0), "saved strokes of deal 2"),
        (lambda policy: policy["actions"][0].__setitem__(1, "7"), "deal 2 is unfinished"),
        (lambda policy: policy["actions"][0].__setitem__(1, "9"), "hand 2, deal 2: an action"),
        (lambda policy: policy["actions"][0].pop(), "one hand for each deal"),
        (lambda policy: policy.pop("actions"), "--save writes and --json leaves out"),
    ],
)
def test_a_saved_comparison_is_replayed_and_checked(spoil, cause):
    saved = compare("deepest", deals="1-3").as_dict(whole=True)
    spoil(saved["policies"][0])
    Path("saved.json").write_text(json.dumps(saved, indent=2))
    with pytest.raises(ValueError, match=cause):
        load_comparison("saved.json")


def test_a_solver_and_a_baseline_keep_their_marks_when_opened_as_records():
    save_json(
        compare(["optimal", "deepest"], deals="1-9", size="small", record="r.jsonl"), "s.json"
    )
    again = compare("s.json", deals="1-5")
    assert (again["s.json:optimal"].is_solver, again.reference.name) == (True, "s.json:deepest")
    assert review_policies("r.jsonl")["r.jsonl:optimal"].is_solver
