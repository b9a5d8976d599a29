"""Every test runs in both browsers. Firefox has the dark theme and reduced motion.

`make test-browser` runs them. The browsers and their drivers must be on the PATH.
"""

import os
import shutil

import pytest
from pages import Page
from selenium import webdriver
from tables import DEAL

from serving import in_a_thread

os.environ["SE_OFFLINE"] = "true"  # Selenium would otherwise fetch what it cannot find


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.fail(f"{names[0]} is not on the PATH", pytrace=False)


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program("chromium", "chromium-browser"), True
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program("firefox-esr", "firefox"), True
    options.add_argument("-headless")
    for name, value in {
        "layout.css.prefers-color-scheme.content-override": 0,
        "ui.prefersReducedMotion": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session", params=[chromium, firefox])
def browser(request, downloads):
    with request.param(downloads) as driver:
        errors = []
        driver.script.add_javascript_error_handler(errors.append)
        yield driver, errors


@pytest.fixture(scope="module")
def address():
    with in_a_thread(DEAL) as address:
        yield address


@pytest.fixture
def page(browser):
    driver, errors = browser
    errors.clear()
    yield Page(driver)
    assert [error.text for error in errors] == []
