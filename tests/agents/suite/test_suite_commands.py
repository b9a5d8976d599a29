"""`golf suite`: its folders, its failures and its reports."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from example_runs import run_example
from golf_agents import load_results
from golf_agents.cli.commands import app
from golf_agents.suite.learner import REFERENCES, Learner
from golf_agents.suite.results import REFERENCE_RUNS, SuiteScores, read_folders
from golf_agents.suite.scores import greedy_regrets
from golf_agents.suite.stored import RunFolder
from golf_agents.suite.tasks import LAYOUT_SETS, TASKS
from golf_env import Game, numbered_deal
from support import DATA, GOLF, ROOT, goes_on, golf, python, wait_until

LEARNER = """
import os, time
import numpy as np
from parts.habits import HABIT

rng = np.random.default_rng(0)  # a run must not inherit this from the one before

def learn(run):
    print("a learner's chatter")
    with open(os.environ.get("LOG", "log"), "a") as log:
        print(run.seed, file=log)
    order = rng.permutation(8) + 1
    run.watch(HABIT or (lambda observations, masks: (masks * order).argmax(axis=1)))
    env = run.make()
    env.reset()
    env.step(7)
    if run.seed == 1:
        exec(os.environ.get("ON_SEED_1", ""))
"""
RUN = ("run", "mine.py:learn", "--out", "out", "--tasks", "small")


@pytest.fixture(autouse=True)
def _learner(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("mine.py").write_text(LEARNER)
    Path("parts").mkdir()
    Path("parts/habits.py").write_text("HABIT = None")
    yield
    for name in ("parts", "parts.habits"):
        sys.modules.pop(name, None)


def suite(*arguments, status=0):
    done = CliRunner().invoke(app, ["suite", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def learners(*arguments, **keywords):
    return json.loads(suite(*arguments, "--json", **keywords).stdout)["learners"]


def figures(folder="out"):
    return [(run.task, run.seed, run.regrets) for run in RunFolder(Path(folder)).runs("validation")]


def test_a_run_is_set_beside_the_references_and_goes_on_from_its_folder():
    mine, *references = learners(*RUN, "--seeds", 1)
    assert [each["name"] for each in [mine, *references]] == ["mine.py:learn", *REFERENCES]
    assert (mine["score"], [*mine["tasks"]]) == (None, ["small"])
    small = learners(*RUN, "--seeds", 2)[0]["tasks"]["small"]
    assert Path("log").read_text().split() == ["0", "1"]
    assert (small["seeds"], small["curve"]) == (2, [[1, small["regret"]]])
    assert small["regret_by_seed"]["0"] == pytest.approx(mine["tasks"]["small"]["regret"])
    assert learners("report", "out")[0]["tasks"]["small"] == small
    assert "missing" in suite("report", "out").stdout


def test_validation_and_test_are_never_mixed():
    (validation,) = learners(*RUN, "--seeds", 1)[0]["tasks"].values()
    with pytest.raises(ValueError, match="validation layouts only"):
        suite("report", "out", "--test")
    (test,) = learners(*RUN, "--seeds", 2, "--test")[0]["tasks"].values()
    assert (validation["seeds"], test["seeds"]) == (1, 2)
    assert learners("report", "out")[0]["tasks"]["small"] == validation
    assert "test layouts (deals 1-500)" in suite("report", "out", "--test").stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: Path("mine.py").write_text(LEARNER + "\n#"), "has changed"),
        (lambda: Path("parts/habits.py").write_text("HABIT = 'tips'"), "has changed"),
        (lambda: spoil('"tasks_version":1', '"tasks_version":0'), "version 0 of the tasks"),
        (lambda: spoil('"format":1', '"format":2'), "needs a newer golf-env"),
        (lambda: spoil('"regrets":[', '"regrets":[1,'), "is damaged.*a regret for each layout"),
        (lambda: Path("out/test.jsonl").write_text("my notes"), "test.jsonl is damaged, or not"),
    ],
)
def test_a_folder_is_neither_mixed_in_nor_overwritten(change, cause):
    suite(*RUN, "--seeds", 1)
    change()
    before = {file: file.read_bytes() for file in Path("out").glob("*.jsonl")}
    with pytest.raises(ValueError, match=cause):
        suite(*RUN, "--seeds", 2)
    assert {file: file.read_bytes() for file in Path("out").glob("*.jsonl")} == before


def spoil(old, new):
    file = Path("out/validation.jsonl")
    file.write_text(file.read_text().replace(old, new))


def test_a_fingerprint_follows_the_code_wherever_it_lies_and_however_late_it_is_imported():
    Path("late.py").write_text("def learn(run):\n    from parts import habits\n")
    before = Learner.named("late.py:learn").fingerprint
    Path("parts/unused.py").write_text("")
    shutil.copytree(".", "../moved")
    assert Learner.named("label=../moved/late.py:learn").fingerprint == before
    Path("parts/habits.py").write_text("HABIT = 'tips'")
    assert Learner.named("late.py:learn").fingerprint != before
    suite(*RUN, "--seeds", 1)
    with pytest.raises(ValueError, match=r"holds runs of mine\.py:learn: choose a new --out"):
        suite("run", "late.py:learn", "--out", "out")


def test_a_run_that_fails_gets_one_line_and_the_others_go_on(monkeypatch):
    monkeypatch.setenv("ON_SEED_1", "raise KeyError('two\\nlines')")
    failed = suite(*RUN, "--seeds", 3, status=1)
    (line,) = (line for line in failed.stderr.splitlines() if line.startswith("error"))
    assert re.fullmatch(
        r"error: mine.py:learn on small, seed 1: KeyError.*mine.py, line 18\)", line
    )
    assert [seed for _, seed, _ in figures()] == [0, 2]
    monkeypatch.delenv("ON_SEED_1")
    suite(*RUN, "--seeds", 3)
    assert Path("log").read_text().split() == ["0", "1", "2", "1"]


def test_a_file_that_is_edited_during_the_suite_trains_no_more_runs(monkeypatch):
    monkeypatch.setenv("ON_SEED_1", "open('parts/habits.py', 'a').write('#')")
    assert "habits.py has changed" in suite(*RUN, "--seeds", 3, status=1).stderr
    assert len(figures()) == 2


def test_a_worker_without_the_learners_files_runs_the_copy_that_it_is_sent():
    learner = Learner.named("mine.py:learn")
    Path("mine.py").unlink(), shutil.rmtree("parts")
    sys.modules.pop("parts")
    with learner.loaded(remote=True) as learn:
        assert learn.__globals__["HABIT"] is None


@pytest.mark.slow
def test_workers_give_the_same_runs_and_survive_a_run_that_ends_its_process(monkeypatch):
    suite(*RUN, "--seeds", 3)
    monkeypatch.setenv("ON_SEED_1", "os._exit(1)")
    done = golf("suite", *RUN, "--out", "spread", "--seeds", 3, "--workers", 2, "--json", status=1)
    assert "small, seed 1: a worker process died" in done.stderr
    assert json.loads(done.stdout)["learners"][0]["tasks"]["small"]["seeds"] == 2
    assert figures("spread") == figures()[::2]


@pytest.mark.slow
def test_a_killed_command_goes_on_and_a_second_one_is_refused_meanwhile():
    waiting = os.environ | {"ON_SEED_1": "time.sleep(600)"}
    with subprocess.Popen([*GOLF, "suite", *RUN, "--seeds", "2"], env=waiting) as process:
        try:
            wait_until(lambda: Path("log").exists() and "1" in Path("log").read_text())
            with pytest.raises(ValueError, match="in use"):
                suite(*RUN)
        finally:
            process.send_signal(signal.SIGKILL)
    suite(*RUN, "--seeds", 2)
    assert Path("log").read_text().split() == ["0", "1", "1"]


def test_the_numpy_example_counts_the_exposed_cards_that_could_follow():
    game = Game(numbered_deal(20_001, "small"), "queens")
    exposed = [column[-1] for column in game.board().columns if column]
    found = run_example("numpy_learner").names.features(game.observation())
    expected = [sum(goes_on(other, card, "queens") for other in exposed) for card in exposed]
    assert found[0, :6, 3].tolist() == expected != [0] * 6


def test_the_numpy_example_learns_without_torch():
    arguments = ["suite", "run", f"{ROOT}/examples/numpy_learner.py:learn", "--out", "out"]
    printed = python(
        "import sys; sys.modules['torch'] = None\n"
        "from golf_agents.cli.commands import app\n"
        f"app({[*arguments, '--tasks', 'small', '--seeds', '1', '--json', '--html', 'a.html']})"
    )
    small = json.loads(printed)["learners"][0]["tasks"]["small"]
    assert (len(small["curve"]), small["curve"][-1][0]) == (7, 262_144)
    assert small["score_interval"][0] > 0


@pytest.mark.parametrize("layouts", LAYOUT_SETS)
def test_the_references_ship_whole_and_their_scores_are_as_defined(layouts):
    for name, printed in zip(
        REFERENCES, learners("report", *["--test"] * (layouts == "test")), strict=True
    ):
        runs = RunFolder(REFERENCE_RUNS / name).runs(layouts)
        tasks = ["memory"] if name == "recurrent-ppo" else [*TASKS]
        assert [(run.task, run.seed) for run in runs] == [(t, s) for t in tasks for s in range(5)]
        scores = []
        for task in tasks:
            regret = np.mean([run.regrets for run in runs if run.task == task])
            scores.append(np.clip(1 - regret / np.mean(greedy_regrets()[layouts][task]), 0, 1))
            assert printed["tasks"][task]["regret"] == pytest.approx(regret)
            assert printed["tasks"][task]["score"] == pytest.approx(scores[-1])
        assert printed["score"] == (pytest.approx(np.mean(scores)) if len(tasks) > 1 else None)


def half_width(values):
    return stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)


def test_a_difference_is_paired_by_layout_and_by_seed():
    scores = read_folders((), "validation")
    first, second = (
        np.array([run.regrets for run in scores[name].by_task["small"]]) for name in ("ppo", "dqn")
    )
    gaps = first - second
    half = np.hypot(half_width(gaps.mean(axis=0)), half_width(gaps.mean(axis=1)))
    expected = gaps.mean() + np.array([0, -half, half])
    assert scores.difference("ppo", "dqn", "small_regret") == pytest.approx(expected)
    overall = scores["ppo"].estimate("score").mean - scores["dqn"].estimate("score").mean
    assert scores.difference("ppo", "dqn").mean == pytest.approx(overall)
    assert scores.difference("recurrent-ppo", "dqn") is None


def beside_the_references(runs):
    return SuiteScores.of({Path("out"): ("mine", runs)}, "validation")


def test_a_copy_of_a_reference_with_fewer_seeds_is_no_better_on_one_layout_or_overall():
    runs = [run for run in RunFolder(REFERENCE_RUNS / "ppo").runs("validation") if run.seed < 3]
    scores = beside_the_references(runs)
    assert scores.difference("mine", metric="one-layout") == scores.difference("mine") == (0, 0, 0)


def test_a_seed_that_failed_leaves_no_overall_score():
    _, *runs = RunFolder(REFERENCE_RUNS / "ppo").runs("validation")
    mine = beside_the_references(runs).as_dict()["learners"][0]
    assert (mine["score"], mine["missing"]) == (None, ["small"])


def test_a_score_that_is_cut_to_zero_keeps_its_doubt():
    greedy = greedy_regrets()["validation"]["small"][0]
    runs = [
        run.model_copy(update={"regrets": [greedy * (0.4 + 0.31 * run.seed)] * 500})
        for run in RunFolder(REFERENCE_RUNS / "ppo").runs("validation")[:5]
    ]
    scores = beside_the_references(runs)
    mean, _, high = scores.difference("mine", metric="small")
    assert scores["mine"].estimate("small").mean == 0
    assert high - mean == pytest.approx(half_width(0.31 * np.arange(5)), rel=0.05)


def test_what_a_learner_draws_as_it_loads_or_from_a_late_torch_follows_from_its_seed():
    Path("late.py").write_text(
        "import numpy as np\n"
        "early = np.random.rand()\n"
        "def learn(run):\n"
        "    import torch\n"
        "    raise ValueError(early, torch.rand(1).item())\n"
    )
    arguments = "run", "late.py:learn", "--out", "out", "--tasks", "small,noisy", "--seeds", 1
    first, second = re.findall(r"ValueError: (\(.*?\))", golf("suite", *arguments, status=1).stderr)
    assert first == second


def test_a_worker_finds_a_module_from_any_folder_and_never_runs_its_old_code(monkeypatch, tmp_path):
    for habit in ("tips", "deepest"):
        Path("parts/habits.py").write_text(f"HABIT = {habit!r}")
        learner = Learner.named("mine:learn")
        with monkeypatch.context() as elsewhere:
            elsewhere.setattr(sys, "path", [each for each in sys.path if each != str(tmp_path)])
            elsewhere.chdir(tmp_path.parent)
            with learner.loaded(remote=True) as learn:
                assert learn.__globals__["HABIT"] == habit
        for name in ("mine", "parts", "parts.habits"):
            sys.modules.pop(name)


def test_a_stored_folder_opens_in_every_form_and_its_name_stays_text():
    name = "<b>a_&_b</b>"
    shutil.copytree(DATA / "suite-format-1", "out")
    spoil("numpy", name)
    outputs = ("--html", "a.html", "--save", "a.json", "--csv", "a.csv")
    printed = json.loads(suite("report", "out", "--json", *outputs).stdout)
    stored = [*map(json.loads, Path("out/validation.jsonl").read_text().splitlines())]
    for run in stored:
        assert printed["learners"][0]["tasks"][run["task"]]["regret"] == pytest.approx(
            np.mean(run["regrets"])
        )
    assert json.loads(json.dumps(load_results("a.json").as_dict())) == printed
    page = Path("a.html").read_text()
    assert (name in page, "&lt;b&gt;a_&amp;_b" in page, "http" in page) == (False, True, False)
    assert r"a\_\&\_b" in suite("report", "out", "--latex", *outputs).stdout
    assert r"\<b\>a\_\&\_b" in suite("report", "out", "--markdown").stdout


def test_a_second_learner_of_the_same_name_is_told_apart_by_its_folder():
    for folder in ("a", "b"):
        shutil.copytree(REFERENCE_RUNS / "ppo", folder)
    names = [each["name"] for each in learners("report", "a", "b")]
    assert names == ["ppo (a)", "ppo (b)", *REFERENCES]


@pytest.mark.slow
def test_figures_replace_only_earlier_figures():
    for _ in range(2):
        suite("report", "--figures", "figures")
    assert len([*Path("figures").glob("*.pdf")]) == 2 + len(TASKS)
    Path("figures/score.pdf").write_bytes(b"%PDF-1.4 my own")
    with pytest.raises(ValueError, match=r"score\.pdf: it exists"):
        suite("report", "--figures", "figures")
