"""The page that `golf review --html` writes, opened from disk."""

import json

import numpy as np
import pytest
from pages import PHONE, WIDE
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from golf_agents import review_policies, save_html
from golf_agents.report import review_page
from serving import MARKUP
from support import random_hand, trimmed

either_width = pytest.mark.parametrize("width", [WIDE, PHONE])


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    lines = (json.dumps(random_hand(trimmed(deal, 5, 7))) for deal in (2, 3))
    (folder / "hands.jsonl").write_text("\n".join(lines))
    result = review_policies({MARKUP: folder / "hands.jsonl", "optimal": "optimal"})
    save_html(result, folder / "review.html", command=MARKUP)
    return result[MARKUP], (folder / "review.html").as_uri()


def move_shown(page):
    return int(page.run("return location.hash").rpartition("/")[2])


@either_width
def test_keys_buttons_and_the_graph_step_through_a_hand(page, reviewed, width):
    hand = reviewed[0].hands[0]
    mistakes, moves = np.flatnonzero(hand.is_mistake).tolist(), len(hand.losses)
    page.open(reviewed[1], width)
    for key, move in {
        Keys.RIGHT: 1,
        Keys.END: moves,
        Keys.LEFT: moves - 1,
        "m": mistakes[0],
    }.items():
        page.press(key)
        assert move_shown(page) == move
    for button, move in {"mistake": mistakes[1], "first": 0, "forward": 1, "last": moves}.items():
        page.click(f"#{button}")
        assert move_shown(page) == move
    page.run("arguments[0].scrollIntoView()", page.find("figure"))
    ActionChains(page.driver, 0).click(page.find("#graph circle:nth-of-type(2)")).perform()
    assert move_shown(page) == mistakes[1]


def test_a_worst_moves_link_shows_each_value_however_often_it_is_followed(page, reviewed):
    (worst,) = reviewed[0].worst_moves(1)
    page.open(reviewed[1])
    for _ in range(2):
        page.click(".policies a")
        page.wait(lambda: page.run("return scrollY") == 0)
        assert move_shown(page) == worst.move
    values = worst.hand.action_values[worst.move]
    shown = [float(text.split()[0]) for text in page.texts(".value")]
    assert shown == pytest.approx(values[~np.isnan(values)], abs=0.0051)
    assert page.texts(".value.played") == [f"{values[worst.action]:.2f} played"]
    assert page.texts(".value.best")[0] == f"{values[worst.better_action]:.2f} best"
    game = list(worst.hand.record.games())[worst.move]
    assert len(page.texts("#columns .card:not(.empty)")) == game.strokes
    score, *terms = map(float, page.texts("#split b"))
    assert score == worst.hand.strokes == pytest.approx(sum(terms))


@either_width
def test_the_list_stays_put_under_a_double_click(page, reviewed, width):
    page.open(reviewed[1], width)
    page.press(Keys.END)
    button = page.find("#moves li:nth-last-child(5) button")
    page.run("arguments[0].scrollIntoView({block: 'center'})", page.find("#moves"))
    top = "return arguments[0].getBoundingClientRect().top"
    before = page.run(top, button)
    ActionChains(page.driver, 0).double_click(button).perform()
    assert (move_shown(page), page.run(top, button)) == (
        len(reviewed[0].hands[0].losses) - 5,
        before,
    )


def test_a_focused_table_or_menu_keeps_its_keys_until_a_choice(page, reviewed):
    page.open(reviewed[1], PHONE)
    page.run("arguments[0].focus()", table := page.find(".scroll"))
    page.press(Keys.RIGHT)
    page.wait(lambda: table.get_property("scrollLeft") > 0)
    page.run("arguments[0].focus()", page.find("#hand"))
    page.press(Keys.END)
    page.wait(lambda: page.run("return location.hash") == "#0/1/0")
    page.press(Keys.RIGHT)  # the choice is made, so this one is the board's
    page.wait(lambda: page.run("return location.hash") == "#0/1/1")


def test_names_stay_text_and_the_page_loads_nothing(page, reviewed):
    page.open(reviewed[1])
    menu = Select(page.find("#policy"))
    assert [option.text for option in menu.options] == [MARKUP, "† optimal"]
    assert page.run(
        "return [document.images.length, performance.getEntriesByType('resource')]"
    ) == [0, []]
    menu.select_by_index(1)
    assert not page.find("#mistake").is_enabled()


@either_width
def test_the_deal_stays_with_another_policy_and_chances_fit(page, width, tmp_path, monkeypatch):
    monkeypatch.setattr(review_page, "_MOST_HANDS", 24)
    result = review_policies(
        ["random", "deepest"], "wrap", "10001-10020", size="small", objective="win"
    )
    save_html(result, tmp_path / "win.html")
    page.open((tmp_path / "win.html").as_uri(), width)
    assert page.texts("#shown")[0].startswith("12 of 20 hands shown")
    hands = Select(page.find("#hand"))
    for index in (11, 5):
        hands.select_by_index(index)
        deal = hands.first_selected_option.text.partition(" · ")[0]
        Select(page.find("#policy")).select_by_index(int(index == 11))
        assert hands.first_selected_option.text.startswith(deal)
    page.click("h1")
    for keys in ("m", "m", "nm", "nm", "nm", Keys.END):
        page.press(keys)
        assert page.misfits() == []
