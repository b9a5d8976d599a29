"""The two passes over the states that a policy can reach.

Every move goes down one level, so a hand has at most 51. Going forward, each level's chances are
pushed on to the next, and equal states merge. Returns come back the same way.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from golf_agents.evaluation.probabilities import ExactPolicy
from golf_agents.evaluation.states import Floats, Keys, Layout, keys_of, levels_of, masks_of
from golf_agents.evaluation.totals import Totals
from golf_agents.objectives import Objective
from golf_agents.policies.protocol import Probabilities
from golf_env._native.compiled import compiled
from golf_env._native.positions import Bytes, Ints
from golf_env.cards import TABLEAU
from golf_env.rules import ACTIONS, DRAW

MOST_STATES = 50_000_000
_STATES_AT_ONCE = 8192  # so that their observations stay in the processor's cache
_WAYS_OUT = (
    "Take a smaller game (--size small or medium), a later position or a deterministic policy; "
    "sample hands with `golf review`"
)

LevelProgress = Callable[[int, int], None]  # the levels that are done, and all of them


class States(NamedTuple):
    """Some states of one level, and what the policy does in them."""

    level: int
    keys: Keys
    occupancy: Floats  # the chance of coming to each
    moves: Ints  # `8 * row + action`, for each action that it may take
    probabilities: Floats  # of those


class Explorer:
    """Follows a policy through the states under one root."""

    def __init__(
        self,
        policy: ExactPolicy,
        root: Bytes,
        most_states: int = MOST_STATES,
        progress: LevelProgress | None = None,
    ) -> None:
        self.layout = Layout(root, policy.rules)
        self.distribution = np.zeros(TABLEAU + 1)  # by final strokes, once `forward` has ended
        self._policy, self._root = policy, root
        self._most_states, self._progress = most_states, progress

    def from_root(self) -> Iterator[States]:
        root = self._root[None]
        return self.forward({int(levels_of(root)[0]): (keys_of(root), np.ones(1))})

    def forward(self, starts: dict[int, tuple[Keys, Floats]]) -> Iterator[States]:
        """Every state in which it may have to move, from some starts and their chances by level."""
        try:
            self._policy.prepare(self._root)
            yield from self._levels(starts)
        except MemoryError as error:
            raise MemoryError(f"{error}. {_WAYS_OUT}") from None

    def _levels(self, starts: dict[int, tuple[Keys, Floats]]) -> Iterator[States]:
        arrivals, seen, top = Totals(), 0, max(starts)
        for level in range(top, -1, -1):
            if self._progress:
                self._progress(top - level, top + 1)
            if level in starts:
                arrivals.add(*starts[level])
            keys, chances = arrivals.items()
            del arrivals  # before the next table takes its memory
            arrivals, seen = Totals(len(keys)), seen + len(keys)
            for first in range(0, len(keys), _STATES_AT_ONCE):
                some = slice(first, first + _STATES_AT_ONCE)
                # Asking twice everywhere would double the time, so each level gives a sample.
                states = self._decide(level, keys[some], chances[some], twice=not first)
                flows = states.occupancy[states.moves // ACTIONS] * states.probabilities
                arrivals.add(*self.layout.outcomes(states.keys, states.moves, flows)[1:])
                if seen + len(arrivals) > self._most_states:
                    raise self._too_many()
                yield states
        if self._progress:
            self._progress(top + 1, top + 1)

    def _decide(self, level: int, keys: Keys, chances: Floats, *, twice: bool) -> States:
        """It asks the policy only where there is a choice."""
        legal, strokes = self.layout.legal_bits_and_strokes(keys)
        if not legal.all():
            over, in_play = np.flatnonzero(legal == 0), np.flatnonzero(legal)
            self.distribution += np.bincount(strokes[over], chances[over], TABLEAU + 1)
            keys, chances, legal = keys[in_play], chances[in_play], legal[in_play]
        answers = np.empty((0, ACTIONS))
        if len(choices := np.flatnonzero(np.bitwise_count(legal) > 1)):
            positions = self.layout.positions(keys[choices])
            answers = self._policy(positions, masks_of(legal[choices]), twice=twice)
        return States(level, keys, chances, *_moves(legal, choices, answers))

    def _too_many(self) -> ValueError:
        return ValueError(
            f"policy {self._policy.label} can reach more than {self._most_states:,} states of one "
            f"layout, the most for an exact evaluation. {_WAYS_OUT}; or raise the limit "
            "(--most-states, or most_states=) if you have the memory"
        )

    def action_returns(self, positions: Bytes, objective: Objective, gamma: float) -> Floats:
        """Q, for positions that are in play: (n, 8), with NaN where an action is illegal."""
        levels, asked = levels_of(positions), {}
        for level in np.unique(levels).tolist():
            rows = np.flatnonzero(levels == level)
            keys = keys_of(positions[rows])
            legal = masks_of(self.layout.legal_bits_and_strokes(keys)[0])
            asked[level] = rows, keys, np.flatnonzero(legal)
        starts = {
            level - 1: self.layout.outcomes(keys, moves, np.ones(len(moves)))[1:]
            for level, (_, keys, moves) in asked.items()
        }
        # The moves of a batch are small numbers, and there may be millions of them to hold.
        path = [
            (each.level, each.keys, each.moves.astype(np.uint16), each.probabilities)
            for each in self.forward(starts)
        ]

        def returns_of(keys: Keys, moves: Ints, later: Totals) -> Floats:
            sources, targets, chances = self.layout.outcomes(keys, moves, np.ones(len(moves)))
            strokes = self.layout.legal_bits_and_strokes(keys)[1][moves // ACTIONS]
            rewards = objective.rewards(moves % ACTIONS != DRAW, strokes)
            return rewards + gamma * np.bincount(sources, chances * later[targets], len(moves))

        q, later = np.full((len(positions), ACTIONS), np.nan), Totals()  # finished hands give 0
        for level in range(max(asked) + 1):
            if level in asked:
                rows, keys, moves = asked[level]
                q[rows[moves // ACTIONS], moves % ACTIONS] = returns_of(keys, moves, later)
            values = Totals(sum(len(keys) for its_level, keys, *_ in path if its_level == level))
            while path and path[-1][0] == level:
                _, keys, short_moves, probabilities = path.pop()
                moves = short_moves.astype(np.int64)
                weighted = probabilities * returns_of(keys, moves, later)
                values.add(keys, np.bincount(moves // ACTIONS, weighted, len(keys)).astype(float))
            later = values
        return q


@compiled
def _moves(legal_bits: Bytes, choices: Ints, answers: Probabilities) -> tuple[Ints, Floats]:
    """`States.moves` and their probabilities: the forced moves, and then those of the answers."""
    most, count = len(legal_bits) + answers.size, np.uint64(0)
    moves, probabilities = np.empty(most, np.int64), np.empty(most)
    for row, bits in enumerate(legal_bits):
        moves[count], probabilities[count] = ACTIONS * row + trailing_zeros(bits), 1.0
        count += np.uint64(bits & bits - 1 == 0)  # what is not wanted is written over: no branch
    for index, row in enumerate(choices):
        for action in range(ACTIONS):
            moves[count], probabilities[count] = ACTIONS * row + action, answers[index, action]
            count += np.uint64(answers[index, action] > 0)
    return moves[:count].copy(), probabilities[:count].copy()
