"""Masked PPO on the small game, jitted from end to end. It needs JAX and optax.

python ppo.py
golf compare ppo.py:Agent greedy --size small
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import optax

import golf_agents
from golf_env.jax import Golf

ENVS, ROLLOUT, MINIBATCHES, WIDTH = 256, 32, 16, 32
GAE_LAMBDA, CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT = 0.7, 0.2, 0.01, 0.2
WEIGHTS = "jax_ppo.npz"

env = Golf(size="small")


def network(weights, observations, masks):
    """One small MLP reads every column, with its ranks counted from the waste's."""
    grid = observations.reshape(-1, 37, 13)
    ranks = (grid[:, 35].argmax(axis=1)[:, None] + jnp.arange(13)) % 13
    grid = jnp.take_along_axis(grid, ranks[:, None], axis=2)
    columns = grid[:, :35].reshape(-1, 7, 5 * 13)
    shared = jnp.hstack([columns.sum(axis=1), grid[:, 36], observations[:, 35 * 13 : 36 * 13]])
    whole = jax.nn.relu(shared @ weights["whole"])
    hidden = jax.nn.relu(columns @ weights["column"] + (whole @ weights["context"])[:, None])
    draw, value = (jnp.hstack([whole, hidden.mean(axis=1)]) @ weights["heads"]).T
    logits = jnp.column_stack([hidden @ weights["play"], draw])
    return jax.nn.log_softmax(jnp.where(masks, logits, -1e9)), 4 * value


def initial_weights(key):
    shapes = {"whole": (91, WIDTH), "column": (65, WIDTH), "context": (WIDTH, WIDTH)}
    keys = jax.random.split(key, len(shapes))
    weights = {
        name: 0.2 * jax.random.normal(k, shapes[name]) for name, k in zip(shapes, keys, strict=True)
    }
    return weights | {"heads": jnp.zeros((2 * WIDTH, 2)), "play": jnp.zeros(WIDTH)}


def loss(weights, observations, masks, actions, old_log_probs, advantages, returns):
    log_probs, values = network(weights, observations, masks)
    ratios = jnp.exp(log_probs[jnp.arange(len(actions)), actions] - old_log_probs)
    gains = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    clipped = jnp.minimum(ratios * gains, ratios.clip(1 - CLIP, 1 + CLIP) * gains)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=1)
    return (VALUE_WEIGHT * (values - returns) ** 2 - clipped - ENTROPY_WEIGHT * entropy).mean()


def train(key, updates):
    rate = optax.linear_schedule(5e-3, 0, updates * MINIBATCHES)
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rate))

    def update(carried, key):
        weights, moments, states = carried
        play_key, order_key = jax.random.split(key)

        def play(states, key):
            action_key, step_key = jax.random.split(key)
            seen = states.observation, states.legal_action_mask
            log_probs, values = network(weights, *seen)
            actions = jax.random.categorical(action_key, log_probs)
            states = env.step_and_reset(states, actions, step_key)
            taken = *seen, actions, log_probs[jnp.arange(ENVS), actions]
            return states, (taken, (values, states.reward, states.terminated))

        def look_back(later, turn):
            (next_values, advantages), (values, rewards, ended) = later, turn
            advantages = rewards - values + ~ended * (next_values + GAE_LAMBDA * advantages)
            return (values, advantages), (advantages, advantages + values)

        def learn(carried, minibatch):
            weights, moments = carried
            steps, moments = optimizer.update(jax.grad(loss)(weights, *minibatch), moments)
            return (optax.apply_updates(weights, steps), moments), None

        states, (taken, turns) = jax.lax.scan(play, states, jax.random.split(play_key, ROLLOUT))
        last_values = network(weights, states.observation, states.legal_action_mask)[1]
        _, targets = jax.lax.scan(look_back, (last_values, jnp.zeros(ENVS)), turns, reverse=True)
        order = jax.random.permutation(order_key, ROLLOUT * ENVS).reshape(MINIBATCHES, -1)
        minibatches = [each.reshape(-1, *each.shape[2:])[order] for each in (*taken, *targets)]
        (weights, moments), _ = jax.lax.scan(learn, (weights, moments), minibatches)
        return (weights, moments, states), None

    weights_key, deal_key, key = jax.random.split(key, 3)
    weights = initial_weights(weights_key)
    start = weights, optimizer.init(weights), jax.vmap(env.init)(jax.random.split(deal_key, ENVS))
    (weights, _, _), _ = jax.lax.scan(update, start, jax.random.split(key, updates))
    return weights


class Agent:
    """The trained policy, in the form that `golf compare` takes."""

    def __init__(self, rules, seed):
        self.weights = dict(np.load(WEIGHTS))

    def __call__(self, observations, masks):
        rows = len(masks)
        padding = (0, -rows % 256), (0, 0)  # JAX compiles anew for each shape
        padded = np.pad(observations, padding), np.pad(masks, padding)
        return np.asarray(jax.jit(network)(self.weights, *padded)[0])[:rows].argmax(axis=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=300, help="of 8,192 steps each")
    trained = jax.jit(train, static_argnums=1)(jax.random.key(0), parser.parse_args().updates)
    np.savez(WEIGHTS, **trained)
    print(golf_agents.compare([Agent, "greedy"], deals="10001-12000", size="small"))
