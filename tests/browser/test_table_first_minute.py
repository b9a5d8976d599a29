"""What a newcomer meets: the goal, the keys, hasty fingers and a small screen."""

import pytest
from pages import PHONE, WIDE
from selenium.webdriver.common.keys import Keys
from tables import DEAL, MOVES, after, pile, shows

from golf_env import DRAW
from golf_env.rules import ends_in_words
from golf_env.sizes import FULL
from serving import HeldSolves, in_a_thread, moves_of, small

WATCH_FOR_ERRORS = """
const remark = document.getElementById("remark");
window.errors = [];
new MutationObserver(() => remark.className === "refused" && errors.push(remark.textContent))
  .observe(remark, {childList: true});
"""


def test_the_first_screen_gives_the_goal_for_the_rules_in_play(page, address):
    page.open(address)
    page.sees("#goal", "Clear the columns: play a card one rank above or below")
    page.sees("#goal", ends_in_words("strict"))
    page.press("g")
    page.find("[name=rules]").send_keys("wrap")
    page.find("[name=deal]").send_keys(DEAL, Keys.ENTER)
    page.sees("#goal", ends_in_words("wrap"))
    page.press(Keys.SPACE)
    shows(page, after([DRAW]))


def test_after_a_choice_in_a_menu_the_keys_are_the_games(page, address):
    page.open(address)
    for menu, keys, chosen in (("#adviser", Keys.UP * 2, "deepest"), ("#opponent", "", "random")):
        page.press(Keys.TAB)
        page.run("arguments[0].focus()", page.find(menu))
        if keys:
            page.press(*keys)
        else:
            page.choose(menu, chosen)
        page.press("d", Keys.SPACE)
        shows(page, after([DRAW] * (2 if keys else 4)))
        assert page.find(menu).get_property("value") == chosen
    page.press(Keys.TAB)
    page.run("arguments[0].focus()", page.find("#adviser"))
    page.press("rollouts", Keys.TAB, "h")  # its u and its s are no commands
    page.sees("#remark", "Hint from rollouts")
    shows(page, after([DRAW] * 4))


def test_no_double_press_is_an_error_or_strays(page):
    with in_a_thread(DEAL, holes=3) as address:
        page.open(address)
        page.run(WATCH_FOR_ERRORS)
        page.press("duu", "hh", "hd", "u", *MOVES, MOVES[-1], "nn")
        page.sees("#title", "Hole 2 of 3")
        page.press(*moves_of("deepest", small(DEAL + 1)))
        page.sees("#result-split", "luck")
        page.double_click("#next")
        page.sees("#title", "Hole 3 of 3")
        game = after([], small(DEAL + 2))
        for action in moves_of("deepest", small(DEAL + 2)):
            game.step(action)
            if action not in game.legal_actions():
                page.double_click(pile(action))
                break
            page.press(action)
        shows(page, game)
        assert page.texts("#watch") == ["Watch it play"]
        assert page.run("return errors") == []
        page.press(6, 6)
        page.sees("#remark", "that column is empty")


def test_a_held_key_stops_at_the_hands_end(page, address):
    page.open(address)
    page.run(WATCH_FOR_ERRORS)
    page.wait(lambda: page.repeat("s") or page.texts("#result"))
    for key in "sssww":
        page.repeat(key)
    page.press("s")
    page.sees("#result-split", "luck")
    assert ("hole=" in page.driver.current_url, page.run("return errors")) == (False, [])


@pytest.mark.parametrize("screen", [(PHONE, 560), (740, 340)])
def test_on_a_phone_a_hand_needs_no_scrolling(page, screen, monkeypatch):
    HeldSolves(monkeypatch)
    with in_a_thread(2, holes=2, size=FULL) as address:
        page.open(address, *screen)
        for _ in range(2):
            assert page.out_of_reach("#felt button, #bar button, #words, #watch, #step") == []
            assert page.misfits() == []
            if "Hole 1" in page.texts("#title")[0]:
                page.press(*moves_of("deepest", 2))
                assert page.out_of_reach("#next, #review, #undo, #strokes") == []
                page.tap("#next")
                page.sees("#title", "Hole 2")


def test_an_18_hole_scorecard_fits(page):
    with in_a_thread(DEAL, holes=18) as address:
        page.open(address)
        for deal in range(DEAL, DEAL + 10):
            page.press("du", *moves_of("deepest", small(deal)), "n")
        page.sees("#title", "Hole 11 of 18")
        for width in (WIDE, PHONE):
            page.open(page.driver.current_url, width)
            page.wait(lambda: len(page.texts("#scores button")) == 20)
            holes = [text for text in page.texts("#scores thead th") if text.isdigit()]
            assert holes == [*map(str, range(1, 19))]
            assert page.misfits() == []
