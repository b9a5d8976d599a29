"""A policy's exact chance of each action, whichever way it answers."""

import numpy as np
from numpy.typing import ArrayLike

from golf_agents.benchmark.entrants import Entrant, Source, one_entrant
from golf_agents.benchmark.hands import Namer, PolicyError, among
from golf_agents.benchmark.playing import answer_of
from golf_agents.display.words import inline_board
from golf_agents.policies.answers import TOLERANCE, as_probabilities
from golf_agents.policies.layers import Layers
from golf_agents.policies.protocol import Masks, Policy, Probabilities
from golf_agents.policies.rollouts import Rollouts
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.stochastic import Stochastic
from golf_agents.solvers.values import observed_positions
from golf_env._native.positions import Bytes, legal_actions, tableau, to_observations
from golf_env.game import observed_rules
from golf_env.observation import decode
from golf_env.rules import DRAW, adjacency

_ROWS_AT_ONCE = 4096
_ROWS_TO_SHOW_DROPOUT = 256  # it moves nearly every row's probabilities, so a few will do
_FEWEST_ROWS_AGAIN = 16  # a lone state has no other order, so it is repeated


class UnknownProbabilities(PolicyError):
    """A policy's moves depend on more than the position, or on chances that it does not tell."""


def action_probabilities(
    policy: Source,
    observations: ArrayLike,
    rules: str | None = None,
    *,
    objective: str = "strokes",
    masks: ArrayLike | None = None,
    trust: bool = False,
) -> Probabilities:
    """The chance that a policy takes each action.

    Args:
        policy: a name or a callable. One that returns actions is taken as deterministic. It is a
            `ValueError` if asking twice gives other actions or probabilities. So is `rollouts`.
        observations: shape (n, 481), from any hands.
        rules: they must be given, since an observation does not tell them.
        objective: what `optimal` plays for.
        masks: the environment's, to catch the wrong `rules` or hidden counts, as `action_values`
            takes them.
        trust: lets an SB3 zip run its own pickled code.

    Returns:
        Shape (n, 8), with zeros where a hand is over.
    """
    rules = observed_rules(rules)
    positions = observed_positions(observations, rules, masks)
    return ExactPolicy(one_entrant(policy, rules, objective, trust=trust)).everywhere(positions)


class ExactPolicy:
    """An entrant as a function from positions to probabilities."""

    def __init__(self, entrant: Entrant) -> None:
        self._entrant, self.label, self.rules = entrant, entrant.label, entrant.spec.rules
        self._layers = Layers(entrant.build(0))
        self._policy = self._layers.inner
        if isinstance(self._policy, Rollouts):
            raise self.unknown("its moves depend on the stocks that its seed shuffles")
        if isinstance(self._policy, Stateful):
            raise self.unknown("it remembers, so its moves depend on more than the position")
        # A user's class is built anew with each seed, so its twin shows whether the seed matters.
        is_ours = type(self._policy).__module__.startswith("golf_agents.")
        self._twin = None if is_ours else Layers(entrant.build(1)).inner
        self._dtype = "int8" if is_ours else "float32"  # the first is quicker to write and to read
        self._asked_twice = 0  # rows

    def __reduce__(self) -> tuple[object, ...]:
        return ExactPolicy, (self._entrant,)  # a worker builds the policy for itself

    @property
    def is_deterministic(self) -> bool:
        """Whether that is known without asking it."""
        return self._twin is None and not self._layers.is_stochastic

    def prepare(self, root: Bytes) -> None:
        """Before it is asked about all that can follow `root`."""
        self._layers.prepare(root)

    def everywhere(self, positions: Bytes) -> Probabilities:
        """For any number of positions, finished ones too. Errors name the row."""
        legal = legal_actions(positions, adjacency(self.rules))
        probabilities, in_play = np.zeros(legal.shape), np.flatnonzero(legal.any(axis=1))
        for first in range(0, len(in_play), _ROWS_AT_ONCE):
            rows = in_play[first : first + _ROWS_AT_ONCE]
            name = among(rows, "row {}".format)
            probabilities[rows] = self(positions[rows], legal[rows], name=name)
        return probabilities

    def __call__(
        self, positions: Bytes, masks: Masks, *, twice: bool = True, name: Namer | None = None
    ) -> Probabilities:
        """For a batch of hands in play. With `twice`, a user's policy must answer alike again.

        The second time the rows come in another order, since a policy that samples with the same
        key in each call would give the same batch the same answers.
        """
        name = name or (lambda row: _spelled_out(positions[row]))
        return self._layers.probabilities(
            lambda rows: self._own(positions[rows], masks[rows], among(rows, name), twice=twice),
            positions,
            masks,
        )

    def _own(self, positions: Bytes, masks: Masks, name: Namer, *, twice: bool) -> Probabilities:
        """The policy's probabilities, without what its suffixes add."""

        def ask(policy: Policy, positions: Bytes, masks: Masks, name: Namer) -> np.ndarray:
            answer = policy.probabilities if isinstance(policy, Stochastic) else policy
            observations = to_observations(positions, self._dtype)
            return answer_of(answer, observations, masks, self.label, name)

        answer = ask(self._policy, positions, masks, name)
        probabilities = as_probabilities(answer)
        twin = self._twin
        is_trusted = (
            answer.ndim == 2 and twin is self._policy and self._asked_twice >= _ROWS_TO_SHOW_DROPOUT
        )
        if twice and twin is not None and not is_trusted:
            self._asked_twice += len(masks)
            rows = np.resize(np.arange(len(masks))[::-1], max(len(masks), _FEWEST_ROWS_AGAIN))
            again = ask(twin, positions[rows], masks[rows], among(rows, name))
            changes = as_probabilities(again) - probabilities[rows]
            if (row := _first_change(positions[rows], changes)) is not None:
                advice = (
                    "Return the probabilities that it samples from, as floats of shape (n, 8)"
                    if answer.ndim == 1
                    else "They must follow from the position alone, and not from dropout or a seed"
                )
                raise self.unknown(
                    f"it is not deterministic, since it gave two answers on "
                    f"{name(int(rows[row]))}. {advice}"
                )
        return probabilities

    def unknown(self, reason: str) -> UnknownProbabilities:
        return UnknownProbabilities(
            f"the probabilities of policy {self.label} cannot be known: {reason}"
        )


def _first_change(positions: Bytes, changes: Probabilities) -> int | None:
    """Equal columns count as one move, since a network's rounding may pick among them."""
    for row in np.flatnonzero((np.abs(changes) > TOLERANCE).any(axis=1)).tolist():
        columns = tableau(positions[row, None])[0]
        are_equal = (columns[:, None] == columns).all(axis=2)
        if np.abs(are_equal @ changes[row, :DRAW]).max() > TOLERANCE:
            return row
    return None


def _spelled_out(position: Bytes) -> str:
    return f"the position '{inline_board(decode(to_observations(position[None])[0]))}'"
