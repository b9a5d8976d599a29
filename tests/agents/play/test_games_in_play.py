"""`golf play` and `golf watch` play the game that their inputs know."""

import json
import shutil
from pathlib import Path

import pytest

from golf_agents.play.replays import played_hand, recorded_hand
from golf_agents.policies.specs import RulesWarning
from golf_env import numbered_deal, write_board
from serving import Tab, in_a_thread, moves_of, small
from support import DATA, golf


@pytest.fixture
def agent():
    """A training folder that knows the small game, under wrap rules."""
    shutil.copytree(DATA / "format-1" / "afterstate", "agent")
    file = Path("agent", "manifest.json")
    manifest = json.loads(file.read_text())
    manifest["config"] |= {"rules": "wrap", "size": "small"}
    file.write_text(json.dumps(manifest))
    return "agent"


def test_a_watched_agent_brings_its_game_unless_another_is_named(agent):
    record = played_hand(agent, 2, None, None, 0, trust=False)
    assert (record.rules, record.start) == ("wrap", small(2))
    with pytest.warns(RulesWarning):
        record = played_hand(agent, 2, "strict", "full", 0, trust=False)
    assert (record.rules, record.start) == ("strict", 2)
    with pytest.raises(ValueError, match="has size small, and board 1 has size full"):
        played_hand(agent, numbered_deal(2), None, None, 0, trust=False)


def test_an_opponent_brings_its_game_and_the_page_says_when_it_plays_another(agent):
    printed = golf("play", "--deal", 2, "--against", agent, stdin="q").stdout
    assert "deal 2 (small), wrap rules" in printed
    with pytest.warns(RulesWarning), in_a_thread(named=[agent]) as address:
        games = [Tab(address, opponent=agent, rules=rules).view for rules in ("wrap", "strict")]
    assert [view["trainedOn"] for view in games] == ["", "wrap rules, size small"]


def test_a_board_brings_its_size_to_the_rest_of_a_course():
    board = numbered_deal(2, "small")
    Path("board.txt").write_text(write_board(board))
    moves = "".join(map(str, moves_of("deepest", board)))
    printed = golf("play", "--board", "board.txt", "--holes", 2, stdin=moves).stdout
    assert "(small), strict rules" in printed.partition("Hole 2 of 2")[2]


def test_each_run_in_a_file_of_records_can_be_watched():
    hand = {"format": 4, "rules": "wrap", "deal": 2, "size": "small", "policy": "mine"}
    hands = [moves_of(name, small(2), "wrap") for name in ("random", "tips")]
    lines = [hand | {"actions": own, "launch": str(run)} for run, own in enumerate(hands)]
    Path("hands.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for player, run in (("mine", 1), ("mine run 2", 2)):
        whose, record = recorded_hand(Path("hands.jsonl"), 2, None, None, player)
        assert (whose, record.rules, record.actions) == (f"mine run {run}", "wrap", hands[run - 1])
