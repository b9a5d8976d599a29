"""`golf play --web`, played as people play it."""

import json
from pathlib import Path

import pytest
from pages import PHONE
from selenium.webdriver.common.keys import Keys
from tables import DEAL, MOVES, after, pile, shows

from golf_agents import action_values, compare, review, solve
from golf_env import DRAW, Game, write_board
from golf_env.sizes import FULL
from serving import MARKUP, HeldSolves, in_a_thread, moves_of, small
from support import trimmed


def exact_values(game):
    values = action_values([game.observation()], game.rules, masks=[game.action_mask()])
    return values[0, game.legal_actions()]


def test_a_course_by_keyboard_ends_in_a_scorecard_and_records(page, downloads):
    deals = range(DEAL, DEAL + 9)
    with in_a_thread(DEAL, holes=9) as address:
        page.open(address)
        for hole, deal in enumerate(deals, start=1):
            page.sees("#title", f"Hole {hole} of 9: deal {deal}")
            page.press(*["du"] * (hole == 2), *moves_of("tips", small(deal)))
            page.sees("#result-split", "luck")
            page.press(*["n"] * (hole < 9))
        result = compare(["tips", "deepest"], deals=deals, size="small")
        yours, its = (
            [*map(str, each.strokes), str(each.strokes.sum())] for each in result.values()
        )
        page.sees("#outcome", f"over 9 holes, {yours[-1]} to {its[-1]}")
        yours[1] += "*"
        assert page.texts("#scores tr:nth-child(n + 2) td") == yours + its
        assert page.misfits() == []
        page.click("#your-records")
        file = downloads / "golf-you.jsonl"
        page.wait(lambda: file.exists() and file.read_text().count("\n") == 9)
    hands = review(file.rename("hands.jsonl"))
    assert [hand.record.lapses.undos for hand in hands] == [0, 1, *[0] * 7]
    assert page.texts("#scores .par td")[:-1] == [f"{hand.par:.1f}" for hand in hands]


def test_a_hand_by_touch_on_a_phone_with_refusals_hints_and_values(page, address):
    page.open(address, PHONE)
    game = after([])
    illegal = min(set(range(6)) - set(game.legal_actions()))
    page.tap(pile(illegal))
    page.sees("#remark", game.why_illegal(illegal))
    page.run("document.querySelector('.covered .card').click()")
    page.sees("#remark", "covered")
    page.tap("#hint")
    page.sees("#remark", "Hint from tips")
    assert page.find(pile(moves_of("tips", small(DEAL))[0])) == page.find(".card.hinted")
    page.tap("#show-values")
    for action in MOVES:
        shows(page, game)
        values = exact_values(game)
        shown = [float(text.split()[0]) for text in page.wait(lambda: page.texts(".value"))]
        assert shown == pytest.approx(values, abs=0.0051)
        assert len(page.texts(".card.playable")) == len(values)
        assert page.misfits() == []
        page.tap(pile(action))
        game.step(action)
    page.sees("#result-split", "mistakes")
    page.tap("#review")
    page.sees("#title", "Your hand")
    assert page.misfits() == []
    loaded = page.run("return performance.getEntriesByType('resource').map(each => each.name)")
    assert loaded
    assert all(name.startswith(address) for name in loaded)


def test_a_full_deal_is_played_while_it_is_solved_and_is_holed_out(page, monkeypatch):
    solves = HeldSolves(monkeypatch)
    with in_a_thread(2, size=FULL) as address:
        page.open(address)
        page.press("v", *solve(2).actions)
        page.sees("#cheer", "Holed out!")
        assert page.texts("#solve") == ["Solving this deal"]
        page.press("r")
        page.sees("#remark", "once this deal is solved")
        solves.let_go.set()
        page.sees("#title", "Your hand on deal 2")
        score, *terms = map(float, page.texts("#split b"))
        assert score == 0 == pytest.approx(sum(terms))


def test_the_opponent_is_watched_paused_stepped_and_taken_over(page, address):
    page.open(address)
    page.choose("#opponent", "longest-chain")
    own = moves_of("longest-chain", small(DEAL))
    page.click("#step")
    shows(page, after(own[:1]))
    page.press("s")
    shows(page, after(own[:2]))
    page.click("#watch")
    page.sees("#watch", "Pause")
    page.wait(lambda: page.texts("#left")[0] <= str(after(own[:3]).strokes))
    page.click("#stock button")
    page.sees("#watch", "Watch it play")
    page.wait(lambda: page.press("s") or page.texts("#result"))
    page.sees("#outcome", f"longest-chain took {after(own).strokes}")
    page.click("#watch")
    page.sees("#title", "The hand of longest-chain")
    page.sees("#verdict", "3. ")
    page.click("#replay")
    assert len(page.texts("#moves li")) == len(own)


def test_a_review_is_played_on_another_way_and_survives_a_reload(page):
    branch = next(move for move, action in enumerate(MOVES) if action != DRAW)
    with in_a_thread(DEAL, review=True) as address:
        page.open(address)
        page.press(*MOVES)
        page.sees("#title", "Your hand")
        page.click(f"#moves li:nth-child({branch + 1}) button")
        page.click("#stock button")
        other = after([*MOVES[:branch], DRAW])
        for _ in range(2):
            page.sees("#remark", f"Another way, from move {branch + 1}")
            shows(page, other)
            best = min(exact_values(other))
            assert float(page.texts(".value.best")[0].split()[0]) == pytest.approx(best, abs=0.0051)
            page.driver.refresh()
        page.sees("#verdict", "Your move")
        page.press(6)
        page.sees("#remark", "that column is empty")
        page.press("u")
        page.wait(lambda: len(page.texts("#moves li")) == len(MOVES))
        page.press(Keys.ESCAPE)
        shows(page, after(MOVES))


def test_a_reload_and_a_second_tab_lose_nothing_and_mix_nothing(page, address):
    page.open(address)
    page.press(*MOVES[:3])
    shows(page, after(MOVES[:3]))
    page.driver.refresh()
    page.wait(lambda: page.texts("#left"))
    shows(page, after(MOVES[:3]))
    first, same_round = page.driver.current_window_handle, page.driver.current_url
    page.driver.switch_to.new_window("tab")
    page.open(address)
    page.press("dd")
    shows(page, after([DRAW, DRAW]))
    page.press("g")
    page.click(f"#earlier a[href='#{same_round.partition('#')[2]}']")
    shows(page, after(MOVES[:3]))
    page.press(MOVES[3])
    shows(page, after(MOVES[:4]))
    page.driver.close()
    page.driver.switch_to.window(first)
    shows(page, after(MOVES[:4]))


def test_the_form_deals_any_game_and_names_and_boards_stay_text(page):
    Path("mine.py").write_text("def play(observations, masks): return masks.argmax(1)")
    label = MARKUP.replace("=", " ")
    with in_a_thread(named=[f"{label}=mine.py:play"]) as address:
        page.open(address, PHONE)
        page.choose("#opponent", label)
        page.sees("#scores th", label)
        page.click("#new")
        page.choose("[name=named]", "")
        page.find("[name=rules]").send_keys("wrap")
        page.find("[name=size]").send_keys("4,2,1,3")
        page.find("[name=deal]").send_keys(str(10**20), Keys.ENTER)
        page.sees("#title", f"{10**20} (4,2,1,3), wrap rules")
        shows(page, Game.from_deal(10**20, "wrap", "4,2,1,3"))
        page.click("#new")
        page.click("summary")
        page.find("textarea").send_keys("Talon: <b>")
        page.click("form .primary")
        page.sees("#problem", "'<b>' is not a card")
        assert page.misfits() == []
        page.find("textarea").clear()
        page.find("textarea").send_keys(write_board(trimmed(5, 2, 3)))
        page.click("form .primary")
        shows(page, Game(trimmed(5, 2, 3)))
        assert page.run("return [document.images.length, document.title]") == [0, "Golf"]
        page.driver.back()
        page.sees("#title", "4,2,1,3")


def test_every_control_has_a_name_and_the_focus_stays_on_a_pile(page, address):
    page.open(address)
    controls = page.driver.find_elements("css selector", "button, select, input, [role=img]")
    assert all(each.accessible_name for each in controls if each.is_displayed())
    while page.driver.switch_to.active_element != page.find("#stock button"):
        page.press(Keys.TAB)
    page.press(Keys.ENTER, Keys.SPACE)
    shows(page, game := after([DRAW, DRAW]))
    assert page.driver.switch_to.active_element == page.find("#stock button")
    playable = ["playable" in label for label in page.labels(".column button")]
    assert playable == game.action_mask()[:6].tolist()
    assert f"{game.stock_left} in the stock" in page.find("[role=status]").get_property(
        "textContent"
    )


def test_the_theme_and_motion_follow_the_system(page, address):
    page.open(address)
    is_dark = is_still = page.driver.name == "firefox"
    page.run("window.moved = 0; Element.prototype.animate = () => { window.moved += 1; }")
    page.press("d")
    shows(page, after([DRAW]))
    assert page.run("return window.moved") == int(not is_still)
    for _ in range(2):
        colour = page.run("return getComputedStyle(document.body).backgroundColor")
        assert (max(json.loads(f"[{colour[4:-1]}]")) < 128) == is_dark
        page.click("#theme")
        is_dark = not is_dark


def test_a_solve_that_does_not_fit_leaves_the_game_to_be_played(page, monkeypatch):
    solves = HeldSolves(monkeypatch)
    solves.failure = MemoryError("not enough memory")
    with in_a_thread(DEAL) as address:
        page.open(address)
        page.press(*MOVES)
        page.sees("#result-split", "The solver cannot help: not enough memory.")
        solves.failure = None
        solves.let_go.set()
        page.click("#retry")
        page.sees("#result-split", "par")
