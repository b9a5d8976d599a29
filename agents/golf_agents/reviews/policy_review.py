"""One label's hands in a review, and the figures that follow from them."""

import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from golf_agents.benchmark import statistics
from golf_agents.benchmark.samples import Entry, Metric, Sample
from golf_agents.benchmark.starts import hand_key
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.words import lapse_cells, watch_command
from golf_agents.reviews.hand import GAVE_UP, KINDS, HandReview
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Values
from golf_env.cards import STOCK, Board
from golf_env.records import Lapses

Deal = tuple[Board, int]  # the cards, and how often the same seed had played them before


class Mistake(NamedTuple):
    loss: float
    hand: HandReview
    move: int  # an index into the hand's actions
    action: int
    better_action: int
    kind: str

    @property
    def command(self) -> str:
        """A command that shows the position before the move."""
        return watch_command(self.hand.record, self.move)


@dataclass(frozen=True, eq=False, kw_only=True)
class PolicyReview(Entry):
    """One label's hands in a `Review`. Policies that share the label are pooled as seeds."""

    by_seed: Sequence[Sequence[HandReview]] = field(repr=False)
    layouts: str  # in words, since a file of records brings its own

    @functools.cached_property
    def hands(self) -> list[HandReview]:
        """Each seed's in turn."""
        return [hand for hands in self.by_seed for hand in hands]

    @functools.cached_property
    def lapses(self) -> Lapses:
        """Its `unfinished` hands, `illegal_moves`, `fallback_moves`, `hints` and `undos`."""
        return Lapses.total(hand.record.lapses for hand in self.hands)

    @functools.cached_property
    def deal_of(self) -> dict[HandReview, Deal]:
        """What tells a seed's hands apart, although a small stock has few orders."""
        deals = {}
        for hands in self.by_seed:
            times = Counter[Board]()
            for hand in hands:
                cards = hand_key(hand.record.start)
                deals[hand] = cards, times[cards]
                times[cards] += 1
        return deals

    def _units(self) -> Mapping[HandReview, Hashable]:
        """The independent samples: the layouts or, if there is only one, its hands.

        Repeats of a stock stay as one if no other was played, or if the seeds' cannot be paired.
        """
        layouts = {hand: hand.positions[0].tobytes() for hand in self.hands}
        if len(set(layouts.values())) > 1:
            return layouts
        first, *others = ({self.deal_of[hand] for hand in hands} for hands in self.by_seed)
        if len({cards for cards, _ in first}) > 1 and all(other == first for other in others):
            return self.deal_of
        return {hand: cards for hand, (cards, _) in self.deal_of.items()}

    @functools.cached_property
    def samples(self) -> Mapping[str, Sample]:
        losses: dict[Hashable, list[list[float]]] = defaultdict(lambda: [[] for _ in self.by_seed])
        unit_of = self._units()
        for seed, hands in enumerate(self.by_seed):
            for hand in hands:
                losses[unit_of[hand]][seed].append(hand.loss)
        if not all(all(by_seed) for by_seed in losses.values()):
            raise ValueError(f"the files that share the label {self.name} hold different hands")
        values = np.transpose([[*map(fmean, by_seed)] for by_seed in losses.values()])
        metric = Metric.regret(f"regret, {self.layouts}", self.hands[0].objective)
        return {"regret": Sample(metric, values, [*losses])}

    @property
    def regret(self) -> Estimate:
        """The mean loss a hand, with each layout counted once."""
        return self.estimate("regret")

    @functools.cached_property
    def regret_by_layout(self) -> Values:
        """In the order in which the layouts were first played."""
        layouts = [hand.positions[0].tobytes() for hand in self.hands]
        return Sample(Metric(), np.array([[hand.loss for hand in self.hands]]), layouts).by_unit()

    @property
    def beats_par(self) -> bool:
        """Whether its scores are clearly better than par, which no fair policy's can be."""
        gaps = [hand.objective.sign * (hand.outcome - hand.par) for hand in self.hands]
        return statistics.mean(gaps).high < -OPTIMAL_LOSS

    @functools.cached_property
    def optimal_share(self) -> float:
        """Of the moves that had a choice. Ties count as optimal."""
        choices = sum(int(hand.had_choice.sum()) for hand in self.hands)
        return 1 - sum(int(hand.is_mistake.sum()) for hand in self.hands) / max(1, choices)

    @functools.cached_property
    def loss_by_stock_left(self) -> Values:
        """The mean loss a hand, by the cards left in the stock, from 0 to 16."""
        each = [np.bincount(hand.stock_left, hand.losses, STOCK + 1) for hand in self.hands]
        return np.mean(each, axis=0)

    @functools.cached_property
    def loss_by_kind(self) -> dict[str, float]:
        """The mean loss a hand, by the kind of mistake."""
        kinds = np.concatenate([hand.kinds for hand in self.hands])
        losses = np.concatenate([hand.losses for hand in self.hands])
        hands = len(self.hands)
        return {kind: float(losses[kinds == kind].sum()) / hands for kind in (*KINDS, GAVE_UP)}

    def worst_moves(self, count: int = 3) -> list[Mistake]:
        """The costliest mistakes. One that several hands make alike is given once.

        Args:
            count: how many at most.

        Returns:
            Each with its `loss`, `hand`, `move`, `kind`, and a `command` that shows it.
        """
        mistakes = {}
        for hand in reversed(self.hands):
            for move in np.flatnonzero(hand.is_mistake).tolist():
                same = hand.action_values[move].tobytes(), hand.actions[move]
                mistakes[same] = float(hand.losses[move]), hand, move
        return [
            Mistake(
                loss, hand, i, int(hand.actions[i]), int(hand.best_actions[i]), str(hand.kinds[i])
            )
            for loss, hand, i in heapq.nlargest(count, mistakes.values(), key=lambda each: each[0])
        ]

    def cells(self) -> dict[str, str]:
        optimal = {"optimal moves": f"{self.optimal_share:.1%}"}
        return (
            {"hands": f"{len(self.hands):,}"} | super().cells() | optimal | lapse_cells(self.lapses)
        )

    def facts(self) -> dict[str, Any]:
        own = {
            "hands": len(self.hands),
            "layouts": self.layouts,
            "optimal_share": self.optimal_share,
        }
        return own | super().facts() | self.lapses._asdict()

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields = super().as_dict(whole=whole) | {
            "regret_by_layout": self.regret_by_layout.tolist(),
            "loss_by_stock_left": self.loss_by_stock_left.tolist(),
            "loss_by_kind": self.loss_by_kind,
        }
        if whole:
            seeds = enumerate(self.by_seed)
            fields["reviews"] = [_saved(hand, run) for run, hands in seeds for hand in hands]
        return fields


def _saved(hand: HandReview, run: int) -> dict[str, Any]:
    figures = {"strokes": hand.strokes, "par": hand.par, "luck": hand.luck}
    values = np.where(np.isnan(hand.action_values), np.array(None), hand.action_values)
    moves = {"losses": hand.losses.tolist(), "action_values": values.tolist()}
    return hand.record.as_dict() | figures | moves | {"run": run}
