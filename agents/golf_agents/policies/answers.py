"""A policy answers with actions or with probabilities: checking either, and sampling."""

from typing import Any

import numpy as np

from golf_agents.policies.protocol import Actions, Masks, Probabilities
from golf_env._native.compiled import compiled
from golf_env.rules import ACTIONS, DRAW

Answer = Actions | Probabilities

TOLERANCE = 1e-4  # of a row's sum
_ONE_HOT, _ONES = np.eye(ACTIONS), np.ones(ACTIONS)
_STREAM = 3  # so that a policy which is seeded with the same number gets other bits
_TO_MASK = (
    ". The model takes no mask: for its best legal action, add +masked to the name of its zip. "
    "Or train one that masks itself, with sb3_model"
)


class BadAnswer(ValueError):
    """What a policy did wrong, and in which row if it was one. The asker knows whose hand it is."""

    def __init__(self, fault: str, detail: str, row: int | None = None) -> None:
        super().__init__(fault, detail, row)
        self.row = row

    def among(self, rows: Actions) -> "BadAnswer":
        """The same fault in a larger batch, of which the policy was shown these rows."""
        fault, detail, row = self.args
        return BadAnswer(fault, detail, None if row is None else int(rows[row]))

    def on(self, place: str) -> str:
        return f"{self.args[0]} on {place}{self.args[1]}"

    def __str__(self) -> str:
        return "the policy " + self.on("this batch" if self.row is None else f"row {self.row}")


class Unmasked(np.ndarray):
    """The answer of a model that took no mask. If it is illegal, the error says what to do."""


class Sampler:
    """Takes actions by their probabilities. A seed gives the same ones in every NumPy."""

    def __init__(self, seed: int = 0, stream: int = 0) -> None:
        self._bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(_STREAM, stream)))

    def __call__(self, answer: Answer) -> Actions:
        if answer.ndim == 1:
            return answer.astype(np.int64, copy=False)
        uniform, reached = (self._bits.random_raw(len(answer)) >> 11) / 2**53, answer.cumsum(axis=1)
        return (reached / reached[:, -1:] > uniform[:, None]).argmax(axis=1)


def uniform_over(masks: Masks) -> Probabilities:
    chances = masks.astype(np.float64)
    chances /= (chances @ _ONES)[:, None]
    return chances


def as_probabilities(answer: Answer) -> Probabilities:
    if answer.ndim == 1:
        return _ONE_HOT.take(np.asarray(answer, np.int64), axis=0)
    return np.asarray(answer, np.float64)


def checked(answer: Any, masks: Masks, ignored: Masks | bool = False) -> Answer:
    """Legal actions, or probabilities that add up to 1. An ignored row gets a stand-in."""
    rows, advice = len(masks), _TO_MASK * isinstance(answer, Unmasked)
    try:
        array = np.asarray(answer)
    except Exception:
        array = np.array(None)
    if array.shape == (rows,) and array.dtype.kind in "iu":
        return _checked_actions(array, masks, ignored, advice)
    if array.shape == masks.shape and array.dtype.kind == "f":
        return _checked_probabilities(array.astype(np.float64, "C"), masks, ignored, advice)
    found = f"{answer!r:.60}" if array.dtype == object else f"{array.dtype} of shape {array.shape}"
    raise BadAnswer(
        f"returned {found}",
        f": expected integers of shape ({rows},), or float probabilities of shape {masks.shape}",
    )


def _checked_actions(given: Actions, masks: Masks, ignored: Masks | bool, advice: str) -> Actions:
    actions = given.astype(np.int64)
    if np.any(ignored):
        actions[ignored] = masks[ignored].argmax(axis=1)
    if (row := _first_illegal(actions, masks)) < len(masks):
        detail = _legal_ones(masks[row]) + advice
        raise BadAnswer(f"chose the illegal action {given[row]}", detail, row)
    return actions


@compiled
def _first_illegal(actions: Actions, masks: Masks) -> int:
    for row, action in enumerate(actions):
        if not (0 <= action <= DRAW and masks[row, action]):
            return row
    return len(actions)


def _checked_probabilities(
    chances: Probabilities, masks: Masks, ignored: Masks | bool, advice: str
) -> Probabilities:
    if np.any(ignored):
        chances[ignored] = uniform_over(masks[ignored])
    if (row := _normalise(chances, masks)) == len(masks):
        return chances
    for faults, detail in (
        (~(chances[row] >= 0), ": expected probabilities, and not logits or Q-values"),
        ((chances[row] > 0) & ~masks[row], _legal_ones(masks[row]) + advice),
    ):
        for action in np.flatnonzero(faults):
            fault = f"gave action {action} the probability {chances[row, action]:.4g}"
            raise BadAnswer(fault, detail, row)
    total = sum(chances[row].tolist())
    raise BadAnswer(f"gave probabilities that add up to {total:.6g}", ", and not 1", row)


@compiled
def _normalise(chances: Probabilities, masks: Masks) -> int:
    """Make each row add up to 1 exactly. It gives the rows done before one that is unsound."""
    for row in range(len(chances)):
        total, sound = 0.0, True
        for action in range(ACTIONS):
            total += chances[row, action]
            sound &= (chances[row, action] == 0) | (chances[row, action] > 0) & masks[row, action]
        if not (sound and abs(total - 1) <= TOLERANCE):
            return row
        for action in range(ACTIONS):
            chances[row, action] /= total
    return len(chances)


def _legal_ones(mask: Masks) -> str:
    return f", where the legal ones were {np.flatnonzero(mask).tolist()}"
