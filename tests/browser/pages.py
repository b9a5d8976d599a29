"""A page as its user meets it: what is to be seen, and keys, clicks and taps."""

import time

from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.select import Select

WIDE, PHONE = 1280, 360

_SEEN = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
_IS_STILL = "return document.getAnimations().every(each => each.playState !== 'running')"
# Each text that is too small to read, or that sticks out of a box which is meant to hold it.
_MISFITS = """
const seen = [...document.querySelectorAll("body *")].filter(e => e.checkVisibility());
const hasText = e => [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim());
const tiny = seen.filter(e => hasText(e) && parseFloat(getComputedStyle(e).fontSize) < 11);
const BOXES = ".value, .split, .split > *, #verdict, #counts, #scores, h2";
const boxes = seen.filter(e => e.matches(BOXES));
const burst = boxes.filter(e => e.scrollWidth > e.clientWidth + 1
                                || (e.id === "verdict" && e.scrollHeight > e.clientHeight + 1));
const root = document.documentElement;
return [...tiny, ...burst].map(e => e.outerHTML.slice(0, 120))
  .concat(root.scrollWidth > root.clientWidth ? ["the page is wider than the window"] : []);
"""
_OUT_OF_REACH = """.filter(e => {
  const box = e.getBoundingClientRect();
  const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return box.top < 0 || box.bottom > innerHeight || !e.contains(onTop);
}).map(e => e.outerHTML.slice(0, 80))"""
_REPEAT = """const event = {key: arguments[0], repeat: true, bubbles: true};
document.activeElement.dispatchEvent(new KeyboardEvent("keydown", event))"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, width=WIDE, height=800):
        size = {"width": width, "height": height}
        self.driver.get("about:blank")
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, size)
        self.driver.get(address)
        self.wait(lambda: self.texts("#left"))

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """Of those that are displayed."""
        return self.run(_SEEN + ".map(e => e.innerText.trim().replace(/\\s+/g, ' '))", selector)

    def labels(self, selector):
        return self.run(_SEEN + ".map(e => e.ariaLabel)", selector)

    def misfits(self):
        return self.run(_MISFITS)

    def out_of_reach(self, selector):
        """Those that are covered, or lie beyond the window."""
        assert self.at_rest(selector)
        return self.run(_SEEN + _OUT_OF_REACH, selector)

    def wait(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, self.texts("body")
            time.sleep(0.05)
        return found

    def sees(self, selector, text):
        self.wait(lambda: any(text in each for each in self.texts(selector)))

    def press(self, *keys):
        ActionChains(self.driver, 0).send_keys(*map(str, keys)).perform()

    def repeat(self, key):
        """As a key does while it is held."""
        self.run(_REPEAT, key)

    def double_click(self, selector):
        ActionChains(self.driver, 0).double_click(self.at_rest(selector)).perform()

    def at_rest(self, selector):
        """A card in flight may lie under another, so a pointer waits for all motion to end."""
        self.wait(lambda: self.texts(selector))
        self.wait(lambda: self.run(_IS_STILL))
        return self.find(selector)

    def click(self, selector):
        self.at_rest(selector).click()

    def tap(self, selector):
        target = self.at_rest(selector)
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", target)
        finger = ActionBuilder(self.driver, PointerInput("touch", "finger"), duration=0)
        finger.pointer_action.move_to(target).pointer_down().pointer_up()
        finger.perform()

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)
