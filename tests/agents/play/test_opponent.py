"""The table's opponent: one move at a time, one version, and all of its hands."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from golf_agents import BASELINES
from golf_agents.play.coach import Coach
from golf_agents.play.players import Players
from golf_agents.play.round import Round
from golf_env import DRAW
from serving import Tab, in_a_thread, moves_of, request, small, times_asked, write_policy
from support import DATA, wait_until

LAST_LEGAL = "7 - masks[:, ::-1].argmax(1)"
OWN_AGENTS = """
import threading, numpy as np, golf_agents
class Seeded:
    def __init__(self, rules, seed): self.rng = np.random.default_rng(seed)
    def __call__(self, observations, masks): return (self.rng.random(masks.shape) * masks).argmax(1)
class Locked:
    def __init__(self, rules, seed): self.lock = threading.Lock()
    def __call__(self, observations, masks): return masks / masks.sum(1, keepdims=True)
remembers = golf_agents.Stateful(lambda n: Seeded("strict", 5))
"""


def play_holes(tab, deals):
    for deal in deals:
        tab.play(moves_of("deepest", small(deal)))
        tab.send("advance")


def actions_in(records):
    return [json.loads(line)["actions"] for line in records.splitlines()]


@pytest.mark.parametrize(
    "name",
    [
        *BASELINES, "tips+30%random", "afterstate", "ppo+sampled",
        str(DATA / "format-1" / "ppo" / "model.zip"),
        "own.py:Seeded", "own.py:Locked", "own.py:remembers",
    ],
)  # fmt: skip
def test_each_of_its_hands_is_the_one_that_golf_watch_shows(name):
    Path("own.py").write_text(OWN_AGENTS)
    players = Players(Coach())
    label = players.add(name, "strict").label
    for deal in (3, 4):
        golf = Round([small(deal)], "strict", players)
        golf.rival(label).strokes(golf.hole)
        assert list(golf.rival(label).hand(golf.hole).actions) == moves_of(name, small(deal))


def test_it_is_asked_one_move_at_a_time_and_shows_those_before_a_failure():
    with in_a_thread(3, named=[write_policy(fails_at=10)]) as address:
        tab = Tab(address, deal="3", opponent="mine")
        for move in range(1, 10):
            assert tab.send("think")["moves"] == move - 1
            assert (tab.send("step")["moves"], times_asked()) == (move, move)
        assert "move 10: AssertionError: no luck" in tab.send("step")["refused"]
        while not tab.view["result"]:
            tab.play(tab.view["frame"]["playable"][:1])
        assert "no luck" in tab.settled()["rivalFailure"]
        shown = tab.review(hole=0, by="opponent")
        assert (len(shown["frames"]), "no luck" in shown["stopped"]) == (10, True)
        status, text = request(address, f"{tab.path}/records?by=opponent")
        assert (status, "no luck" in text) == (400, True)


def test_its_download_waits_for_every_finished_hole_and_a_step_does_not():
    with in_a_thread(3, holes=4, named=[write_policy()]) as address, ThreadPoolExecutor() as pool:
        tab = Tab(address)
        play_holes(tab, (3, 4, 5))
        Path("hold").touch()
        tab.send("settings", opponent="mine")
        wait_until(times_asked)
        download, step = pool.submit(tab.records, "opponent"), pool.submit(tab.send, "step")
        for _ in range(20):  # by now, both have reached the server
            request(address, tab.path)
        assert not download.done()
        Path("hold").unlink()
        assert [hole.get("opponent") for hole in step.result()["scorecard"]] == [None] * 4
        hands = actions_in(download.result())
    assert hands == [moves_of("mine.py:play", small(deal)) for deal in (3, 4, 5)]


def test_an_edit_of_its_file_never_mixes_two_versions():
    name = write_policy()
    first = [moves_of("mine.py:play", small(deal)) for deal in (3, 4)]
    with in_a_thread(3, holes=3, named=[name], rounds="rounds") as address:
        tab = Tab(address, deal="3", holes=3, opponent="mine")
        play_holes(tab, [3])
        tab.settled()
        write_policy(LAST_LEGAL)
        play_holes(tab, [4])
        assert actions_in(tab.records("opponent")) == first
        scores = tab.settled()["scorecard"][:2]
        assert "has changed" in Tab(address, opponent="mine", rules="wrap").send("step")["refused"]
    with in_a_thread(named=[name], rounds="rounds") as address:
        tab = Tab(address, tab.view["id"])
        (earlier,) = tab.view["absent"]
        assert earlier.startswith("mine (version ")
        assert (tab.view["setup"]["opponent"], tab.view["scorecard"][:2]) == (earlier, scores)
        assert "no longer on offer" in tab.send("step")["refused"]
        tab.send("settings", opponent="mine")
        assert [hand[0] for hand in actions_in(tab.records("opponent"))] == [DRAW] * 2
        tab.send("settings", opponent=earlier)
        assert actions_in(tab.records("opponent")) == first
