"""Playing a policy to get its actions, and checking each answer that it gives."""

import traceback
from collections.abc import Callable, Sequence

import numpy as np

from golf_agents.benchmark.hands import NO_MOVE, Namer, PolicyError, among, unpad
from golf_agents.policies.answers import Answer, BadAnswer, Sampler, as_probabilities, checked
from golf_agents.policies.layers import Layers
from golf_agents.policies.protocol import Policy, Probabilities
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.stochastic import Stochastic
from golf_agents.policies.user_code import USER_FAULTS, describe
from golf_env._native.positions import Bytes, Flags, Ints, to_observations
from golf_env.batch import Batch
from golf_env.cards import Board
from golf_env.rules import DRAW, MOST_MOVES


def play(
    policy: Policy,
    boards: Sequence[Board],
    rules: str,
    label: str,
    name: Namer,
    finished: Callable[[dict[int, list[int]]], None] | None = None,
    *,
    seed: int = 0,
    following: Bytes | None = None,
) -> Bytes:
    """The policy's actions from each board. `finished` hears of hands as they end.

    If the policy returns probabilities, `seed` samples from them. With `following`, a hand stops
    after its first action that is not one of those.
    """
    batch, sampler = Batch.starting_from(boards, rules), Sampler(seed)
    actions = np.full((batch.size, MOST_MOVES), NO_MOVE, np.uint8)
    remembers = isinstance(policy, Stateful)
    choose = policy.for_hands(batch.size) if isinstance(policy, Stateful) else policy
    strayed = np.zeros(batch.size, bool)
    for turn in range(MOST_MOVES):
        over = batch.over | strayed
        if over.all():
            break
        shown = batch.everyone if remembers else ~over
        namer = among(np.flatnonzero(shown), name)
        observations, masks = batch.observations(shown), batch.masks()[shown]
        answer = sampler(answer_of(choose, observations, masks, label, namer, over[shown]))
        actions[~over, turn] = answer[~over[shown]]
        done = batch.step(np.where(over, DRAW, actions[:, turn]), over).done
        if following is not None:
            strayed |= actions[:, turn] != following[:, turn]
        if finished and done.any():
            finished({hand: unpad(actions[hand]) for hand in np.flatnonzero(done).tolist()})
    return actions


def chances_of(
    policy: Policy, positions: Bytes, masks: Flags, label: str, name: Namer
) -> Probabilities:
    """Of each action, so that a figure is the policy's expectation wherever that can be known."""
    layers = Layers(policy)
    inner = layers.inner.probabilities if isinstance(layers.inner, Stochastic) else layers.inner

    def own(rows: Ints) -> Probabilities:
        observations = to_observations(positions[rows])
        answer = answer_of(inner, observations, masks[rows], label, among(rows, name))
        return as_probabilities(answer)

    return layers.probabilities(own, positions, masks)


def answer_of(
    policy: Policy,
    observations: np.ndarray,
    masks: Flags,
    label: str,
    name: Namer,
    ignored: Flags | bool = False,
) -> Answer:
    """The policy's actions or probabilities. Whatever goes wrong is a `PolicyError`."""

    def everywhere() -> str:
        return name(0) + (f" and {len(masks) - 1} more" if len(masks) > 1 else "")

    try:
        return checked(policy(observations, masks.copy()), masks, ignored)
    except BadAnswer as fault:
        place = everywhere() if fault.row is None else name(fault.row)
        raise PolicyError(f"policy {label} {fault.on(place)}") from None
    except USER_FAULTS as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise PolicyError(
            f"policy {label} failed on {everywhere()}: {describe(error)} "
            f"({frame.filename}, line {frame.lineno})"
        ) from error
