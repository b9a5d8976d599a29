"""An output never destroys other work, and is never lost."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from golf_agents import compare, save_csv, save_html, save_json
from golf_agents._support import outputs
from golf_agents.cli.results import deliver
from golf_agents.report.gif import gif
from golf_agents.report.saving import output_kinds
from golf_env import Game
from support import DATA, GOLF, golf

STORED = DATA / "format-1"
RELEASED = ("format-1", "format-2", "format-3", "release-1a5d9e5")


@pytest.fixture(scope="module")
def result():
    return compare("deepest", deals="1-3")


def shell(command):
    done = subprocess.run(
        command.replace("golf", shlex.join(GOLF), 1), shell=True, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr
    return done


@pytest.mark.parametrize("save", [save_json, save_csv, save_html])
@pytest.mark.parametrize(
    "name",
    [
        "ppo/manifest.json",
        "ppo/curve.csv",
        "ppo/model.zip",
        "ppo/weights.safetensors",
        "hands.jsonl",
        "optima.csv",
        "records.json",
        "notes.txt",
        "link.json",
        "mine.json",
        "mine.csv",
        "mine.html",
    ],
)
def test_nothing_of_another_kind_is_replaced(result, save, name):
    os.chdir(shutil.copytree(STORED, "stored"))
    shutil.copy("hands.jsonl", "records.json")
    Path("notes.txt").write_text("mine")
    Path("mine.json").write_text('{"format": 1, "policies": [], "deals": "1-3"}')
    Path("mine.csv").write_text("policy,run,score\nmine,0,3\n")
    Path("mine.html").write_text("<!doctype html><title>Golf reviews of mine</title>")
    Path("link.json").symlink_to("ppo/manifest.json")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    with pytest.raises(ValueError, match="cannot write"):
        save(result, name)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("save", "name"),
    [(save_json, "out"), (save_csv, "x" * 251 + ".csv"), (save_html, "ppo/report.html")],
)
def test_a_file_of_the_same_kind_is_replaced_and_keeps_its_mode(result, save, name):
    shutil.copytree(STORED / "ppo", "ppo")
    save(compare("greedy", deals=1), name)
    Path(name).chmod(0o600)
    save(result, name)
    assert "deepest" in Path(name).read_text()
    assert Path(name).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("kind", "patterns"),
    [
        (output_kinds("comparison")["save"], "result.json pooled.json win.json boards.json"),
        (output_kinds("comparison")["csv"], "result.csv pooled.csv win.csv boards.csv"),
        (output_kinds("review")["save"], "review*.json"),
        (output_kinds("review")["csv"], "review*.csv"),
        (outputs.OPTIMA, "optima.csv"),
        (outputs.DATASET, "dataset*.npz"),
    ],
)
def test_an_output_replaces_its_kind_from_any_release_and_no_other_stored_file(kind, patterns):
    stored = [path for folder in RELEASED for path in (DATA / folder).rglob("*")]
    own = [path for path in stored if any(map(path.match, patterns.split()))]
    assert [path for path in stored if kind.matches(path)] == own != []


def test_a_picture_of_ones_own_is_not_an_animation_of_a_hand():
    Image.new("RGB", (64, 64)).save("mine.gif", loop=0)
    Path("hand.gif").write_bytes(gif([Game(1)] * 2, "", 0.1))
    outputs.check_output(Path("hand.gif"), outputs.ANIMATION)
    with pytest.raises(ValueError, match="is not an animation"):
        outputs.check_output(Path("mine.gif"), outputs.ANIMATION)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("dangling", "no folder"),
        ("loop", "symbolic links"),
        ("x" * 300, "too long"),
        ("/proc/out.csv", "cannot write"),
    ],
)
def test_a_path_that_cannot_be_written_is_refused_before_the_work(name, cause):
    Path("dangling").symlink_to("absent/out.csv")
    Path("loop").symlink_to("loop")
    with pytest.raises(ValueError, match=cause):
        compare(lambda *_: 1 / 0, record=name)


def test_every_output_is_tried_when_one_fails(result, capsys):
    with pytest.raises(OSError, match="No space"):
        deliver(result, False, csv=Path("/dev/full"), save=Path("all.json"), html=None)
    assert json.loads(Path("all.json").read_text())["deals"] == "1-3"
    assert "deepest" in capsys.readouterr().out


@pytest.mark.parametrize("reader", ["| true", ">&-", "2>&1 | true"])
def test_files_are_saved_whatever_becomes_of_standard_output(reader):
    shell(f"golf compare deepest --deals 1-3 --csv out.csv {reader}")
    assert len(Path("out.csv").read_text().splitlines()) == 4


def test_a_policy_that_changes_the_working_folder_moves_nothing():
    Path("elsewhere").mkdir()
    away = f"import os\nos.chdir({os.path.abspath('elsewhere')!r})\n"
    Path("roam.py").write_text(away + "def act(o, m): return m.argmax(1)")
    shutil.copy(STORED / "hands.jsonl", ".")
    golf(
        "compare",
        "roam.py:act",
        "hands.jsonl",
        "--deals",
        "1-3",
        "--csv",
        "a.csv",
        "--record",
        "b.txt",
    )
    assert os.listdir("elsewhere") == []
    assert Path("a.csv").exists()
    assert compare("b.txt", deals="1-3")["b.txt"].strokes.size == 3


def test_one_comparison_at_a_time_records_to_a_file_whatever_its_tmpdir(monkeypatch, tmp_path):
    said = []

    def meanwhile(task, done, total):
        if not done:
            monkeypatch.setenv("TMPDIR", str(tmp_path))
            said.append(golf("compare", "greedy", "--record", "link.jsonl", status=2).stderr)

    Path("link.jsonl").symlink_to("kept.jsonl")
    compare("greedy", deals=1, record="kept.jsonl", progress=meanwhile)
    assert "another comparison is recording" in said[0]
    assert not list(Path().glob(".*"))


def test_a_name_that_is_not_utf8_is_saved_and_drawn():
    odd = compare({os.fsdecode(b"caf\xe9"): "deepest"}, deals=1)
    save_html(odd, "page.html", command=next(iter(odd)))
    save_csv(odd, "rows.csv")
    assert "caf?" in Path("page.html").read_text()
    assert "caf?" in Path("rows.csv").read_text()
