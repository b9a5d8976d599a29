"""Rounds on disk: across restarts, damage, other servers and a disk that takes nothing."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
import pytest

from golf_agents.play.web import lobby
from golf_agents.play.web.shelf import Shelf
from golf_env import DRAW, write_board
from serving import JSON, Tab, in_a_thread, moves_of, request, small, write_policy
from support import DATA, trimmed


def file_of(tab):
    return Path("rounds", f"{tab.view['id']}.json")


def listed(address):
    return [each["id"] for each in json.loads(request(address, "/rounds")[1])]


@pytest.fixture
def address():
    with in_a_thread(rounds="rounds") as address:
        yield address


def test_they_lie_in_the_users_data_folder():
    assert Shelf(None).folder.is_relative_to(platformdirs.user_data_path("golf-env", False))


def test_another_server_shows_all_that_the_first_had_shown(address):
    board = trimmed(4, 2, 4)
    tab = Tab(address, board=write_board(board), holes=3, rules="wrap", opponent="random")
    tab.send("hint")
    tab.play([DRAW])
    tab.send("undo")
    tab.play(moves_of("deepest", board, "wrap"))
    tab.send("advance")
    tab.send("step")
    tab.send("settings", values=True, adviser="greedy")
    tab.settled()
    shutil.copytree("rounds", "as-if-killed")
    with in_a_thread(rounds="as-if-killed") as other:
        again = Tab(other, tab.view["id"])
        assert again.settled() | {"solve": None} == tab.view | {"solve": None}
        for whose in ("you", "opponent"):
            assert again.records(whose) == tab.records(whose)
        for _ in range(5):
            assert again.send("step")["frame"] == tab.send("step")["frame"]


def test_a_round_in_format_1_opens_although_its_opponent_is_gone():
    shutil.copytree(DATA / "rounds-1", "rounds")
    with in_a_thread(rounds="rounds") as address:
        (round_id,) = listed(address)
        tab = Tab(address, round_id)
        assert tab.view["title"] == "Hole 3 of 3: deal 5 (small), strict rules"
        assert (tab.view["setup"]["opponent"], tab.view["absent"]) == ("mine", ["mine"])
        assert (tab.view["moves"], tab.view["setup"]["adviser"]) == (2, "tips")
        yours = [*map(json.loads, tab.records().splitlines())]
        assert [hand["actions"] for hand in yours] == [moves_of("tips", small(n)) for n in (3, 4)]
        assert (yours[0]["hints"], yours[0]["undos"]) == (1, 1)
        while not tab.view["result"]:
            tab.play(tab.view["frame"]["playable"][:1])
        its = [hole["opponent"] for hole in tab.settled()["scorecard"]]
        assert [score is None for score in its] == [False, False, True]
        write_policy()
        hands = [json.loads(line)["actions"] for line in tab.records("opponent").splitlines()]
        assert hands == [moves_of("mine.py:play", small(deal)) for deal in (3, 4)]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:60], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"actions":"7"', '"actions":"6"'), "damaged"),
        (lambda text: text.replace('"is_opponent":true', '"is_opponent":false'), "damaged"),
        (lambda text: text.replace('"hands":{}', '"hands":{"5":"7"}'), "damaged"),
        (lambda text: text.replace('"format":1', '"format":2'), "newer golf-env"),
    ],
)
def test_a_damaged_file_costs_that_round_alone_and_is_left_as_it_is(address, damage, cause):
    harmed, sound = Tab(address), Tab(address)
    for tab in (harmed, sound):
        tab.play([DRAW])
    file_of(harmed).write_text(text := damage(file_of(harmed).read_text()))
    with in_a_thread(rounds="rounds") as other:
        status, said = request(other, harmed.path)
        assert (status, cause in said) == (404, True)
        assert sound.view["id"] in listed(other)
        assert Tab(other, sound.view["id"]).view["moves"] == 1
    assert file_of(harmed).read_text() == text


def test_two_servers_share_a_round_and_lose_no_move_that_either_took(address):
    tab = Tab(address)
    with in_a_thread(rounds="rounds") as other, ThreadPoolExecutor() as pool:
        for move in range(5):
            body = {"revision": move, "action": DRAW}
            sent = [pool.submit(request, at, f"{tab.path}/move", body) for at in (address, other)]
            assert sorted(each.result()[0] for each in sent) == [200, 409]
            views = [Tab(at, tab.view["id"]).settled() for at in (address, other)]
            assert [view["moves"] for view in views] == [move + 1] * 2
        Tab(other, tab.view["id"]).send("delete")
        assert request(address, f"{tab.path}/move", {"revision": 5, "action": DRAW})[0] == 404
        assert (listed(address), file_of(tab).exists()) == ([], False)


def test_no_limit_drops_a_round_that_has_moves(address, monkeypatch):
    monkeypatch.setattr(lobby, "MOST_IN_MEMORY", 2)
    tabs = [Tab(address) for _ in range(5)]
    for tab in tabs[1:]:
        tab.play([DRAW])
    assert [tab.look()["moves"] for tab in tabs] == [0, 1, 1, 1, 1]
    monkeypatch.setattr(lobby, "_UNPLAYED_SECONDS", 0)
    with in_a_thread(rounds="rounds") as later:
        assert listed(later) == [tab.view["id"] for tab in tabs[:0:-1]]
        assert not file_of(tabs[0]).exists()


def test_a_round_that_cannot_be_written_says_so_goes_on_and_is_kept_later(address, monkeypatch):
    monkeypatch.setattr(lobby, "MOST_IN_MEMORY", 1)
    Path("rounds").touch()
    tab, _ = Tab(address), Tab(address)
    assert "not being kept" in tab.send("move", action=DRAW)["unkept"]
    Path("rounds").unlink()
    assert (tab.look()["unkept"], listed(address)) == ("", [tab.view["id"]])


def test_an_address_reaches_no_file_but_a_rounds(address):
    Tab(address)
    Path("rounds", "notes.json").write_text("{}")
    assert request(address, "/rounds/notes")[0] == 404
    request(address, "/rounds/notes/delete", "{}", JSON)
    assert Path("rounds", "notes.json").exists()
