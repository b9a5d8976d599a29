"""Masked PPO with the card network on the small game, jitted from end to end. It needs optax.

python ppo.py
golf compare ppo.py:Agent greedy --size small
"""

import argparse

import jax
import jax.numpy as jnp
import numpy as np
import optax

import golf_agents
from golf_agents.networks import jax as card_network
from golf_env.jax import Golf

RULES, SIZE = "strict", "small"
ENVS, ROLLOUT, MINIBATCHES, LEARNING_RATE = 64, 32, 16, 5e-3
GAE_LAMBDA, CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT = 0.5, 0.2, 0.02, 0.5
WEIGHTS = "jax_ppo.npz"

env = Golf(RULES, SIZE)


@jax.jit
def network(weights, observations, masks):
    logits, values = card_network.apply(weights, observations, RULES)
    return jax.nn.log_softmax(jnp.where(masks, logits, -1e9)), values


def loss(weights, observations, masks, actions, old_log_probs, advantages, returns):
    log_probs, values = network(weights, observations, masks)
    ratios = jnp.exp(log_probs[jnp.arange(len(actions)), actions] - old_log_probs)
    gains = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    clipped = jnp.minimum(ratios * gains, ratios.clip(1 - CLIP, 1 + CLIP) * gains)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=1)
    return (VALUE_WEIGHT * (values - returns) ** 2 - clipped - ENTROPY_WEIGHT * entropy).mean()


def train(key, updates):
    rate = optax.linear_schedule(LEARNING_RATE, 0, updates * MINIBATCHES)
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
    weights = card_network.init(weights_key, width=32, layers=2)
    start = weights, optimizer.init(weights), jax.vmap(env.init)(jax.random.split(deal_key, ENVS))
    (weights, _, _), _ = jax.lax.scan(update, start, jax.random.split(key, updates))
    return weights


class Agent:
    """The trained policy, in the form that golf-env's commands take."""

    def __init__(self, rules, seed):
        self.weights = dict(np.load(WEIGHTS))

    def __call__(self, observations, masks):
        actions, choices = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        for first in range(0, len(choices), ENVS):
            rows = np.resize(choices[first : first + ENVS], ENVS)  # JAX compiles for each shape
            log_probs, _ = network(self.weights, observations[rows], masks[rows])
            actions[rows] = np.argmax(log_probs, axis=1)
        return actions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=128, help="of 2,048 steps each")
    parser.add_argument("--deals", default="validation", help="whose layouts measure it")
    given = parser.parse_args()
    np.savez(WEIGHTS, **jax.jit(train, static_argnums=1)(jax.random.key(0), given.updates))
    regret = golf_agents.regret(Agent, rules=RULES, size=SIZE, deals=given.deals)
    print("regret", regret.text())
