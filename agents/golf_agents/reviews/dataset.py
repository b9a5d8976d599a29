"""Hands on fresh shuffles with exact action values, for imitation and offline RL."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.archives import save_arrays
from golf_agents._support.executors import Execution, Progress
from golf_agents._support.outputs import DATASET, check_output
from golf_agents.benchmark.entrants import Source, enter
from golf_agents.benchmark.starts import Deals, reshuffled
from golf_agents.objectives import Objective, as_objective
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.kept import Keep
from golf_agents.reviews.policies import play_and_price
from golf_agents.reviews.pricing import positions_before_moves
from golf_env._native.positions import STROKES, to_observations
from golf_env.checks import integer
from golf_env.deals import Dealer
from golf_env.rules import DRAW
from golf_env.sizes import SizeLike, as_size

DATASET_FORMAT = 1
_MOST_HANDS = 100_000  # about 2 GB of observations
_STREAM = 2  # so that its deals are not those of an environment with the same seed


class DatasetSummary(NamedTuple):
    path: Path
    layouts: int
    hands: int
    moves: int
    mean_strokes: float
    regret: float  # the mean loss a hand


def write_dataset(
    policy: Source,
    out: str | os.PathLike[str],
    count: int = 10,
    shuffles: int = 20,
    rules: str = "strict",
    seed: int = 0,
    *,
    size: SizeLike = "full",
    objective: str = "strokes",
    keep: Keep = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> DatasetSummary:
    """Play `shuffles` stocks of each of `count` fresh layouts, and write a row for each move.

    The `.npz` file has `observations` (int8), `masks`, `actions`, `rewards`, `terminated`,
    `action_values`, `hand` and `layout`. `seed` fixes the layouts, and a larger `count` begins
    with the same ones. The other arguments are those of `review_policies`.
    """
    objective, execution = as_objective(objective), Execution(workers, cluster, progress)
    path, keep = Path(out).absolute(), keep and os.path.abspath(keep)
    check_output(path, DATASET)
    count, shuffles = integer("count", count, 1), integer("shuffles", shuffles, 1)
    if count * shuffles > _MOST_HANDS:
        raise ValueError(
            f"count × shuffles is {count * shuffles:,} hands: a file holds {_MOST_HANDS:,}"
        )
    sequence = np.random.SeedSequence(integer("seed", seed, 0), spawn_key=(_STREAM,))
    entrant, *others = enter(policy, rules, objective)
    if others or not entrant.can_play:
        raise ValueError("a data set takes one policy, which must be able to play fresh hands")
    size = as_size(size)
    dealer = Dealer(int(sequence.generate_state(1, np.uint64)[0]), size=size)
    layouts = [dealer.deal() for _ in range(count)]
    starts = Deals(
        [reshuffled(layout, shuffle) for layout in layouts for shuffle in range(shuffles)]
    )
    (hands,) = play_and_price([entrant], starts, objective, seed, execution, keep=keep)
    arrays = _rows(hands, objective)
    settings = {"rules": rules, "objective": objective, "policy": entrant.label, "seed": str(seed)}
    arrays["layout"] = arrays["hand"] // shuffles
    save_arrays(path, DATASET_FORMAT, arrays | settings | {"size": str(size)})
    strokes, regret = np.mean([(hand.strokes, hand.loss) for hand in hands], axis=0).tolist()
    return DatasetSummary(Path(out), count, len(hands), len(arrays["hand"]), strokes, regret)


def _rows(hands: list[HandReview], objective: Objective) -> dict[str, NDArray[Any]]:
    actions = np.concatenate([hand.actions for hand in hands])
    values = np.concatenate([hand.action_values for hand in hands])
    hand_of_row = np.repeat(np.arange(len(hands)), [len(hand.losses) for hand in hands])
    terminated = np.diff(hand_of_row, append=-1) != 0
    positions = positions_before_moves([hand.record for hand in hands])
    rewards = objective.rewards(actions != DRAW, positions[:, STROKES])
    return {
        "observations": to_observations(positions, "int8"),
        "masks": ~np.isnan(values),
        "actions": actions,
        "rewards": rewards.astype(np.float32),
        "terminated": terminated,
        "action_values": values.astype(np.float32),
        "hand": hand_of_row,
    }
