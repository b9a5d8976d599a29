"""The pictures of the pages, as Chromium shows them."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

from golf_agents import load_policy, save_html
from golf_agents._support.deal_lists import VALIDATION_DEALS
from golf_agents.play.replays import play_one
from measure.common import DOCS, RUNS, WORKERS, kept_review

_HOLES_PLAYED, _CHOICES = 4, 4  # and then it stops where this many actions are legal


def review_picture() -> None:
    """The offline review, at the worst move of `ppo`."""
    reviewed = kept_review(["ppo"], "strict", VALIDATION_DEALS[:3], shuffles=8)
    (worst,) = reviewed["ppo"].worst_moves(1)
    with tempfile.TemporaryDirectory() as folder:
        save_html(reviewed, page := Path(folder, "review.html"))
        link = f"{page.as_uri()}#0/{reviewed['ppo'].hands.index(worst.hand)}/{worst.move}"
        _photograph(link, "review.png", (1184, 838), dark=True)


def suite_picture() -> None:
    """The top of the suite's report, for the NumPy example."""
    learner, page = DOCS.parent / "examples" / "numpy_learner.py", RUNS / "suite.html"
    options = ["--out", str(RUNS / "suite-numpy"), "--seeds", "3", "--html", str(page)]
    command = [sys.executable, "-m", "golf_agents", "suite", "run", f"mine={learner}:learn"]
    subprocess.run([*command, *options, "--workers", str(WORKERS)], check=True)
    _photograph(page.as_uri(), "suite.png", (900, 1010), dark=False)


def table_picture() -> None:
    """The table in the middle of a course, where `tips` stands in for the person."""
    options = f"--course --deal {VALIDATION_DEALS[0]} --against afterstate --port 0 --no-browser"
    command = [sys.executable, "-m", "golf_agents", "play", "--web", *options.split()]
    with (
        tempfile.TemporaryDirectory() as rounds,
        subprocess.Popen(
            [*command, "--rounds", rounds], stdout=subprocess.PIPE, text=True
        ) as server,
    ):
        try:
            address = next(iter(server.stdout or ())).strip()
            link = f"{address}#round={_play_into_a_course(address)}"
            _photograph(link, "table.png", (1100, 656), dark=False)
        finally:
            server.terminate()


def _play_into_a_course(address: str) -> str:
    view = _request(f"{address}rounds", {})
    table = f"{address}rounds/{view['id']}"
    for hole, deal in enumerate(VALIDATION_DEALS[: _HOLES_PLAYED + 1]):
        for action in play_one(load_policy("tips"), "tips", deal, "strict").actions:
            if hole == _HOLES_PLAYED and len(view["frame"]["playable"]) >= _CHOICES:
                break
            view = _request(f"{table}/move", {"revision": view["revision"], "action": action})
        if view["result"]:
            view = _request(f"{table}/advance", {"revision": view["revision"]})
    while _request(f"{table}/settings", {"values": True})["busy"]:
        time.sleep(0.5)
    return view["id"]


def _request(url: str, body: dict[str, Any]) -> Any:
    headers = {"Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


def _photograph(link: str, name: str, size: tuple[int, int], *, dark: bool) -> None:
    options = ["--headless", "--disable-background-networking", "--hide-scrollbars"]
    options += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    options += [f"--blink-settings=preferredColorScheme={int(not dark)}"]
    options += ["--virtual-time-budget=5000", f"--window-size={size[0]},{size[1]}"]
    with tempfile.TemporaryDirectory() as profile:
        browser = [shutil.which("chromium") or "chromium", f"--user-data-dir={profile}"]
        command = [*browser, *options, f"--screenshot={DOCS / name}", link]
        subprocess.run(command, check=True, capture_output=True)
