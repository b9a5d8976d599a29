"""What best play is after: the fewest strokes, or the best chance of holing out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env.cards import TABLEAU
from golf_env.checks import one_of


class Objective(str):
    """It is its own name, so keywords and files take it as it is.

    A hand's outcome is its strokes, or 1 for holing out. A value is an expected outcome.
    """

    sign: int  # a cost, which best play minimises, is `sign * value`
    most: int  # the largest value
    is_share: bool  # whether values are chances, which are written as percentages
    reward: str  # the environment's keyword for it
    unit: str  # of losses and regret
    value_name: str
    value_key: str  # the same in JSON
    metric: str  # the mean outcome, in results
    outcome_name: str
    strokes_name: str  # the word for them, which only mean something where they are the score
    better: str  # which way is good, in words

    def outcomes(self, strokes: ArrayLike) -> NDArray[np.int64]:
        raise NotImplementedError

    def rewards(self, plays: ArrayLike, strokes: ArrayLike) -> NDArray[np.float64]:
        """What moves pay: whether each plays a card, and the strokes before it."""
        return self.returns(self.outcomes(np.subtract(strokes, plays)), strokes)

    def returns(self, values: ArrayLike, strokes: ArrayLike) -> NDArray[np.float64]:
        """Values as the reward still to come, from positions that have these strokes now."""
        now, expected = self.outcomes(strokes).astype(np.float64), np.asarray(values, np.float64)
        return self.sign * now - self.sign * expected

    def text(self, value: float, *, signed: bool = False) -> str:
        return format(value, "+" * signed + ("z.1%" if self.is_share else "z.2f"))


class _Strokes(Objective):
    sign, most, is_share, reward = 1, TABLEAU, False, "cards"
    unit, value_name, value_key = "strokes", "expected strokes", "expected_strokes"
    outcome_name, better, metric = "strokes", "fewer is better", "mean_strokes"
    strokes_name = "strokes"

    def outcomes(self, strokes: ArrayLike) -> NDArray[np.int64]:
        return np.asarray(strokes, np.int64)


class _Win(Objective):
    sign, most, is_share, reward = -1, 1, True, "win"
    unit, value_name, value_key = "chance of holing out", "chance of holing out", "win_probability"
    outcome_name, better, metric = "result", "more is better", "win_rate"
    strokes_name = "cards left"

    def outcomes(self, strokes: ArrayLike) -> NDArray[np.int64]:
        return np.asarray(np.equal(strokes, 0), np.int64)


FEWEST_STROKES, HOLING_OUT = OBJECTIVES = _Strokes("strokes"), _Win("win")


def as_objective(name: Any) -> Objective:
    return OBJECTIVES[OBJECTIVES.index(one_of("objective", name, OBJECTIVES))]


def paid_by(reward: Any) -> Objective:
    """The objective that one of the environment's rewards stands for."""
    rewards = [each.reward for each in OBJECTIVES]
    return OBJECTIVES[rewards.index(one_of("reward", reward, rewards))]
