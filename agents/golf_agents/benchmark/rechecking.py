"""Whether a policy still plays as its records say.

A fingerprint covers a policy's own file, and not what that imports or loads. So the policy plays
a sample of its recorded hands again, each for as long as it makes the recorded moves.
"""

import os
from collections.abc import Sequence

import numpy as np

from golf_agents._support.executors import one_thread
from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.hands import pad
from golf_agents.benchmark.playing import play
from golf_agents.policies.layers import Layers
from golf_agents.policies.rollouts import Rollouts
from golf_env._native.positions import Bytes
from golf_env.records import Record
from golf_env.starts import board_of, describe_start

_FEW_HANDS, _MANY_HANDS = 32, 250
_SEEDS = (1, 2, 3)
_MOST_DEVIATIONS = 5  # chance alone goes past that less than once in a million


def check_same_play(entrant: Entrant, records: Sequence[Record], path: os.PathLike[str]) -> bool:
    """Refuse records that the entrant would not play now or, if it samples, hardly would.

    It gives whether the entrant samples, and false if there are no records.
    """
    if not records:
        return False
    if entrant.spec.is_ours:
        layers = Layers(entrant.build(0))
        return layers.is_stochastic or isinstance(layers.inner, Rollouts)
    few = _spread(records, _FEW_HANDS)
    if not len(_forks(entrant, few, seeds=[0])):
        return False
    forks = _forks(entrant, few, _SEEDS)
    is_steady = len(forks) and (forks[:, 1:] == forks[:, 1:2]).all()
    if is_steady or _stands_out(_forks(entrant, _spread(records, _MANY_HANDS), _SEEDS)):
        raise ValueError(
            f"{path} holds hands of {entrant.label} from another version of it: asked again, it "
            "makes other moves. A module or a file that it loads may have changed: record to a "
            "new file"
        )
    return True


def _spread(records: Sequence[Record], most: int) -> Sequence[Record]:
    return records[:: -(-len(records) // most)]


def _forks(entrant: Entrant, records: Sequence[Record], seeds: Sequence[int]) -> Bytes:
    """A row for each hand that is not always played alike, with the moves where it first differs.

    The recorded move comes first, and then one for each seed.
    """
    recorded = np.stack([pad(record.actions) for record in records])
    with one_thread():
        again = [_play_again(entrant, records, recorded, seed) for seed in seeds]
    moves = np.stack([recorded, *again], axis=2)
    differ = (moves != moves[..., :1]).any(axis=2)
    hands = np.flatnonzero(differ.any(axis=1))
    return moves[hands, differ[hands].argmax(axis=1)]


def _play_again(entrant: Entrant, records: Sequence[Record], recorded: Bytes, seed: int) -> Bytes:
    """The policy's actions, up to the first in each hand that is not the recorded one."""
    # Each seed has its order, so that chance which goes by the row shows as chance.
    order = np.random.default_rng(seed).permutation(len(records))
    starts = [records[hand].start for hand in order]
    actions = play(
        entrant.build(seed), [*map(board_of, starts)], entrant.spec.rules, entrant.label,
        lambda hand: describe_start(starts[hand]), seed=seed, following=recorded[order],
    )  # fmt: skip
    return actions[order.argsort()]


def _stands_out(forks: Bytes) -> bool:
    """A permutation test. If the policy is the same, a row's moves could come in any order."""
    company = (forks[:, :, None] == forks[:, None]).sum(axis=2)
    return any(
        abs((score[:, 0] - score.mean(axis=1)).sum())
        > _MOST_DEVIATIONS * score.var(axis=1).sum() ** 0.5
        for score in (company, forks)
    )
