"""`golf_env.jax` beside Pgx's 2048, which is the nearest game that has chance and a mask."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import pgx
from pgx.experimental import auto_reset

from golf_agents.speed.environments import BATCH, Speed, Timed, race
from golf_env.jax import Golf


def jax_speed(seconds: float = 2.0) -> Speed:
    golf, peer = Golf(), pgx.make("2048")
    peer_step = jax.vmap(auto_reset(peer.step, peer.init))
    theirs = _scanned(
        peer.init,
        lambda states, actions, key: peer_step(states, actions, jax.random.split(key, BATCH)),
    )
    ours = {f"{BATCH:,} environments, JAX": _scanned(golf.init, golf.step_and_reset)}
    return race(ours, "Pgx's 2048", theirs, seconds)[0]


def _scanned(init: Callable[..., Any], step: Callable[..., Any], steps: int = 200) -> Timed:
    """Random legal actions are chosen inside the loop. Every observation is read, or XLA would
    never make it.
    """

    def turn(carried: Any, key: jax.Array) -> tuple[Any, None]:
        states, seen = carried
        action_key, step_key = jax.random.split(key)
        noise = jax.random.uniform(action_key, states.legal_action_mask.shape)
        states = step(states, jnp.where(states.legal_action_mask, noise, -1).argmax(1), step_key)
        return (states, jnp.maximum(seen, states.observation)), None

    first = jax.vmap(init)(jax.random.split(jax.random.key(0), BATCH))
    play = jax.jit(lambda states, keys: jax.lax.scan(turn, (states, states.observation), keys)[0])
    keys = jax.random.split(jax.random.key(1), steps)
    jax.block_until_ready(play(first, keys))  # compiles

    def work() -> float:
        began = time.perf_counter()
        jax.block_until_ready(play(first, keys))
        return steps * BATCH / (time.perf_counter() - began)

    return work
