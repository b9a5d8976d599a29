"""Where independent tasks run: here, in local processes, or on a Dask cluster."""

import contextlib
import functools
import itertools
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from dataclasses import dataclass
from typing import Any, TypeVar

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from golf_agents._support.extras import require
from golf_agents._support.failures import Call, Failure, attempt
from golf_env.checks import integer

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is being done, how much of it, out of how much

_CONNECT_SECONDS, _CHECK_SECONDS, _WORKER_SECONDS = 5, 5, 20
_MOST_WORKERS = 1024
_IN_FLIGHT = 4  # tasks for each worker
_ONE_AT_A_TIME = threading.RLock()  # a Dask worker's threads share its modules and generators
_WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "LOKY_MAX_CPU_COUNT": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # or loky would take loading torch for a leak
}


@dataclass(frozen=True)
class Pool:
    """An executor and its size. Without an executor, tasks run in this thread."""

    executor: Executor | None = None
    size: int = 1
    remote: bool = False  # its workers may share no disk with this process
    check_alive: Callable[[], None] = lambda: None  # raises if waiting on would be for ever

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in the tasks' order."""
        return in_order(self.as_completed(function, tasks))

    def as_completed(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[int, Result]]:
        """Each task's index and result. Few are in flight, so a long job takes little memory."""
        queue = enumerate(tasks)
        if self.executor is None:
            yield from ((index, function(task)) for index, task in queue)
            return
        running: dict[Future[Result], int] = {}
        try:
            while True:
                for index, task in itertools.islice(queue, _IN_FLIGHT * self.size - len(running)):
                    call: tuple[Any, ...] = attempt, function, task
                    if self.remote:  # as bytes, so that a scheduler need not have golf-env
                        call = pickle.loads, cloudpickle.dumps(Call(attempt, (function, task)))
                    running[self.executor.submit(*call)] = index
                if not running:
                    return
                while not (done := wait(running, _CHECK_SECONDS, FIRST_COMPLETED).done):
                    self.check_alive()
                for future in done:
                    if isinstance(result := future.result(), Failure):
                        raise result.error()
                    yield running.pop(future), result
        except BrokenExecutor as error:
            raise ChildProcessError(
                "a worker process died; it may have run out of memory"
            ) from error
        finally:
            for future in running:
                future.cancel()


def in_order(results: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    """Results that come with their indices, each as soon as those before it have come."""
    early: dict[int, Result] = {}
    turn = 0
    for index, result in results:
        early[index] = result
        while turn in early:
            yield early.pop(turn)
            turn += 1


@dataclass(frozen=True)
class Execution:
    """Where a long job runs, and who hears how far it has come."""

    workers: int | None = None  # local processes
    cluster: str | None = None  # a Dask scheduler's address
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            integer("workers", self.workers, 1, _MOST_WORKERS)
            if self.cluster is not None:
                raise ValueError("give either workers or a cluster, not both")

    def report(self, task: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(task, done, total)

    @contextlib.contextmanager
    def pool(self, default_threads: int = 1) -> Iterator[Pool]:
        """The workers or the cluster, or else `default_threads` threads."""
        if self.cluster is not None:
            with _dask_pool(self.cluster) as pool:
                yield pool
        elif self.workers is not None and self.workers > 1:
            with _process_pool(self.workers) as pool:
                yield pool
        elif self.workers is None and default_threads > 1:
            with ThreadPoolExecutor(default_threads) as threads:
                yield Pool(threads, default_threads)
        else:
            yield Pool()

    def apart(
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Result | str]]:
        """For trainings, each of which has its process to itself while it runs.

        It gives each task as it ends, with its result or, if it ends that process, with the cause.
        """
        waiting = dict(enumerate(tasks))
        try:
            with self.pool() as pool:
                for index, result in pool.as_completed(functools.partial(_alone, function), tasks):
                    yield waiting.pop(index), result
        except ChildProcessError as error:
            if len(tasks) == 1:
                yield tasks[0], str(error)
                return
            left, suspects = [*waiting.values()], _IN_FLIGHT * pool.size
            for task in left[:suspects]:  # one at a time, to find which it was
                yield from self.apart(function, [task])
            yield from self.apart(function, left[suspects:]) if left[suspects:] else ()


def _alone(function: Callable[[Task], Result], task: Task) -> Result:
    with _ONE_AT_A_TIME:
        return function(task)


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """A task gets one core wherever it runs: sums then round alike, and workers do not fight."""
    with torch_threads(1), threadpool_limits(1):
        yield


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """If torch has been imported."""
    with contextlib.ExitStack() as stack:
        if (torch := sys.modules.get("torch")) and (before := torch.get_num_threads()) != count:
            stack.callback(torch.set_num_threads, before)
            torch.set_num_threads(count)
        yield


@contextlib.contextmanager
def _process_pool(workers: int) -> Iterator[Pool]:
    from loky import ProcessPoolExecutor

    processes = ProcessPoolExecutor(workers, initializer=_start_worker, env=_WORKER_ENVIRONMENT)
    try:
        yield Pool(processes, workers)
    finally:
        processes.shutdown(kill_workers=True)  # whatever still runs is no longer wanted


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    os.dup2(2, 1)  # standard output belongs to the parent's results
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    psutil.Process(os.getppid()).wait()
    os._exit(1)


@contextlib.contextmanager
def _dask_pool(address: str) -> Iterator[Pool]:
    require("cluster", "running on a cluster")
    if not address.strip():  # Dask would quietly start a cluster of its own
        raise ValueError("the cluster's address is empty: give one such as tcp://127.0.0.1:8786")
    from distributed import Client, KilledWorker

    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def require_a_worker() -> None:
        """Paused workers count: Dask pauses one that is nearly full, and its task runs on."""
        deadline = time.monotonic() + _WORKER_SECONDS
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise ConnectionError(f"the scheduler at {address} has no workers")
            time.sleep(0.1)

    with client:
        require_a_worker()
        try:
            size = max(1, sum(client.nthreads().values()))
            yield Pool(client.get_executor(pure=False), size, True, require_a_worker)
        except KilledWorker as error:
            cause = "a task kept ending its workers, which may have run out of memory"
            raise ChildProcessError(f"{cause}: {error}") from None
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith("golf_"):
                raise
            raise ConnectionError(f"a worker at {address} lacks this golf-env: {error}") from None
        except CancelledError:
            raise ConnectionError(f"lost the Dask scheduler at {address}") from None
