"""mctx's stochastic MuZero search on the true model, with nothing learned. It needs JAX and mctx.

golf compare search.py:Search longest-chain --size small --deals 10001-10250
"""

import functools

import jax
import jax.numpy as jnp
import mctx
import numpy as np

import golf_agents
from golf_env import DRAW
from golf_env.jax import Golf

SIMULATIONS, ROWS = 48, 32


def prior(state):
    """mctx masks the root alone, so every node masks its own logits."""
    return jnp.where(state.legal_action_mask, jnp.zeros(8).at[DRAW].set(-2.0), -1e9)


def playout(env, state, key):
    """The cards that one random playout still gets. It draws only when it must."""

    def move(carried):
        state, key = carried
        key, action_key, step_key = jax.random.split(key, 3)
        action = jax.random.categorical(action_key, prior(state).at[DRAW].add(-30))
        return env.step(state, action, step_key), key

    end, _ = jax.lax.while_loop(lambda carried: ~carried[0].terminated, move, (state, key))
    return jnp.float32(state.strokes - end.strokes)


def decide(env, key, action, state):
    """An action leads to a chance node. After a play, all of its outcomes are the same."""
    chances = env.draw_probabilities(state)
    chances = jnp.where((action == DRAW) & chances.any(), chances, jnp.eye(13)[0])
    step_key, playout_key = jax.random.split(key)
    after = env.step(state, action, step_key)
    value = after.reward + playout(env, after, playout_key)
    output = mctx.DecisionRecurrentFnOutput(
        chance_logits=jnp.log(chances + 1e-30), afterstate_value=value
    )
    return output, (state, action)


def resolve(env, key, rank, chance_node):
    state = env.step_with_rank(*chance_node, rank)
    output = mctx.ChanceRecurrentFnOutput(
        action_logits=prior(state),
        value=playout(env, state, key),
        reward=state.reward,
        discount=jnp.float32(~state.terminated),
    )
    return output, state


@functools.partial(jax.jit, static_argnums=0)
def search(env, observations, key):
    def for_each_row(function):
        rowwise = jax.vmap(functools.partial(function, env))
        return lambda _, key, *rest: rowwise(jax.random.split(key, ROWS), *rest)

    states = jax.vmap(env.from_observation)(observations)
    search_key, playout_key = jax.random.split(key)
    values = jax.vmap(functools.partial(playout, env))(states, jax.random.split(playout_key, ROWS))
    root = mctx.RootFnOutput(prior_logits=jax.vmap(prior)(states), value=values, embedding=states)
    found = mctx.stochastic_muzero_policy(
        (), search_key, root, for_each_row(decide), for_each_row(resolve), SIMULATIONS,
        invalid_actions=~states.legal_action_mask, dirichlet_fraction=0.0, pb_c_init=3.0,
    )  # fmt: skip
    return found.action_weights


class Search:
    def __init__(self, rules, seed):
        self.env, self.key = Golf(rules), jax.random.key(seed)

    def __call__(self, observations, masks):
        actions, choices = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        for first in range(0, len(choices), ROWS):
            rows = choices[first : first + ROWS]
            self.key, key = jax.random.split(self.key)
            padded = observations[np.resize(rows, ROWS)]  # JAX compiles anew for each shape
            visits = np.asarray(search(self.env, padded, key))[: len(rows)]
            actions[rows] = np.where(masks[rows], visits, -1).argmax(axis=1)
        return actions


if __name__ == "__main__":
    print(
        golf_agents.compare([Search, "greedy", "longest-chain"], deals="10001-10250", size="small")
    )
