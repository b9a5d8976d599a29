"""Exact evaluation: what it costs, and the pictures of the examples that rest on it."""

import contextlib
import resource
import runpy
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import loky
import numpy as np
from scipy.sparse import diags_array, eye_array, kron
from scipy.sparse.linalg import spsolve_triangular

from golf_agents import evaluate, finite_mdp, load_policy
from golf_env import Board, numbered_deal
from measure.common import DOCS, markdown

_FULL_DEALS, _SMALL_DEALS = range(10_001, 10_007), range(10_001, 10_021)


def evaluation_costs() -> str:
    """In processor time, so that a busy machine favours neither side of a ratio."""
    header = ["policy and size", "states a layout", "seconds a layout", "against", "ratio", "peak"]
    return markdown(header, [_alone(_full_layouts), _small_layouts(), _alone(_past_the_limit)])


def _alone(row: Callable[[], list[str]]) -> list[str]:
    """In a process of its own, so that the peak of memory is this work's."""
    with loky.ProcessPoolExecutor(1) as fresh:
        return fresh.submit(row).result()


def _peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB"


def _full_layouts() -> list[str]:
    policy, inside = load_policy("longest-chain"), []

    def timed_policy(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        seconds, actions = _timed(policy, observations, masks)
        inside.append(seconds)
        return actions

    evaluate(timed_policy, _FULL_DEALS[0], size="small")  # compiles
    inside.clear()
    runs = [_timed(lambda d: len(evaluate(timed_policy, d).occupancy), d) for d in _FULL_DEALS]
    seconds, states = zip(*runs, strict=True)
    return [
        "`longest-chain`, full",
        f"{min(states) / 1e6:.1f}–{max(states) / 1e6:.1f} million",
        f"{np.mean(seconds):.1f}",
        "the time inside the policy",
        f"{sum(seconds) / sum(inside):.2f}× as long",
        _peak(),
    ]


def _past_the_limit() -> list[str]:
    evaluate("random", _FULL_DEALS[0], size="small")  # compiles
    began = time.process_time()
    try:
        evaluate("random", _FULL_DEALS[0])
    except ValueError:
        seconds = f"{time.process_time() - began:.1f}"
        return ["`random`, full, until it is refused", "too many", seconds, "–", "–", _peak()]
    raise SystemExit("random no longer passes the limit on a full layout")


def _small_layouts() -> list[str]:
    boards = [numbered_deal(deal, "small") for deal in _SMALL_DEALS]
    evaluate("random", boards[0]), _random_by_sparse_solve(boards[0])  # compiles
    ours, theirs, states = [], [], []
    for board in boards:
        (own, found), (other, strokes) = (
            _timed(evaluate, "random", board),
            _timed(_random_by_sparse_solve, board),
        )
        assert abs(found.strokes - strokes) < 1e-9
        ours.append(own)
        theirs.append(other)
        states.append(len(found.occupancy))
    return [
        "`random`, small",
        f"{min(states):,}–{max(states):,}",
        f"{np.mean(ours):.3f}",
        "`finite_mdp` and a sparse solve",
        f"{sum(theirs) / sum(ours):.1f}× as fast",
        "–",
    ]


def _random_by_sparse_solve(board: Board) -> float:
    """Every move leads to a later state, so the system is triangular, which is the quickest."""
    mdp = finite_mdp(board)
    chances = mdp.masks / mdp.masks.sum(axis=1, keepdims=True).clip(1)
    by_state = kron(eye_array(len(mdp)), np.ones((1, 8)), "csr") @ diags_array(chances.ravel())
    system = eye_array(len(mdp), format="csr") - by_state @ mdp.transitions
    returns = spsolve_triangular(system, (chances * mdp.rewards).sum(axis=1), lower=False)
    return sum(map(len, board.columns)) - returns[0]


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def _example(name: str) -> None:
    """Run it as it is, and keep its picture."""
    script, picture = DOCS.parent / "examples" / f"{name}.py", f"{name}.png"
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.object(sys, "argv", [script.name]),
    ):
        runpy.run_path(str(script), run_name="__main__")
        (DOCS / picture.replace("_", "-")).write_bytes(Path(picture).read_bytes())


def off_policy() -> None:
    _example("off_policy")


def gae_gradient() -> None:
    _example("gae_gradient")
