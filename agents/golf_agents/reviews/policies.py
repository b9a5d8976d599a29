"""`review_policies`: play any policies on the same hands, and price every move."""

import itertools
import os
from collections.abc import Sequence

from golf_agents._support.executors import Execution, Progress
from golf_agents.benchmark.chunks import play_entrants
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.entrants import Entrant, Policies
from golf_agents.benchmark.games import fits
from golf_agents.benchmark.hands import Replayed, replay_all
from golf_agents.benchmark.starts import Reshuffles, StartList, Starts, as_layouts
from golf_agents.objectives import Objective
from golf_agents.policies.specs import Solver
from golf_agents.reviews.hand import HandReview
from golf_agents.reviews.kept import Keep, KeptSolves
from golf_agents.reviews.policy_review import PolicyReview
from golf_agents.reviews.pricing import Unplayed, price
from golf_agents.reviews.results import Review, recorded_deals
from golf_env._native.positions import position_of
from golf_env.checks import integer
from golf_env.records import Record
from golf_env.sizes import SizeLike
from golf_env.starts import describe_start, size_of

MOST_HANDS = 1_000_000


def review_policies(
    policies: Policies,
    rules: str | None = None,
    deals: StartList | None = None,
    seed: int = 0,
    *,
    size: SizeLike | None = None,
    shuffles: int | None = None,
    objective: str = "strokes",
    record: str | os.PathLike[str] | None = None,
    keep: Keep = None,
    trust: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Review:
    """What each policy's moves cost against perfect play. One solve of a layout serves them all.

    Args:
        policies: as `compare` takes them.
        rules: by default those that the policies and boards know, or else `strict`.
        deals: numbers or boards; `test` and `validation` stand for their first 500. By default
            whatever hands the files of records hold, or else `validation` in the small game, and
            its first 20 in larger ones.
        seed: for stochastic policies.
        size: of the numbered deals; by default the one that the inputs know, or else `full`.
        shuffles: play this many reshuffled stocks of each deal, in place of the deal as dealt.
        objective: `strokes`, or `win` for the chance of holing out.
        record: a `.jsonl` file that keeps each hand as it ends. A second call goes on from it.
        keep: a folder that keeps each layout's solve. A second call goes on from it.
        trust: let a zip run its own pickled code.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        A `Review`, which maps each label to a `PolicyReview`.
    """
    seed, execution = integer("seed", seed, 0), Execution(workers, cluster, progress)
    record, keep = (path and os.path.abspath(path) for path in (record, keep))  # before user code
    contest = Contest.of(policies, rules, size, as_layouts(deals), objective, trust)
    as_recorded = bool(contest.files) and deals is None and shuffles is None
    layouts = contest.layouts
    if as_recorded:
        _require_one_size(contest, is_named=size is not None)
        layouts = recorded_deals(contest.files[0].records, contest.size)
    starts = layouts if shuffles is None else Reshuffles.of(layouts, shuffles)
    by_entrant = play_and_price(
        contest.entrants, starts, contest.objective, seed, execution, as_recorded=as_recorded,
        record=record, keep=keep,
    )  # fmt: skip
    results = {}
    for own, keywords in contest.labels(layouts):
        records = contest.entrants[own[0]].records if as_recorded else ()
        span = (recorded_deals(records, contest.size) if records else layouts).span
        result = PolicyReview(
            by_seed=[by_entrant[index] for index in own], layouts=span, **keywords
        )
        results[result.name] = result
        if result.beats_par:
            contest.warn_of_sight(own)
    return Review(
        policies=results, rules=contest.rules, objective=contest.objective, starts=layouts,
        seed=seed, shuffles=shuffles,
    )  # fmt: skip


def _require_one_size(contest: Contest, *, is_named: bool) -> None:
    """Boards alone may be of any shape, unless the size is named."""
    hands = [(file.label, record.start) for file in contest.files for record in file.records]
    for label, start in hands if is_named or any(size_of(start) for _, start in hands) else ():
        if not fits(start, contest.size):
            raise ValueError(
                f"policy {label}: {describe_start(start)} is not of size {contest.size}: "
                "review each size by itself"
            )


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
    hands: dict[int, Sequence[Replayed]] = {}
    every_start = [starts.start(index) for index in range(len(starts))]
    KeptSolves(keep, objective, every_start)  # a bad folder must fail before any hand is played
    for index, entrant in enumerate(entrants):
        if isinstance(entrant.spec, Solver):
            hands[index] = [
                Unplayed(Record(rules, e, ()), position_of(e)[None]) for e in every_start
            ]
        elif as_recorded and not entrant.can_play:
            hands[index] = replay_all(entrant.records, entrant.label)
    players = {index: entrant for index, entrant in enumerate(entrants) if index not in hands}
    played = play_entrants(
        [*players.values()], [starts], seed, record, execution, with_positions=True
    )
    for index, (result,) in zip(players, played, strict=True):
        hands[index] = result.replayed(rules, every_start)

    in_order = [hands[index] for index in range(len(entrants))]
    priced = iter(price([*itertools.chain(*in_order)], objective, keep, execution))
    return [list(itertools.islice(priced, len(own))) for own in in_order]
