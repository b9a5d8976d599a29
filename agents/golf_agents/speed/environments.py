"""Speed, always as a ratio to a peer that is timed in the same run.

Actions are chosen beforehand, so that only the environments are timed. Golf's are random legal
ones: an ignored action would be cheaper. Resets are included, and every array is fresh
unless the row says otherwise.
"""

import time
from collections.abc import Callable, Iterator
from timeit import timeit
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import golf_env  # noqa: F401  (it registers the ids)
from golf_env.observation import CELLS

BATCH = 1024

Timed = Callable[[], float]  # does some work, and gives its steps a second


class Speed(NamedTuple):
    name: str
    steps_per_second: float
    peer: str
    peer_steps_per_second: float

    @property
    def ratio(self) -> float:
        return self.steps_per_second / self.peer_steps_per_second


def environment_speeds(seconds: float = 2.0) -> Iterator[Speed]:
    """Each group is timed in turns for about `seconds` a contender, and the medians are given."""
    single = {"single environment": _single("Golf-v0")}
    yield from race(single, "CartPole-v1", _single("CartPole-v1"), seconds)
    many = f"{BATCH:,} environments"
    batches = {
        f"{many}, int8": _vector("Golf-v0", dtype="int8"),
        f"{many}, float32": _vector("Golf-v0"),
        f"{many}, int8, from 1,000 deals": _vector(
            "Golf-v0", dtype="int8", deals=range(20_001, 21_001)
        ),
        f"{many}, float32, copy=False": _vector("Golf-v0", copy=False),
    }
    for dtype in ("int8", "float32"):
        batches[f"a copy of the observations, {dtype}"] = _copy(dtype)
    yield from race(batches, "vectorised CartPole", _vector("CartPole-v1"), seconds)


def race(contenders: dict[str, Timed], peer: str, peer_work: Timed, seconds: float) -> list[Speed]:
    everyone = {peer: peer_work, **contenders}
    rates: dict[str, list[float]] = {name: [] for name in everyone}
    deadline = time.perf_counter() + seconds * len(everyone)
    while len(rates[peer]) < 3 or time.perf_counter() < deadline:
        for name, work in everyone.items():
            rates[name].append(work())
    medians = {name: float(np.median(values)) for name, values in rates.items()}
    return [Speed(name, medians[name], peer, medians[peer]) for name in contenders]


def _random_actions(rng: np.random.Generator, info: dict[str, Any], shape: tuple[int, ...]) -> Any:
    masks = info.get("action_mask", np.ones((*shape, 2)))
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


def _single(name: str, steps: int = 5000) -> Timed:
    env, rng, actions = gymnasium.make(name).unwrapped, np.random.default_rng(0), []
    _, info = env.reset(seed=0)
    for _ in range(steps):
        actions.append(int(_random_actions(rng, info, ())))
        _, _, terminated, _, info = env.step(actions[-1])
        if terminated:
            _, info = env.reset()

    def play() -> None:
        for action in actions:
            if env.step(action)[2]:
                env.reset()

    return lambda: steps / timeit(play, lambda: env.reset(seed=0), number=1)


def _vector(name: str, steps: int = 500, **keywords: Any) -> Timed:
    envs = gymnasium.make_vec(name, BATCH, vectorization_mode="vector_entry_point", **keywords)
    rng, actions = np.random.default_rng(0), []
    _, info = envs.reset(seed=0)
    for _ in range(steps):
        actions.append(_random_actions(rng, info, (BATCH,)))
        info = envs.step(actions[-1])[4]

    def play() -> None:
        for batch in actions:
            envs.step(batch)

    return lambda: steps * BATCH / timeit(play, lambda: envs.reset(seed=0), number=1)


def _copy(dtype: str, steps: int = 200) -> Timed:
    observations = np.ones((BATCH, CELLS), dtype)
    return lambda: steps * BATCH / timeit(observations.copy, number=steps)
