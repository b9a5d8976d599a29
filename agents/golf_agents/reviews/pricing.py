"""Pricing every move of any number of hands, with one solve for each layout."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from golf_agents._support.executors import Execution, Progress
from golf_agents.benchmark.hands import Replayed, replay_all, score
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.record_files import parsed_record, records_in
from golf_agents.objectives import Objective, as_objective
from golf_agents.policies.protocol import Actions, Masks, Observations
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.kept import Keep, KeptSolves
from golf_agents.solvers.hidden.afterstates import (
    CostList,
    Lookup,
    bytes_a_stock,
    solve_afterstates,
    stocks_along,
)
from golf_agents.solvers.hidden.choices import Choices, best_actions
from golf_agents.solvers.hidden.jobs import solve_all
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_env._native.positions import Bytes, from_observations
from golf_env.cards import STOCK
from golf_env.records import Record
from golf_env.starts import board_of

_TABLE_BYTES = 2**29  # for `optimal`'s hands in one solve: 28 of them on a full layout

Records = str | os.PathLike[str] | Iterable[Mapping[str, Any] | str | bytes]


class Unplayed(Replayed):
    """A hand with no move yet. `optimal` plays it from the same solve that prices the others."""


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

    Returns:
        A `HandReview` for each record.
    """
    if isinstance(records, str | os.PathLike):
        hands = [record for record, _ in records_in(Path(records))]
    elif isinstance(records, Mapping):
        raise TypeError("review takes a list of records: put this one in a list")
    else:
        hands = [parsed_record(each, f"record {n}")[0] for n, each in enumerate(records, start=1)]
    execution = Execution(workers, cluster, progress)
    return price(replay_all(hands), as_objective(objective), keep, execution)


def price(
    hands: Sequence[Replayed], objective: Objective, keep: Keep, execution: Execution
) -> list[HandReview]:
    kept = KeptSolves(keep, objective, (hand.record.start for hand in hands))
    layouts: dict[tuple[str, bytes], list[int]] = defaultdict(list)
    for index, hand in enumerate(hands):
        layouts[hand.record.rules, hand.positions[0].tobytes()].append(index)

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
    """Hands of one layout, from costs that are known already."""
    return _Layout(records[0].rules, objective, replay_all(records)).price(lookup)


class _Layout(NamedTuple):
    """The hands that one solve serves."""

    rules: str
    objective: Objective
    hands: list[Replayed]

    @property
    def root(self) -> Bytes:
        return self.hands[0].positions[0]

    def solve(
        self, threads: int | None, progress: SolveProgress | None
    ) -> tuple[CostList, list[HandReview]]:
        wanted, hands, found = self._choices(self.hands).afterstates, [*self.hands], []
        unplayed = [index for index, hand in enumerate(hands) if isinstance(hand, Unplayed)]
        at_once = max(1, _TABLE_BYTES // (bytes_a_stock(self.root) * (STOCK + 1)))
        for first in range(0, max(1, len(unplayed)), at_once):
            some = unplayed[first : first + at_once]
            # The stock's order decides which values are kept, and so which are looked up. It has
            # no bearing on what those values are, so `optimal` plays as it does anywhere else.
            costs, table = solve_afterstates(
                self.root, self.rules, self.objective, afterstates=wanted,
                stocks=stocks_along([board_of(hands[index].record.start) for index in some]),
                threads=threads, progress=progress,
            )  # fmt: skip
            found.append(costs)
            if some:
                hands = self._with_played(hands, some, table)
                met = self._choices([hands[index] for index in some]).afterstates
                found.append(CostList.of(met, table(met)))
        costs = found[0].merged(*found[1:])
        return costs, self._replace(hands=hands).price(costs)

    def price(self, lookup: Lookup) -> list[HandReview]:
        """Empty if any of the costs is missing."""
        unplayed = [index for index, hand in enumerate(self.hands) if isinstance(hand, Unplayed)]
        hands = self._with_played(self.hands, unplayed, lookup) if unplayed else self.hands
        choices = self._choices(hands)
        values = choices.values(lookup, self.objective)
        if np.isnan(values[choices.legal]).any():
            return []
        by_hand = np.split(values, np.cumsum([len(hand.before_moves) for hand in hands[:-1]]))
        pairs = zip(hands, by_hand, strict=True)
        return [HandReview.of(hand, self.objective, own) for hand, own in pairs]

    def _choices(self, hands: Sequence[Replayed]) -> Choices:
        return Choices(np.concatenate([hand.before_moves for hand in hands]), self.rules)

    def _with_played(
        self, hands: list[Replayed], some: list[int], lookup: Lookup
    ) -> list[Replayed]:
        """The hands, once `optimal` has played those at these indices."""

        def optimal(observations: Observations, masks: Masks) -> Actions:
            choices = Choices(from_observations(observations), self.rules)
            values = choices.values(lookup, self.objective)
            # Where a cost is missing any legal move will do, because pricing the hand then fails.
            return best_actions(np.where(masks, np.nan_to_num(values), np.nan), self.objective)

        starts = [hands[index].record.start for index in some]
        actions = play(optimal, [*map(board_of, starts)], self.rules, "optimal", str)
        scored = score(actions, starts, self.rules, "optimal", str, with_positions=True)
        played = dict(zip(some, scored.replayed(self.rules, starts), strict=True))
        return [played.get(index, hand) for index, hand in enumerate(hands)]
