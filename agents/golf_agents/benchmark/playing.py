"""Playing a policy to get its actions, and checking each answer that it gives."""

import traceback
from collections.abc import Callable, Sequence

import numpy as np

from golf_agents.benchmark.hands import NO_MOVE, Namer, PolicyError, among, unpad
from golf_agents.policies.protocol import Policy
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.user_code import USER_FAULTS, describe
from golf_env._native.positions import Bytes, Flags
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
) -> Bytes:
    """The policy's actions from each board. `finished` hears of hands as they end."""
    batch = Batch.starting_from(boards, rules)
    actions = np.full((batch.size, MOST_MOVES), NO_MOVE, np.uint8)
    remembers = isinstance(policy, Stateful)
    choose = policy.for_hands(batch.size) if isinstance(policy, Stateful) else policy
    for turn in range(MOST_MOVES):
        over = batch.over
        if over.all():
            break
        shown = batch.everyone if remembers else ~over
        namer = among(np.flatnonzero(shown), name)
        answer = ask(
            choose, batch.observations(shown), batch.masks()[shown], label, namer, over[shown]
        )
        actions[~over, turn] = answer[~over[shown]]
        done = batch.step(np.where(over, DRAW, actions[:, turn]), over).done
        if finished and done.any():
            finished({hand: unpad(actions[hand]) for hand in np.flatnonzero(done).tolist()})
    return actions


def ask(
    policy: Policy,
    observations: np.ndarray,
    masks: Flags,
    label: str,
    name: Namer,
    ignored: Flags | bool = False,
) -> np.ndarray:
    """The policy's answer, once it is known to be one legal action for each row that counts."""
    rows = len(masks)
    where = name(0) + (f" and {rows - 1} more" if rows > 1 else "")
    try:
        answer = policy(observations, masks.copy())
    except USER_FAULTS as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise PolicyError(
            f"policy {label} failed on {where}: {describe(error)} "
            f"({frame.filename}, line {frame.lineno})"
        ) from error
    try:
        actions = np.asarray(answer)
    except Exception:
        actions = np.array(None)
    if actions.shape != (rows,) or actions.dtype.kind not in "iu":
        found = (
            f"{answer!r:.60}"
            if actions.dtype == object
            else f"{actions.dtype} of shape {actions.shape}"
        )
        raise PolicyError(
            f"policy {label} returned {found} on {where}: expected integers of shape ({rows},)"
        )
    clipped = actions.clip(0, DRAW)
    legal = (actions == clipped) & masks[np.arange(rows), clipped] | ignored
    if not legal.all():
        row = int(legal.argmin())
        raise PolicyError(
            f"policy {label} chose the illegal action {actions[row]} on {name(row)}, "
            f"where the legal ones were {np.flatnonzero(masks[row]).tolist()}"
        )
    return actions
