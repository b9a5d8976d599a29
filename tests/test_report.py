import csv
import html
import re
import shlex
from pathlib import Path

import pytest

from golf_agents import compare, save_csv, save_html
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

    strokes, command = re.search(r"<b>(\d+)</b> strokes.*?<code>(.*?)</code>", page, re.S).groups()
    assert golf(*shlex.split(command)[1:]).stdout.splitlines()[-1].startswith(f"{strokes} strokes")


def test_a_single_hand_still_makes_a_page():
    save_html(compare("greedy", "wrap", 7, objective="win"), "report.html")
    assert "nan" not in re.sub('"data:.*?"', "", Path("report.html").read_text()).split()


def test_csv_cells_are_never_formulas(comparison):
    save_csv(comparison, "hands.csv")
    rows = list(csv.DictReader(Path("hands.csv").read_text().splitlines()))
    assert rows[0]["policy"] == "'" + NAME
    assert [int(row["strokes"]) for row in rows[60:]] == comparison["tips"].strokes.tolist()
