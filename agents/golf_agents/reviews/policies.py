"""`review_policies`: play any policies on the same hands, and price every move."""

import itertools
import os
from collections.abc import Sequence

from golf_agents._support.executors import Execution, Progress
from golf_agents.benchmark.comparison import play_entrants, warn_of_sight
from golf_agents.benchmark.entrants import Entrant, Policies, by_label, choose_deals, enter
from golf_agents.benchmark.games import warn_of_other_size
from golf_agents.benchmark.hands import check_records
from golf_agents.benchmark.starts import Deals, Reshuffles, StartList, Starts, hand_key
from golf_agents.objectives import Objective, as_objective
from golf_agents.policies.specs import Solver
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.kept import Keep, KeptSolves
from golf_agents.reviews.pricing import Unplayed, price
from golf_agents.reviews.results import PolicyReview, Review
from golf_env import Board
from golf_env.checks import integer
from golf_env.records import Record
from golf_env.sizes import FULL, SizeLike, as_size
from golf_env.starts import SizedDeal, describe_start, size_of

REVIEW_DEALS = range(10_001, 10_021)  # validation deals, since a review guides the next change
MOST_HANDS = 1_000_000


def review_policies(
    policies: Policies,
    rules: str = "strict",
    deals: StartList | None = None,
    seed: int = 0,
    *,
    size: SizeLike | None = None,
    shuffles: int | None = None,
    objective: str = "strokes",
    record: str | os.PathLike[str] | None = None,
    keep: Keep = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Review:
    """What each policy's moves cost against perfect play. One solve of a layout serves them all.

    Args:
        policies: as `compare` takes them.
        deals: by default, whatever hands the files of records hold, or else deals 10001-10020.
        seed: for stochastic policies.
        size: of the numbered deals; by default that of the files of records, or else full.
        shuffles: play this many reshuffled stocks of each deal, in place of the deal as dealt.
        objective: `strokes`, or `win` for the chance of holing out.
        record: a `.jsonl` file that keeps each hand as it ends. A second call goes on from it.
        keep: a folder that keeps each layout's solve. A second call goes on from it.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.
    """
    objective, execution = as_objective(objective), Execution(workers, cluster, progress)
    # A policy may change the working folder.
    record, keep = (path and os.path.abspath(path) for path in (record, keep))
    seed, entrants = integer("seed", seed, 0), enter(policies, rules, objective)
    files = [entrant for entrant in entrants if not entrant.can_play]
    as_recorded = bool(files) and deals is None and shuffles is None
    if as_recorded:
        layouts = _recorded_starts(files, size)
    else:
        layouts = choose_deals(entrants, deals, size, REVIEW_DEALS)
    starts = layouts if shuffles is None else Reshuffles.of(layouts, shuffles)
    by_entrant = play_and_price(
        entrants, starts, objective, seed, execution, as_recorded=as_recorded, record=record,
        keep=keep,
    )  # fmt: skip
    results = {}
    for label, own in by_label(entrants).items():
        is_solver = any(entrants[index].is_solver for index in own)
        names = [entrants[index].spec.name for index in own]
        results[label] = PolicyReview(label, [by_entrant[index] for index in own], is_solver, names)
        if not all(entrants[index].spec.is_ours for index in own) and results[label].beats_par:
            warn_of_sight(label)
    return Review(rules, objective, seed, starts, results)


def _recorded_starts(files: Sequence[Entrant], size: SizeLike | None) -> Deals:
    """The first file's hands. No file may hold a hand of another size."""
    hands = [(file.label, record.start) for file in files for record in file.records]
    numbered = (size_of(start) for _, start in hands)
    known = next(filter(None, numbered), None) if size is None else as_size(size)
    wanted = known or FULL
    for label, start in hands:
        if isinstance(start, Board):
            fits = known is None or known.allows(start)
        else:
            fits = size_of(start) == wanted
        if not fits:
            raise ValueError(
                f"policy {label}: {describe_start(start)} is not of size {wanted}: "
                "review each size by itself"
            )
    starts = {hand_key(record.start): record.start for record in files[0].records}.values()
    return Deals([each.number if isinstance(each, SizedDeal) else each for each in starts], wanted)


def play_and_price(
    entrants: Sequence[Entrant],
    starts: Starts,
    objective: Objective,
    seed: int,
    execution: Execution,
    *,
    as_recorded: bool = False,
    record: str | os.PathLike[str] | None = None,
    keep: Keep,
) -> list[list[HandReview]]:
    """Each entrant's hands. With `as_recorded`, a file of records gives its own, not `starts`."""
    if len(starts) * len(entrants) > MOST_HANDS:
        raise ValueError(f"too many hands to price: the most at once is {MOST_HANDS:,}")
    rules = entrants[0].spec.rules
    hands: dict[int, Sequence[Record | Unplayed]] = {}
    every_start = [starts.start(index) for index in range(len(starts))]
    KeptSolves(keep, objective, every_start)  # a bad folder must fail before any hand is played
    for index, entrant in enumerate(entrants):
        warn_of_other_size(entrant.spec, every_start)
        if isinstance(entrant.spec, Solver):
            hands[index] = [Unplayed(rules, start) for start in every_start]
        elif as_recorded and not entrant.can_play:
            check_records(entrant.records, entrant.label)
            hands[index] = entrant.records
    players = {index: entrant for index, entrant in enumerate(entrants) if index not in hands}
    played = play_entrants([*players.values()], [starts], seed, record, execution)
    for index, (result,) in zip(players, played, strict=True):
        hands[index] = [result.record(hand, rules, start) for hand, start in enumerate(every_start)]

    in_order = [hands[index] for index in range(len(entrants))]
    priced = iter(price([*itertools.chain(*in_order)], objective, keep, execution))
    return [list(itertools.islice(priced, len(own))) for own in in_order]
