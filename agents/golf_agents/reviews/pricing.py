"""Pricing every move of any number of hands, with one solve for each layout."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from golf_agents._support.executors import Execution, Progress
from golf_agents.benchmark.hands import check_records, pad, positions_along, unpad
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.record_files import parsed_record, records_in
from golf_agents.objectives import Objective, as_objective
from golf_agents.policies.protocol import Actions, Masks, Observations
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.kept import Keep, KeptSolves
from golf_agents.solvers.hidden.afterstates import (
    NO_AFTERSTATES,
    CostList,
    Lookup,
    bytes_a_stock,
    solve_afterstates,
    stocks_along,
)
from golf_agents.solvers.hidden.choices import Choices, best_actions
from golf_agents.solvers.hidden.jobs import solve_all
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_env._native.positions import Bytes, from_observations, position_of
from golf_env.cards import STOCK
from golf_env.records import Record
from golf_env.starts import Start, board_of

_TABLE_BYTES = 2**29  # for `optimal`'s hands in one solve: 28 of them on a full layout

Records = str | os.PathLike[str] | Iterable[Mapping[str, Any] | str | bytes]


class Unplayed(NamedTuple):
    """A hand for `optimal`, which plays it from the same solve that prices the others."""

    rules: str
    start: Start


def review(
    records: Records,
    objective: str = "strokes",
    *,
    keep: Keep = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> list[HandReview]:
    """The par, the loss of each move and the luck of played hands, in the order given.

    Args:
        records: dicts or lines of JSON, or the path of a `.jsonl` file.
        objective: `strokes`, or `win` for the chance of holing out.
        keep: a folder that keeps each layout's solve, so that a second call goes on from it.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.
    """
    if isinstance(records, str | os.PathLike):
        hands = [record for record, _ in records_in(Path(records))]
    elif isinstance(records, Mapping):
        raise TypeError("review takes a list of records: put this one in a list")
    else:
        hands = [parsed_record(each, f"record {n}")[0] for n, each in enumerate(records, start=1)]
    check_records(hands)
    return price(hands, as_objective(objective), keep, Execution(workers, cluster, progress))


def price(
    hands: Sequence[Record | Unplayed], objective: Objective, keep: Keep, execution: Execution
) -> list[HandReview]:
    """The records must be legal."""
    kept = KeptSolves(keep, objective, (hand.start for hand in hands))
    layouts: dict[tuple[str, bytes], list[int]] = defaultdict(list)
    for index, hand in enumerate(hands):
        layouts[hand.rules, position_of(hand.start).tobytes()].append(index)

    reviews: dict[int, HandReview] = {}
    unsolved: list[tuple[list[int], _Layout]] = []
    for (rules, _), indices in layouts.items():
        layout = _Layout(rules, objective, [hands[index] for index in indices])
        known = kept.load(layout.root, rules)
        if known is not None and (priced := layout.price(known)):
            reviews.update(zip(indices, priced, strict=True))
        else:
            unsolved.append((indices, layout))
    jobs = [layout for _, layout in unsolved]
    for job, (costs, priced) in solve_all(jobs, len(jobs), execution):
        indices, layout = unsolved[job]
        kept.add(layout.root, layout.rules, costs)
        reviews.update(zip(indices, priced, strict=True))
    return [reviews[index] for index in range(len(hands))]


def price_with(records: Sequence[Record], objective: Objective, lookup: Lookup) -> list[HandReview]:
    """Hands of one layout, from costs that are known already. Empty if any of those is missing."""
    positions, moved = _replay(records)
    choices = Choices(positions[:, :-1][moved], records[0].rules)
    values = choices.values(lookup, objective)
    if np.isnan(values[choices.legal]).any():
        return []
    by_hand = np.split(values, moved.sum(axis=1).cumsum()[:-1])
    return [
        HandReview.of(record, objective, own, last)
        for record, own, last in zip(records, by_hand, positions[:, -1], strict=True)
    ]


class _Layout(NamedTuple):
    """The hands that one solve serves."""

    rules: str
    objective: Objective
    hands: list[Record | Unplayed]

    @property
    def root(self) -> Bytes:
        return position_of(self.hands[0].start)

    def solve(
        self, threads: int | None, progress: SolveProgress | None
    ) -> tuple[CostList, list[HandReview]]:
        wanted = _afterstates_of([hand for hand in self.hands if isinstance(hand, Record)])
        unplayed = [hand for hand in self.hands if isinstance(hand, Unplayed)]
        at_once = max(1, _TABLE_BYTES // (bytes_a_stock(self.root) * (STOCK + 1)))
        found = []
        for first in range(0, max(1, len(unplayed)), at_once):
            some = unplayed[first : first + at_once]
            # The stock's order decides which values are kept, and so which are looked up. It has
            # no bearing on what those values are, so `optimal` plays as it does anywhere else.
            costs, table = solve_afterstates(
                self.root, self.rules, self.objective, afterstates=wanted,
                stocks=stocks_along([board_of(hand.start) for hand in some]),
                threads=threads, progress=progress,
            )  # fmt: skip
            met = _afterstates_of(self._played(some, table))
            found += [costs, CostList.of(met, table(met))]
        costs = found[0].merged(*found[1:])
        return costs, self.price(costs)

    def price(self, lookup: Lookup) -> list[HandReview]:
        played = iter(self._played([h for h in self.hands if isinstance(h, Unplayed)], lookup))
        records = [hand if isinstance(hand, Record) else next(played) for hand in self.hands]
        return price_with(records, self.objective, lookup)

    def _played(self, hands: Sequence[Unplayed], lookup: Lookup) -> list[Record]:
        def optimal(observations: Observations, masks: Masks) -> Actions:
            choices = Choices(from_observations(observations), self.rules)
            values = choices.values(lookup, self.objective)
            # Where a cost is missing any legal move will do, because pricing the hand then fails.
            return best_actions(np.where(masks, np.nan_to_num(values), np.nan), self.objective)

        if not hands:
            return []
        actions = play(
            optimal, [board_of(hand.start) for hand in hands], self.rules, "optimal", str
        )
        return [
            Record(hand.rules, hand.start, unpad(row))
            for hand, row in zip(hands, actions, strict=True)
        ]


def positions_before_moves(records: Sequence[Record]) -> Bytes:
    """A row for each move of these hands, which share their rules."""
    positions, moved = _replay(records)
    return positions[:, :-1][moved]


def _afterstates_of(records: Sequence[Record]) -> Bytes:
    if not records:
        return NO_AFTERSTATES
    return Choices(positions_before_moves(records), records[0].rules).afterstates


def _replay(records: Sequence[Record]) -> tuple[Bytes, np.ndarray]:
    """What `positions_along` gives, and which turns had a move. Giving up is one."""
    actions = np.stack([pad(record.actions) for record in records])
    boards = [board_of(record.start) for record in records]
    moves = np.array([len(record.actions) + record.lapses.unfinished for record in records])
    moved = np.arange(actions.shape[1]) < moves[:, None]
    return positions_along(actions, boards, records[0].rules), moved
