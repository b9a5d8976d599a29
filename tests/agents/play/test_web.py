"""The table's server, as its page uses it and as nothing else may. tests/browser has the page."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from golf_agents import BASELINES, review, review_policies
from golf_agents.play import coach
from golf_agents.play.web.app import MOST_BODY_BYTES
from golf_agents.play.web.server import listen
from golf_env import DRAW, Game, numbered_deal, write_board
from serving import JSON, HeldSolves, Tab, as_a_command, in_a_thread, moves_of, request, small
from support import DATA, plain_action_values, trimmed, wait_until


@pytest.fixture(scope="module")
def address():
    with in_a_thread() as address:
        yield address


def values_in(frame):
    return {action: float(value) for action, value, _ in frame["options"]}


def test_a_course_is_scored_and_its_records_review_to_the_same_figures(address):
    tab, splits = Tab(address, deal="5", holes=3, rules="wrap", opponent="optimal"), []
    for deal in (5, 6, 7):
        assert "refused" in tab.send("advance")
        if deal == 6:
            tab.send("hint")
            tab.send("hint")  # the same position counts once
            tab.play([DRAW])
            tab.send("undo")
        tab.play(moves_of("deepest", small(deal), "wrap"))
        splits.append([float(figure) for _, figure in tab.settled()["result"]["split"]])
        tab.send("advance")
    Path("you.jsonl").write_text(tab.records())
    Path("its.jsonl").write_text(tab.records("opponent"))
    result = review_policies(["you.jsonl", "its.jsonl"], "wrap")
    yours, its = (each.hands for each in result.values())
    assert [(hand.record.lapses.hints, hand.record.lapses.undos) for hand in yours] == [
        (0, 0), (1, 1), (0, 0),
    ]  # fmt: skip
    for column, split, hand, other in zip(tab.view["scorecard"], splits, yours, its, strict=True):
        assert split == pytest.approx([hand.strokes, hand.par, hand.loss, hand.luck], abs=0.016)
        assert (column["you"], column["opponent"]) == (hand.strokes, other.strokes)
        assert other.loss < 1e-3
    assert tab.view["result"]["isLast"]


def test_values_are_exact_in_play_and_along_another_line_of_a_review(address):
    board = trimmed(4, 2, 4)
    tab, game = Tab(address, board=write_board(board), rules="queens"), Game(board, "queens")

    def exact():
        return pytest.approx(plain_action_values(game.board(), "queens", int, True)[1], abs=0.0051)

    tab.send("settings", values=True)
    assert values_in(tab.settled()["frame"]) == exact()
    played = moves_of("deepest", board, "queens")
    tab.play(played)
    assert json.loads(tab.records())["hints"] == len(played)
    branch = next(move for move, action in enumerate(played) if action != DRAW)
    line = [*played[:branch], DRAW]
    for action in line:
        game.step(action)
    other = tab.review(hole=0, line="".join(map(str, line)))
    assert (other["branch"], len(other["frames"])) == (branch, len(line) + 1)
    assert values_in(other["frames"][-1]) == exact()
    expected, *terms = (float(figure) for _, figure in other["split"])
    assert expected == pytest.approx(sum(terms))
    assert "stock is empty" in tab.review(hole=0, line="77777")["refused"]
    assert json.loads(tab.records())["actions"] == played


def test_nothing_that_the_page_can_ask_tells_the_order_of_the_stock(address):
    board, heard = numbered_deal(10001, "small"), []
    for stock in (board.stock, board.stock[:2] + board.stock[:1:-1]):
        tab = Tab(address, board=write_board(board._replace(stock=stock)), opponent="optimal")
        tab.settled()
        answers = [tab.send("settings", values=True), tab.send("hint"), *tab.play([DRAW, 0, DRAW])]
        answers += [tab.send("hint"), tab.records(), tab.records("opponent")]
        answers += [tab.review(hole=hole, by="opponent", line="777") for hole in (-1, 0, 1)]
        heard.append(json.dumps(answers).replace(tab.view["id"], ""))
        heard.append(tab.send("move", action=DRAW)["frame"]["waste"])
    assert heard[0] == heard[2]
    assert heard[1] != heard[3]


def test_a_watched_policy_plays_the_hand_that_it_is_scored_on_and_can_be_taken_over(address):
    tab = Tab(address, deal="3", opponent="random", adviser="random")
    while not tab.view["result"]:
        tab.send("hint")
        tab.send("step")
    assert json.loads(tab.records())["actions"] == moves_of("random", small(3))
    assert "over" in tab.send("step")["refused"]
    tab = Tab(address, deal="3", opponent="deepest")
    game = Game.from_deal(3, size="small")
    for _ in range(3):
        game.step(DRAW)
    tab.play([DRAW] * 3)
    while not tab.view["result"]:
        tab.send("step")
    assert json.loads(tab.records())["actions"][3:] == moves_of("deepest", game.board())


def test_a_tab_that_is_behind_moves_nothing_and_rounds_do_not_mix(address):
    tab, other = Tab(address), Tab(address)
    tab.play([DRAW])
    status, text = request(address, f"{tab.path}/move", {"revision": 0, "action": DRAW})
    assert (status, "another tab" in text) == (409, True)
    assert (tab.look()["moves"], other.look()["moves"]) == (1, 0)


def test_the_table_plays_on_during_a_solve_and_one_that_is_left_gives_way(monkeypatch):
    solves = HeldSolves(monkeypatch)
    monkeypatch.setattr(coach, "_PATIENCE", 0.2)
    with in_a_thread() as address:
        left = Tab(address, deal="1")
        left.play(moves_of("deepest", small(1)))
        assert left.view["result"]["split"] is None
        assert left.review(hole=0) == {"busy": "this deal is solved"}
        wanted = Tab(address, deal="2")
        wait_until(lambda: wanted.look()["solve"]["done"] == 0.5)
        solves.let_go.set()
        assert wanted.settled()["scorecard"][0]["par"] is not None
        assert left.settled()["result"]["split"]
    assert (solves.begun, solves.most_at_once) == (3, 1)


def test_a_solve_that_does_not_fit_is_said_plainly_and_can_be_tried_again(monkeypatch):
    solves = HeldSolves(monkeypatch)
    solves.failure = MemoryError("not enough memory: it would need 3 GB")
    with in_a_thread() as address:
        tab = Tab(address, deal="1", opponent="optimal", adviser="optimal")
        assert "not enough memory" in tab.send("hint")["refused"]
        tab.play(moves_of("deepest", small(1)))
        assert tab.settled()["solve"]["failure"] == f"The solver cannot help: {solves.failure}."
        assert "not enough memory" in tab.review(hole=0)["refused"]
        solves.failure = None
        solves.let_go.set()
        tab.send("retry")
        assert tab.settled()["result"]["rival"]["strokes"] is not None


def test_a_slow_or_broken_policy_holds_up_nothing():
    Path("mine.py").write_text(
        "import pathlib, time\n"
        "def slow(observations, masks):\n"
        "    pathlib.Path('asked').touch()\n"
        "    while not pathlib.Path('go').exists(): time.sleep(0.01)\n"
        "    return masks.argmax(1)\n"
        "def broken(observations, masks): raise SystemExit('no luck')"
    )
    named = "slow=mine.py:slow", "broken=mine.py:broken"
    with in_a_thread(named=named) as address, ThreadPoolExecutor() as pool:
        tab = Tab(address, opponent="slow", adviser="broken")
        assert "no luck" in tab.send("hint")["refused"]
        step = pool.submit(tab.send, "step")
        wait_until(Path("asked").exists)
        tab.play([DRAW])
        Path("go").touch()
        assert step.result()["moves"] == 1  # its move was for a position that is gone


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "evil.example"}, 403),
        ({"Host": "127.0.0.1.evil.example"}, 403),
        ({"Host": "localhost:80@evil.example"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_only_its_own_page_is_answered(address, headers, status):
    for path, body in (("/", None), ("/board/board.js", None), ("/rounds", None), ("/rounds", {})):
        assert request(address, path, body, headers)[0] == status


def test_a_link_may_lead_to_the_page_alone_and_a_form_is_no_request(address):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert [request(address, path, None, link)[0] for path in ("/", "/rounds")] == [200, 403]
    assert request(address, "/rounds", "{}", {"Content-Type": "text/plain"})[0] == 415


def test_a_request_names_no_file_module_or_policy_that_was_not_offered(address):
    Path("mine.py").write_text("open('ran', 'w').close()\nplay = print")
    tab = Tab(address)
    for name in ("mine.py:play", "os:getcwd", str(DATA / "format-1" / "ppo"), "tips=mine.py:play"):
        for path in ("/rounds", f"{tab.path}/settings"):
            for role in ("opponent", "adviser"):
                status, text = request(address, path, {role: name})
                assert (status, "not on offer" in text) == (400, True)
    assert not Path("ran").exists()
    file = DATA / "boards" / "same-as-deal-1" / "clean.txt"
    assert request(address, "/rounds", {"board": str(file)})[0] == 400
    for path in ("/page/../app.py", "/board/%2e%2e/frames.py", f"/page/{file}", "/page/%00"):
        assert request(address, path)[0] == 404


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/rounds", {"deal": "0"}, "deal number must be"),
        ("/rounds", {"deal": "seven"}, "not a whole number"),
        ("/rounds", {"deal": str(10**20), "holes": 2}, "deal number must be"),
        ("/rounds", {"deal": "1", "board": "A"}, "not both"),
        ("/rounds", {"holes": 100}, "from 1 to 99"),
        ("/rounds", {"rules": "easy"}, "rules must be"),
        ("/rounds", {"size": "7,5,1,16"}, "cannot be dealt"),
        ("/rounds", {"board": "Talon: 2 X"}, "line 1"),
        ("/rounds", {"board": "\ud800"}, "JSON"),
        ("/rounds", {"file": "x"}, "file"),
        ("/rounds", "[" * 10_000, "JSON"),
        ("{}/move", {"revision": 0, "action": 8}, "action"),
        ("{}/move", {"revision": 0, "action": True}, "action"),
        ("{}/move", {"action": 7}, "revision"),
        ("{}/review?hole=0&line=9", None, "line"),
    ],
)
def test_a_bad_request_is_told_the_cause(address, path, body, cause):
    status, text = request(address, path.format(Tab(address).path), body, JSON)
    assert (status, cause in text) == (400, True), text


def test_a_body_past_the_limit_is_refused_before_it_is_sent(address):
    promised = JSON | {"Content-Length": str(MOST_BODY_BYTES + 1)}
    assert request(address, "/rounds", "", promised)[0] == 413


def test_a_board_with_no_move_is_a_hand_that_is_over(address):
    tab = Tab(address, board="Talon: / Waste: K / 5 / : / : / : / : / : / :")
    assert [figure for _, figure in tab.settled()["result"]["split"]] == [
        "1",
        "1.00",
        *["+0.00"] * 2,
    ]
    assert len(tab.review(hole=0, by="opponent")["frames"]) == 1
    assert review(tab.records().splitlines())[0].strokes == 1


def test_it_listens_on_this_machine_alone_and_names_a_port_that_is_in_use():
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (host, taken.family) == ("127.0.0.1", socket.AF_INET)
        with pytest.raises(ValueError, match=f"port {port}: it is in use"):
            listen(port)


def test_a_connection_does_not_hold_back_small_answers():
    with listen(0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_command_needs_no_torch_takes_its_options_and_ends_although_a_policy_hangs():
    Path("mine.py").write_text(
        "import pathlib, time\nprint('loaded')\n"
        "def play(*_): print('asked'); pathlib.Path('asked').touch(); time.sleep(1000)"
    )
    code = "import sys; sys.modules['torch'] = None; from golf_agents.cli import main; main()"
    options = "--deal 2 --course --size small --rules wrap --hint greedy --against me=mine.py:play"
    with (
        ThreadPoolExecutor() as pool,
        as_a_command(*options.split(), command=[sys.executable, "-c", code]) as address,
    ):
        page, tab = request(address, "/")[1], Tab(address)
        assert all(f">{name}<" in page for name in ("me", *BASELINES, "optimal"))
        assert "afterstate" not in page
        assert tab.view["title"] == "Hole 1 of 9: deal 2 (small), wrap rules"
        assert "Hint from greedy" in tab.send("hint")["remark"]
        pool.submit(tab.send, "step")
        wait_until(Path("asked").exists)
