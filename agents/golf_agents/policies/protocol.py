"""What a policy is, and the parts that the built-in ones share."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from golf_env._native.positions import ROW, WASTE, Bytes, from_observations
from golf_env._native.runs import Runs
from golf_env.cards import NO_CARD
from golf_env.rules import ACTIONS, DRAW, adjacency, check_rules
from golf_env.sizes import Size, as_size

Observations = NDArray[np.float32]  # (n, 481)
Masks = NDArray[np.bool_]  # (n, 8)
Actions = NDArray[np.int64]  # (n,)
Probabilities = NDArray[np.float64]  # (n, 8)
Costs = NDArray[np.float64]

Policy = Callable[[Observations, Masks], Any]  # it returns actions or probabilities


class TrainedFor(NamedTuple):
    """The game that a policy knows. What it does not know is None."""

    rules: str | None = None
    size: Size | None = None

    @classmethod
    def of(cls, game: Mapping[str, Any]) -> "TrainedFor":
        """From the note that an environment leaves on its observation space."""
        rules, size = game.get("rules"), game.get("size")
        return cls(rules and check_rules(rules), size and as_size(size))


class PriorsAndValues(NamedTuple):
    """What a trained agent offers to a search. Where a hand is over, both are zero."""

    priors: NDArray[np.float64]  # (n, 8); they add up to 1 over the legal actions
    values: NDArray[np.float64]  # (n,): the return still to come

    @classmethod
    def of(cls, logits: Costs, legal: Masks, values: Costs) -> "PriorsAndValues":
        in_play = legal.any(axis=1)
        priors = np.zeros(legal.shape)
        priors[in_play] = softmax(np.where(legal, logits, -np.inf)[in_play], axis=1)
        return cls(priors, np.where(in_play, values, 0.0))


def check_masks(observations: ArrayLike, masks: ArrayLike) -> Masks:
    legal, rows = np.asarray(masks, bool), np.shape(observations)[:1]
    if legal.shape != (*rows, ACTIONS):
        raise ValueError(
            f"a policy takes a batch: observations (n, 481) and masks (n, {ACTIONS}), "
            f"not {np.shape(observations)} and {legal.shape}"
        )
    return legal


def check_rules_agree(actions: Actions, masks: Masks, rules: str) -> Actions:
    """For a policy that works out the legal actions by itself."""
    if not masks[np.arange(len(actions)), actions].all():
        raise ValueError(f"this policy was made for {rules} rules, and the masks disagree")
    return actions


def best_legal(scores: ArrayLike, masks: Masks) -> Actions:
    """The legal action of highest score; the first on a tie."""
    finite = np.nan_to_num(np.asarray(scores, np.float64), nan=-1e300, neginf=-1e300)
    return np.where(masks, finite, -np.inf).argmax(axis=1)


class RunChooser:
    """A policy that gives every run a cost, and plays the first card of the cheapest."""

    def __init__(self, rules: str, seed: int = 0) -> None:
        self.rules = rules
        self._adjacency = adjacency(rules)

    def costs(self, positions: Bytes, runs: Runs) -> ArrayLike:
        raise NotImplementedError

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal, positions = check_masks(observations, masks), from_observations(observations)
        actions = np.full(len(positions), DRAW, np.int64)
        has_choice = legal[:, :DRAW].any(axis=1)
        if has_choice.any():
            runs = Runs.of(positions[has_choice], self._adjacency)
            costs = self.costs(positions[has_choice], runs)
            actions[has_choice] = runs.first_actions[runs.cheapest(costs)]
        return check_rules_agree(actions, legal, self.rules)


class Memo:
    """Remembers a costly function of afterstates.

    A policy is asked again after each card, and the afterstates are then among those that it has
    just valued.
    """

    _CAPACITY = 200_000

    def __init__(self, function: Callable[[Bytes], Costs]) -> None:
        self._function = function
        self._known: dict[bytes, float] = {}

    def __call__(self, afterstates: Bytes) -> Costs:
        rows = afterstates.copy()
        rows[:, WASTE] = NO_CARD  # the draw is about to cover it
        keys = rows.view(f"V{ROW}").ravel().tolist()
        if len(self._known) > self._CAPACITY:
            self._known.clear()
        new = {key: index for index, key in enumerate(keys) if key not in self._known}
        if new:
            values = self._function(rows[list(new.values())])
            self._known.update(zip(new, values.tolist(), strict=True))
        return np.fromiter(map(self._known.__getitem__, keys), np.float64, len(keys))
