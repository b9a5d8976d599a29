"""The review page in a real browser. It needs Chromium and its driver on the PATH."""

import json
import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from golf_agents import review_policies, save_html
from support import random_hand, trimmed

NAME = '</script><img src=x onerror="document.title=1">&amp;'
CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="Chromium is not installed")


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    lines = (json.dumps(random_hand(trimmed(deal, 5, 7))) for deal in (2, 3))
    (folder / "hands.jsonl").write_text("\n".join(lines))
    result = review_policies({NAME: folder / "hands.jsonl", "optimal": "optimal"})
    save_html(result, folder / "review.html", command=NAME)
    return result, (folder / "review.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
    ):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


@pytest.fixture(params=[1280, 360], ids=["wide", "narrow"])
def page(request, browser, reviewed):
    size = {"width": request.param, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get("about:blank")
    browser.get(reviewed[1])
    yield browser
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_element("css selector", selector)


def texts(page, selector):
    return [each.text for each in page.find_elements("css selector", selector)]


def move_shown(page):
    return int(page.current_url.rpartition("/")[2])


def test_keys_buttons_and_the_graph_step_through_a_hand(page, reviewed):
    hand = reviewed[0][NAME].hands[0]
    mistakes, moves = np.flatnonzero(hand.is_mistake).tolist(), len(hand.losses)
    for key, move in (
        (Keys.RIGHT, 1),
        (Keys.END, moves),
        (Keys.LEFT, moves - 1),
        ("m", mistakes[0]),
    ):
        find(page, "body").send_keys(key)
        assert move_shown(page) == move
    for button, move in (("mistake", mistakes[1]), ("first", 0), ("forward", 1), ("last", moves)):
        find(page, f"#{button}").click()
        assert move_shown(page) == move
    dot = page.find_elements("css selector", "#graph circle")[1]
    webdriver.ActionChains(page, 0).scroll_to_element(find(page, "figure")).click(dot).perform()
    assert move_shown(page) == mistakes[1]


def test_the_board_shows_each_value_and_marks_the_played_and_the_best(page, reviewed):
    (worst,) = reviewed[0][NAME].worst_moves(1)
    find(page, ".policies a").click()
    values = worst.hand.action_values[worst.move]
    assert [text.split()[0] for text in texts(page, ".value")] == [
        f"{v:.2f}" for v in values[~np.isnan(values)]
    ]
    assert texts(page, ".value.played") == [f"{values[worst.action]:.2f}\nplayed"]
    assert texts(page, ".value.best")[0] == f"{values[worst.better_action]:.2f}\nbest"
    game = list(worst.hand.record.games())[worst.move]
    assert len(texts(page, "#columns .card:not(.empty)")) == game.strokes
    score, *terms = map(float, texts(page, "#split b"))
    assert score == worst.hand.strokes == pytest.approx(sum(terms), abs=0.02)


def test_names_stay_text_and_the_page_fits_and_loads_nothing(page):
    assert texts(page, "#policy option") == [NAME, "† optimal"]
    assert texts(page, "img") == []
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    Select(find(page, "#policy")).select_by_index(1)
    Select(find(page, "#hand")).select_by_index(1)
    assert page.current_url.endswith("#1/1/0")
    assert not find(page, "#mistake").is_enabled()
