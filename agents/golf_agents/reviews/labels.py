"""Positions with exact action values, for any game, and grading a policy on them.

The set for the full game under strict rules ships with the package. Any other is made on first use,
and kept in the user's cache.
"""

import logging
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from golf_agents._support.archives import load_arrays, save_arrays
from golf_agents._support.deal_lists import VALIDATION_DEALS
from golf_agents._support.executors import Execution, Progress
from golf_agents._support.files import Damaged, check_writable
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.entrants import Source
from golf_agents.benchmark.hands import among
from golf_agents.benchmark.playing import chances_of
from golf_agents.benchmark.result import OnDeals
from golf_agents.benchmark.samples import Entry, Metric, Sample
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.protocol import Masks, Observations
from golf_agents.reviews.policies import review_policies
from golf_agents.reviews.results import Review
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Values, action_losses
from golf_env._native.positions import Bytes, to_observations
from golf_env.checks import integer
from golf_env.rules import check_rules
from golf_env.sizes import FULL, Size, SizeLike, as_size

LABELS_FORMAT = 1
LABELS_FILE = Path(__file__).with_name("labelled.npz")
LABELLED_DEALS, LABELLED_SHUFFLES = VALIDATION_DEALS[:100], 8

# None of them needs torch, so every install makes the same set.
_PLAYERS = ("random", "greedy", "longest-chain", "rollouts", "optimal")
_ROWS_AT_ONCE = 4096


class LabelledPositions(NamedTuple):
    """Positions of one size and rule set, with a row for each."""

    observations: Observations
    masks: Masks
    action_values: Values  # expected final strokes; NaN where an action is illegal
    layout: NDArray[np.int64]  # the validation deal that it comes from


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Grading(OnDeals[Entry]):
    """A grade with its intervals, as a table."""

    kind = "grade"

    def notes(self) -> list[str]:
        return ["Loss is in strokes a position. Brackets are 95% intervals over layouts."]


class _Figures(NamedTuple):
    loss: float  # the mean for a position, in strokes
    optimal_share: float


class Grade(_Figures):
    """Two numbers. Its `result` names their game and has their intervals."""

    result: Grading

    def __repr__(self) -> str:
        return repr(self.result)


class _Labels(NamedTuple):
    """As a file holds them."""

    positions: Bytes
    action_values: NDArray[np.float32]
    layout: NDArray[np.int64]


_loaded: dict[Path, _Labels] = {}


def labelled_positions(
    size: SizeLike = "full",
    rules: str = "strict",
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> LabelledPositions:
    """Positions from weak and strong play on validation layouts, each with a choice that matters.

    They are for choosing between settings and checkpoints, and not for training. Only the set for
    the full game under strict rules ships. Any other takes 100 solves on first use, and is then
    kept in the user's cache.

    Args:
        size: of the game.
        rules: `strict`, `queens` or `wrap`.
        workers: local processes for those solves.
        cluster: the address of a Dask scheduler for them.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        `observations`, `masks`, `action_values` and `layout`, with a row for each position.
    """
    execution = Execution(workers, cluster, progress)
    positions, values, layout = _labels(as_size(size), check_rules(rules), execution)
    return LabelledPositions(
        to_observations(positions), ~np.isnan(values), values.astype(np.float64), layout.copy()
    )


def grade(
    policy: Source,
    seed: int = 0,
    *,
    size: SizeLike | None = None,
    rules: str | None = None,
    trust: bool = False,
) -> Grade:
    """What a policy's choices lose on `labelled_positions(size, rules)`. It plays no hand.

    Args:
        policy: a name or a callable. One whose probabilities are known gets its expected loss.
        seed: for any other policy that samples its actions.
        size: by default the one that the policy was trained on, or else `full`.
        rules: by default those that the policy was trained on, or else `strict`.
        trust: let a zip run its own pickled code.

    Returns:
        The pair `(loss, optimal_share)`: the mean loss a position in strokes, and the share of
        optimal choices. Its `result` is a table that names the game and has their intervals.
    """
    contest = Contest.of(policy, rules, size, LABELLED_DEALS, FEWEST_STROKES, trust)
    entrant = contest.only_player
    choose = entrant.build(integer("seed", seed, 0))
    positions, values, layout = _labels(contest.size, contest.rules, Execution())
    legal, chances = ~np.isnan(values), np.empty(values.shape)
    for first in range(0, len(positions), _ROWS_AT_ONCE):
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(positions)))
        name = among(rows, "labelled position {}".format)
        chances[rows] = chances_of(choose, positions[rows], legal[rows], entrant.label, name)
    losses = np.nan_to_num(action_losses(values.astype(np.float64), FEWEST_STROKES))
    loss, optimal = ((chances * each).sum(axis=1) for each in (losses, losses < OPTIMAL_LOSS))
    measured = {
        "loss": Sample(Metric("loss", decimals=4), loss[None], layout.tolist()),
        "optimal_share": Sample(
            Metric.share("optimal", is_event=False), optimal[None], layout.tolist()
        ),
    }
    ((_, keywords),) = contest.labels(contest.layouts)
    graded = Grade(float(loss.mean()), float(optimal.mean()))
    graded.result = Grading(
        policies={entrant.label: Entry(measured=measured, **keywords)}, rules=contest.rules,
        objective=FEWEST_STROKES, starts=contest.layouts,
    )  # fmt: skip
    return graded


def _labels(size: Size, rules: str, execution: Execution) -> _Labels:
    ships = (size, rules) == (FULL, "strict")
    cache = platformdirs.user_cache_path("golf-env", appauthor=False)
    path = LABELS_FILE if ships else cache / f"labels-{LABELS_FORMAT}-{rules}-{size}.npz"
    if path not in _loaded:
        try:
            _loaded[path] = _Labels(*load_arrays(path, LABELS_FORMAT, _Labels._fields))
        except (OSError, Damaged):
            if ships:
                raise
            _loaded[path] = _make_and_keep(path, size, rules, execution)
    return _loaded[path]


def _make_and_keep(path: Path, size: Size, rules: str, execution: Execution) -> _Labels:
    """Its solves lie beside the file until it is whole, so an interruption loses none."""
    solves: Path | None = path.with_suffix(".solves")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path)
    except (OSError, ValueError) as error:
        warnings.warn(f"the labelled positions will not be kept: {error}", stacklevel=4)
        solves = None
    logging.getLogger("golf_agents").warning(
        f"labelling positions for size {size} and {rules} rules" + f", once: {path}" * bool(solves)
    )
    reviewed = review_policies(
        _PLAYERS, rules, LABELLED_DEALS, size=size, shuffles=LABELLED_SHUFFLES, keep=solves,
        **vars(execution),
    )  # fmt: skip
    labels = _labels_from(reviewed, LABELLED_DEALS)
    if not len(labels.positions):
        raise ValueError(f"size {size} is too small to label: no choice in it matters")
    if solves:
        save_arrays(path, LABELS_FORMAT, labels._asdict())
        shutil.rmtree(solves, ignore_errors=True)
    return labels


def save_labels(review: Review, deals: range) -> None:
    """Make the shipped set, from a review of reshuffles of these deals."""
    save_arrays(LABELS_FILE, LABELS_FORMAT, _labels_from(review, deals)._asdict())
    _loaded.clear()


def _labels_from(review: Review, deals: range) -> _Labels:
    hands = [
        (hand, deals[index % len(deals)])
        for each in review.values()
        for index, hand in enumerate(each.hands)
    ]
    hands.sort(key=lambda pair: pair[1])  # a layout's positions are alike, and compress together
    positions = np.concatenate([hand.positions[:-1] for hand, _ in hands])
    values = np.concatenate([hand.action_values for hand, _ in hands])
    layout = np.concatenate([np.full(len(hand.losses), deal) for hand, deal in hands])
    firsts = np.sort(np.unique(positions, axis=0, return_index=True)[1])
    rows = firsts[(action_losses(values[firsts], FEWEST_STROKES) >= OPTIMAL_LOSS).any(axis=1)]
    return _Labels(positions[rows], values[rows].astype(np.float32), layout[rows])
