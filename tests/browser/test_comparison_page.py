"""The comparison's page, as a browser lays it out."""

from pathlib import Path

from pages import PHONE, WIDE

from golf_agents import compare, save_html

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
