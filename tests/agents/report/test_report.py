import csv
import html
import re
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from golf_agents import Estimate, compare, save_csv, save_html
from support import DATA, golf

NAME = '=<script>alert("$x^$")</script>[red]'


@pytest.fixture(scope="module")
def comparison():
    policies = {NAME: "random", "trained": DATA / "format-1" / "afterstate", "tips": "tips"}
    return compare(policies, deals="1-30", regret=True, shuffles=1)


def test_the_page_is_whole_offline_and_keeps_names_as_text(comparison):
    save_html(comparison, "report.html", command="golf compare <x>")
    page = Path("report.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "The ladder", "Scores", "Paired differences", "Regret", "Distribution of strokes",
        "Streaks and draws", "Learning curves", "Worst deals", "To reproduce",
    ]  # fmt: skip
    assert all(link.startswith("data:") for link in re.findall('(?:src|href)="(.*?)"', page))
    assert "<script" not in page
    assert "<x>" not in page
    assert NAME in html.unescape(page)
    assert NAME in str(comparison)

    strokes, command = re.search(r"<b>(\d+) strokes?</b>.*?<code>(.*?)</code>", page, re.S).groups()
    assert golf(*shlex.split(command)[1:]).stdout.splitlines()[-1].startswith(f"{strokes} stroke")


def test_a_single_hand_still_makes_a_page():
    save_html(compare("greedy", "wrap", 7, objective="win"), "report.html")
    assert "nan" not in re.sub('"data:.*?"', "", Path("report.html").read_text()).split()


def page_of(comparison):
    save_html(comparison, "report.html")
    return html.unescape(Path("report.html").read_text())


def worst_hands(page, label):
    """The deal, the strokes and the rival's strokes."""
    section = page.partition(f"<h3>{label}, against")[2].partition("<h3>")[0]
    captions = section.replace("holing out", "0")
    found = re.findall(r"<figcaption>Deal (\d+).*?<b>(\d+).*?against <b>(\d+)", captions)
    return [tuple(map(int, each)) for each in found]


def test_a_page_for_holing_out_speaks_of_that_throughout():
    result = compare(
        ["greedy", "tips"], "wrap", "1-40", size="small", objective="win", layouts="1-4", shuffles=9
    )
    page = page_of(result)
    assert "more is better" in page
    assert "fewer is better" not in page
    assert f'"value">{result["greedy"].regret.mean:.1%}<' in page.partition("<h2>Regret")[2]
    lost = worst_hands(page, "greedy")
    assert lost
    assert all(strokes > 0 == rivals for _, strokes, rivals in lost)


def test_every_policy_has_worst_deals_and_a_pooled_ones_come_from_all_its_seeds():
    options = {"deals": "1-20", "size": "small"}
    result = compare(["a=tips", "a=random", "b=tips"], **options)
    gaps, page = result["a"].by_run("strokes")[1] - result["b"].strokes, page_of(result)
    assert [own - rivals for _, own, rivals in worst_hands(page, "a")] == sorted(gaps)[:-4:-1]
    assert worst_hands(page, "b")
    assert worst_hands(page_of(compare("optimal", **options)), "† optimal")


def test_a_negative_regret_has_its_bar_and_its_whole_interval(comparison):
    regret = replace(comparison["tips"].samples["regret"], stated=Estimate(-1.0, -3.0, 1.0))
    lucky = replace(comparison["tips"], measured={"regret": regret})
    result = replace(comparison, policies={"tips": lucky})
    assert result.figures()["regret"].axes[0].get_xlim()[0] < -3
    chart = page_of(result).partition("<h2>Regret")[2]
    assert 'class="bar" style="left:50.0%;right:25.0%"' in chart
    assert 'class="interval" style="left:0.0%;right:0.0%"' in chart


@pytest.mark.filterwarnings("ignore:Glyph")
def test_long_and_odd_names_stay_apart_in_the_charts():
    names = ["first/" + "x" * 50, "second/" + "x" * 50, "深度策略", "bell\a"]
    result = compare(dict.fromkeys(names, "deepest"), deals=1, size="small")
    shown = {*names[:3], r"bell\x07"}
    assert shown <= set(re.findall('"name">(.*?)<', page_of(result)))
    ladder = result.figures()["ladder"]
    assert {each.get_text().replace("\n", "") for each in ladder.axes[0].get_yticklabels()} == shown
    ladder.savefig("ladder.svg")
    ElementTree.parse("ladder.svg")


def test_csv_cells_are_never_formulas(comparison):
    save_csv(comparison, "hands.csv")
    rows = list(csv.DictReader(Path("hands.csv").read_text().splitlines()))
    assert rows[0]["policy"] == "'" + NAME
    assert [int(row["strokes"]) for row in rows[60:]] == comparison["tips"].strokes.tolist()
