"""The comparison's page, as a browser lays it out."""

import re
from pathlib import Path

from pages import PHONE, WIDE

from golf_agents import compare, save_html
from golf_agents.suite.results import read_folders
from support import DATA

SMALLEST_TEXT = """return Math.min(...[...document.querySelectorAll("main *")]
    .map(each => parseFloat(getComputedStyle(each).fontSize)))"""
SPILL = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"
HIDDEN_COLUMNS = """return [...document.querySelectorAll(".scroll")]
    .filter(each => each.scrollWidth > each.clientWidth + 1).length"""
IS_DARK = 'return matchMedia("(prefers-color-scheme: dark)").matches'
PAPER = "return getComputedStyle(document.body).backgroundColor"


def test_the_page_fits_wide_and_narrow_windows_and_follows_the_theme(browser):
    driver, _ = browser
    policies = {f"experiments/{number}/a-long-name-for-a-run": "random" for number in range(10)}
    result = compare(policies, deals="1-9", size="small")
    save_html(result, "page.html", curves={"mine": [(0, 14), (10**6, 6)]})
    driver.get(Path("page.html").absolute().as_uri())
    for width, misfit in ((WIDE, HIDDEN_COLUMNS), (PHONE, SPILL)):
        size = {"width": width, "height": 800}
        driver.browsing_context.set_viewport(driver.current_window_handle, size)
        assert driver.execute_script(misfit) == 0
        assert driver.execute_script(SMALLEST_TEXT) >= 12
    assert driver.execute_script(IS_DARK) == (driver.execute_script(PAPER) != "rgb(255, 255, 255)")


def test_the_suites_page_fits_too_and_shows_what_is_missing(page):
    driver = page.driver
    save_html(read_folders([DATA / "suite-format-1"], "validation"), "page.html")
    driver.get(Path("page.html").absolute().as_uri())
    for width, misfit in ((PHONE, SPILL), (WIDE, HIDDEN_COLUMNS)):
        size = {"width": width, "height": 800}
        driver.browsing_context.set_viewport(driver.current_window_handle, size)
        assert driver.execute_script(misfit) == 0
    assert page.texts(".profile td").count("missing") == 4
    assert len(page.texts(".curves figure")) == 8


def opened(page, result):
    save_html(result, "page.html", curves={"mine": [(0, 14), (10**6, 6)]})
    page.driver.get(Path("page.html").absolute().as_uri())


def test_a_worst_deal_names_the_policy_whose_hand_its_command_shows(page):
    names = ["deepest", "longest-chain", "tips"]
    opened(page, compare({"pooled": names[:2], "tips": "tips"}, deals="1-30", size="small"))
    captions = page.texts(".deals figcaption")[:3]
    assert len(captions) == 3
    for caption in captions:
        deal, name, actions = re.match(
            r"Deal (\d+) \S+, by (\S+):.* --actions (\d+)", caption
        ).groups()
        alone = compare(name, deals=deal, size="small").best().record(0)
        assert "".join(map(str, alone["actions"])) == actions


def test_under_the_objective_win_no_sentence_speaks_of_strokes(page):
    options = {"size": "small", "objective": "win", "layouts": "1-4", "shuffles": 2}
    opened(page, compare(["greedy", "tips"], "wrap", "1-18", **options))
    sentences = page.texts("p, h2, h3, figcaption, summary")
    assert any(
        "card left" in each or "cards left, against holing out" in each for each in sentences
    )
    assert [each for each in sentences if "stroke" in each.lower()] == []


def test_a_baseline_above_the_best_possible_is_explained(page):
    played = compare(["tips", "optimal"], deals="10001-10060", size="small")
    lucky = 10_001 + int((played["optimal"].strokes - played["tips"].strokes).argmax())
    opened(page, compare("tips", deals=lucky, size="small"))
    ladder = page.texts(".chart:first-of-type .name")
    assert ladder.index("tips") > ladder.index("† best possible, stock hidden")
    assert any("best on average" in note for note in page.texts(".note"))


def test_one_is_no_plural(page):
    deal = 1 + compare("tips", deals="1-60", size="small").best().strokes.tolist().index(1)
    opened(page, compare(["tips", "random"], deals=deal, size="small", regret=True, shuffles=1))
    (text,) = page.texts("body")
    assert "1 stroke," in text
    assert not re.search(r"\b1 (strokes|stocks|hands|courses|cards)|deals \d+\b[^-]", text)
