import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import distributed
import pytest
import tomli_w
from dask import config

from golf_agents import PolicyError, compare, review, solve_hidden_many, solve_many
from golf_agents._support import executors, machine
from golf_agents.experiments import sweep as sweeps
from golf_env import numbered_deal
from support import DATA, golf, random_hand, wait_until

DEALS = "1-600"


@pytest.fixture
def policies(tmp_path):
    (tmp_path / "mine.py").write_text("def leftmost(observations, masks): return masks.argmax(1)")
    shutil.copytree(DATA / "format-1" / "afterstate", "agent")
    return {
        "random": ["random", "greedy"],
        "file": "mine.py:leftmost",
        "folder": "agent",
        "lambda": lambda observations, masks: masks.argmax(1),
    }


@pytest.mark.slow
def test_one_worker_and_two_give_the_same_hands_and_records(policies):
    alone = compare(policies, deals=DEALS, record="alone.jsonl")
    shared = compare(policies, deals=DEALS, record="shared.jsonl", workers=2)
    assert alone.as_dict(whole=True) == shared.as_dict(whole=True)
    assert Path("alone.jsonl").read_bytes() == Path("shared.jsonl").read_bytes()


def test_a_workers_fault_reaches_the_caller():
    with pytest.raises(PolicyError, match="policy bad chose the illegal action"):
        compare({"bad": lambda observations, masks: masks.argmin(1)}, deals=DEALS, workers=2)
    with pytest.raises(ChildProcessError, match="died"):
        compare({"fatal": lambda observations, masks: os._exit(1)}, deals=DEALS, workers=2)


def check_that_a_users_exception_arrives_as_itself(execution):
    class Mine(Exception):
        def __init__(self, what, where):
            super().__init__(f"{what} in {where}")
            self.where = where

    def fail(task):
        raise Mine("a fault", threading.Lock() if task else "my code")

    with execution.pool() as pool:
        with pytest.raises(Mine, match=r"^a fault in my code$") as caught:
            next(pool.map(fail, [0]))
        assert caught.value.where == "my code"
        assert "in fail" in str(caught.value.__cause__)
        with pytest.raises(RuntimeError, match="Mine: a fault in <unlocked"):  # it has no pickle
            next(pool.map(fail, [1]))
        with pytest.raises(FileNotFoundError, match="absent"):
            next(pool.map(os.stat, ["absent"]))
        assert list(pool.map(abs, [-1, -2])) == [1, 2]


def test_an_exception_with_two_arguments_breaks_no_pool():
    check_that_a_users_exception_arrives_as_itself(executors.Execution(2))


@contextlib.contextmanager
def dask(folder, *arguments):
    # The scheduler runs as if golf-env were not installed.
    absent = "sys.modules.update(golf_env=None, golf_agents=None); " * (arguments[0] == "scheduler")
    program = f"import sys; {absent}from dask.__main__ import main; main()"
    command = [sys.executable, "-c", program, *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def scheduler(folder):
    """Its address."""
    contact = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", "0", "--scheduler-file", contact):
        wait_until(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        yield json.loads(contact.read_text())["address"]


@pytest.mark.slow
def test_a_worker_with_two_threads_gives_each_seeds_own_weights_and_each_fault(tmp_path):
    tiny = {"learner": "ppo", "steps": 1024, "envs": 8, "rollout_steps": 16, "batch_size": 64}
    Path("tiny.toml").write_text(tomli_w.dumps(tiny | {"width": 8, "layers": 1}))
    with (
        scheduler(tmp_path) as address,
        dask(tmp_path, "worker", address, "--nthreads", "2", "--no-nanny"),
    ):
        sweeps.sweep("tiny.toml", "shared", seeds=[0, 1], deals=20_001, cluster=address)
        check_that_a_users_exception_arrives_as_itself(executors.Execution(cluster=address))
    sweeps.sweep("tiny.toml", "alone", seeds=[0, 1], deals=20_001)
    shared, alone = (
        [path.read_bytes() for path in sorted(Path(folder).glob("*/weights.safetensors"))]
        for folder in ("shared", "alone")
    )
    assert shared == alone
    assert len(set(alone)) == 2


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_result(policies, tmp_path, monkeypatch):
    elsewhere = tmp_path / "elsewhere"  # so that the relative paths mean nothing to the workers
    elsewhere.mkdir()
    fuse = tmp_path / "fuse"

    def ends_its_worker_once(observations, masks):
        with contextlib.suppress(FileNotFoundError):
            fuse.unlink()
            os._exit(1)
        return masks.argmax(1)

    policies["fatal"] = ends_its_worker_once
    expected = compare(policies, deals=DEALS, record="alone.jsonl")
    board = numbered_deal(1)._replace(stock=numbered_deal(1).stock[:3])
    with contextlib.ExitStack() as stack:
        address = stack.enter_context(scheduler(elsewhere))
        worker = ("worker", address, "--nthreads", "1", "--no-nanny", "--memory-limit", "1.5GB")
        workers = [stack.enter_context(dask(elsewhere, *worker)) for _ in range(2)]
        fuse.touch()
        result = compare(policies, deals=DEALS, cluster=address, record="cluster.jsonl")
        assert [each.poll() for each in workers].count(1) == 1
        assert list(solve_many(range(1, 60), cluster=address)) == list(solve_many(range(1, 60)))
        assert list(solve_hidden_many([board], cluster=address)) == list(solve_hidden_many([board]))
        records = [random_hand(board)]
        assert review(records, cluster=address)[0].loss == review(records)[0].loss
        with pytest.raises(MemoryError, match="--memory-limit"):
            next(solve_hidden_many([10_001], "wrap", cluster=address))  # more than the whole limit

        def pauses_its_worker(observations, masks):
            worker = distributed.get_worker()
            if masks.sum() == len(masks) and observations[0, -13:].sum() == 16:
                worker.memory_manager.memory_pause_fraction = 1e-9
                time.sleep(1.5)
                worker.memory_manager.memory_pause_fraction = 0.8
            return masks.argmax(1)

        monkeypatch.setattr(executors, "_CHECK_SECONDS", 0.5)
        monkeypatch.setattr(executors, "_WORKER_SECONDS", 0.1)
        assert compare(pauses_its_worker, deals=1, cluster=address).best().strokes.size == 1
    assert result.as_dict(whole=True) == expected.as_dict(whole=True)
    assert Path("alone.jsonl").read_bytes() == Path("cluster.jsonl").read_bytes()


@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        said = golf("compare", "greedy", "--cluster", address, status=2).stderr
    assert f"cannot reach a Dask scheduler at {address}" in said


@pytest.mark.parametrize(("pause", "free"), [(0.8, 700), (False, 850)])
def test_a_solve_keeps_under_the_size_at_which_dask_pauses_its_worker(monkeypatch, pause, free):
    worker = SimpleNamespace(memory_manager=SimpleNamespace(memory_limit=1000))
    monkeypatch.setattr(distributed, "get_worker", lambda: worker)
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=100, vms=100))
    with config.set({"distributed.worker.memory.pause": pause}):
        assert machine.available_memory() == free


def test_a_sweeps_worker_needs_the_shared_disk(tmp_path):
    with pytest.raises(ValueError, match="needs a disk shared"):
        sweeps._train(tmp_path / "token-on-another-machine", None)


def dies_on_seed_1(token, training):
    return os._exit(1) if training.config == 1 else None


@pytest.mark.slow
def test_a_training_that_kills_its_process_does_not_stop_the_rest(monkeypatch, tmp_path):
    monkeypatch.setattr(sweeps, "_train", dies_on_seed_1)
    trainings = [sweeps._Training("", seed, tmp_path / str(seed)) for seed in range(2)]
    ended = sweeps._train_all(trainings, tmp_path, executors.Execution(2))
    causes = {each.config: cause for each, cause in ended}
    assert causes[0] is None
    assert "died" in causes[1]
