import json
import os
import pty
import subprocess
import termios
from pathlib import Path

import pytest
from PIL import Image

from golf_agents import compare, solve
from golf_agents.cli import terminal
from golf_env import Game, read_board, replay
from support import DATA, GOLF, golf, python, wait_until

BOARDS = DATA / "boards"
LONG_RUN = "Talon: K\nWaste: A\n6 5 4 3 2\nJ T 9 8 7\nK\n:\n:\n:\n:"


def test_json_is_alone_on_standard_output_whatever_a_policy_prints():
    Path("loud.py").write_text(
        "import os\nprint('hello')\ndef play(o, m):\n    os.write(1, b'!')\n    return m.argmax(1)"
    )
    arguments = (
        "mine=loud.py:play",
        "deepest",
        "--deals",
        "1-1e1,42",
        "--rules",
        "Wrap",
        "--seed",
        "1e3",
        "--json",
    )
    printed = json.loads(golf("compare", *arguments, "--save", "all.json").stdout)
    assert [(each["name"], each["hands"]) for each in printed["policies"]] == [
        ("mine", 11),
        ("deepest", 11),
    ]
    assert "regret" not in printed["policies"][0]
    saved = json.loads(Path("all.json").read_text())["policies"][1]
    assert sum(saved["strokes"][0]) / 11 == printed["policies"][1]["mean_strokes"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["compare", "nobody"], "unknown policy"),
        (["compare", "greedy", "--rules", "easy"], "rules must be"),
        (["compare", "greedy", "--html", "absent/page.html"], "no folder absent"),
        (["compare", "a.jsonl", "--csv", "a.jsonl"], "named twice"),
        (["compare", "greedy", "--workers", "2", "--cluster", "x"], "not both"),
        (["compare", "a=mine.py:act", "--csv", "mine.py"], "named twice"),
        (["train", "absent.toml"], "no config"),
        (["solve"], "give board files"),
        (["solve", BOARDS / "refused" / "unknown-card.txt"], "line 4"),
        (["watch", "--actions", "0"], "move 1"),
        (["play", "--deal", "0"], "deal number"),
        (["play", "--port", "8052"], "add --web"),
    ],
)
def test_a_mistake_exits_with_2_and_one_line(arguments, cause):
    done = golf(*arguments, status=2)
    assert done.stdout == ""
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_without_torch_baselines_work_and_training_says_how_to_get_it():
    printed = python(
        "import sys; sys.modules['torch'] = None; sys.stderr = sys.stdout\n"
        "from golf_agents.cli import main\n"
        "for command in ('compare tips --deals 1', 'train demo', 'compare ppo'):\n"
        "    sys.argv[1:] = command.split()\n"
        "    try: main()\n"
        "    except SystemExit as stop: print('exit', stop.code)"
    )
    assert [line for line in printed.splitlines() if "exit" in line] == [
        "exit 0",
        "exit 2",
        "exit 2",
    ]
    assert printed.count('pip install ".[train]"') == 2


def test_solve_prints_records_that_replay():
    file = BOARDS / "same-as-deal-1" / "solvitaire.json"
    records = [*map(json.loads, golf("solve", file, "--deals", "2", "--json").stdout.splitlines())]
    assert [list(replay(record))[-1].info["strokes"] for record in records] == [6, 0]
    assert [record["strokes"] for record in records] == [6, 0]


@pytest.mark.parametrize(
    ("objective", "key", "value"),
    [("strokes", "expected_strokes", 0.5), ("win", "win_probability", 0.5)],
)
def test_solve_hidden_on_a_board_that_can_be_worked_by_hand(objective, key, value):
    board = "Talon: 4 8\nWaste: K\n9 5" + "\n:" * 6  # the 9 goes only if the 8 comes second
    printed = golf("solve", "-", "--hidden", "--objective", objective, "--json", stdin=board).stdout
    assert json.loads(printed)[key] == value


def test_watch_shows_a_record_as_a_gif_and_gives_a_position_back():
    actions = compare("greedy", "wrap", "4-5", record="kept.jsonl").best().record(1)["actions"]
    golf("watch", "kept.jsonl", "--deal", 5, "--gif", "hand.gif")
    with Image.open("hand.gif") as animation:
        assert animation.n_frames == len(actions) + 1
    game = Game.from_deal(5, "wrap")
    for action in actions[:9]:
        game.step(action)
    assert (
        read_board(golf("watch", "kept.jsonl", "--deal", 5, "--stop-at", 9).stdout) == game.board()
    )


def test_play_explains_undoes_hints_praises_and_scores():
    Path("board.txt").write_text(LONG_RUN)
    printed = golf(
        "play", "--board", "board.txt", stdin="u x 1 3 0 u h 0 0 0 0 0\n1,1,1,1,1 d"
    ).stdout
    for expected in (
        "Nothing to undo", "'x' is not a key", "a 7 does not go on an Ace", "that column is empty",
        "Undone", "play column 0", "streak of 6: strong", "streak of 10: exceptional", "1 stroke,",
    ):  # fmt: skip
        assert expected in printed
    assert "streak of 5" not in printed
    assert printed.splitlines()[-2].split()[:4] == ["1,", "a", "board", "1"]


def test_a_course_left_early_scores_its_finished_holes():
    moves = "".join(str(action) for deal in (1, 2) for action in solve(deal).actions)
    printed = golf("play", "--deal", 1, "--course", stdin=moves + "7").stdout
    total = printed.splitlines()[-2].split()
    assert "Hole 3 of 9: deal 3" in printed
    assert total[:2] == ["total", "6"]
    assert int(total[4]) == compare("deepest", deals="1-2").best().strokes.sum()


def test_in_a_terminal_a_key_needs_no_enter_and_ctrl_c_leaves_cleanly():
    ours, theirs = pty.openpty()
    command = [*GOLF, "play", "--deal", "1"]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, text=True) as game:
        try:
            for key, shown in ((b"d", "stock 15"), (b"\x03", "Left in mid-hand")):
                wait_until(lambda: not termios.tcgetattr(theirs)[3] & termios.ICANON)
                os.write(ours, key)
                assert any(shown in line for line in game.stdout)
            assert game.wait(60) == 0
        finally:
            game.kill()
    os.close(ours)
    os.close(theirs)


def test_speed_reports_each_row_beside_its_peer():
    speeds = json.loads(golf("speed", "--seconds", 0, "--no-training", "--json").stdout)["speeds"]
    assert [each["peer"] for each in speeds] == ["CartPole-v1", *["vectorised CartPole"] * 6]
    assert all(each["ratio"] > 0 for each in speeds)


def test_every_command_takes_a_label_and_a_folder_that_searches():
    name = f"mine={DATA / 'format-1' / 'afterstate'}+depth1"
    assert "mine, deal 1" in golf("watch", name).stdout
    options = "--deal", 2, "--size", "small", "--hint", name, "--against", name
    printed = golf("play", *options, stdin="h ddddddd" + "012345" * 18).stdout
    assert "Hint from mine" in printed
    assert ["hole", "you", "mine"] in [line.split() for line in printed.splitlines()]


@pytest.mark.parametrize("module", ["gymnasium", "numba"])
def test_ctrl_c_during_an_import_ends_quietly_whatever_it_is_turned_into(module):
    printed = python(
        "import signal, sys\n"
        "class Hook:\n"
        "    def find_spec(self, name, *_):\n"
        f"        if name == {module!r}:\n"
        "            try: signal.raise_signal(signal.SIGINT)\n"
        "            except KeyboardInterrupt: raise ImportError(name)\n"
        "sys.meta_path.insert(0, Hook()); sys.argv[1:] = ['compare', 'deepest']\n"
        "from golf_agents.cli import main\n"
        "try: main()\n"
        "except SystemExit as stop: print(stop.code)"
    )
    assert printed.split() == ["130"]


def test_an_arrow_or_function_key_is_no_command_on_any_system(monkeypatch):
    presses = iter(["\x1b[D", "\xe0H", "\x00D", "d", ""])
    monkeypatch.setattr(terminal.sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(terminal.typer, "getchar", lambda: next(presses))
    assert list(terminal.keys()) == ["\x1b"] * 3 + ["d"]
