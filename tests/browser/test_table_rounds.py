"""The table's rounds and their opponents, through restarts, edits and failures."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest
from tables import DEAL, MOVES, after, shows

from golf_env import DRAW
from serving import as_a_command, in_a_thread, moves_of, small, times_asked, write_policy

CHOOSE_AND_PRESS = """const [menu, button] = arguments;
menu.value = "mine"; menu.dispatchEvent(new Event("change")); button.click()"""


def its_scores(page):
    return page.texts("#scores tr:last-child td button")


def test_a_course_goes_on_after_a_kill_although_its_opponent_is_gone(page, downloads):
    options = "--deal", DEAL, "--size", "small", "--holes", 2, "--against", write_policy()
    with as_a_command(*options, killed=True) as address:
        page.open(address)
        page.press(*MOVES, "n", "d")
        shows(page, after([DRAW], small(DEAL + 1)))
        scores = page.wait(lambda: its_scores(page))
    page.press("d")
    page.sees("#stopped", "this round goes on")
    with in_a_thread(rounds="rounds", port=urlsplit(address).port):
        page.click("#reconnect")
        page.sees("#opponent-note", "no longer on offer")
        assert (page.find("#opponent").get_property("value"), its_scores(page)) == ("mine", scores)
        page.press("d")
        shows(page, after([DRAW] * 2, small(DEAL + 1)))
        assert page.texts("#stopped") == []
        page.click("#its-records")
        file = downloads / "golf-opponent.jsonl"
        page.wait(lambda: file.exists() and '"policy": "mine"' in file.read_text())
        file.unlink()
        page.press("g")
        page.click("form .primary")
        page.sees("#scores th", "deepest")


def test_a_round_is_deleted_on_the_second_asking_and_a_damaged_one_is_named(page):
    with in_a_thread(DEAL, rounds="rounds") as address:
        page.open(address)
        page.press("d", "g")
        page.sees("#earlier", "on the table")
        (file,) = Path("rounds").glob("*.json")
        page.double_click("#earlier button")
        page.sees("#earlier button", "Really?")
        assert file.exists()
        page.click("#earlier button")
        page.wait(lambda: not page.texts("#earlier"))
        (other,) = Path("rounds").glob("*.json")
        assert other != file
        assert other.stem in page.driver.current_url
        page.wait(lambda: page.texts("#solve") != ["Solving this deal"])
        other.write_text("{")
        page.driver.refresh()
        page.sees("#remark", "file is damaged")


def test_a_round_that_cannot_be_kept_says_so(page):
    Path("rounds").touch()
    with in_a_thread(DEAL, rounds="rounds") as address:
        page.open(address)
        page.press("d")
        shows(page, after([DRAW]))
        page.sees("#unkept", "not being kept")


@pytest.mark.parametrize(("menu", "button"), [("opponent", "step"), ("adviser", "hint")])
def test_a_press_straight_after_a_choice_asks_the_chosen_policy(page, menu, button):
    with in_a_thread(DEAL, named=[write_policy()]) as address:
        page.open(address)
        Path("hold").touch()
        page.run(CHOOSE_AND_PRESS, page.find(f"#{menu}"), page.find(f"#{button}"))
        try:
            page.sees("#remark", "is thinking")
            assert "mine is thinking" in page.texts("#remark")[0]
        finally:
            Path("hold").unlink()


def test_pause_stops_a_move_that_is_being_thought_about_and_a_failure_keeps_the_rest(page):
    write_policy()
    own = moves_of("mine.py:play", small(DEAL))
    Path("asked").unlink()
    with in_a_thread(DEAL, named=[write_policy(fails_at=3)]) as address:
        page.open(address)
        page.choose("#opponent", "mine")
        Path("hold").touch()
        page.press("w")
        page.sees("#remark", "mine is thinking")
        page.press("w")
        page.sees("#watch", "Watch it play")
        Path("hold").unlink()
        page.wait(lambda: "thinking" not in page.texts("#words")[0])
        shows(page, after([]))
        page.press("w")
        page.sees("#remark", "no luck")
        shows(page, after(own[:2]))
        assert times_asked() == 3
