"""Learning curves: as people save them, pooled by label, and only on their own game's scale."""

import json
import os
import shutil
from pathlib import Path

import pytest

from golf_agents import CurveFile, compare, load_comparison, save_json
from golf_agents.benchmark.curves import as_curves
from support import DATA, golf

CURVES, TRAINED = DATA / "curves", DATA / "format-1" / "afterstate"
POINTS = [[1000, 14.5], [20000, 11.25], [500000, 9.5]]
PROGRESS = "rollout/ep_len_mean,rollout/ep_rew_mean,time/total_timesteps\n,,64\n19,9.5,128\n"


def read(source):
    return as_curves({"mine": source})["mine"][0].points.tolist()


def drawn(comparison, **curves):
    """Each curve's colour and points."""
    lines = comparison.figures(curves)["curves"].axes[0].lines
    return [(e.get_color(), e.get_xydata().tolist()) for e in lines if e.get_linestyle() != ":"]


@pytest.mark.parametrize("path", sorted((CURVES / "same").iterdir()), ids=lambda path: path.stem)
def test_a_curve_is_the_same_however_it_was_saved(path):
    if "tensorboard" in path.name:  # its `Value` could as well be a return
        with pytest.raises(ValueError, match=r"value.*--curve-strokes.*--curve-returns"):
            read(path)
        path = CurveFile(path, strokes="Value")
    assert read(path) == POINTS


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("steps;strokes\n50.000;11", [[50000, 11]]),
        ("steps;strokes\n50 000;11,5", [[50000, 11.5]]),
        ("steps,strokes\n50.000,11.500", [[50, 11.5]]),
        ("# steps strokes\n1.0e+02 9.5", [[100, 9.5]]),
        (",global_step,eval/strokes\n0,5,9\n,global_step,eval/strokes\n0,6,8", [[5, 9], [6, 8]]),
        ("Strokes by steps\nsteps\tstrokes\n5\t9", [[5, 9]]),
    ],
)
def test_other_forms_are_read_as_they_are_meant(text, points):
    Path("curve.csv").write_text(text)
    assert read("curve.csv") == points


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (CURVES / "refused" / "a-word-on-line-3.csv", "line 3: the strokes must be a number"),
        (CURVES / "refused" / "steps-are-not-whole.csv", "line 2: the steps must be a whole"),
        (CURVES / "refused" / "two-columns-could-be-the-strokes.csv", "train strokes, test str"),
        (PROGRESS, "rollout/ep_rew_mean.*--curve-returns"),
        ("steps,strokes\n1,2\n3,4,5", "line 3 has more cells"),
        ("steps,strokes,\n3,4,5", "line 2 has more cells"),
        ("steps;strokes\n50.000;11.5", "line 2: the steps 50.000 look like thousands"),
        ("steps,strokes\n1,36", "from 0 to 35"),
        ("steps,strokes\n1,nan", "one or more"),
        ("1,2\n3,4", "no column is steps"),
        ("", "must have a header"),
    ],
)
def test_a_bad_curve_is_refused_with_the_cause(source, cause):
    if isinstance(source, str):
        Path("curve.csv").write_text(source)
    with pytest.raises(ValueError, match=f"curve mine: .*{cause}"):
        read("curve.csv" if isinstance(source, str) else source)


@pytest.mark.skipif(not os.path.exists("/dev/zero"), reason="it needs a device without end")
def test_a_device_is_held_to_the_size_limit():
    with pytest.raises(ValueError, match="larger than 64 MiB"):
        read("/dev/zero")


def test_a_named_column_is_used_and_returns_become_the_strokes_of_this_size():
    two = CURVES / "refused" / "two-columns-could-be-the-strokes.csv"
    assert read(CurveFile(two, strokes="Test strokes")) == [[1000, 15], [20000, 12]]
    Path("progress.csv").write_text(PROGRESS)
    progress = CurveFile("progress.csv", returns="rollout/ep_rew_mean")
    for size, strokes in (("full", 25.5), ("small", 8.5)):
        assert drawn(compare("tips", deals=1, size=size), a=progress)[0][1] == [[128, strokes]]
    with pytest.raises(ValueError, match="another game"):
        drawn(compare("tips", deals=1, size=(3, 3, 1, 3)), a=progress)


def test_curves_that_share_a_label_are_seeds_in_one_colour():
    lines = drawn(compare({"a": TRAINED}, deals=1), a=[POINTS, [(1, 2)]], b=POINTS)
    colours = [colour for colour, _ in lines]
    assert [colours.index(each) for each in colours] == [0, 0, 0, 3]
    assert [points for _, points in lines[1:]] == [POINTS, [[1, 2]], POINTS]


def test_the_command_pools_files_of_one_name_and_a_save_keeps_every_curve():
    for folder, text in (("a", PROGRESS), ("b", "steps,strokes\n7,8")):
        Path(folder).mkdir()
        Path(folder, "progress.csv").write_text(text)
    printed = golf(
        "compare", "tips", "--deals", "1-2", "--curve", "a/progress.csv", "--curve",
        "b/progress.csv", "--curve-returns", "rollout/ep_rew_mean", "--save", "saved.json",
        "--html", "page.html", "--json",
    )  # fmt: skip
    assert "progress (2 seeds)" in Path("page.html").read_text()
    saved = load_comparison("saved.json")
    assert len(json.loads(printed.stdout)["ceilings"]) == len(saved.ceilings) == 2
    for again in (saved, compare("saved.json")):
        assert [points for _, points in drawn(again)] == [[[128, 25.5]], [[7, 8]]]


def test_an_agent_in_another_game_gets_a_chart_of_its_own():
    folder = Path(shutil.copytree(TRAINED, "run"))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["config"]["size"] = "small"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    result = compare(["run", "tips"], deals=1, size="full")
    save_json(result, "saved.json")
    for each in (result, load_comparison("saved.json"), compare("saved.json")):
        figures = each.figures()
        assert "curves" not in figures
        assert len(figures["curves (strict rules, size small)"].axes[0].lines) == 1  # no baseline
    figures = compare(["run", "ppo", "tips"], deals=1).figures()
    assert len(figures["curves"].axes[0].lines) == 2
    assert "curves (strict rules, size full)" in figures
