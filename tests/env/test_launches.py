"""Two runs of a script stay apart in a file of records, and the workers of one run together."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import pytest

from golf_agents import compare, review_policies
from golf_env import RecordHands
from support import DATA

SCRIPT = """
import functools
import gymnasium as gym

def make():
    import golf_env

    return golf_env.RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl")

if __name__ == "__main__":
    vectors = [functools.partial(gym.vector.AsyncVectorEnv, context=c) for c in ("spawn", "fork")]
    for deal, vector in enumerate([*vectors, gym.vector.SyncVectorEnv], start=10_001):
        envs, done = vector([make]), False
        _, infos = envs.reset(options={"deal": deal})
        while not done:
            _, _, done, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        envs.close()
"""


def play(deal, **keywords):
    env = RecordHands(gym.make("GolfSmall-v0"), "hands.jsonl", **keywords)
    (_, info), done = env.reset(options={"deal": deal}), False
    while not done:
        _, _, done, _, info = env.step(info["action_mask"].argmax())


def hands_by_label():
    return {label: len(each.hands) for label, each in review_policies("hands.jsonl").items()}


def test_a_script_and_its_workers_are_one_run_and_the_program_that_starts_it_another():
    Path("script.py").write_text(SCRIPT)
    play(10_001)
    subprocess.run([sys.executable, "script.py"], check=True)
    play(10_002)
    assert hands_by_label() == {"hands.jsonl:run 1": 2, "hands.jsonl:run 2": 3}


def test_each_cell_of_a_notebook_is_a_run_unless_the_launch_is_named(monkeypatch):
    notebook = SimpleNamespace()
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: notebook))
    for notebook.execution_count in (1, 2):
        play(10_001, policy="a")
        play(10_000 + notebook.execution_count, policy="b", launch="array")
    monkeypatch.delitem(sys.modules, "IPython")
    assert list(hands_by_label().values()) == [1, 2, 1]


@pytest.mark.parametrize(("version", "labels"), [(4, ["old run 1", "old run 2", "new"]), (3, None)])
def test_stored_runs_stay_apart_and_before_format_4_the_key_is_the_users_own(version, labels):
    stored = map(json.loads, (DATA / "format-4" / "hands.jsonl").read_text().splitlines())
    lines = [json.dumps(record | {"format": version}) + "\n" for record in stored]
    Path("hands.jsonl").write_text("".join(lines))
    assert [label.partition(":")[2] for label in hands_by_label()] == (labels or ["old", "new"])
    if labels:
        assert len(compare("hands.jsonl", deals="10001-10002")) == 3
