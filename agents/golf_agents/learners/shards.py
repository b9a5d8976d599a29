"""Either learner on several cores, by synchronous data parallelism.

Each core has a whole learner with its share of the hands and of every minibatch. At each step of
the optimiser the helpers send their gradients here, and get the new weights back. They keep nothing
between rounds, so a checkpoint of this process is a checkpoint of all.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from golf_agents.learners.config import Config
from golf_agents.learners.learner import Learner, Round

Build = Callable[[Config], Learner]
Hands = dict[str, NDArray[Any]]

_READY = b"golf-env: the messages begin\n"
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@contextlib.contextmanager
def sharded(config: Config, build: Build) -> Iterator[Learner]:
    """The learner for a config. Its helpers end with the block, or when this process dies."""
    if config.cores == 1:
        yield build(config)
        return
    with contextlib.ExitStack() as stack:
        helpers = [stack.enter_context(_helper()) for _ in range(1, config.cores)]
        for number, helper in enumerate(helpers, start=1):
            helper.send((build, config.shard(number)))
        yield _Sharded(build(config.shard(0)), helpers)


class _Line:
    """One end of the pipes between the learner and a helper."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: Any) -> None:
        with _while_alive():
            pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()

    def receive(self) -> Any:
        with _while_alive():
            message = pickle.load(self._incoming)
        if isinstance(message, Exception):
            raise message
        return message


@contextlib.contextmanager
def _while_alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError):
        raise ChildProcessError(
            "one of the training's processes died, perhaps for lack of memory"
        ) from None


@contextlib.contextmanager
def _helper() -> Iterator[_Line]:
    """A plain subprocess: it imports no user's script, and a sweep's worker may start one."""
    command = [sys.executable, "-c", _START, *sys.path]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    pipes["start_new_session"] = True  # out of Ctrl-C's reach
    try:
        process: subprocess.Popen[bytes] = subprocess.Popen(command, pipesize=2**20, **pipes)
    except PermissionError:  # large pipes are only quicker, and a system may limit them
        process = subprocess.Popen(command, **pipes)
    assert process.stdin
    assert process.stdout
    try:
        while (printed := process.stdout.readline()) and not printed.endswith(_READY):
            pass  # Python's start-up can print, as a `sitecustomize` may
        yield _Line(process.stdout, process.stdin)
    finally:
        process.kill()
        process.communicate()


class _Sharded(Learner):
    def __init__(self, own: Learner, helpers: list[_Line]) -> None:
        self._own = own
        self.network, self.optimizer, self.rounds = own.network, own.optimizer, own.rounds
        self._weights = list(own.network.parameters())
        self._hands: dict[_Line, Hands] = {helper: helper.receive() for helper in helpers}
        self._played: dict[_Line, Round] = {}  # by the helpers that have finished this round
        self.optimizer.register_step_pre_hook(lambda *_: self._average_gradients())
        self.optimizer.register_step_post_hook(lambda *_: self._send_weights())

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        self._played = {}
        for helper, hands in self._hands.items():
            helper.send((index, learning_rate, _flat(self._weights), hands))
        own = self._own.play_and_learn(index, learning_rate)
        while self._gradients():  # a helper's hands may have filled one minibatch more
            self._send_weights()
        steps, strokes, counts = zip(own, *map(self._played.__getitem__, self._hands), strict=True)
        return Round(sum(steps), np.concatenate(strokes), sum(counts))

    def _gradients(self) -> list[NDArray[np.float32]]:
        """From each helper that is still learning, always in the same order."""
        gradients = []
        for helper in self._learning():
            if isinstance(message := helper.receive(), np.ndarray):
                gradients.append(message)
            else:
                self._played[helper], self._hands[helper] = message
        return gradients

    def _learning(self) -> list[_Line]:
        return [helper for helper in self._hands if helper not in self._played]

    def _average_gradients(self) -> None:
        own = _gradients_of(self._weights)
        _fill(own, np.mean([_flat(own), *self._gradients()], axis=0))

    def _send_weights(self) -> None:
        weights = _flat(self._weights)
        for helper in self._learning():
            helper.send(weights)

    def hands_in_play(self) -> Hands:
        return self._own.hands_in_play() | {
            f"{key}-{number}": array
            for number, hands in enumerate(self._hands.values(), start=1)
            for key, array in hands.items()
        }

    def export(self, folder: Path) -> None:
        self._own.export(folder)


def serve() -> None:
    """A helper's whole life."""
    pipe = os.dup(1)
    os.dup2(2, 1)  # so that nothing more that is printed gets into the pipe
    os.write(pipe, _READY)
    line = _Line(sys.stdin.buffer, os.fdopen(pipe, "wb"))
    try:
        build, config = line.receive()
        torch.set_num_threads(config.threads)
        learner: Any = build(config)
        weights = list(learner.network.parameters())

        def step() -> None:
            line.send(_flat(_gradients_of(weights)))
            _fill(weights, line.receive())

        learner.optimizer.step = step
        line.send(learner.hands_in_play())
        while True:
            index, learning_rate, latest, hands = line.receive()
            _fill(weights, latest)
            for key, array in learner.hands_in_play().items():
                array[...] = hands[key]
            line.send((learner.play_and_learn(index, learning_rate), learner.hands_in_play()))
    except Exception as error:
        with contextlib.suppress(ChildProcessError):
            line.send(error)
        os._exit(1)  # Python's own exit would complain of a broken pipe


def _gradients_of(weights: Iterable[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]


@torch.no_grad()
def _flat(tensors: Iterable[Tensor]) -> NDArray[np.float32]:
    return torch.cat([tensor.ravel() for tensor in tensors]).cpu().numpy()


@torch.no_grad()
def _fill(tensors: list[Tensor], values: NDArray[np.float32]) -> None:
    parts = torch.tensor(values).split([tensor.numel() for tensor in tensors])
    torch._foreach_copy_(tensors, [*map(Tensor.view_as, parts, tensors)])
