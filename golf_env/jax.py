"""Golf as pure JAX functions, for `jit` and `vmap`. It needs the `[jax]` extra.

A state holds no stock order: a draw takes its card from the unseen ranks, by the step's key.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from golf_env.cards import COLUMNS, DEPTH, NO_CARD, RANKS, TABLEAU
from golf_env.deals import lay_out
from golf_env.observation import CELLS, GRID, UNSEEN_ROW, WASTE_ROW, decode
from golf_env.rules import ACTIONS, DRAW, adjacency, check_rules
from golf_env.sizes import as_size

try:
    import jax
    import jax.numpy as jnp
    from jax import Array
except ModuleNotFoundError as error:
    raise ImportError(
        'golf_env.jax needs JAX: run pip install ".[jax]" in the golf-env checkout'
    ) from error

__all__ = ["Golf", "Position", "State"]

_DEALS_AT_ONCE = 32  # about as many of 1,024 hands as end in one step


class Position(NamedTuple):
    """What a player sees. The stock has no order."""

    tableau: Array  # int8 (7, 5): ranks from the exposed card down, and then NO_CARD
    waste: Array  # int8 (): its top's rank
    unseen: Array  # int8 (13,): the stock's cards of each rank


class State(NamedTuple):
    """A hand in play: its position, and what the last step returned."""

    position: Position
    observation: Array  # float32 (481,), as in the Gymnasium environment
    legal_action_mask: Array  # bool (8,); all true once the hand is over
    reward: Array  # float32 (): 1 if the last step played a card
    terminated: Array  # bool ()

    @property
    def strokes(self) -> Array:
        return (self.position.tableau != NO_CARD).sum(axis=(-2, -1))


@dataclass(frozen=True)
class Golf:
    """Each method is for one hand, but for `step_and_reset`. An illegal action changes nothing.

    Args:
        rules: `strict`, `queens` or `wrap`.
        size: `full`, `medium`, `small` or a `Size`.
    """

    rules: str = "strict"
    size: Any = "full"

    def __post_init__(self) -> None:
        check_rules(self.rules)
        object.__setattr__(self, "size", as_size(self.size))

    def init(self, key: Array) -> State:
        """Deal a uniform shuffle.

        Args:
            key: a JAX random key.

        Returns:
            The hand before its first move.
        """
        return self._state(self._deal(key))

    def from_observation(self, observation: Any) -> State:
        """Start from a position. Its values are checked unless they are traced.

        Args:
            observation: shape (481,).

        Returns:
            The state that it shows.
        """
        if jnp.shape(observation) != (CELLS,):
            raise ValueError(f"an observation has shape ({CELLS},), not {jnp.shape(observation)}")
        if not isinstance(observation, jax.core.Tracer):
            decode(observation)
        grid = jnp.asarray(observation).reshape(GRID).astype(jnp.int8)
        ranks = jnp.where(grid.any(axis=1), grid.argmax(axis=1), NO_CARD).astype(jnp.int8)
        tableau = ranks[:TABLEAU].reshape(COLUMNS, DEPTH)
        return self._state(Position(tableau, ranks[WASTE_ROW], grid[UNSEEN_ROW]))

    def step(self, state: State, action: Any, key: Array) -> State:
        """Take an action.

        Args:
            state: of one hand.
            action: 0-6 for a column, or 7 to draw.
            key: a JAX random key, which picks a draw's card.

        Returns:
            The next state, with the step's reward.
        """
        rank = _pick_unseen(state.position, jax.random.uniform(key))
        return self.step_with_rank(state, action, rank)

    def draw_probabilities(self, state: State) -> Array:
        """The chance that a draw turns up each rank.

        Args:
            state: of one hand.

        Returns:
            Shape (13,), with zeros where no draw is legal.
        """
        can_draw = self._legal(state.position)[DRAW]
        unseen = jnp.where(can_draw, state.position.unseen, 0).astype(jnp.float32)
        return unseen / jnp.maximum(unseen.sum(), 1)

    def step_with_rank(self, state: State, action: Any, rank: Any) -> State:
        """One outcome of a chance node.

        Args:
            state: of one hand.
            action: 0-6 for a column, or 7 to draw.
            rank: what a draw turns up. A play ignores it.

        Returns:
            The next state, with the step's reward.
        """
        return self._state(*self._move(state.position, action, rank))

    def step_and_reset(self, states: State, actions: Array, key: Array) -> State:
        """Step a batch, and deal anew where a hand ends.

        Args:
            states: a batch, as `vmap` of `init` gives.
            actions: one for each hand.
            key: one JAX random key for all.

        Returns:
            The next states. Where a hand ended, `reward` and `terminated` are of that last step,
            and the rest is of a new hand.
        """
        if states.reward.ndim != 1 or jnp.shape(actions) != states.reward.shape:
            raise ValueError(
                "step_and_reset takes a batch of states and an action for each, not shapes "
                f"{states.reward.shape} and {jnp.shape(actions)}"
            )
        step = self._step_and_reset
        if (by_hand := jax.typeof(states.reward).sharding).mesh.explicit_axes:
            step = _sharded_like(step, by_hand)
        return step(states, jnp.asarray(actions), key)

    def _step_and_reset(self, states: State, actions: Array, key: Array) -> State:
        draw_key, deal_key = jax.random.split(key)
        chances = jax.random.uniform(draw_key, states.reward.shape)
        ranks = jax.vmap(_pick_unseen)(states.position, chances)
        positions, rewards = jax.vmap(self._move)(states.position, actions, ranks)
        ended = ~jax.vmap(self._legal)(positions).any(axis=1)
        positions = self._deal_where(ended, positions, deal_key)
        return jax.vmap(self._state)(positions, rewards)._replace(terminated=ended)

    def _legal(self, position: Position) -> Array:
        exposed = position.tableau[:, 0]
        # Bits in place of a table, since an index into one cannot be sharded by explicit axes.
        by_waste = jnp.asarray(adjacency(self.rules)[:RANKS, :RANKS] @ 2 ** np.arange(RANKS), int)
        followers = jnp.where(_one_hot(position.waste[None])[0] > 0, by_waste, 0).sum()
        plays = followers >> exposed.astype(int) & 1 > 0
        return jnp.append(plays, position.unseen.any() & (exposed != NO_CARD).any())

    def _move(self, position: Position, action: Any, rank: Any) -> tuple[Position, Array]:
        if not jnp.issubdtype(jnp.result_type(action), jnp.integer):
            raise TypeError(f"an action must be an integer, not {jnp.result_type(action)}")
        tableau, waste, unseen = position
        action, rank = jnp.asarray(action).astype(int), jnp.asarray(rank).astype(int)
        taken = self._legal(position) & (jnp.arange(ACTIONS) == action)
        played = taken[:DRAW]
        drawn = taken[DRAW] & (jnp.arange(RANKS) == rank) & (unseen > 0)
        waste = jnp.where(played.any(), jnp.where(played, tableau[:, 0], 0).max(), waste)
        waste = jnp.where(drawn.any(), rank.astype(jnp.int8), waste)
        shifted = jnp.pad(tableau[:, 1:], ((0, 0), (0, 1)), constant_values=NO_CARD)
        tableau = jnp.where(played[:, None], shifted, tableau)
        return Position(tableau, waste, unseen - drawn.astype(jnp.int8)), played.any()

    def _state(self, position: Position, reward: Any = 0) -> State:
        ranks, legal = jnp.append(position.tableau, position.waste), self._legal(position)
        rows = _one_hot(ranks)
        observation = jnp.append(rows, position.unseen).astype(jnp.float32)
        over = ~legal.any()
        reward = jnp.float32(reward) + jnp.zeros_like(over, jnp.float32)  # sharded as the hand is
        return State(position, observation, legal | over, reward, over)

    def _deal(self, key: Array) -> Position:
        cards = self.size.deck
        # Each place's card is its rank among random numbers, whose low bits break ties. On a CPU,
        # counting like this is much quicker than sorting.
        numbers = jax.random.bits(key, (cards,), jnp.uint32) << 6 | jnp.arange(
            cards, dtype="uint32"
        )
        ranks = ((numbers[:, None] > numbers[None]).sum(axis=1) % RANKS).astype(jnp.int8)
        columns, waste, stock = lay_out(range(cards), self.size)  # of places in the deck
        places = jnp.array([[*column[::-1], *[-1] * (DEPTH - len(column))] for column in columns])
        tableau = jnp.where(places < 0, jnp.int8(NO_CARD), ranks[places])
        unseen = _one_hot(ranks[jnp.array(stock, int)]).sum(axis=0)
        return Position(tableau, ranks[waste], unseen.astype(jnp.int8))

    def _deal_where(self, ended: Array, positions: Position, key: Array) -> Position:
        """In blocks, because under `vmap` a `cond` would shuffle for every hand at every step."""
        hands = len(ended)
        (waiting,) = jnp.nonzero(ended, size=hands + _DEALS_AT_ONCE, fill_value=hands)

        def deal_block(block: Array, old: Position) -> Position:
            rows = jax.lax.dynamic_slice_in_dim(waiting, block * _DEALS_AT_ONCE, _DEALS_AT_ONCE)
            keys = jax.random.split(jax.random.fold_in(key, block), _DEALS_AT_ONCE)
            new = jax.vmap(self._deal)(keys)
            return jax.tree.map(lambda whole, part: whole.at[rows].set(part, mode="drop"), old, new)

        return jax.lax.fori_loop(0, -(-ended.sum() // _DEALS_AT_ONCE), deal_block, positions)


def _one_hot(ranks: Array) -> Array:
    return (ranks[:, None] == jnp.arange(RANKS, dtype=jnp.int8)[None]).astype(jnp.int8)


def _sharded_like(step: Callable[..., State], by_hand: Any) -> Callable[..., State]:
    """Dealing moves rows about, which a mesh's explicit axes forbid, so XLA is left to do it."""

    def sharded(*arguments: Any) -> State:
        with jax.sharding.use_abstract_mesh(by_hand.mesh):
            axes = by_hand.mesh.explicit_axes
            return jax.sharding.auto_axes(step, axes=axes, out_sharding=by_hand.spec)(*arguments)

    return sharded


def _pick_unseen(position: Position, chance: Array) -> Array:
    """The rank of a random unseen card, for `chance` uniform from 0 to 1."""
    up_to = position.unseen.cumsum().astype(chance.dtype)
    return (up_to <= jnp.floor(chance * up_to[-1])).sum()
