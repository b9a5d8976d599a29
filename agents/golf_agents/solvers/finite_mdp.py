"""One layout as a finite MDP, for tabular methods and for teaching."""

import functools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from golf_agents.objectives import paid_by
from golf_agents.solvers.hidden.afterstates import afterstate_keys, solve_afterstates
from golf_agents.solvers.hidden.choices import Choices
from golf_env._native.positions import (
    STOCK_LEFT,
    STROKES,
    WASTE,
    Bytes,
    Flags,
    Ints,
    after_moving,
    from_observations,
    legal_actions,
    position_of,
    to_observations,
    unseen,
)
from golf_env.boards import BoardLike, as_board
from golf_env.cards import RANKS
from golf_env.game import rules_for
from golf_env.rules import ACTIONS, DRAW, adjacency

Returns = NDArray[np.float64]  # in the environment's rewards, unlike values

MOST_STATES = 1_000_000
_STATES_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class FiniteMDP:
    """Every state that a layout can reach. State 0 is the start, and the discount is 1.

    Every move leads to a state with a higher number, so one backward pass solves it.
    """

    transitions: csr_array  # (states * 8, states); row `8 * s + a` is empty if `a` is illegal
    rewards: Returns = field(repr=False)  # (states, 8)
    masks: Flags = field(repr=False)  # (states, 8); all false where the hand is over
    q_star: Returns = field(repr=False)  # (states, 8), from the solver; NaN where illegal
    _positions: Bytes = field(repr=False)

    def __len__(self) -> int:
        return len(self.masks)

    @property
    def v_star(self) -> Returns:
        """(states,): the best return from each, which is 0 where the hand is over."""
        return np.nan_to_num(np.fmax.reduce(self.q_star, axis=1))

    @functools.cached_property
    def observations(self) -> NDArray[np.int8]:
        """(states, 481)."""
        return to_observations(self._positions, "int8")

    def states_of(self, observations: ArrayLike) -> Ints:
        """Look states up. One that this layout cannot reach is a `ValueError`.

        Args:
            observations: shape (n, 481).

        Returns:
            The number of the state that each shows.
        """
        positions, (keys, order) = from_observations(observations), self._sorted_keys
        states = order[keys.searchsorted(_keys(positions)).clip(max=len(self) - 1)]
        if (strangers := (self._positions[states] != positions).any(axis=1)).any():
            raise ValueError(f"row {strangers.argmax()} is no state of this layout")
        return states

    @functools.cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = _keys(self._positions)
        return np.sort(keys), keys.argsort()


def finite_mdp(start: BoardLike, rules: str | None = None, reward: str = "cards") -> FiniteMDP:
    """The MDP of `gym.make("Golf-v0", boards=[start], reshuffle=True)`, with its exact Q*.

    A layout that can reach more than a million states is refused. A small one has about 100,000,
    and a full one far more.

    Args:
        start: a deal number, `Board`, `Game` or board text.
        rules: by default a `Game`'s own, or else `strict`.
        reward: the environment's, `cards` or `win`.

    Returns:
        Its transitions, rewards and masks as arrays, with Q* and V*.
    """
    rules, objective = rules_for([start], rules), paid_by(reward)
    root = position_of(as_board(start))
    positions, transitions = _explore(root, adjacency(rules))
    masks, strokes = legal_actions(positions, adjacency(rules)), positions[:, STROKES, None]
    plays = masks & (np.arange(ACTIONS) != DRAW)

    costs, _ = solve_afterstates(root, rules, objective, afterstates=positions)
    parts = np.array_split(positions, 1 + len(positions) // _STATES_AT_ONCE)
    values = np.concatenate([Choices(part, rules).values(costs, objective) for part in parts])
    rewards, q_star = objective.rewards(plays, strokes), objective.returns(values, strokes)
    return FiniteMDP(transitions, rewards, masks, q_star, positions)


def _explore(root: Bytes, follows: Flags) -> tuple[Bytes, csr_array]:
    """Breadth first. Each move takes one card, so no state lies in two layers."""
    layers, edges, first = [root[None]], [], 0
    while len(layer := layers[-1]):
        legal = legal_actions(layer, follows)
        # An outcome is a column to play or, from DRAW on, a rank to draw.
        chances = np.hstack(
            [legal[:, :DRAW], legal[:, DRAW:] * unseen(layer) / layer[:, STOCK_LEFT, None].clip(1)]
        )
        rows, outcomes = np.nonzero(chances)
        actions, ranks = outcomes.clip(max=DRAW), outcomes - DRAW
        after = after_moving(layer[rows], actions, ranks)
        _, firsts, targets = np.unique(_keys(after), return_index=True, return_inverse=True)
        sources, first = ACTIONS * (first + rows) + actions, first + len(layer)
        if first + len(firsts) > MOST_STATES:
            raise ValueError(
                f"this layout has more than {MOST_STATES:,} states, the most that a finite MDP "
                'may have: take a smaller one, such as golf_env.numbered_deal(n, "small")'
            )
        edges.append((chances[rows, outcomes], sources, first + targets))
        layers.append(after[firsts])
    probabilities, *pairs = map(np.concatenate, zip(*edges, strict=True))
    return np.concatenate(layers), csr_array((probabilities, pairs), (ACTIONS * first, first))


def _keys(positions: Bytes) -> Ints:
    return RANKS * afterstate_keys(positions) + positions[:, WASTE]
