"""`CardActorCritic` as pure JAX functions. They need no torch.

The weights are a dict with the names and shapes of that module's `state_dict`.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from golf_agents.networks.inputs import COUNTS, FEATURES, check_shape, read_inputs
from golf_env.cards import COLUMNS, DEPTH
from golf_env.checks import integer
from golf_env.rules import check_rules

__all__ = ["apply", "from_torch", "init"]

Weights = dict[str, Array]


def init(key: Array, width: int = 32, layers: int = 2) -> Weights:
    """Untrained weights, from the same distributions as torch's.

    Args:
        key: A random key.
        width: How many numbers each card and each rank holds.
        layers: How many rounds of messages pass between them.

    Returns:
        The weights by name.
    """
    width, layers = integer("width", width, 8, 1024), integer("layers", layers, 1, 64)
    weights = {"network.embeddings": 0.3 * jax.random.normal(key, (FEATURES, width))}

    def dense(name: str, shape: tuple[int, int], *, bias: bool, is_zero: bool = False) -> None:
        keys, bound = jax.random.split(jax.random.fold_in(key, len(weights))), shape[1] ** -0.5
        drawn = jax.random.uniform(keys[0], shape, None, -bound, bound)
        weights[f"network.{name}.weight"] = jnp.zeros(shape) if is_zero else drawn
        if bias:
            drawn = jax.random.uniform(keys[1], shape[:1], None, -bound, bound)
            weights[f"network.{name}.bias"] = drawn

    for layer in range(layers):
        for name in ("neighbours", "column"):
            dense(f"layers.{layer}.{name}", (width, 3 * width), bias=False)
        for name in ("all_ranks", "own_rank"):
            dense(f"layers.{layer}.{name}", (width, width), bias=True)
        for name in ("rank_update", "card_update"):
            dense(f"layers.{layer}.{name}", (width, width), bias=False, is_zero=True)
    dense("card_head", (2, width), bias=True, is_zero=True)
    dense("whole_head.0", (width, width), bias=True)
    dense("whole_head.1", (1, width), bias=True, is_zero=True)
    return weights


def from_torch(network: Any) -> Weights:
    """A copy of a torch network's weights.

    Args:
        network: A `CardActorCritic` without `heads`.

    Returns:
        The weights by name.
    """
    if getattr(network, "heads", "") is not None:
        raise ValueError("from_torch takes a CardActorCritic without heads")
    return {name: jnp.array(each.cpu().numpy()) for name, each in network.state_dict().items()}


def apply(weights: Weights, observations: Array, rules: str) -> tuple[Array, Array]:
    """Read observations, whose values it cannot check.

    Args:
        weights: From `init` or `from_torch`.
        observations: Raw observations (..., 481).
        rules: The rule set. Under `jit` it is static.

    Returns:
        Logits (..., 8), which are not masked, and values (...).
    """

    def dense(name: str, rows: Array) -> Array:
        product = rows @ weights[f"network.{name}.weight"].T
        bias = weights.get(f"network.{name}.bias")
        return product if bias is None else product + jnp.broadcast_to(bias, product.shape)

    def in_threes(rows: Array) -> Array:
        return rows.reshape(*batch, rows.shape[-2] // 3, 3 * rows.shape[-1])

    check_shape(observations.shape)
    batch, embeddings = observations.shape[:-1], weights["network.embeddings"]
    cells = jax.lax.stop_gradient(jnp.asarray(observations, embeddings.dtype))
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        inputs = read_inputs(cells, check_rules(rules), True, jnp, None)

    cards = inputs.card_features @ embeddings[:COUNTS]
    ranks = inputs.rank_features @ embeddings[COUNTS:]
    for index in range(sum(name.endswith("card_update.weight") for name in weights)):
        layer = f"layers.{index}."
        pooled = ranks + inputs.rank_of_card.mT @ cards
        near = dense(layer + "neighbours", in_threes(inputs.neighbours @ pooled))
        overall = dense(layer + "all_ranks", pooled.mean(-2, keepdims=True))
        ranks = ranks + dense(layer + "rank_update", jax.nn.relu(near + overall))
        mates = dense(layer + "column", in_threes(inputs.mates @ cards))
        own = inputs.rank_of_card @ dense(layer + "own_rank", ranks)
        cards = cards + inputs.present * dense(layer + "card_update", jax.nn.relu(mates + own))

    hidden = jax.nn.relu(dense("whole_head.0", ranks + inputs.rank_of_card.mT @ cards))
    outputs = (inputs.present * dense("card_head", cards)).reshape(*batch, COLUMNS, DEPTH, 2)
    present = inputs.present.reshape(*batch, COLUMNS, DEPTH)
    plays = (outputs[..., 0] * -jnp.diff(present, append=0.0)).sum(-1)  # of the exposed cards
    logits = jnp.concatenate([plays, dense("whole_head.1", hidden.mean(-2))], -1)
    return logits, (present / 2 + outputs[..., 1] / 4).sum((-2, -1))
