"""Hands with their policy's probabilities and exact action values, for learning offline."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.archives import save_arrays
from golf_agents._support.deal_lists import BENCHMARK_DEALS, VALIDATION_DEALS
from golf_agents._support.executors import Execution, Progress, one_thread
from golf_agents._support.outputs import DATASET, check_output
from golf_agents._support.seeds import seed_for
from golf_agents.benchmark.chunks import play_entrants
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.entrants import Entrant, Source
from golf_agents.benchmark.games import trained_on, warn_of_other_game
from golf_agents.benchmark.hands import Replayed
from golf_agents.benchmark.starts import Deals, StartList, reshuffled
from golf_agents.evaluation.probabilities import ExactPolicy, UnknownProbabilities
from golf_agents.objectives import Objective, as_objective
from golf_agents.policies.answers import as_probabilities
from golf_agents.policies.protocol import Actions, Probabilities
from golf_agents.reviews.kept import Keep
from golf_agents.reviews.policies import play_and_price
from golf_agents.reviews.stored_dataset import DATASET_FORMAT
from golf_env._native.positions import STROKES, Bytes, legal_actions, to_observations
from golf_env.checks import integer
from golf_env.deals import Dealer
from golf_env.game import Game
from golf_env.rules import ACTIONS, DRAW, adjacency
from golf_env.sizes import Size, SizeLike
from golf_env.starts import board_of

_FRESH_LAYOUTS = 10
_MOST_HANDS = 100_000  # about 2 GB of observations
_STREAM = 2  # so that its deals are not those of an environment with the same seed


class DatasetSummary(NamedTuple):
    path: Path
    layouts: int
    hands: int
    moves: int
    mean_strokes: float
    regret: float | None  # the mean loss a hand, unless the solves were skipped
    seed: int


def write_dataset(
    policy: Source,
    out: str | os.PathLike[str],
    count: int = _FRESH_LAYOUTS,
    shuffles: int = 20,
    rules: str | None = None,
    seed: int | None = None,
    *,
    deals: StartList | None = None,
    solve: bool = True,
    size: SizeLike | None = None,
    objective: str = "strokes",
    keep: Keep = None,
    trust: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> DatasetSummary:
    """Play `shuffles` stocks of each of some layouts, and write a row for each move.

    `load_dataset` reads the `.npz` file, and so does `numpy.load`.

    Args:
        policy: a name or a callable, as `compare` takes it.
        out: the file. It may replace only an earlier data set.
        count: of fresh layouts. With one `seed`, a larger `count` begins with the same ones.
        shuffles: the hands on each layout.
        rules: by default those of a trained agent or of the `Game`s in `deals`, or else `strict`.
        seed: fixes layouts, stocks and sampled moves. By default it is fresh, so two files share
            no layout. It is logged, and kept until the file is written.
        deals: numbers or boards, in place of fresh layouts. Each `seed` then gives an independent
            sample of hands on them. The benchmark's deals are refused.
        solve: whether to write exact `action_values`, at one solve for each layout.
        size: by default that of a trained agent or of fresh boards, or else `full`.
        objective: `strokes` or `win`, for the values and the rewards.
        keep: a folder for finished solves, from which the same call goes on.
        trust: lets an SB3 zip run its own pickled code.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        What the file holds: its layouts, hands, moves, mean strokes, regret and seed.
    """
    objective, execution = as_objective(objective), Execution(workers, cluster, progress)
    path, keep = Path(out).absolute(), keep and os.path.abspath(keep)
    check_output(path, DATASET)
    contest = Contest.of(policy, rules, size, deals, objective, trust)
    entrant, rules, size = contest.only_player, contest.rules, contest.size
    count, shuffles = integer("count", count, 1), integer("shuffles", shuffles, 1)
    _check_layouts(count, contest.deals, shuffles, rules)
    with seed_for(path, seed) as seed:
        starts = _starts(contest.deals, count, shuffles, seed, size)
        warn_of_other_game(entrant.spec, starts.starts)
        if solve:
            (hands,) = play_and_price([entrant], starts, objective, seed, execution, keep=keep)
            replayed = [Replayed(hand.record, hand.positions) for hand in hands]
            values = np.concatenate([hand.action_values for hand in hands], dtype=np.float32)
            solved, regret = {"action_values": values}, fmean(hand.loss for hand in hands)
        else:
            ((played,),) = play_entrants(
                [entrant], [starts], seed, None, execution, with_positions=True
            )
            replayed, solved, regret = played.replayed(rules, starts.starts), {}, None

        arrays = _rows(entrant, replayed, objective) | solved
        arrays["layout"] = arrays["hand"] // shuffles
        # A hand that is dealt finished has no row, and must leave no gap in the numbers.
        arrays["hand"] = np.unique(arrays["hand"], return_inverse=True)[1]
        settings = {"rules": rules, "size": str(size), "objective": objective, "seed": str(seed)}
        player = {"policy": entrant.label, "trained_on": trained_on(entrant.spec, starts.starts)}
        save_arrays(path, DATASET_FORMAT, arrays | settings | player)
    counts = len(starts) // shuffles, len(starts), len(arrays["hand"])
    strokes = fmean(int(hand.positions[-1, STROKES]) for hand in replayed)
    return DatasetSummary(Path(out), *counts, strokes, regret, seed)


def _check_layouts(count: int, chosen: Deals | None, shuffles: int, rules: str) -> None:
    if chosen is not None and count != _FRESH_LAYOUTS:
        raise ValueError("give either a count of fresh layouts or deals, not both")
    for deal in chosen.deals if chosen else ():
        if isinstance(deal, int) and deal in BENCHMARK_DEALS:
            raise ValueError(
                f"deal {deal} is the benchmark's, and not for training: use those from "
                f"{VALIDATION_DEALS.stop}"
            )
    if (hands := shuffles * (len(chosen) if chosen else count)) > _MOST_HANDS:
        raise ValueError(f"layouts × shuffles is {hands:,} hands: a file holds {_MOST_HANDS:,}")
    if chosen is None:
        return
    for index, start in enumerate(chosen.starts):
        if Game(board_of(start), rules).is_over:
            raise ValueError(f"{chosen.name(index)} is finished, so it has no move to write")


def _starts(chosen: Deals | None, count: int, shuffles: int, seed: int, size: Size) -> Deals:
    """Each layout's hands in turn. The seed picks fresh layouts, or the stocks of chosen ones."""
    key = int(np.random.SeedSequence(seed, spawn_key=(_STREAM,)).generate_state(1, np.uint64)[0])
    if chosen is None:
        dealer = Dealer(key, size=size)
        layouts = [dealer.deal() for _ in range(count)]
        return Deals([reshuffled(layout, n) for layout in layouts for n in range(shuffles)])
    hands = range(shuffles * len(chosen))
    return Deals([reshuffled(chosen.start(hand // shuffles), key + hand) for hand in hands])


def _rows(
    entrant: Entrant, hands: Sequence[Replayed], objective: Objective
) -> dict[str, NDArray[Any]]:
    records = [hand.record for hand in hands]
    actions = np.array([action for record in records for action in record.actions], np.int64)
    hand_of_row = np.repeat(np.arange(len(records)), [len(record.actions) for record in records])
    positions = np.concatenate([hand.before_moves for hand in hands])
    return {
        "observations": to_observations(positions, "int8"),
        "masks": legal_actions(positions, adjacency(entrant.spec.rules)),
        "actions": actions,
        "probabilities": _probabilities(entrant, positions, actions),
        "rewards": objective.rewards(actions != DRAW, positions[:, STROKES]).astype(np.float32),
        "terminated": np.diff(hand_of_row, append=-1) != 0,
        "hand": hand_of_row,
    }


def _probabilities(entrant: Entrant, positions: Bytes, actions: Actions) -> Probabilities:
    """NaN where they cannot be known."""
    try:
        policy = ExactPolicy(entrant)
        if policy.is_deterministic:  # so neither a search nor a solve is done again
            return as_probabilities(actions)
        with one_thread():  # as it played
            probabilities = policy.everywhere(positions)
        if not probabilities[np.arange(len(actions)), actions].all():
            raise policy.unknown("asked again, it gave no chance to a move that it had made")
        return probabilities
    except UnknownProbabilities as error:
        logging.getLogger("golf_agents").warning(f"the data set's probabilities are NaN: {error}")
        return np.full((len(actions), ACTIONS), np.nan)
